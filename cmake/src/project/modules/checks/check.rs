//! What all checks share: the `CMAKE_REQUIRED_*` settings, the messages and the cached answer.

use crate::project::toolchain::trial::{self, Built, SmallProject, Source};
use crate::project::toolchain::{self, call, store};
use crate::{Error, Interpreter, Result, Value, list};

/// What a check says when it ends well, and when not.
pub type Verdicts = [&'static str; 2];
pub const FOUND: Verdicts = ["found", "not found"];
pub const SUCCESS: Verdicts = ["Success", "Failed"];

pub struct Check<'a> {
    /// It gets `1` or nothing.
    pub variable: &'a Value,
    pub title: String,
    pub verdicts: Verdicts,
    /// The help of the cache entry.
    pub doc: String,
    pub project: SmallProject,
}

impl Check<'_> {
    /// Passes if the project builds. A variable that is defined already keeps its value.
    pub fn run(self, cx: &mut Interpreter) -> Result<()> {
        self.run_with(cx, |_, built| Ok(built.outcome.succeeded))
    }

    pub fn run_with(
        self,
        cx: &mut Interpreter,
        judge: impl FnOnce(&mut Interpreter, &Built) -> Result<bool>,
    ) -> Result<()> {
        if is_answered(cx, self.variable) {
            return Ok(());
        }
        say(cx, "CHECK_START", &self.title)?;
        let built = trial::build(cx, self.project)?;
        let passed = judge(cx, &built)?;
        store(cx, self.variable, if passed { "1" } else { "" }, &self.doc);
        conclude(cx, passed, self.verdicts)
    }
}

/// A variable that holds its own name is a project's placeholder.
pub fn is_answered(cx: &Interpreter, variable: &Value) -> bool {
    cx.get(variable).is_some_and(|value| value != variable)
}

pub fn say(cx: &mut Interpreter, mode: &str, text: &str) -> Result<()> {
    if cx.is_on("CMAKE_REQUIRED_QUIET") { Ok(()) } else { call(cx, "message", [mode, text]) }
}

pub fn conclude(cx: &mut Interpreter, passed: bool, [good, bad]: Verdicts) -> Result<()> {
    if passed { say(cx, "CHECK_PASS", good) } else { say(cx, "CHECK_FAIL", bad) }
}

/// One source, with the `CMAKE_REQUIRED_*` settings.
pub fn project(cx: &Interpreter, language: &str, text: impl Into<Value>) -> Result<SmallProject> {
    // A search that failed may have left its `-NOTFOUND` in one of them.
    let items = |name: &str| {
        let setting = cx.value(format!("CMAKE_REQUIRED_{name}"));
        if crate::value::is_off(&setting) { Vec::new() } else { list::split(&setting) }
    };
    let mut flags = items("FLAGS").into_iter();
    let mut cmake_flags =
        vec![definition("COMPILE_DEFINITIONS", &flags.next().unwrap_or_default())];
    // As in CMake, the later items of a list never reach the compiler.
    cmake_flags.extend(flags.filter(|flag| flag.contains(&b'=')));
    cmake_flags.push(definition("INCLUDE_DIRECTORIES", &cx.value("CMAKE_REQUIRED_INCLUDES")));
    cmake_flags.push(definition("LINK_DIRECTORIES", &cx.value("CMAKE_REQUIRED_LINK_DIRECTORIES")));
    Ok(SmallProject {
        sources: vec![source(cx, language, "src", text)?],
        cmake_flags,
        definitions: items("DEFINITIONS"),
        link_options: items("LINK_OPTIONS"),
        libraries: Some(items("LIBRARIES")),
        ..SmallProject::default()
    })
}

/// An argument for `cmake`.
pub fn definition(name: &str, value: &[u8]) -> Value {
    [b"-D", name.as_bytes(), b":STRING=", value].concat().into()
}

/// It is an error if the language is not enabled.
pub fn source(
    cx: &Interpreter,
    language: &str,
    stem: &str,
    text: impl Into<Value>,
) -> Result<Source> {
    let suffix = match language {
        "CXX" => "cxx",
        "Fortran" => "F90",
        _ => toolchain::languages::find(language.as_bytes())?.suffix,
    };
    if !cx.model().languages.iter().any(|enabled| enabled == language) {
        let error =
            Error::new(format!("this check needs the language {language}, which is not enabled"));
        return Err(error
            .help(format!("add {language} to `project`, or call `enable_language({language})`")));
    }
    let mut text = text.into();
    text.push(b"\n");
    Ok(Source::Text(format!("{stem}.{suffix}").into(), text))
}

/// C, or else C++.
pub fn plainest_language(cx: &Interpreter) -> &'static str {
    let is_loaded = |language| cx.is_on(format!("CMAKE_{language}_COMPILER_LOADED"));
    if !is_loaded("C") && is_loaded("CXX") { "CXX" } else { "C" }
}

/// An `#include` line for each item of the list.
pub fn includes(headers: &Value) -> String {
    list::values(headers).map(|header| format!("#include <{header}>\n")).collect()
}

/// Gives a target of a finder a property, unless the value is empty.
pub fn set_property(
    cx: &mut Interpreter,
    target: &str,
    name: &str,
    value: impl Into<Value>,
) -> Result<()> {
    let (id, entry) = (cx.require_target(target.as_bytes())?, cx.entry(value));
    if !entry.value.is_empty() {
        cx.model_mut()[id].properties.set(name, entry);
    }
    Ok(())
}

/// Runs `find_library` or one of its kin, for an answer that the next run looks for again.
pub fn search(
    cx: &mut Interpreter,
    command: &str,
    variable: &str,
    names: &[&str],
    options: &[Value],
) -> Result<Option<Value>> {
    if cx.get(variable).is_none() {
        toolchain::mark_probed(cx, variable);
    }
    let start = [variable, "NAMES"].into_iter().chain(names.iter().copied()).map(Value::from);
    cx.in_scope(|cx| {
        cx.unset("CMAKE_FIND_REQUIRED");
        call(cx, command, start.chain(options.iter().cloned()))
    })?;
    toolchain::mark_advanced(cx, variable);
    Ok(Some(cx.value(variable)).filter(|path| !crate::value::is_off(path)))
}
