//! Any device through OpenCL. Its kernels are compiled at run time, so it has no architectures.

use super::row::Row;

pub const ROW: Row = Row {
    name: "opencl",
    vendor: None,
    library: Some("libOpenCL"),
    root_option: "opencl-root",
    cpus: &[],
    default_archs: &[],
};
