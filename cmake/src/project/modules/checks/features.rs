//! Checks of the toolchain itself: its languages, its byte order, and the ways in which it links.

use super::{check, sources};
use crate::commands::system::keywords::{Grammar, Keywords, usage};
use crate::project::toolchain::trial::{self, SmallProject};
use crate::project::toolchain::{self, call, languages};
use crate::{Arg, CacheType, Error, Interpreter, Result, Value, bail};

pub fn language(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, ..] = args else { return Err(usage("check_language(<language>)")) };
    let variable = format!("CMAKE_{name}_COMPILER");
    if cx.get(&variable).is_some() {
        return Ok(());
    }
    call(cx, "message", ["CHECK_START".to_owned(), format!("Looking for a {name} compiler")])?;
    if languages::find(name).is_err() {
        cx.notes.push(format!(
            "check_language({name}) found nothing, since offconf cannot build {name}"
        ));
    }
    let compiler = toolchain::working_compiler(cx, name)?;
    let mode = if compiler.is_some() { "CHECK_PASS" } else { "CHECK_FAIL" };
    toolchain::mark_probed(cx, &variable);
    let compiler = compiler.unwrap_or_else(|| "NOTFOUND".into());
    cx.set_cache(&variable, &compiler, CacheType::FilePath, format!("{name} compiler"));
    toolchain::mark_advanced(cx, &variable);
    call(cx, "message", [mode.into(), compiler])
}

pub fn big_endian(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [variable, ..] = args else { return Err(usage("test_big_endian(<variable>)")) };
    let mut orders =
        ["C", "CXX", "CUDA"].iter().filter_map(|it| cx.get(format!("CMAKE_{it}_BYTE_ORDER")));
    let Some(order) = orders.next() else {
        bail!("`test_big_endian` needs C or CXX to be enabled")
    };
    cx.set(variable, order == "BIG_ENDIAN");
    Ok(())
}

/// Those after `LANGUAGES`, or else all that are enabled and that link.
fn languages_to_check(cx: &Interpreter, options: &Keywords) -> Vec<Value> {
    let named: Vec<Value> = options.values("LANGUAGES").cloned().collect();
    if !named.is_empty() {
        return named;
    }
    cx.model().languages.iter().filter(|language| *language != "ASM").cloned().collect()
}

pub fn pie_supported(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const OPTIONS: Grammar =
        Grammar { flags: &[], singles: &["OUTPUT_VARIABLE"], lists: &["LANGUAGES"] };
    if !cx.is_new(83) {
        return Err(Error::new("`check_pie_supported` needs policy CMP0083")
            .help("use `cmake_policy(SET CMP0083 NEW)`"));
    }
    let options = OPTIONS.parse_all(args)?;
    let mut faults = String::new();
    for language in languages_to_check(cx, &options) {
        for kind in ["PIE", "NO_PIE"] {
            let variable = Value::from(format!("CMAKE_{language}_LINK_{kind}_SUPPORTED"));
            let flags = cx.value(format!("CMAKE_{language}_LINK_OPTIONS_{kind}"));
            cx.in_scope(|cx| {
                cx.set("CMAKE_REQUIRED_QUIET", "ON");
                cx.set("CMAKE_POSITION_INDEPENDENT_CODE", kind == "PIE");
                sources::linker_flag(cx, &language.text(), &flags, &variable)
            })?;
            if !cx.is_on(&variable) {
                faults += &format!("{kind} ({language}): the linker does not take {flags}\n");
            }
        }
    }
    if let Some(name) = options.value("OUTPUT_VARIABLE") {
        cx.set(name, faults);
    }
    Ok(())
}

pub fn ipo_supported(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const OPTIONS: Grammar =
        Grammar { flags: &[], singles: &["RESULT", "OUTPUT"], lists: &["LANGUAGES"] };
    if !cx.is_new(69) {
        return Err(Error::new("`check_ipo_supported` needs policy CMP0069")
            .help("use `cmake_policy(SET CMP0069 NEW)`"));
    }
    let options = OPTIONS.parse_all(args)?;
    let mut languages = languages_to_check(cx, &options);
    if !options.has("LANGUAGES") {
        languages.retain(|language| language != "HIP");
    }
    let fault = ipo_fault(cx, &languages)?;
    match (options.value("RESULT"), &fault) {
        (Some(name), _) => cx.set(name, if fault.is_none() { "YES" } else { "NO" }),
        (None, Some(fault)) => bail!("link-time optimisation does not work here:\n{fault}"),
        (None, None) => {}
    }
    if let Some(name) = options.value("OUTPUT") {
        cx.set(name, fault.unwrap_or_default());
    }
    Ok(())
}

fn ipo_fault(cx: &mut Interpreter, languages: &[Value]) -> Result<Option<String>> {
    if languages.is_empty() {
        return Ok(Some("no language that could be optimised is enabled".to_owned()));
    }
    let mut projects = Vec::new();
    for language in languages {
        let facts = ["SUPPORTED_BY_CMAKE", "MAY_BE_SUPPORTED_BY_COMPILER"];
        if !facts.iter().all(|fact| cx.is_on(format!("_CMAKE_{language}_IPO_{fact}"))) {
            return Ok(Some(format!("the {language} compiler cannot do it")));
        }
        let archiver = cx.value(format!("CMAKE_{language}_COMPILER_AR"));
        if crate::value::is_not_found(&archiver) {
            return Ok(Some(format!("the {language} compiler has no archiver of its own")));
        }
        let name = language.text();
        let (part, main) = match &*name {
            "Fortran" => ("      subroutine part\n      end", "      call part\n      end"),
            _ => (
                "int part(void);\nint part(void) { return 0; }",
                "int part(void);\nint main(void) { return part(); }",
            ),
        };
        let sources =
            vec![check::source(cx, &name, "part", part)?, check::source(cx, &name, "main", main)?];
        let properties = ["INTERPROCEDURAL_OPTIMIZATION", "CUDA_SEPARABLE_COMPILATION"];
        let properties = properties.map(|name| (name.to_owned(), "ON".into())).into();
        projects.push(SmallProject {
            sources,
            properties,
            must_link: true,
            ..SmallProject::default()
        });
    }
    let built = trial::build_all(cx, &projects)?;
    let failed = built.iter().find(|built| !built.outcome.succeeded);
    Ok(failed.map(|built| built.outcome.output.clone()))
}
