//! AMD GPUs through HSA.

use offconf_probes::gpu::Vendor;

use super::row::Row;

pub const ROW: Row = Row {
    name: "amdgpu",
    vendor: Some(Vendor::Amd),
    library: Some("hsa-runtime64"),
    root_option: "hsa-root",
    cpus: &["x86_64", "aarch64", "powerpc64le", "riscv64", "loongarch64"],
    default_archs: &["gfx90a", "gfx942", "gfx1100"],
};
