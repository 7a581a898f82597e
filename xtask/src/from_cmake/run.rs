//! Starting the interpreter for a project, and running that project to its end.

use std::os::unix::fs::PermissionsExt;

use camino::Utf8Path;
use offconf_cmake::output::Output;
use offconf_cmake::project::generate::Generator;
use offconf_cmake::project::generated::Generated;
use offconf_cmake::{Interpreter, Start, Value};
use offconf_probes::Host;

use crate::cmake;
use crate::error::{Error, Result};
use crate::options::{Options, opt};

/// What `CMAKE_COMMAND` names, in the build directory.
pub const COMMAND: &str = ".offconf/bin/cmake";

/// What `CMAKE_CPACK_COMMAND` names, beside it. Its own folder may be on PATH too.
const CPACK: &str = r#"#!/bin/sh
set -f
IFS=:
for folder in $PATH; do
  [ -x "$folder/cpack" ] && ! [ "$folder/cpack" -ef "$0" ] && exec "$folder/cpack" "$@"
done
echo "offconf makes no packages, and there is no cpack on PATH: install CMake for that" >&2
exit 1
"#;

/// Both are absolute.
#[derive(Clone, Copy)]
pub struct Folders<'a> {
    pub source: &'a Utf8Path,
    pub build: &'a Utf8Path,
}

/// With the build directory for the current folder.
pub fn start(
    host: &Host,
    options: &Options,
    folders: Folders,
    program: &Utf8Path,
    output: Box<dyn Output>,
) -> Result<Interpreter> {
    start_in(folders.build, host, options, folders, program, output)
}

/// Relative paths start at `working`, and programs run there.
pub fn start_in(
    working: &Utf8Path,
    host: &Host,
    options: &Options,
    Folders { source, build }: Folders,
    program: &Utf8Path,
    output: Box<dyn Output>,
) -> Result<Interpreter> {
    let mut cx = Interpreter::new(Start {
        environment: cmake::environment(host),
        working_dir: working.as_str().into(),
        source_dir: source.as_str().into(),
        binary_dir: build.as_str().into(),
        is_script: false,
        output,
    });
    offconf_cmake::project::prepare(&mut cx);
    cx.set_cmake_command(&link_to(program, build)?);
    match options.get(opt::CMAKE_MODULES) {
        Some(folder) if host.is_dir(&folder) => cx.set_modules_dir(folder.as_str().into()),
        Some(other) => {
            return Err(Error::new(format!(
                "-Dcmake-modules names {other}, which is not a folder"
            )));
        }
        None => cx.find_installed_modules(),
    }
    Ok(cx)
}

/// Runs it, and gives what `look` makes of its build.
pub fn project<T>(
    cx: &mut Interpreter,
    look: impl FnOnce(&Generator, Generated) -> Result<T>,
) -> Result<T> {
    let answer = run_and_look(cx, look);
    let traced = cx.finish_tracing();
    cx.flush();
    let (answer, ()) = (answer?, traced?);
    if cx.has_failed() {
        return Err(Error::new("the project reported errors, so the build was not written"));
    }
    Ok(answer)
}

fn run_and_look<T>(
    cx: &mut Interpreter,
    look: impl FnOnce(&Generator, Generated) -> Result<T>,
) -> Result<T> {
    offconf_cmake::project::toolchain::assume_project(cx)?;
    cx.run_project()?;
    offconf_cmake::project::toolchain::machine(cx)?.project_has_run();
    let (generator, generated) = offconf_cmake::project::generate(cx)?;
    look(&generator, generated)
}

/// Makes links named `cmake` and `ctest` to this program, and a `cpack`. Gives the first.
fn link_to(program: &Utf8Path, build: &Utf8Path) -> Result<Value> {
    let command = build.join(COMMAND);
    for link in [command.clone(), command.with_file_name("ctest")] {
        if link.read_link_utf8().ok().as_deref() != Some(program) {
            let _ = std::fs::remove_file(&link);
            std::fs::create_dir_all(build.join(".offconf/bin"))
                .and_then(|()| std::os::unix::fs::symlink(program, &link))
                .map_err(|error| Error::io("make", &link, error))?;
        }
    }
    let cpack = command.with_file_name("cpack");
    if !cpack.exists() {
        std::fs::write(&cpack, CPACK)
            .and_then(|()| std::fs::set_permissions(&cpack, PermissionsExt::from_mode(0o755)))
            .map_err(|error| Error::io("write", &cpack, error))?;
    }
    Ok(command.as_str().into())
}
