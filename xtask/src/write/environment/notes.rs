//! The notes that each build command leaves, however Ninja was started.
//!
//! A note is a small file that is made when the command begins, with a second one when it succeeds.
//! Their times, by the file system's own clock, tell which version of each input the command read.

use std::fmt;
use std::hash::{Hash, Hasher};

use offconf_probes::host::{Seen, TOOL_VARIABLES, Trail};
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use crate::project::Compiles;

/// A note is called `SIGNATURE.NUMBER`. Its lines are the node, the source of a compile or nothing,
/// and the outputs.
pub const FOLDER: &str = ".offconf/ran";
/// The suffix of the file that says that the command succeeded.
pub const SUCCEEDED: &str = ".ok";
/// The suffix of the file in which a linker lists what it read.
pub const TRACE: &str = ".read";

/// The list of steps, and what the last step of a build writes once it has recorded the notes.
pub const STEPS: &str = ".offconf/steps.json";
pub const RECORDED: &str = ".offconf/recorded";

/// A digest of all that decides what a command makes, other than the files that it reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature(u64);

impl Signature {
    /// With the stamps of `tools` and the tools' variables, so that a change to either reruns it.
    pub fn of(command: impl Hash, tools: &[String], machine: &Trail) -> Signature {
        let mut hasher = FxHasher::default();
        command.hash(&mut hasher);
        for tool in tools {
            machine.paths.get(tool).and_then(Seen::stamp).hash(&mut hasher);
            machine.scripts.get(tool).hash(&mut hasher);
        }
        // These two differ from shell to shell, and only lead to programs and libraries.
        for name in TOOL_VARIABLES.iter().filter(|name| !["PATH", "LD_LIBRARY_PATH"].contains(name))
        {
            machine.vars.get(*name).and_then(Option::as_ref).hash(&mut hasher);
        }
        Signature(hasher.finish())
    }

    pub fn of_compiles(group: &Compiles, machine: &Trail) -> Signature {
        let command = (&group.launcher, &group.command, group.stage, &group.depends);
        Signature::of(command, &group.tools, machine)
    }

    /// Tells apart the compiles that share a command. Other steps have an empty source.
    pub fn with_source(self, source: &str) -> Signature {
        let mut hasher = FxHasher::default();
        (self, source).hash(&mut hasher);
        Signature(hasher.finish())
    }

    pub fn parse(text: &str) -> Option<Signature> {
        u64::from_str_radix(text, 16).ok().map(Signature)
    }

    /// Ninja's text for a compile, between its notes.
    pub fn around_compile(self, command: &str) -> String {
        format!("offconf_begin {self} $in $out && {command} && offconf_end")
    }

    /// Ninja's text for the commands of a step, between their notes.
    pub fn around_step(self, commands: &str) -> String {
        format!("offconf_begin {self} '' $out && {commands} && offconf_end")
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Ninja's text to follow a link command. Every ELF linker has `--trace`, while `--dependency-file`
/// needs a recent one, and GNU ld writes names there that Ninja misreads.
pub fn trace_link(args: &[String]) -> String {
    let file = format!("\"$$offconf_note{TRACE}\"");
    let printing = ["-M", "-t", "-v", "-y", "--cref", "--stats", "--verbose", "--version"];
    let prints = |word: &str| {
        printing.contains(&word) || word.starts_with("--print-") || word.starts_with("--trace")
    };
    // Flang has only the one spelling, and nvcc only the other.
    let is_nvcc = args.iter().any(|arg| arg == "nvcc" || arg.ends_with("/nvcc"));
    let flag = if is_nvcc { "-Xlinker --trace" } else { "-Wl,--trace" };
    if args.iter().flat_map(|arg| arg.split(',')).any(prints) {
        return format!(" {flag} >{file} && cat {file}");
    }
    format!(" {flag} >{file}")
}

/// The shell functions behind all this. They start no process.
pub(super) fn functions() -> String {
    format!(
        r#"offconf_begin() {{
  [ -d {FOLDER} ] || mkdir -p {FOLDER}
  offconf_note=$PWD/{FOLDER}/$1.$$
  while [ -e "$offconf_note" ]; do offconf_note=${{offconf_note}}0; done
  shift
  printf '%s\n' "$offconf_here" "$@" >"$offconf_note"
}}
offconf_end() {{
  : >"$offconf_note{SUCCEEDED}"
}}
"#
    )
}
