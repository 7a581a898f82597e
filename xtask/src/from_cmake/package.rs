//! `find_package` for a manifest's `cmake` dependency. A small project does it, with the same
//! commands and the same generator as any other.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::output::Capture;
use offconf_cmake::project::generated::{Generated, Method};
use offconf_cmake::{CacheType, Interpreter, value};

use super::FILE_NAME;
use super::machine::ThisMachine;
use super::run::{self, Folders};
use crate::cmake;
use crate::error::{Error, Result};
use crate::facts::Prober;
use crate::languages::Language;
use crate::options::Options;

const PROJECT: &str = include_str!("package.cmake");

pub struct Wanted<'a> {
    /// As `find_package` takes them.
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub components: &'a [String],
    /// With none, it is `NAME::NAME`.
    pub targets: &'a [String],
    /// Those that its users are written in, or that the package needs.
    pub languages: &'a [Language],
    /// Entries of the cache, such as `CMAKE_CXX_COMPILER`, `CMAKE_PREFIX_PATH` and `NAME_ROOT`.
    pub settings: &'a [(String, String)],
}

pub enum Answer {
    Found(Package),
    /// With what `find_package` said.
    Absent(String),
}

pub struct Package {
    pub version: Option<String>,
    /// Its configuration file. A module has none.
    pub config: Option<Utf8PathBuf>,
    pub usage: BTreeMap<Language, Usage>,
}

/// What a program in one language gains by linking the targets.
#[derive(Debug, Default)]
pub struct Usage {
    /// What the package puts before the compiler, as Kokkos does to reach nvcc.
    pub compile_launcher: Vec<String>,
    /// With a `-std=` if the package needs a later standard than the settings give.
    pub compile_flags: Vec<String>,
    /// Another language, where a static library of the package needs that one's runtime.
    pub linked_as: Option<Language>,
    /// With the launcher, which goes before the compiler that links.
    pub link_launcher: Vec<String>,
    /// Options, and then libraries in the order of the link.
    pub link_flags: Vec<String>,
    /// The library files among `link_flags`.
    pub libraries: Vec<Utf8PathBuf>,
    /// Never the folder of a stub.
    pub rpath: Vec<Utf8PathBuf>,
}

/// All that the answer rests on goes on the trail of the prober's host. `scratch` is a folder in
/// the build directory that is this dependency's alone, and `program` is this program.
pub fn find(
    prober: &Prober,
    options: &Options,
    scratch: &Utf8Path,
    program: &Utf8Path,
    wanted: &Wanted,
) -> Result<Answer> {
    let (file, build) = (scratch.join(FILE_NAME), scratch.join("build"));
    std::fs::create_dir_all(&build)
        .and_then(|()| std::fs::write(&file, PROJECT))
        .map_err(|error| Error::io("write", &file, error))?;
    let printed = Capture::default();
    let folders = Folders { source: scratch, build: &build };
    let mut cx = run::start(&prober.host, options, folders, program, Box::new(printed.clone()))?;
    let machine = ThisMachine::attach(&mut cx, prober, options, &build, program)?;
    describe(&mut cx, wanted);
    let generated = run::project(&mut cx, |_, generated| Ok(generated));

    prober.host.absorb(&machine.host);
    let consulted = cx.consulted();
    for path in consulted.paths.iter().filter(|path| !path.starts_with(scratch)) {
        cmake::record_path(&prober.host, path);
    }
    for name in &consulted.environment {
        prober.host.var(&name.text());
    }

    let printed = String::from_utf8_lossy(&printed.take()).into_owned();
    let said = printed.lines().skip_while(|line| line.starts_with("-- ")).join("\n");
    if cx.has_failed() {
        return Err(Error::new(format!("the package {} reported errors:\n{said}", wanted.name)));
    }
    let generated = generated?;
    if value::is_off(&cx.value("offconf_found")) {
        let last = printed.lines().last().unwrap_or_default().trim_start_matches("-- ");
        return Ok(Answer::Absent(if said.is_empty() { last } else { said.trim() }.to_owned()));
    }
    if let Some(missing) = cx.get("offconf_missing") {
        let error = Error::new(format!("the package {} has no target `{missing}`", wanted.name));
        return Err(error.help(format!("give `targets` from: {}", cx.value("offconf_imported"))));
    }
    let result = |suffix: &str| {
        let value = cx.value(format!("{}_{suffix}", wanted.name));
        Some(value.to_string()).filter(|value| !value.is_empty())
    };
    let mut package = Package {
        version: result("VERSION"),
        config: result("CONFIG").map(Into::into),
        usage: BTreeMap::new(),
    };
    let stubs = machine.stub_folders();
    for language in wanted.languages {
        let mut usage = usage(&generated, *language)?;
        usage.rpath.retain(|folder| !stubs.contains(folder));
        package.usage.insert(*language, usage);
    }
    Ok(Answer::Found(package))
}

/// Sets the variables that `package.cmake` reads.
fn describe(cx: &mut Interpreter, wanted: &Wanted) {
    for (name, value) in wanted.settings {
        cx.set_cache(name.as_str(), value.as_str(), CacheType::Uninitialized, "");
    }
    let mut request: Vec<&str> = wanted.version.into_iter().collect();
    if !wanted.components.is_empty() {
        request.push("COMPONENTS");
        request.extend(wanted.components.iter().map(String::as_str));
    }
    cx.set("offconf_name", wanted.name);
    cx.set("offconf_request", request.join(";"));
    cx.set("offconf_targets", wanted.targets.join(";"));
    cx.set("offconf_languages", wanted.languages.iter().map(|it| it.row().cmake_name).join(";"));
}

fn usage(generated: &Generated, language: Language) -> Result<Usage> {
    let name = language.row().cmake_name;
    let names = [format!("with-{name}"), format!("without-{name}")];
    let compiles = names.each_ref().map(|it| generated.compiles.iter().find(|c| c.target == *it));
    let links = names.each_ref().map(|it| generated.links.iter().find(|link| link.target == *it));
    let ([Some(compile), Some(plain_compile)], [Some(link), Some(plain_link)]) = (compiles, links)
    else {
        return Err(Error::new(format!("the package leaves no way to build a program in {name}")));
    };
    let (
        Method::Link { command, libraries, rpath },
        Method::Link { command: plain_command, libraries: plain_libraries, .. },
    ) = (&link.method, &plain_link.method)
    else {
        return Err(Error::new("the package needs a link command that only a shell can run"));
    };
    let linker = generated.compiles.iter().find(|compiles| compiles.language == link.language);
    let at = linker.and_then(|it| command.iter().rposition(|word| *word == it.command[0]));
    let (launcher, options) = command.split_at(at.unwrap_or(0));
    let is_other = |it: &Language| it.row().cmake_name == link.language && *it != language;
    Ok(Usage {
        compile_launcher: compile.launcher.clone(),
        compile_flags: added(&compile.command, &plain_compile.command),
        linked_as: Language::ALL.into_iter().find(is_other),
        link_launcher: launcher.to_vec(),
        link_flags: [added(&options[1..], plain_command), added(libraries, plain_libraries)]
            .concat(),
        libraries: link.depends.iter().map(Into::into).collect(),
        rpath: rpath.folders.iter().map(Into::into).collect(),
    })
}

/// The words, less one for each that `plain` has too.
fn added(words: &[String], plain: &[String]) -> Vec<String> {
    let mut added = words.to_vec();
    for word in plain {
        if let Some(at) = added.iter().position(|other| other == word) {
            added.remove(at);
        }
    }
    added
}
