//! NVIDIA GPUs through the CUDA driver API.

use offconf_probes::gpu::Vendor;

use super::row::Row;

pub const ROW: Row = Row {
    name: "cuda",
    vendor: Some(Vendor::Nvidia),
    library: Some("libcuda"),
    root_option: "cuda-root",
    cpus: &["x86_64", "aarch64", "powerpc64le"],
    default_archs: &["sm_70", "sm_80", "sm_90"],
};
