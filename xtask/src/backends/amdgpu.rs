//! AMD GPUs through HSA.

use offconf_probes::devices::Platform;
use offconf_probes::gpu::Vendor;
use offconf_probes::hsa;

use super::row::{Finder, Row, VendorLibrary};

pub const ROW: Row = Row {
    name: "amdgpu",
    platform: Some(Platform::Amd),
    vendor: Some(Vendor::Amd),
    default_archs: &["gfx90a", "gfx942", "gfx1100"],
    library: Some(VendorLibrary {
        name: "hsa-runtime64",
        title: "HSA",
        finder: Finder::InRoots(hsa::find_runtime),
        cpus: &["x86_64", "aarch64", "powerpc64le", "riscv64", "loongarch64"],
    }),
    triple: |_| Vendor::Amd.triple().to_owned(),
    runs_openmp: true,
    sycl_name: Some("hip"),
    llvm_name: Some("amdgpu"),
    features: &["gpu", "amd", "amdgpu"],
};
