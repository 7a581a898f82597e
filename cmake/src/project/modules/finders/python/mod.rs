//! FindPython, FindPython3 and FindPythonInterp. All else is found through the interpreter.

mod development;
mod facts;

use self::development::Parts;
use self::facts::Facts;
use super::imported;
use crate::project::modules::calling::{Call, hand_over, is_true, mark_advanced, true_or_false};
use crate::project::modules::standard_args::{Findings, judge_version};
use crate::{Arg, CacheType, Interpreter, Result, Value, bail, list};

/// The versions that a program's name may carry, the latest first.
fn versions(major: u8) -> impl Iterator<Item = String> {
    (0..=if major == 3 { 20 } else { 7 }).rev().map(move |minor| format!("{major}.{minor}"))
}

/// `package` is `Python` or `Python3`.
pub fn find(cx: &mut Interpreter, package: &str) -> Result<()> {
    if let Some(feature) = unsupported(cx, package) {
        return hand_over(cx, &format!("Find{package}"), &feature);
    }
    let name = |ending: &str| format!("{package}_{ending}");
    if cx.value(name("FIND_COMPONENTS")).is_empty() {
        cx.set(name("FIND_COMPONENTS"), "Interpreter");
        cx.set(name("FIND_REQUIRED_Interpreter"), "TRUE");
    }
    let named = Some(cx.value(name("EXECUTABLE"))).filter(|path| path.starts_with(b"/"));
    // The choice holds in later runs, which Ninja may start with another PATH.
    let remembered = format!("_{package}_CHOSEN_INTERPRETER");
    let mut path = named.clone();
    if path.is_none() {
        let last = cx.value(&remembered);
        path = if !last.is_empty() && fits(cx, package, "", &last)? {
            Some(last)
        } else {
            search(cx, package)?
        };
        cx.set_cache(
            remembered,
            path.clone().unwrap_or_default(),
            CacheType::Internal,
            "The interpreter that was found",
        );
    }
    let facts = path.as_ref().and_then(|path| Facts::of(cx, path));
    let facts = facts.filter(|facts| package == "Python" || facts.get("VERSION_MAJOR") == "3");
    let mut findings = Findings::new(package, &[&name("EXECUTABLE")], None);
    findings.handles_components = true;
    cx.set(name("Interpreter_FOUND"), true_or_false(facts.is_some()));
    let Some((path, facts)) = path.zip(facts) else {
        findings.reason =
            named.map(|path| format!("{path} is no working interpreter for {package}"));
        if findings.reason.is_none() {
            cx.set(name("EXECUTABLE"), name("EXECUTABLE-NOTFOUND"));
        }
        return findings.report(cx).map(drop);
    };
    for (ending, value) in facts.0.iter().filter(|(ending, _)| !ending.starts_with(b"_")) {
        cx.set(name(&ending.text()), value);
    }
    if is_true(cx, name("ARTIFACTS_INTERACTIVE")) {
        cx.define_cache(
            name("EXECUTABLE"),
            &path,
            CacheType::FilePath,
            "The Python interpreter",
            false,
        );
    }
    cx.set(name("EXECUTABLE"), &path);
    cx.set(name("INTERPRETER"), &path);
    findings.version = Some(facts.get("VERSION"));
    let parts = Parts::find(cx, package, &path, &facts);
    if findings.report(cx)? {
        parts.add_targets(cx, &facts)?;
        imported::program(cx, &format!("{package}::Interpreter"), &path)?;
        imported::program(cx, &format!("{package}::InterpreterMultiConfig"), &path)?;
    }
    Ok(())
}

/// What the call asks for that only CMake's own module offers.
fn unsupported(cx: &Interpreter, package: &str) -> Option<String> {
    let components = list::split(&cx.value(format!("{package}_FIND_COMPONENTS")));
    // The interpreter that runs here says nothing of another machine's headers.
    let is_blind = is_true(cx, "CMAKE_CROSSCOMPILING")
        && cx.value(format!("{package}_INCLUDE_DIR")).is_empty();
    let is_ours = |component: &Value| {
        component == "Interpreter"
            || !is_blind && development::COMPONENTS.iter().any(|it| component == it)
    };
    if let Some(other) = components.iter().find(|component| !is_ours(component)) {
        return Some(format!("the component {other} of {package}"));
    }
    // An interpreter that is named is not searched for.
    let is_named = cx.value(format!("{package}_EXECUTABLE")).starts_with(b"/");
    let hints = ["ARTIFACTS_PREFIX", "FIND_ABI", "FIND_IMPLEMENTATIONS"];
    let mut hints =
        hints[..if is_named { 1 } else { 3 }].iter().map(|it| format!("{package}_{it}"));
    hints.find(|hint| list::values(&cx.value(hint)).next().is_some_and(|first| first != "CPython"))
}

/// Whether the program works, has a version of this series, and meets the request.
fn fits(cx: &mut Interpreter, package: &str, series: &str, path: &Value) -> Result<bool> {
    let Some(facts) = Facts::of(cx, path) else { return Ok(false) };
    let version = facts.get("VERSION");
    let major = if package == "Python3" { "3." } else { "" };
    let is_of_series =
        version.starts_with(major.as_bytes()) && version.starts_with(series.as_bytes());
    Ok(is_of_series && judge_version(cx, package, Some(&version), true)?.is_suitable)
}

fn search(cx: &mut Interpreter, package: &str) -> Result<Option<Value>> {
    cx.define_command("_offconf_check_python", check);
    let validator = "function(_offconf_accept_python verdict path)
        _offconf_check_python(\"${path}\")
        set(${verdict} ${_offconf_fits} PARENT_SCOPE)
    endfunction()";
    cx.evaluate(&validator.into())?;
    let setting = |name: &str| cx.value(format!("{package}_{name}"));
    let goes_by_version = match &setting("FIND_STRATEGY")[..] {
        b"VERSION" => true,
        b"LOCATION" => false,
        _ => !cx.is_new(94),
    };
    let (environments, unversioned) =
        (setting("FIND_VIRTUALENV"), setting("FIND_UNVERSIONED_NAMES"));
    let names = |major: u8, versions: &[String]| {
        let versioned = versions.iter().map(|version| format!("python{version}")).collect();
        let plain = vec![format!("python{major}"), "python".to_owned()];
        match &unversioned[..] {
            b"FIRST" => [plain, versioned].concat(),
            b"NEVER" => versioned,
            _ => [versioned, plain].concat(),
        }
    };
    let is_in_environment = cx.env("VIRTUAL_ENV").is_some() || cx.env("CONDA_PREFIX").is_some();
    let mut roots = list::split(&setting("ROOT_DIR"));
    roots.extend(cx.env(format!("{package}_ROOT_DIR")));
    let anywhere = Call::new("find_program").arg("_offconf_python").arg("HINTS").args(roots);
    let mut places = Vec::new();
    if is_in_environment && environments != "STANDARD" {
        let only = "PATHS ENV VIRTUAL_ENV ENV CONDA_PREFIX NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH \
            NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH";
        places.push(anywhere.clone().words(only));
    }
    if places.is_empty() || environments != "ONLY" {
        places.push(anywhere);
    }
    for major in if package == "Python3" { &[3][..] } else { &[3, 2] } {
        let all: Vec<_> = versions(*major).collect();
        let mut rounds = Vec::new();
        if goes_by_version {
            rounds.extend(all.chunks(1).map(|one| (format!("{}.", one[0]), names(*major, one))));
        }
        rounds.push((format!("{major}."), names(*major, &all)));
        for place in &places {
            for (series, names) in &rounds {
                if let Some(path) = look(
                    cx,
                    place.clone().arg("NAMES").args(names.iter().map(String::as_str)),
                    package,
                    series,
                )? {
                    return Ok(Some(path));
                }
            }
        }
    }
    Ok(None)
}

fn look(cx: &mut Interpreter, search: Call, package: &str, series: &str) -> Result<Option<Value>> {
    cx.in_scope(|cx| {
        cx.set("_offconf_package", package);
        cx.set("_offconf_series", series);
        search.words("NAMES_PER_DIR PATH_SUFFIXES bin NO_CACHE OPTIONAL VALIDATOR _offconf_accept_python").run(cx)?;
        Ok(is_true(cx, "_offconf_python").then(|| cx.value("_offconf_python")))
    })
}

fn check(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path] = args else { bail!("the check of an interpreter takes its path") };
    let (package, series) = (cx.value("_offconf_package"), cx.value("_offconf_series"));
    let verdict = fits(cx, &package.text(), &series.text(), path)?;
    cx.set("_offconf_fits", verdict);
    Ok(())
}

/// The old module takes the first program of a likely name, and judges it afterwards.
pub fn find_interp(cx: &mut Interpreter) -> Result<()> {
    const PROGRAM: &str = "PYTHON_EXECUTABLE";
    let asked = |part: &str| cx.value(format!("PythonInterp_FIND_VERSION{part}")).to_string();
    let (major, minor) = (asked("_MAJOR"), asked("_MINOR"));
    let has_minor = asked("").contains('.');
    let mut first = vec!["python".to_owned()];
    let mut others: Vec<String> = versions(3).chain(versions(2)).collect();
    if !major.is_empty() {
        first.insert(0, format!("python{major}"));
        others.retain(|version| version.starts_with(&format!("{major}.")));
    }
    if has_minor {
        first.insert(0, format!("python{major}.{minor}"));
        let is_later = |version: &String| {
            crate::numbers::compare_versions(version.as_bytes(), asked("").as_bytes()).is_ge()
        };
        others
            .retain(|version| is_later(version) && !is_true(cx, "PythonInterp_FIND_VERSION_EXACT"));
    }
    let more = list::split(&cx.value("Python_ADDITIONAL_VERSIONS"));
    let others =
        more.iter().map(Value::to_string).chain(others).map(|version| format!("python{version}"));
    Call::new("find_program")
        .args([PROGRAM, "OPTIONAL", "NAMES"])
        .args(first.into_iter().chain(others))
        .run(cx)?;
    mark_advanced(cx, PROGRAM);
    let path = is_true(cx, PROGRAM).then(|| cx.value(PROGRAM));
    let mut version = None;
    if let Some(facts) = path.and_then(|path| Facts::of(cx, &path)) {
        for part in ["VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH"] {
            cx.set(format!("PYTHON_{part}"), facts.get(part));
        }
        let full = facts.get("VERSION");
        version = Some(Value::from(full.strip_suffix(b".0").unwrap_or(&full)));
        cx.set("PYTHON_VERSION_STRING", version.clone().unwrap_or_default());
    }
    Findings::new("PythonInterp", &[PROGRAM], version).report(cx).map(drop)
}
