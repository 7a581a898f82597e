//! Checks of a project's own source text, and of flags.

use super::check::{self, Check, SUCCESS};
use crate::commands::system::keywords::{Grammar, usage};
use crate::project::toolchain::machine::Wanted;
use crate::project::toolchain::store;
use crate::project::toolchain::trial::{self, Run, RunOutput, SmallProject, Source};
use crate::regex::Regex;
use crate::{Arg, Error, Interpreter, Result, Value, list};

const OPTIONS: Grammar =
    Grammar { flags: &[], singles: &["SRC_EXT", "OUTPUT_VARIABLE"], lists: &["FAIL_REGEX"] };

fn empty_project(cx: &Interpreter, language: &str) -> Result<SmallProject> {
    let text = match language {
        "Fortran" => "      program empty\n      end",
        _ => "int main(void) { return 0; }",
    };
    check::project(cx, language, text)
}

/// The commands of a module such as `CheckCSourceRuns`. They are macros, as in CMake, since
/// projects have escaped their sources for one more evaluation.
pub fn define_for_language(cx: &mut Interpreter, module: &str) -> Result<()> {
    let kinds = [
        ("SourceCompiles", "source_compiles", check_source_compiles as crate::Builtin),
        ("SourceRuns", "source_runs", check_source_runs),
        ("CompilerFlag", "compiler_flag", check_compiler_flag),
    ];
    for (ending, kind, run) in kinds {
        let Some(language) = module["Check".len()..].strip_suffix(ending) else { continue };
        cx.define_command(&format!("_offconf_check_{kind}"), run);
        // These two modules differ in the form that their source has unless the caller says.
        let suffix = match (language, kind) {
            ("Fortran", "source_compiles") => "SRC_EXT F",
            _ => "",
        };
        let text = format!(
            "macro(check_{}_{kind} SOURCE VAR)\n\
             _offconf_check_{kind}({language} \"${{SOURCE}}\" ${{VAR}} {suffix} ${{ARGN}})\n\
             endmacro()\n",
            language.to_lowercase()
        );
        cx.evaluate(&text.into())?;
    }
    Ok(())
}

pub fn test(variable: &Value, mut project: SmallProject) -> Check<'_> {
    project.definitions.insert(0, format!("-D{variable}").into());
    let (title, doc) = (format!("Performing Test {variable}"), format!("Test {variable}"));
    Check { variable, title, verdicts: SUCCESS, doc, project }
}

fn with_suffix(mut project: SmallProject, suffix: Option<&Value>) -> SmallProject {
    if let (Some(suffix), Source::Text(name, _)) = (suffix, &mut project.sources[0]) {
        *name = format!("src.{}", suffix.text().trim_start_matches('.')).into();
    }
    project
}

pub fn check_source_compiles(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [language, text, variable, options @ ..] = args else {
        return Err(usage("check_source_compiles(<language> <source> <variable>)"));
    };
    if check::is_answered(cx, variable) {
        return Ok(());
    }
    let options = OPTIONS.parse_all(options)?;
    let project =
        with_suffix(check::project(cx, &language.text(), text)?, options.value("SRC_EXT"));
    test(variable, project).run_with(cx, |cx, built| {
        let output = built.outcome.output.as_str();
        if let Some(name) = options.value("OUTPUT_VARIABLE") {
            cx.set(name, output);
        }
        let mut passed = built.outcome.succeeded;
        for pattern in options.values("FAIL_REGEX") {
            let regex = Regex::new(pattern)
                .map_err(|_| Error::new(format!("`{pattern}` is not a regular expression")))?;
            passed &= !regex.is_match(output.as_bytes());
        }
        Ok(passed)
    })
}

pub fn check_source_runs(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [language, text, variable, options @ ..] = args else {
        return Err(usage("check_source_runs(<language> <source> <variable>)"));
    };
    if check::is_answered(cx, variable) {
        return Ok(());
    }
    let suffix = OPTIONS.parse_all(options)?.value("SRC_EXT");
    let project = with_suffix(check::project(cx, &language.text(), text)?, suffix);
    let project = SmallProject { must_link: true, wanted: Wanted::Product, ..project };
    test(variable, project).run_with(cx, |cx, built| {
        let succeeded = built.outcome.succeeded;
        store(
            cx,
            format!("{variable}_COMPILED"),
            trial::truth(succeeded),
            "Result of a trial build",
        );
        let exit_code = Value::from(format!("{variable}_EXITCODE"));
        if !succeeded {
            cx.set(exit_code, "1");
            return Ok(false);
        }
        let (program, folder) = (&built.product, cx.binary_dir().clone());
        let run = Run {
            program,
            args: Vec::new(),
            folder,
            variable: &exit_code,
            output: RunOutput::Unread,
        };
        let ran = trial::run(cx, run)?;
        if !ran.is_given {
            store(cx, &exit_code, &ran.code, "Exit code of a trial");
        }
        Ok(ran.code == "0")
    })
}

pub fn check_compiler_flag(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [language, rest @ ..] = args else {
        return Err(usage("check_compiler_flag(<language> <flag> <variable>)"));
    };
    compiler_flag(cx, &language.text(), rest)
}

pub fn compiler_flag(cx: &mut Interpreter, language: &str, args: &[Arg]) -> Result<()> {
    let [flag, variable, ..] = args else { return Err(usage("a flag, and then a variable")) };
    if check::is_answered(cx, variable) {
        return Ok(());
    }
    let mut project = empty_project(cx, language)?;
    project.definitions = list::split(flag);
    accepts(cx, variable, project)
}

pub fn check_linker_flag(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [language, flag, variable, ..] = args else {
        return Err(usage("check_linker_flag(<language> <flag> <variable>)"));
    };
    linker_flag(cx, &language.text(), flag, variable)
}

pub fn linker_flag(
    cx: &mut Interpreter,
    language: &str,
    flag: &Value,
    variable: &Value,
) -> Result<()> {
    if check::is_answered(cx, variable) {
        return Ok(());
    }
    let project = empty_project(cx, language)?;
    accepts(
        cx,
        variable,
        SmallProject { link_options: list::split(flag), must_link: true, ..project },
    )
}

/// Compilers only warn of many flags that they do not act on.
fn accepts(cx: &mut Interpreter, variable: &Value, project: SmallProject) -> Result<()> {
    test(variable, project)
        .run_with(cx, |_, built| Ok(built.outcome.succeeded && !built.outcome.refuses_a_flag))
}
