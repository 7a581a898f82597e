//! The values of a manifest's built-in names, from options, facts and decisions.

use camino::Utf8Path;
use offconf_probes::Target;
use offconf_probes::compiler::checks::Question;
use offconf_probes::compiler::{Compiler, Family};

use crate::decide::Decisions;
use crate::decide::plugins::Linkage;
use crate::error::Result;
use crate::facts::Facts;
use crate::facts::checks::Answers;
use crate::facts::dependencies::Found;
use crate::facts::needs::Check;
use crate::languages::Language;
use crate::manifest::values::{Value, Values};
use crate::manifest::{Decided, Manifest, OptionValues};
use crate::options::{Catalogue, Declarations, Options, Syntax, opt};

pub fn of_options(
    declarations: &Declarations,
    options: &Options,
    program: &Utf8Path,
) -> Result<OptionValues> {
    let mut values = Values::of("offconf.path", Value::Text(program.to_string()));
    let mut has_sanitizer = false;
    for (name, entry) in &Catalogue::new(declarations)?.entries {
        let written = options.written_by_name(name);
        has_sanitizer |= written.contains("-fsanitize");
        let text = Value::Text(written.to_owned());
        let value = match entry.syntax {
            Syntax::Bool => Value::Flag(written == "on"),
            syntax => syntax.split(written).map_or(text.clone(), Value::List),
        };
        let own_names = entry.spellings(name).filter(|_| entry.is_own).map(String::from);
        for spelling in own_names.chain([format!("options.{name}")]) {
            if matches!(entry.syntax, Syntax::Choice(_) | Syntax::Switch) {
                values.set_choices(&spelling, &entry.choices);
            }
            values.set(spelling, value.clone());
        }
        // CMake keeps flags as one text, and not as a list.
        let for_cmake = if matches!(entry.syntax, Syntax::Flags) { text } else { value };
        entry.aliases.iter().for_each(|alias| values.set_for_templates(alias, for_cmake.clone()));
    }
    Ok(OptionValues { values, shared_libs: options.get(opt::SHARED_LIBS), has_sanitizer })
}

pub fn of_compiler(language: Language, compiler: Option<&Compiler>, target: &Target) -> Values {
    let (mut values, cpu) = (Values::default(), Value::text(Some(target.triple.cpu())));
    values.set("target.triple", Value::Text(target.triple.to_string()));
    values.set("target.cpu", cpu.clone());
    values.set("target.cross", Value::Flag(target.cross));
    values.set_for_templates("CMAKE_SYSTEM_NAME", Value::text(Some("Linux")));
    values.set_for_templates("CMAKE_SYSTEM_PROCESSOR", cpu);

    let is_clang = compiler.map(|compiler| compiler.family == Family::Clang);
    let path = Value::text(compiler.map(|compiler| &compiler.driver));
    let version = Value::text(compiler.map(|compiler| &compiler.version));
    if language == Language::C {
        values.set(
            "compiler.family",
            Value::text(is_clang.map(|is| if is { "clang" } else { "gcc" })),
        );
        values.set("compiler.version", version.clone());
        values.set("compiler.path", path.clone());
    }
    let id = Value::text(is_clang.map(|is| if is { "Clang" } else { "GNU" }));
    for (field, value) in [("", path), ("_ID", id), ("_VERSION", version)] {
        values.set_for_templates(
            format!("CMAKE_{}_COMPILER{field}", language.row().cmake_name),
            value,
        );
    }
    values
}

pub fn of_checks(checks: &[Check], answers: &Answers) -> Values {
    let mut values = Values::default();
    for check in checks {
        let name = check.name.as_str();
        let answer = answers.get(name).filter(|answer| !answer.is_empty());
        values.set(name, Value::text(answer));
        // CMake's `check_type_size` sets two more variables, which templates use.
        if matches!(check.check.question, Question::Size(_)) {
            let (exists, code) = match answer {
                Some(size) => ("TRUE", format!("#define {name} {size}")),
                None => ("FALSE", format!("/* #undef {name} */")),
            };
            values.set_for_templates(format!("HAVE_{name}"), Value::Text(exists.to_owned()));
            values.set_for_templates(format!("{name}_CODE"), Value::Text(code));
        }
    }
    values
}

pub fn of_dependencies(found: &Found) -> Values {
    let mut values = Values::default();
    for (name, one) in found {
        let mut set = |field: &str, value| values.set(format!("dependencies.{name}{field}"), value);
        set("", Value::Flag(one.found));
        set(".version", Value::text(one.version.as_ref()));
        set(".path", Value::text(one.path.as_ref()));
        set(".compile-flags", Value::list(&one.compile_flags));
        set(".link-flags", Value::list(&one.link_flags));
        for (key, text) in &one.values {
            let value = if text.contains(';') {
                Value::list(text.split(';'))
            } else {
                Value::Text(text.clone())
            };
            set(&format!(".values.{key}"), value);
        }
    }
    values
}

pub fn of_decisions(manifest: &Manifest, facts: &Facts, decisions: &Decisions) -> Decided {
    let mut decided = Decided::default();
    for (name, _, target) in manifest.plugins() {
        let Some(plugin) = decisions.plugins.get(name).filter(|plugin| plugin.build) else {
            continue;
        };
        let linkage =
            plugin.linkage.map(|how| if how == Linkage::Link { "link" } else { "dlopen" });
        let artifact = target.and_then(|target| target.artifact.as_ref());
        let values = decided.plugins.entry(name.to_owned()).or_default();
        let mut set = |field: &str, value| values.set(format!("plugins.{name}{field}"), value);
        set("", Value::Flag(true));
        set(".linkage", Value::text(linkage));
        set(".tests", Value::Flag(plugin.tests));
        set(".file", Value::text(artifact.and_then(|one| one.file.value.rsplit('/').next())));
    }
    decided.device_code.set("built.archs", Value::list(decisions.devices.keys()));
    decided.device_code.set("built.bitcode", Value::Flag(decisions.bitcode.enabled));

    let (cuda, clang) = (decisions.cuda.as_ref(), decisions.tools.clang.as_ref());
    let headers = facts.gpu.toolkit.found().and_then(|toolkit| toolkit.include_dir.as_ref());
    let tools = &mut decided.gpu_tools;
    tools.set("cuda.found", Value::Flag(cuda.is_some()));
    tools.set("cuda.version", Value::text(cuda.and_then(|cuda| cuda.version.as_ref())));
    tools.set("cuda.root", Value::text(cuda.map(|cuda| &cuda.root)));
    tools.set("cuda.includedir", Value::text(headers));
    tools.set("clang.found", Value::Flag(clang.is_some()));
    tools.set("clang.version", Value::text(clang.and_then(|clang| clang.version.as_ref())));
    tools.set("clang.path", Value::text(clang.map(|clang| &clang.path)));
    decided
}
