//! What it takes to use a dependency from one language.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::packages::Package;
use offconf_probes::{Host, libraries};

use crate::languages::Language;

/// NVIDIA's driver brings these, so a machine that only builds may lack them.
const DRIVER_LIBRARIES: [&str; 2] = ["libcuda.so.1", "libnvidia-ml.so.1"];

#[derive(Debug, Clone, Default)]
pub struct Usage {
    pub compile_flags: Vec<String>,
    /// They are spelt for the CUDA compiler, and not for the host's.
    pub is_for_cuda: bool,
    /// The year of the oldest standard that will do.
    pub standard: Option<String>,
    /// What goes before the compiler, in a compile and in a link.
    pub launcher: Vec<String>,
    pub link_launcher: Vec<String>,
    pub link_flags: Vec<String>,
    pub libraries: Vec<Utf8PathBuf>,
    /// Folders for the loader, beside those of `libraries`.
    pub run_folders: Vec<Utf8PathBuf>,
    /// Another language, whose runtime its archives call.
    pub linked_as: Option<Language>,
}

impl From<Package> for Usage {
    fn from(Package { compile_flags, link_flags, libraries, .. }: Package) -> Usage {
        Usage { compile_flags, link_flags, libraries, ..Usage::default() }
    }
}

/// Whether one of the libraries loads the driver, itself or through a neighbour.
pub fn loads_driver(host: &Host, files: &[Utf8PathBuf]) -> bool {
    let is_shared = |file: &&Utf8PathBuf| file.extension() != Some("a");
    let mut known: Vec<Utf8PathBuf> = files.iter().filter(is_shared).cloned().collect();
    let mut next = 0;
    while let Some(file) = known.get(next).cloned() {
        next += 1;
        for name in libraries::elf::read(host, &file).map(|elf| elf.needed).unwrap_or_default() {
            if DRIVER_LIBRARIES.contains(&name.as_str()) {
                return true;
            }
            let neighbour = file.with_file_name(name);
            if !is_systems(&neighbour) && !known.contains(&neighbour) {
                known.push(neighbour);
            }
        }
    }
    false
}

/// A distribution's own libraries are many, and installing one brings all that it needs.
fn is_systems(file: &Utf8Path) -> bool {
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|folder| file.starts_with(folder))
}
