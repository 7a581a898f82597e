//! Enabling languages: the commands, and the order in which each compiler is described.

use super::compilers::{self, accept, invocation, locate};
use super::languages::{self, Kind, Language};
use super::machine::{Identity, Invocation};
use super::state::{self, Describer, Toolchain};
use super::{cuda, hip, identity, information, programs, standards, system};
use crate::project::commands;
use crate::{Arg, Error, Interpreter, PolicyState, Result, Value, bail, list};

pub fn enable_language(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    if args.is_empty() {
        bail!("`enable_language` needs a language");
    }
    if !cx.state::<Toolchain>().has_project {
        match cx.policy(165) {
            PolicyState::New => bail!("`enable_language` must come after `project`"),
            PolicyState::Warn => cx.warn_policy(165, "", "")?,
            PolicyState::Old => {}
        }
    }
    system::load(cx)?;
    let names = args.iter().filter(|arg| *arg != "OPTIONAL").map(Value::from);
    enable(cx, &names.collect::<Vec<_>>())
}

/// Under policy CMP0220, the languages that a subfolder enables are its parent's too.
pub fn add_subdirectory(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let plain = commands::COMMANDS.iter().find(|(name, _)| *name == "add_subdirectory");
    plain.expect("the folders' commands have `add_subdirectory`").1(cx, args)?;
    if cx.is_new(220) { enable(cx, &cx.model().languages.clone()) } else { Ok(()) }
}

/// Whether the variables of the language are set in this scope.
pub fn is_enabled(cx: &Interpreter, language: &str) -> bool {
    cx.is_on(format!("CMAKE_{language}_INFORMATION_LOADED"))
}

/// The compilers of one call are identified side by side.
pub fn enable(cx: &mut Interpreter, names: &[Value]) -> Result<()> {
    let mut wanted: Vec<&Language> = Vec::new();
    for name in names.iter().filter(|name| *name != "NONE") {
        let language = languages::find(name)?;
        if !is_enabled(cx, language.name) && wanted.iter().all(|it| it.kind != language.kind) {
            wanted.push(language);
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let mut invocations = Vec::new();
    for language in &wanted {
        let to = &mut Describer { cx, language: language.name };
        locate(to, language)?;
        invocations.push(invocation(to, language)?);
    }
    cx.flush();
    let answers = state::machine(cx)?.identify(&invocations)?;
    for ((language, asked), answer) in wanted.iter().zip(&invocations).zip(answers) {
        describe(&mut Describer { cx, language: language.name }, language, asked, answer)?;
    }
    let described = state::settle(cx);
    if cx.is_new(220) {
        for name in described {
            cx.set_in_parent(name, cx.get_normal(name).cloned());
        }
    }
    Ok(())
}

/// The compiler of a language that is not enabled, with its words, if it has one that works.
pub fn working_compiler(cx: &mut Interpreter, name: &[u8]) -> Result<Option<Value>> {
    let Ok(language) = languages::find(name) else { return Ok(None) };
    let notes = cx.notes.len();
    let compiler = cx.in_scope(|cx| {
        let to = &mut Describer { cx, language: language.name };
        let Ok(asked) = locate(to, language).and_then(|()| invocation(to, language)) else {
            return Ok(None);
        };
        let mut words = to.compiler();
        let answer = compilers::identify(to, &asked)?;
        let works = accept(to, language, &asked, answer).is_ok();
        words[0] = to.value("CMAKE_@_COMPILER").to_string();
        Ok::<_, Error>(works.then(|| list::join(words)))
    })?;
    if compiler.is_none() {
        cx.notes.truncate(notes);
    }
    Ok(compiler)
}

fn describe(
    to: &mut Describer,
    language: &Language,
    asked: &Invocation,
    answer: Result<Identity, String>,
) -> Result<()> {
    let (mut found, asked) = accept(to, language, asked, answer)?;
    let name = Value::from(language.name);
    if !to.cx.model().languages.contains(&name) {
        announce(to, language, &found);
        to.cx.model_mut().languages.push(name);
        let mut names = to.cx.model().languages.clone();
        names.sort();
        to.cx.global_properties.set("ENABLED_LANGUAGES", list::join(names));
    }
    identity::describe_release(to, language, &found);
    programs::find_binutils(to, language, &found.release)?;
    system::add_conda_prefix(to);
    standards::describe(to, language, &found);
    information::describe(to, language, &found)?;

    // A file of overrides may have changed the flags, and with them what the compiler searches.
    let mut last = invocation(to, language)?;
    last.environment.clone_from(&asked.environment);
    if last != asked {
        let answer = compilers::identify(to, &last)?;
        found = accept(to, language, &last, answer)?.0;
    }
    identity::describe_abi(to, language, &found);
    match language.kind {
        Kind::Cuda => cuda::describe(to, &found)?,
        Kind::Hip => hip::describe(to, &found)?,
        Kind::C | Kind::Cxx | Kind::Assembly | Kind::Fortran => {}
    }
    if !to.cx.is_new(132) {
        let compiler = [to.value("CMAKE_@_COMPILER"), to.value("CMAKE_@_COMPILER_ARG1")];
        let line = list::join_with(compiler.iter().map(|it| it.trim_ascii()), b" ");
        to.cx.set_env(language.compiler_variable, Some(line.trim_ascii().into()));
    }
    Ok(())
}

fn announce(to: &mut Describer, language: &Language, found: &Identity) {
    let mut line =
        format!("The {} compiler identification is {}", language.name, found.release.vendor.id());
    if language.kind != Kind::Assembly {
        line += &format!(" {}", found.release.version_text());
    }
    if let Some(nvcc) = &found.nvcc {
        line +=
            &format!(" with host compiler {} {}", nvcc.host.vendor.id(), nvcc.host.version_text());
    }
    if to.cx.log_level() >= crate::LogLevel::Status {
        to.cx.status(line);
    }
}
