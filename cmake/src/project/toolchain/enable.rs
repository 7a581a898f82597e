//! Enabling languages: finding each compiler, asking what it is, and describing it.

use super::languages::{self, Kind, Language};
use super::machine::{Identity, Invocation, Vendor};
use super::state::{self, Describer, Toolchain, words_of};
use super::{cuda, identity, information, programs, standards, system};
use crate::project::commands;
use crate::{Arg, Error, Interpreter, PolicyState, Result, Value, bail, list, value};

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

/// Sets the variables that say which compiler to run. It is an error if there is none.
fn locate(to: &mut Describer, language: &Language) -> Result<()> {
    if language.kind == Kind::Cuda {
        programs::choose_compiler(to, language, cuda::search_nvcc)?;
        cuda::locate(to)?;
    } else {
        programs::choose_compiler(to, language, programs::search_compiler)?;
    }
    if value::is_off(&to.value("CMAKE_@_COMPILER")) {
        let Language { name, compiler_variable, .. } = language;
        let help =
            format!("install one, or name it in {compiler_variable} or -DCMAKE_{name}_COMPILER");
        return Err(Error::new(format!("no {name} compiler was found")).help(help));
    }
    Ok(())
}

/// The compiler of a language that is not enabled, if it has one that works.
pub fn working_compiler(cx: &mut Interpreter, name: &[u8]) -> Result<Option<Value>> {
    let Ok(language) = languages::find(name) else { return Ok(None) };
    let asked = cx.in_scope(|cx| {
        let to = &mut Describer { cx, language: language.name };
        locate(to, language).and_then(|()| invocation(to, language))
    });
    let Ok(asked) = asked else { return Ok(None) };
    let answer = state::machine(cx)?.identify(std::slice::from_ref(&asked))?.remove(0);
    Ok(answer.ok().map(|_| asked.command[0].as_str().into()))
}

fn invocation(to: &mut Describer, language: &Language) -> Result<Invocation> {
    let compiler = to.value("CMAKE_@_COMPILER");
    let mut command = vec![compiler.to_string()];
    command.extend(words_of(&to.value("CMAKE_@_COMPILER_ARG1")));
    if language.kind == Kind::Cuda {
        command.extend(cuda::options(to)?);
    } else {
        let mut add = |option: &str, variable: &str| {
            to.keep(variable);
            let value = to.value(variable);
            command.extend((!value.is_empty()).then(|| format!("{option}{value}")));
        };
        // Toolchain files name a target beside gcc too, which takes no such option.
        let real = compiler.path().canonicalize().unwrap_or_default();
        let is_gcc = |name: &str| ["gcc", "g++"].iter().any(|gnu| name.contains(gnu));
        if !is_gcc(&real.file_name().unwrap_or_default().to_string_lossy()) {
            add("--target=", "CMAKE_@_COMPILER_TARGET");
            add("--gcc-toolchain=", "CMAKE_@_COMPILER_EXTERNAL_TOOLCHAIN");
        }
        add("--sysroot=", "CMAKE_SYSROOT");
        add("--sysroot=", "CMAKE_SYSROOT_COMPILE");
    }
    let links = language.kind != Kind::Assembly
        && to.value("CMAKE_TRY_COMPILE_TARGET_TYPE") != "STATIC_LIBRARY"
        && !value::is_on(&to.value("CMAKE_@_COMPILER_FORCED"));
    if language.kind == Kind::Assembly {
        // Its flags need not suit the C source that tells which compiler it is.
        command.extend(["-x", "c"].map(String::from));
    } else {
        command.extend(words_of(&information::flags(to, "CMAKE_@_FLAGS", language.flags_variable)));
    }
    let mut link_flags = words_of(&information::flags(to, "CMAKE_EXE_LINKER_FLAGS", "LDFLAGS"));
    link_flags.extend(words_of(&to.value("CMAKE_@_STANDARD_LIBRARIES")));
    Ok(Invocation {
        language: language.name,
        suffix: language.suffix,
        command,
        link_flags: links.then_some(link_flags),
        environment: state::environment(to.cx),
    })
}

fn describe(
    to: &mut Describer,
    language: &Language,
    asked: &Invocation,
    answer: Result<Identity, String>,
) -> Result<()> {
    let mut found = accept(to, language, asked, answer)?;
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
    if last != *asked {
        let answer = state::machine(to.cx)?.identify(std::slice::from_ref(&last))?.remove(0);
        found = accept(to, language, &last, answer)?;
    }
    identity::describe_abi(to, language, &found);
    if let Some(nvcc) = &found.nvcc {
        cuda::describe(to, &found.release, nvcc)?;
    }
    if !to.cx.is_new(132) {
        let compiler = [to.value("CMAKE_@_COMPILER"), to.value("CMAKE_@_COMPILER_ARG1")];
        let line = list::join_with(compiler.iter().map(|it| it.trim_ascii()), b" ");
        to.cx.set_env(language.compiler_variable, Some(line.trim_ascii().into()));
    }
    Ok(())
}

/// Refuses a compiler that does not work, or that we do not know.
fn accept(
    to: &mut Describer,
    language: &Language,
    asked: &Invocation,
    mut answer: Result<Identity, String>,
) -> Result<Identity> {
    if answer.is_err() && value::is_on(&to.value("CMAKE_@_COMPILER_WORKS")) {
        let unlinked = Invocation { link_flags: None, ..asked.clone() };
        answer = state::machine(to.cx)?.identify(&[unlinked])?.remove(0);
    }
    let Language { name, compiler_variable, flags_variable, .. } = language;
    let compiler = &asked.command[0];
    let another =
        format!("name another compiler in -DCMAKE_{name}_COMPILER or {compiler_variable}");
    let found = answer.map_err(|said| {
        Error::new(format!("the {name} compiler {compiler} cannot build a small program:\n{said}"))
            .help(format!("check CMAKE_{name}_FLAGS and CMAKE_EXE_LINKER_FLAGS, which start from {flags_variable} and LDFLAGS"))
            .help(&another)
    })?;
    if !language.vendors.contains(&found.release.vendor) {
        let known: Vec<_> = language.vendors.iter().copied().map(Vendor::id).collect();
        let id = found.release.vendor.id();
        let error =
            Error::new(format!("offconf cannot compile {name} with {compiler}, which is {id}"));
        return Err(error.help(format!("it knows {}: {another}", known.join(" and "))));
    }
    Ok(found)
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
