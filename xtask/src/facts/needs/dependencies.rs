//! The packages that a project uses, and its questions for the compiler.

use offconf_probes::compiler::{Dialect, checks};
use offconf_probes::packages::Requirement;

use crate::options::Name;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub name: Name,
    pub source: Source,
    pub version: Requirement,
    pub prefers_static: bool,
    pub required: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Package(Package),
    /// With its components.
    Llvm(Vec<String>),
    /// With the names to try.
    Program(Vec<String>),
    /// A part of the C library.
    Builtin(String),
    /// Libraries of the CUDA toolkit.
    Toolkit(Vec<String>),
    Mpi,
    /// For threads on the host.
    OpenMp,
    CMake(CMakePackage),
}

/// As `find_package` takes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CMakePackage {
    pub name: String,
    pub version: Option<String>,
    pub components: Vec<String>,
    /// The imported targets that its users link. With none, it is `NAME::NAME`.
    pub targets: Vec<String>,
}

impl Source {
    pub fn differs_by_language(&self) -> bool {
        matches!(self, Source::Mpi | Source::OpenMp | Source::CMake(_))
    }
}

/// The pkg-config modules are tried first, and then the library and header.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Package {
    pub modules: Vec<String>,
    pub variables: Vec<String>,
    pub libraries: Vec<String>,
    pub header: Option<String>,
    pub version_macros: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub name: String,
    pub dialect: Dialect,
    pub check: checks::Check,
    /// Their flags are added. If one was not found, the answer is no.
    pub dependencies: Vec<String>,
}
