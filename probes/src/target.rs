//! The machine that the built code will run on.

use std::fmt;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// Where a target's libraries and headers are looked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Target {
    pub triple: Triple,
    /// Whether nothing of the build machine's may be used for it.
    pub cross: bool,
    pub sysroot: Option<Utf8PathBuf>,
    /// Install prefixes that the user named, searched first.
    pub prefixes: Vec<Utf8PathBuf>,
    /// The folders that its compiler searches unasked.
    pub include_dirs: Vec<Utf8PathBuf>,
    pub library_dirs: Vec<Utf8PathBuf>,
}

/// A target triple. It keeps its spelling, which appears in paths and test names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Triple(String);

impl Triple {
    pub fn new(spelling: impl Into<String>) -> Triple {
        Triple(spelling.into())
    }

    /// The machine that this program runs on.
    pub fn native() -> Triple {
        Triple(format!("{}-unknown-linux-gnu", rustix::system::uname().machine().to_string_lossy()))
    }

    /// The CPU under LLVM's name for it.
    pub fn cpu(&self) -> &str {
        match self.0.split('-').next().unwrap_or_default() {
            "amd64" => "x86_64",
            "arm64" => "aarch64",
            "ppc64le" | "ppc64el" => "powerpc64le",
            "ppc64" => "powerpc64",
            other => other,
        }
    }

    /// One spelling for all that mean the same target: `x86_64-unknown-linux-gnu`.
    pub fn canonical(&self) -> String {
        format!("{}-unknown-linux-{}", self.cpu(), self.abi())
    }

    /// Debian's folder name: `x86_64-linux-gnu`.
    pub fn multiarch(&self) -> String {
        format!("{}-linux-{}", self.cpu(), self.abi())
    }

    fn abi(&self) -> &str {
        self.0.split_once("linux-").map_or("gnu", |(_, abi)| abi)
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
