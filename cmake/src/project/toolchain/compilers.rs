//! Finding the compiler of a language, and proving that it works.

use super::languages::{Kind, Language};
use super::machine::{Cure, Identity, Invocation, Style, Vendor};
use super::state::{self, Describer, words_of};
use super::{cuda, hip, information, programs};
use crate::project::generate::shell::quote;
use crate::{CacheType, Error, Result, value};

/// Sets the variables that say which compiler to run. It is an error if there is none.
pub fn locate(to: &mut Describer, language: &Language) -> Result<()> {
    let search = match language.kind {
        Kind::Cuda => cuda::search_nvcc,
        Kind::Hip => hip::search_clang,
        Kind::C | Kind::Cxx | Kind::Assembly | Kind::Fortran => programs::search_compiler,
    };
    programs::choose_compiler(to, language, search)?;
    if value::is_off(&to.value("CMAKE_@_COMPILER")) {
        let Language { name, compiler_variable, .. } = language;
        let help =
            format!("install one, or name it in {compiler_variable} or -DCMAKE_{name}_COMPILER");
        return Err(Error::new(format!("no {name} compiler was found")).help(help));
    }
    match language.kind {
        Kind::Cuda => cuda::locate(to),
        Kind::Hip => hip::locate(to),
        Kind::C | Kind::Cxx | Kind::Assembly | Kind::Fortran => Ok(()),
    }
}

pub fn invocation(to: &mut Describer, language: &Language) -> Result<Invocation> {
    let style = match language.kind {
        Kind::Cuda => cuda::style(to)?,
        Kind::Fortran => Style::Fortran,
        Kind::C | Kind::Cxx | Kind::Assembly | Kind::Hip => Style::Gcc,
    };
    let mut command = to.compiler();
    if style != Style::Nvcc {
        command.extend(target_options(to));
    }
    match language.kind {
        Kind::Cuda => command.extend(cuda::options(to)?),
        Kind::Hip => command.extend(hip::options(to)),
        // Its flags need not suit the C source that tells which compiler it is.
        Kind::Assembly => command.extend(["-x", "c"].map(String::from)),
        Kind::C | Kind::Cxx | Kind::Fortran => {}
    }
    if language.kind != Kind::Assembly {
        command.extend(words_of(&information::flags(to, "CMAKE_@_FLAGS", language.flags_variable)));
    }
    let links = language.kind != Kind::Assembly
        && to.value("CMAKE_TRY_COMPILE_TARGET_TYPE") != "STATIC_LIBRARY"
        && !value::is_on(&to.value("CMAKE_@_COMPILER_FORCED"));
    let mut link_flags = words_of(&information::flags(to, "CMAKE_EXE_LINKER_FLAGS", "LDFLAGS"));
    link_flags.extend(words_of(&to.value("CMAKE_@_STANDARD_LIBRARIES")));
    Ok(Invocation {
        language: language.name.to_owned(),
        style,
        suffix: language.suffix.to_owned(),
        command,
        link_flags: links.then_some(link_flags),
        environment: state::environment(to.cx),
    })
}

fn target_options(to: &mut Describer) -> Vec<String> {
    let mut settings = Vec::new();
    // Toolchain files name a target beside gcc too, which takes no such option.
    if !programs::is_gcc(&to.value("CMAKE_@_COMPILER")) {
        settings.push(("--target=", "CMAKE_@_COMPILER_TARGET"));
        settings.push(("--gcc-toolchain=", "CMAKE_@_COMPILER_EXTERNAL_TOOLCHAIN"));
    }
    settings.extend([("--sysroot=", "CMAKE_SYSROOT"), ("--sysroot=", "CMAKE_SYSROOT_COMPILE")]);
    let mut options = Vec::new();
    for (option, variable) in settings {
        to.keep(variable);
        let value = to.value(variable);
        options.extend((!value.is_empty()).then(|| format!("{option}{value}")));
    }
    options
}

/// The inner error is what the compiler printed.
pub fn identify(to: &Describer, asked: &Invocation) -> Result<Result<Identity, String>> {
    Ok(state::machine(to.cx)?.identify(std::slice::from_ref(asked))?.remove(0))
}

/// Refuses a compiler that cannot be made to work, or that we do not know. Also gives the way of
/// calling it that is to be used.
pub fn accept(
    to: &mut Describer,
    language: &Language,
    asked: &Invocation,
    mut answer: Result<Identity, String>,
) -> Result<(Identity, Invocation)> {
    let mut asked = asked.clone();
    if answer.is_err() && value::is_on(&to.value("CMAKE_@_COMPILER_WORKS")) {
        answer = identify(to, &Invocation { link_flags: None, ..asked.clone() })?;
    }
    if let Err(said) = &answer
        && let Some(cured) = try_cures(to, &asked, said)?
    {
        (answer, asked) = cured;
    }
    let Language { name, compiler_variable, flags_variable, .. } = language;
    let compiler = &asked.command[0];
    let another =
        format!("name another compiler in -DCMAKE_{name}_COMPILER or {compiler_variable}");
    let found = answer.map_err(|said| {
        let mut flags = format!(
            "check CMAKE_{name}_FLAGS and CMAKE_EXE_LINKER_FLAGS, which start from \
             {flags_variable} and LDFLAGS"
        );
        if matches!(language.kind, Kind::Cuda | Kind::Hip) {
            flags += &format!(", and CMAKE_{name}_ARCHITECTURES");
        }
        if asked.style == Style::Nvcc {
            flags += "; CUDAHOSTCXX or -DCMAKE_CUDA_HOST_COMPILER names its host compiler";
        }
        Error::new(format!("the {name} compiler {compiler} cannot build a small program:\n{said}"))
            .help(flags)
            .help(&another)
    })?;
    if !language.vendors.contains(&found.release.vendor) {
        let known: Vec<_> = language.vendors.iter().copied().map(Vendor::id).collect();
        let id = found.release.vendor.id();
        let error =
            Error::new(format!("offconf cannot compile {name} with {compiler}, which is {id}"));
        return Err(error.help(format!("it knows {}: {another}", known.join(" and "))));
    }
    Ok((found, asked))
}

/// The flags of the first cure that works join the compiler's name, and so reach every command. If
/// none does, the failure of the first is given, since that got furthest with the likeliest compiler.
fn try_cures(
    to: &mut Describer,
    asked: &Invocation,
    said: &str,
) -> Result<Option<(Result<Identity, String>, Invocation)>> {
    let variable = to.name("CMAKE_@_COMPILER");
    let may_replace = state::is_probed(to.cx, variable.as_bytes());
    let (machine, mut first) = (state::machine(to.cx)?, None);
    for cure in machine.cures(asked, may_replace, said)? {
        let Cure { program, flags } = cure?;
        let (mut cured, own_words) = (asked.clone(), to.compiler().len());
        cured.command.splice(own_words..own_words, flags.iter().cloned());
        cured.command[0] = program.unwrap_or_else(|| asked.command[0].clone());
        let answer = identify(to, &cured)?;
        if answer.is_err() {
            first.get_or_insert((answer, cured));
            continue;
        }
        let (failed, program) = (&asked.command[0], cured.command[0].as_str());
        if program != failed {
            to.cx.set_cache(&variable, program, CacheType::FilePath, to.name("@ compiler"));
            to.set("CMAKE_@_COMPILER", program);
        }
        let words = &cured.command[1..own_words + flags.len()];
        let words = words.iter().map(|word| quote(word.as_bytes())).collect::<Vec<_>>().join(" ");
        to.set("CMAKE_@_COMPILER_ARG1", words.as_str());
        let line =
            format!("{} is compiled by `{program} {words}`, as {failed} alone fails", to.language);
        state::note(to.cx, line);
        return Ok(Some((answer, cured)));
    }
    Ok(first)
}
