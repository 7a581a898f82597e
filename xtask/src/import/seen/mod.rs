//! One run of the project's own CMake, and all that it showed.

pub mod file_api;
pub mod ninja;
pub mod trace;

use std::fs;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Command;

use self::file_api::Model;
use self::ninja::Edges;
use self::trace::Trace;
use super::folders::Folders;
use crate::error::{Error, Result};

const HOOK: &str = include_str!("hook.cmake");
const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// The first with `global_frame` in its trace.
const OLDEST: &str = "3.24";

pub struct Seen {
    pub folders: Folders,
    pub model: Model,
    pub trace: Trace,
    pub edges: Edges,
    /// The flags that the user gave, which are no part of the project.
    pub user_flags: Vec<String>,
    _scratch: tempfile::TempDir,
}

/// A line of a CMake file, by absolute path.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: Utf8PathBuf,
    pub number: usize,
}

/// Configures the project at the absolute `source` in a scratch folder.
pub fn run(host: &Host, cmake: &str, source: &Utf8Path, args: &[String]) -> Result<Seen> {
    let named = camino::absolute_utf8(cmake).ok().filter(|_| cmake.contains('/'));
    let cmake =
        host.which(named.as_ref().map_or(cmake, |path| path.as_str())).ok_or_else(|| {
            Error::new(format!("cannot find `{cmake}`, which reads the project for `import`"))
                .help(format!("install CMake {OLDEST} or later, or name it with --cmake"))
        })?;
    let scratch = host.scratch()?;
    let failed = |error| Error::io("prepare", scratch.path().display(), error);
    let top = Utf8Path::from_path(scratch.path()).ok_or(std::io::ErrorKind::InvalidFilename.into());
    let top = top.and_then(Utf8Path::canonicalize_utf8).map_err(failed)?;
    let (build, hook, trace) = (top.join("build"), top.join("hook.cmake"), top.join("trace.json"));
    file_api::ask(&build).and_then(|()| fs::write(&hook, HOOK)).map_err(failed)?;

    let ours = [
        format!("-S{source}"),
        format!("-B{build}"),
        format!("-DCMAKE_PROJECT_INCLUDE={hook}"),
        format!("--trace-redirect={trace}"),
    ];
    // CMake 4 refuses projects that ask for a release before 3.5, unless told otherwise.
    let command = Command::new(&cmake).args(["-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]).args(args);
    let command = command.args(ours).args(["-GNinja", "-Wno-dev", "--no-warn-unused-cli"]);
    let command = command.args(["--trace-expand", "--trace-format=json-v1"]).timeout(TIME_LIMIT);
    let output = host.run(&command)?;
    if !output.succeeded() {
        let message = format!("CMake cannot configure {source}:\n\n{}", output.stderr.trim());
        return Err(Error::new(message).help("pass the -D options that the project needs"));
    }
    let folders = Folders::new(source, &build, host.var("HOME").as_deref());
    let too_old = |error: Error| error.help(format!("`import` needs CMake {OLDEST} or later"));
    Ok(Seen {
        model: Model::read(&build).map_err(too_old)?,
        trace: Trace::read(&trace, &folders).map_err(too_old)?,
        edges: Edges::read(&build)?,
        user_flags: user_flags(host, args),
        folders,
        _scratch: scratch,
    })
}

fn user_flags(host: &Host, args: &[String]) -> Vec<String> {
    let variables = ["CFLAGS", "CXXFLAGS", "ASMFLAGS", "CUDAFLAGS", "LDFLAGS"];
    let defined = args.iter().filter_map(|arg| {
        let (name, value) = arg.strip_prefix("-DCMAKE_")?.split_once('=')?;
        name.contains("_FLAGS").then(|| value.to_owned())
    });
    let texts = variables.into_iter().filter_map(|name| host.var(name)).chain(defined);
    texts.flat_map(|text| shlex::split(&text).unwrap_or_default()).collect()
}
