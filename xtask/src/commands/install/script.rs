//! `install` for a CMake project, which has a script for it.

use std::ffi::OsString;
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::project::install::SCRIPT;
use offconf_probes::host::attend;

use crate::error::{Error, Result};

pub fn run(
    build: &Utf8Path,
    prefix: Option<Utf8PathBuf>,
    destdir: Option<Utf8PathBuf>,
    components: &[String],
    strip: bool,
) -> Result<ExitCode> {
    if !build.join(SCRIPT).exists() {
        return Err(
            Error::new("the project has no install rules").help("CMAKE_SKIP_INSTALL_RULES is on")
        );
    }
    let mut flags: Vec<OsString> = Vec::new();
    if let Some(prefix) = prefix {
        flags.push(format!("-DCMAKE_INSTALL_PREFIX={prefix}").into());
    }
    if strip {
        flags.push("-DCMAKE_INSTALL_DO_STRIP=1".into());
    }
    let every = [String::new()];
    let cmake = build.join(crate::from_cmake::COMMAND);
    for component in if components.is_empty() { &every[..] } else { components } {
        let rest = [format!("-DCMAKE_INSTALL_COMPONENT={component}"), "-P".into(), SCRIPT.into()];
        let words = flags.iter().cloned().chain(rest.map(OsString::from));
        let mut job = duct::cmd(cmake.as_std_path(), words).dir(build);
        if let Some(destdir) = &destdir {
            job = job.env("DESTDIR", destdir);
        }
        if attend(&job).map_err(|error| Error::io("run", &cmake, error))? != 0 {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
