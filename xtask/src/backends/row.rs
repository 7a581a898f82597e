//! The columns of the table of back ends.

use offconf_probes::gpu::Vendor;

#[derive(Debug)]
pub struct Row {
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
