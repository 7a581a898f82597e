//! `cmake --install`.

use std::process::ExitCode;

use camino::Utf8PathBuf;

use super::about;
use super::build::enclosing_build;
use super::words::Words;
use crate::build_dir::Configured;
use crate::commands::install::{Choices, install_list, script};
use crate::error::{Error, Result};

pub fn run(mut words: Words) -> Result<ExitCode> {
    let Some(folder) = words.plain().map(Utf8PathBuf::from) else {
        return Err(Error::usage("--install needs a build directory"));
    };
    let (mut choices, mut definitions, mut permissions) = (Choices::default(), Vec::new(), None);
    while let Some(word) = words.next() {
        match word.flag() {
            "--prefix" => choices.prefix = Some(words.value(&word)?.into()),
            "--component" => choices.component.extend(words.values(&word)?),
            "--strip" => choices.strip = true,
            "--config" => {
                let name = words.optional_value(&word).filter(|name| !name.is_empty());
                definitions.extend(name.map(|name| format!("-DCMAKE_INSTALL_CONFIG_NAME={name}")));
            }
            "--default-directory-permissions" => {
                permissions = Some(permission_list(&words.value(&word)?)?)
            }
            "-j" | "--parallel" => _ = words.value(&word)?,
            "-v" | "--verbose" => {}
            _ => return Err(word.unknown(about::USAGE)),
        }
    }
    let (dir, below) = enclosing_build(&folder)?;
    let _lock = dir.share_outputs()?;
    let configured = Configured::load(dir)?;
    match (configured.saved.source.is_cmake, permissions) {
        (false, None) => install_list(&configured, choices),
        (false, Some(_)) => {
            Err(Error::usage("--default-directory-permissions is only for CMake projects"))
        }
        // As in CMake, `all` need not be built: callers build one target and install one component.
        (true, permissions) => {
            let name = "CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS";
            definitions.extend(permissions.map(|list| format!("-D{name}={list}")));
            script::run(&configured.dir.path.join(below), &choices, &definitions)
        }
    }
}

/// From `u=rw,g=r` to `OWNER_READ;OWNER_WRITE;GROUP_READ`.
fn permission_list(text: &str) -> Result<String> {
    let wrong = || {
        Error::usage(format!("`{text}` is no list of permissions")).help("write u=rwx,g=rx,o=rx")
    };
    let mut names = Vec::new();
    for part in text.split(',') {
        let (who, letters) = match part.split_once('=') {
            Some(("u", letters)) => ("OWNER", letters),
            Some(("g", letters)) => ("GROUP", letters),
            Some(("o", letters)) => ("WORLD", letters),
            _ => return Err(wrong()),
        };
        for letter in letters.chars() {
            let what = ["READ", "WRITE", "EXECUTE"]["rwx".find(letter).ok_or_else(wrong)?];
            names.push(format!("{who}_{what}"));
        }
    }
    Ok(names.join(";"))
}
