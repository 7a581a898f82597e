//! The columns of the table of platforms.

use camino::Utf8PathBuf;

use super::answer::Device;
use super::api::Api;
use super::kernel::Shown;
use crate::{Host, Version};

pub(super) struct Row {
    /// Its name in node files and on the command line.
    pub key: &'static str,
    pub title: &'static str,
    pub soname: &'static str,
    /// The starts of the names of the libraries that must match a node's kernel driver.
    pub driver_libraries: &'static [&'static str],
    /// Where else to look for the library, after the loader's own folders.
    pub library_dirs: fn(&Host) -> Vec<Utf8PathBuf>,
    /// Variables that hide devices from a process.
    pub filters: &'static [&'static str],
    /// These two call the library, and so run in the child process alone.
    pub devices: fn(&Api) -> Result<Vec<Device>, String>,
    pub api_version: fn(&Api) -> Option<Version>,
    pub driver_version: fn(&Host) -> Option<Version>,
    /// The GPUs that the kernel shows, whatever their driver says.
    pub kernel_gpus: fn(&Host) -> Vec<Shown>,
    pub device_files: &'static [&'static str],
}
