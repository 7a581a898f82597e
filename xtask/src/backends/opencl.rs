//! Any device through OpenCL. Its kernels are compiled at run time, so it has no architectures.

use super::Backend;

pub const BACKEND: Backend = Backend {
    name: "opencl",
    vendor: None,
    library: Some("libOpenCL"),
    root_option: "opencl-root",
    cpus: &[],
    default_archs: &[],
};
