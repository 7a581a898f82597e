//! The columns of the table of back ends.

use offconf_probes::cuda::Toolkit;
use offconf_probes::devices::Platform;
use offconf_probes::gpu::Vendor;
use offconf_probes::libraries::Library;
use offconf_probes::{Candidate, Host, Result, Search, Target};

#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    /// How its devices are asked for. The platform also lists the driver's libraries.
    pub platform: Option<Platform>,
    /// The vendor whose architectures its device code is built for.
    pub vendor: Option<Vendor>,
    pub default_archs: &'static [&'static str],
    /// What a plugin links or loads.
    pub library: Option<VendorLibrary>,
    /// The name of its test target, given the CPU. For OpenMP it is also the offload triple.
    pub triple: fn(&str) -> String,
    pub runs_openmp: bool,
    /// Its name in a SYCL device selector.
    pub sycl_name: Option<&'static str>,
    /// The name of its plugin in LLVM's offload runtime.
    pub llvm_name: Option<&'static str>,
    /// What its test targets offer to `REQUIRES`, besides their names.
    pub features: &'static [&'static str],
}

#[derive(Debug)]
pub struct VendorLibrary {
    pub name: &'static str,
    /// What the summary calls it.
    pub title: &'static str,
    pub finder: Finder,
    /// The CPUs that the vendor has it for. Empty means all.
    pub cpus: &'static [&'static str],
}

#[derive(Debug, Clone, Copy)]
pub enum Finder {
    /// Given the folders of the back end's root option.
    InRoots(fn(&Host, &Target, &[Candidate]) -> Result<Search<Library>>),
    InToolkit(fn(&Host, &Target, Option<&Toolkit>) -> Result<Search<Library>>),
}
