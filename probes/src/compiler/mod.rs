//! C and C++ compilers: what they are, and what they can compile.

pub mod checks;
pub mod cross;
pub mod diagnostics;
pub mod flags;
pub mod gpu;
mod identify;
pub mod names;
pub mod nvcc;
pub mod trial;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub use self::identify::{Invocation, identify};
use crate::{Triple, Version};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Gcc,
    Clang,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Dialect {
    C,
    Cxx,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compiler {
    /// The program that is started, which may be a wrapper such as ccache.
    pub path: Utf8PathBuf,
    /// Arguments that came with the name, as in `CC="ccache gcc -m64"`, and those for the target.
    pub args: Vec<String>,
    pub family: Family,
    pub version: Version,
    /// What it builds for, given its flags.
    pub triple: Triple,
    /// The gcc or clang behind any wrapper.
    pub driver: Utf8PathBuf,
    /// The programs that the driver starts.
    pub backend: Option<Utf8PathBuf>,
    pub assembler: Option<Utf8PathBuf>,
    pub linker: Option<Utf8PathBuf>,
    pub sysroot: Option<Utf8PathBuf>,
    /// Where it looks, in order. Folders that flags add are included.
    pub include_dirs: Vec<Utf8PathBuf>,
    pub library_dirs: Vec<Utf8PathBuf>,
}

impl Dialect {
    pub const ALL: [Dialect; 2] = [Dialect::C, Dialect::Cxx];

    /// The name of GNU's compiler for it.
    pub fn gcc(self) -> &'static str {
        match self {
            Dialect::C => "gcc",
            Dialect::Cxx => "g++",
        }
    }

    /// As `-x` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::C => "c",
            Dialect::Cxx => "c++",
        }
    }
}

impl std::fmt::Display for Dialect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name().to_uppercase())
    }
}

impl Compiler {
    /// The start of every command line.
    pub fn words(&self) -> Vec<String> {
        [self.path.to_string()].into_iter().chain(self.args.iter().cloned()).collect()
    }
}
