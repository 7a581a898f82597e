//! The llvm-link that goes with a clang. An older one cannot read its bitcode, and what a newer
//! one writes, that clang cannot read back.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::Clang;
use crate::host::Command;
use crate::libraries::elf;
use crate::{Candidate, Error, Host, Origin, Result, Search, Verdict, Version};

/// One of LLVM's programs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tool {
    pub path: Utf8PathBuf,
    /// `None` if it does not say.
    pub version: Option<Version>,
}

/// The llvm-link that the user named, whatever its release, or else that of `clang`.
pub fn linker(
    host: &Host,
    named: Option<Candidate>,
    clang: Option<&Clang>,
) -> Result<Search<Tool>> {
    match clang {
        Some(clang) if named.is_none() => find_linker(host, clang),
        _ => Ok(Search::first(named, |named| identify_tool(host, &named.path))?.required()),
    }
}

/// The llvm-link of `clang`'s release: the one beside the real clang, or else a suffixed one.
pub fn find_linker(host: &Host, clang: &Clang) -> Result<Search<Tool>> {
    let candidates = clang.install().tools(host, "llvm-link").map(|path| {
        let beside = path.parent() == clang.binary.parent();
        Candidate::new(path, if beside { "clang's folder".into() } else { Origin::Path })
    });
    Search::first(candidates, |Candidate { path, .. }| {
        if shares_library(host, path, clang) {
            return Ok(Ok(Tool { path: path.clone(), version: Some(clang.version.clone()) }));
        }
        Ok(identify_tool(host, path)?.and_then(|tool| match &tool.version {
            Some(version) if version.major() != clang.version.major() => {
                Err(format!("it is from LLVM {version}, and clang is {}", clang.version))
            }
            _ => Ok(tool),
        }))
    })
}

/// Asks one of LLVM's programs for its version.
pub fn identify_tool(host: &Host, path: &Utf8Path) -> Result<Verdict<Tool>> {
    if !host.is_program(path) {
        return Ok(Err("it is not a program".to_owned()));
    }
    let output = match host.ask(&Command::new(path).args(["--version"])) {
        Err(Error::Start { reason, .. }) => return Ok(Err(format!("it cannot be run: {reason}"))),
        output => output?,
    };
    if !output.succeeded() {
        let said = output.stderr.lines().next().unwrap_or("it printed nothing");
        return Ok(Err(format!("its --version exits {}: {said:.200}", output.code)));
    }
    let version = Version::after("LLVM version", &(output.stdout + &output.stderr));
    Ok(Ok(Tool { path: path.to_owned(), version }))
}

/// Two neighbours on one shared libLLVM are of one release, which spares starting a process.
fn shares_library(host: &Host, tool: &Utf8Path, clang: &Clang) -> bool {
    let library = |program| {
        elf::read(host, program).ok()?.needed.into_iter().find(|name| name.starts_with("libLLVM"))
    };
    host.resolve(tool).is_some_and(|real| real.parent() == clang.binary.parent())
        && library(tool).is_some_and(|name| Some(name) == library(&clang.binary))
}
