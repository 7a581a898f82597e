//! The columns of the table of languages.

use offconf_probes::compiler::Dialect;

#[derive(Debug)]
pub struct Row {
    /// As a manifest spells it.
    pub name: &'static str,
    /// For messages.
    pub title: &'static str,
    /// As in `CMAKE_<name>_FLAGS`.
    pub cmake_name: &'static str,
    pub suffixes: &'static [&'static str],
    pub compiled_by: CompiledBy,
    /// The host compiler that compiles it, or its host half, and that links its objects.
    pub dialect: Dialect,
    /// As the `-x` of gcc and clang takes it.
    pub driver_name: &'static str,
    /// What its objects must be linked with.
    pub runtimes: &'static [Runtime],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompiledBy {
    HostCompiler,
    /// Or a clang that the user names in its place.
    Nvcc,
    /// Or hipcc, which starts one.
    DeviceClang,
    Fortran,
}

/// The libraries that a language's objects call. In a link they follow each other in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtime {
    Cuda,
    Hip,
    Fortran,
    Cxx,
}
