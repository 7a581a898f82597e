//! Test suites, and the further ways to run them.

use std::collections::BTreeMap;

use crate::backends::Backend;
use crate::options::Name;
use crate::options::opt::Model;

#[derive(Debug, Clone, Default)]
pub struct Suite {
    pub name: String,
    /// These two are absolute paths.
    pub folder: Name,
    pub canary: Option<Name>,
    pub model: Model,
    pub backends: Vec<Backend>,
    pub device_library: Option<String>,
    pub links: Vec<Link>,
    /// `None` takes the usual ones.
    pub variants: Option<Vec<String>>,
    /// What a SYCL or OpenCL suite runs on, such as `opencl:cpu`.
    pub devices: Vec<Name>,
    /// An `omp.h` that the project generates, relative to the build directory.
    pub own_header: Option<String>,
}

/// A library that a suite's tests are built against.
#[derive(Debug, Clone)]
pub enum Link {
    Own(String),
    Dependency(String),
    /// The project itself turns it off.
    Off(String),
}

/// A further way to run OpenMP tests.
#[derive(Debug, Clone, Default)]
pub struct Variant {
    pub name: String,
    pub backends: Vec<Backend>,
    pub flags: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub device_library: Option<String>,
}

/// The variants that every project has.
pub const BUILT_IN_VARIANTS: [&str; 4] = ["newRTL", "oldDriver", "LTO", "JIT-LTO"];
