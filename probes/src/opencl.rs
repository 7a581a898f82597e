//! OpenCL's loader library, through which every vendor's driver is reached.

use crate::libraries::package::Package;
use crate::libraries::{Library, System};
use crate::{Candidate, Host, Result, Search, Target};

const LOADER: Package = Package {
    library: "libOpenCL.so",
    headers: &["CL/cl.h"],
    layouts: &[("include", &["include"])],
    variables: &["OpenCL_ROOT", "OPENCL_ROOT", "OCL_ROOT"],
    programs: &["clinfo"],
    // The system's loader comes first. CUDA and ROCm each bring a copy.
    defaults: &["/usr/local", "/usr", "/opt/rocm", "/opt/rocm/opencl", "/usr/local/cuda"],
    version: |_, _, _| None,
};

/// A `libOpenCL.so` with its `CL/cl.h`. Looks in `named`, if given; else in the environment, on
/// PATH and in the default folders.
pub fn find_loader(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Library>> {
    Ok(LOADER.find(System::for_gpus(host, target), named))
}
