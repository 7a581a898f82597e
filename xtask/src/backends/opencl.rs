//! Any device through OpenCL. Its kernels are compiled at run time, so it has no architectures.

use offconf_probes::devices::Platform;
use offconf_probes::opencl;

use super::row::{Finder, Row, VendorLibrary};

pub const ROW: Row = Row {
    name: "opencl",
    platform: Some(Platform::OpenCl),
    vendor: None,
    default_archs: &[],
    library: Some(VendorLibrary {
        name: "libOpenCL",
        title: "OpenCL",
        finder: Finder::InRoots(opencl::find_loader),
        cpus: &[],
    }),
    triple: |_| "opencl".to_owned(),
    runs_openmp: false,
    sycl_name: Some("opencl"),
    llvm_name: None,
    features: &[],
};
