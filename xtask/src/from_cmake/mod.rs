//! A `CMakeLists.txt`'s way to a resolved project: the interpreter runs it, and asks us of the machine.

mod machine;
mod project;

use camino::Utf8Path;
use offconf_cmake::output::Console;
use offconf_cmake::{CacheType, Interpreter, Start, Value, command_line};
use offconf_probes::Host;

use self::machine::ThisMachine;
use self::project::Converter;
use crate::cmake::{self, Places};
use crate::error::{Error, Result};
use crate::facts::Prober;
use crate::options::Options;
use crate::project::{Platform, Project};

pub const FILE_NAME: &str = "CMakeLists.txt";

pub struct Setting<'a> {
    /// Its trail takes the files that the project reads.
    pub host: &'a Host,
    pub source: &'a Utf8Path,
    pub build: &'a Utf8Path,
    /// This program.
    pub program: &'a Utf8Path,
    /// The text of each `-D`.
    pub definitions: &'a [String],
}

/// Also gives the project's name.
pub fn resolve(setting: &Setting, prober: &Prober, options: &Options) -> Result<(String, Project)> {
    let Setting { host, source, build, program, definitions } = *setting;
    let mut cx = Interpreter::new(Start {
        environment: cmake::environment(host),
        working_dir: build.as_str().into(),
        source_dir: source.as_str().into(),
        binary_dir: build.as_str().into(),
        is_script: false,
        output: Box::new(Console::default()),
    });
    offconf_cmake::project::prepare(&mut cx);
    let machine = ThisMachine::attach(&mut cx, prober, options, build, program)?;
    cx.set_cmake_command(&link_to(program, build)?);
    cx.find_installed_modules();
    cx.set_cache("CMAKE_GENERATOR", "Ninja", CacheType::Internal, "Name of generator.");
    cx.set_cache(
        "CMAKE_HOME_DIRECTORY",
        source.as_str(),
        CacheType::Internal,
        "The top source folder.",
    );
    for definition in definitions {
        command_line::define(&mut cx, &definition.as_str().into())?;
    }
    cx.run_project()?;
    let generated = offconf_cmake::project::generate(&mut cx);
    cx.flush();
    let generated = generated?;
    if cx.has_failed() {
        return Err(Error::new("the project reported errors, so nothing was written"));
    }
    cmake::record(&cx, host);
    prober.host.absorb(&machine.host);
    let target = offconf_probes::Target::native();
    let platform = Platform { target: &target, stub_folders: machine.stub_folders() };
    let tools = &|language: crate::languages::Language| machine.tools(language.row().cmake_name);
    let mut converter = Converter { build, platform, places: Places::new(cx.files()), tools };
    Ok((cx.value("CMAKE_PROJECT_NAME").to_string(), converter.project(generated)?))
}

/// A link named `cmake` to this program, which is what `CMAKE_COMMAND` names.
fn link_to(program: &Utf8Path, build: &Utf8Path) -> Result<Value> {
    let link = build.join(".offconf/bin/cmake");
    if link.read_link_utf8().ok().as_deref() != Some(program) {
        let _ = std::fs::remove_file(&link);
        std::fs::create_dir_all(build.join(".offconf/bin"))
            .and_then(|()| std::os::unix::fs::symlink(program, &link))
            .map_err(|error| Error::io("make", &link, error))?;
    }
    Ok(link.as_str().into())
}
