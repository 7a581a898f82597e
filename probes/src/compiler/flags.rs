//! Whether a compiler takes the flags of a finished command. No code is made, so this is quick.

use std::fs;

use super::gpu::{Cause, Fault, WITHOUT_NVCC_HEADERS};
use super::names;
use crate::host::Command;
use crate::{Error, Host, Result};

const OF_CLANG: &[&str] = &["-fsyntax-only", "-nogpuinc", "-nogpulib"];

/// Parts of compilers' names, each with the flags that make it stop early.
const STAGES: &[(&[&str], &[&str])] = &[
    (&["nvcc"], &["-E", WITHOUT_NVCC_HEADERS, "-o", "empty"]),
    (&["clang", "clang++", "amdclang", "amdclang++", "hipcc", "icpx"], OF_CLANG),
    (&["gfortran", "flang", "amdflang", "f95", "mpif90", "mpifort"], &["-fsyntax-only"]),
];

/// What `command` says against one of its flags or architectures, given an empty source with that
/// suffix. Any other failure is passed over, since the command may need files that the build makes.
/// So is a program of another name, which may read its flags in any way.
pub fn refusal(host: &Host, command: &[String], suffix: &str) -> Result<Option<Fault>> {
    let [program, flags @ ..] = &command[names::position(command)..] else { return Ok(None) };
    let is_it = |known: &[&str]| known.iter().any(|name| names::is_tool(program, name));
    let stage = STAGES.iter().find(|(known, _)| is_it(known));
    let Some((_, stage)) = stage.filter(|_| host.which(program).is_some()) else { return Ok(None) };
    let fault_in = |said: &str| {
        Some(Fault::of(said))
            .filter(|it| matches!(it.cause, Cause::Flag | Cause::Standard | Cause::Architecture))
    };
    let said: String = host.remember(&format!("flags {command:?} {suffix}"), |host| {
        let (scratch, name) = (host.scratch()?, format!("empty.{suffix}"));
        fs::write(scratch.path().join(&name), "").map_err(|error| Error::Scratch {
            path: scratch.path().to_string_lossy().as_ref().into(),
            reason: error.to_string(),
        })?;
        let run = Command::new(program).args(flags).args(*stage).args([&name]);
        let output = host.run(&run.folder(scratch.path()))?;
        if output.succeeded() || fault_in(&output.stderr).is_none() {
            return Ok(String::new());
        }
        // The cure may lie in a file or a program that the flags name.
        host.mark_volatile();
        Ok(output.stderr)
    })?;
    Ok(fault_in(&said))
}
