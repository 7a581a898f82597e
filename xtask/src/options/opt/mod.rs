//! The built-in options, each a constant that [`super::Options::get`] reads.

/// Declares options, and lists them under a name for [`SECTIONS`].
macro_rules! section {
    ($section:ident: $($name:ident: $type:ty = $key:expr;)*) => {
        $(pub const $name: $type = $key;)*
        pub(super) const $section: &[Spec] = &[$($name.spec),*];
    };
}

mod build;
mod cluster;
mod gpu;
mod install;
mod languages;
mod nvcc;
mod tests;
mod toolchain;

pub use self::languages::of_language;
pub use self::{build::*, cluster::*, gpu::*, install::*, nvcc::*, tests::*, toolchain::*};
use super::key::{Path, Spec, path};

pub(super) const SECTIONS: &[(&str, &[Spec])] = &[
    ("Plugins and devices", GPU_SECTION),
    ("Compilers and target", TOOLCHAIN_SECTION),
    ("CMake files", &[TOOLCHAIN.spec, CMAKE_MODULES.spec]),
    ("Building", BUILD_SECTION),
    ("CUDA sources", NVCC_SECTION),
    ("Testing", TESTS_SECTION),
    ("Clusters", CLUSTER_SECTION),
    ("Installing", INSTALL_SECTION),
];

pub const TOOLCHAIN: Path = path("toolchain", "A CMake toolchain file, read at every configure.")
    .aliases(&["CMAKE_TOOLCHAIN_FILE"])
    .variable("CMAKE_TOOLCHAIN_FILE");

pub const CMAKE_MODULES: Path = path(
    "cmake-modules",
    "CMake's `Modules` folder, for those that are not offconf's own. Default: that of `cmake` on PATH.",
);

pub(super) fn specs() -> impl Iterator<Item = &'static Spec> {
    SECTIONS.iter().flat_map(|(_, specs)| *specs)
}
