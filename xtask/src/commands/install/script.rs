//! `install` for a CMake project, which has a script for it.

use std::process::ExitCode;

use camino::Utf8Path;
use offconf_cmake::project::install::SCRIPT;
use offconf_probes::host::attend;

use super::{Choices, absolute};
use crate::build_dir::BuildDir;
use crate::error::{Error, Result};

/// Runs the script of the build directory, or of a folder in it, with these further `-D` flags.
pub fn run(folder: &Utf8Path, choices: &Choices, definitions: &[String]) -> Result<ExitCode> {
    let script = folder.join(SCRIPT);
    if !script.exists() {
        let error = Error::new(format!("there is no {script}"));
        return Err(error.help("a project has none with CMAKE_SKIP_INSTALL_RULES on"));
    }
    let mut flags = definitions.to_vec();
    if let Some(prefix) = &choices.prefix {
        flags.push(format!("-DCMAKE_INSTALL_PREFIX={}", absolute(prefix)?));
    }
    if choices.strip {
        flags.push("-DCMAKE_INSTALL_DO_STRIP=1".into());
    }
    let top = folder.ancestors().find_map(|it| BuildDir::open(it).ok());
    let cmake =
        top.ok_or_else(|| BuildDir::not_configured(folder))?.path.join(crate::from_cmake::COMMAND);
    let every = [String::new()];
    for component in if choices.component.is_empty() { &every[..] } else { &choices.component } {
        let rest =
            [format!("-DCMAKE_INSTALL_COMPONENT={component}"), "-P".into(), script.to_string()];
        let mut job = duct::cmd(cmake.as_std_path(), flags.iter().chain(&rest));
        if let Some(destdir) = &choices.destdir {
            job = job.env("DESTDIR", absolute(destdir)?);
        }
        if attend(&job).map_err(|error| Error::io("run", &cmake, error))? != 0 {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
