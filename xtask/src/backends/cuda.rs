//! NVIDIA GPUs through the CUDA driver API.

use offconf_probes::gpu::Vendor;

use super::Backend;

pub const BACKEND: Backend = Backend {
    name: "cuda",
    vendor: Some(Vendor::Nvidia),
    library: Some("libcuda"),
    root_option: "cuda-root",
    cpus: &["x86_64", "aarch64", "powerpc64le"],
    default_archs: &["sm_70", "sm_80", "sm_90"],
};
