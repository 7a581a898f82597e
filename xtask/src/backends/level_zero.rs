//! Intel GPUs through Level Zero. The driver compiles SPIR-V, so it has no architectures.

use offconf_probes::devices::{Platform, level_zero};

use super::row::{Finder, Row, VendorLibrary};

pub const ROW: Row = Row {
    name: "level-zero",
    platform: Some(Platform::LevelZero),
    vendor: None,
    default_archs: &[],
    library: Some(VendorLibrary {
        name: "libze_loader",
        title: "Level Zero",
        finder: Finder::InRoots(level_zero::find_loader),
        cpus: &["x86_64"],
    }),
    triple: |_| "spirv64-intel".to_owned(),
    runs_openmp: true,
    sycl_name: Some("level_zero"),
    llvm_name: Some("level_zero"),
    features: &["gpu", "intel", "intelgpu", "level_zero"],
};
