//! NVIDIA GPUs through the CUDA driver API.

use offconf_probes::cuda;
use offconf_probes::devices::Platform;
use offconf_probes::gpu::Vendor;

use super::row::{Finder, Row, VendorLibrary};

pub const ROW: Row = Row {
    name: "cuda",
    platform: Some(Platform::Nvidia),
    vendor: Some(Vendor::Nvidia),
    default_archs: &["sm_70", "sm_80", "sm_90"],
    library: Some(VendorLibrary {
        name: "libcuda",
        title: "libcuda",
        finder: Finder::InToolkit(cuda::find_driver_library),
        cpus: &["x86_64", "aarch64", "powerpc64le"],
    }),
    triple: |_| Vendor::Nvidia.triple().to_owned(),
    runs_openmp: true,
    sycl_name: Some("cuda"),
    llvm_name: Some("cuda"),
    features: &["gpu", "nvidia", "nvidiagpu"],
};
