//! What differs between back ends. A new one is a module here and a module in `offconf-probes`.

mod amdgpu;
mod cuda;
mod opencl;

use offconf_probes::gpu::Vendor;

#[derive(Debug)]
pub struct Backend {
    pub name: &'static str,
    pub vendor: Option<Vendor>,
    /// The vendor library that a plugin links or loads, for messages.
    pub library: Option<&'static str>,
    /// The option that says where that library is.
    pub root_option: &'static str,
    /// The CPUs that the vendor has a runtime for. Empty means all.
    pub cpus: &'static [&'static str],
    pub default_archs: &'static [&'static str],
}

pub const HOST: Backend = Backend {
    name: "host",
    vendor: None,
    library: None,
    root_option: "",
    cpus: &[],
    default_archs: &[],
};

pub const ALL: &[&Backend] = &[&HOST, &cuda::BACKEND, &amdgpu::BACKEND, &opencl::BACKEND];

/// The names that a manifest may give as `backend`.
pub const NAMES: &[&str] = &["host", "cuda", "amdgpu", "opencl"];

pub fn named(name: &str) -> Option<&'static Backend> {
    ALL.iter().copied().find(|backend| backend.name == name)
}
