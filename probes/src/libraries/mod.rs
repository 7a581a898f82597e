//! Finding a library that a target can link.

pub mod elf;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::{Candidate, Host, Target, Verdict};

/// A shared library that the target can link, with its headers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Library {
    pub path: Utf8PathBuf,
    pub include_dirs: Vec<Utf8PathBuf>,
    /// It is only good for linking: its folder must never reach an rpath or a test's environment.
    pub stub: bool,
}

/// The folders of an install prefix that may hold the target's libraries.
pub fn folders_of(prefix: &Utf8Path, target: &Target) -> [Utf8PathBuf; 3] {
    [prefix.join("lib64"), prefix.join("lib").join(target.triple.multiarch()), prefix.join("lib")]
}

/// `/usr/local` and `/usr`, under the sysroot or the host's root.
pub fn system_prefixes(host: &Host, target: &Target) -> Vec<Candidate> {
    let place = |prefix: &str| match &target.sysroot {
        Some(sysroot) => Some(sysroot.join(&prefix[1..])),
        None => (!target.cross).then(|| host.system(prefix)),
    };
    let prefixes = ["/usr/local", "/usr"].into_iter().filter_map(place);
    prefixes.map(|prefix| Candidate::new(prefix, "a default folder")).collect()
}

/// Reads the shared library at `path` and checks that it is the target's.
pub fn judge(host: &Host, path: &Utf8Path, target: &Target) -> Verdict<elf::Elf> {
    let elf = elf::read(host, path)?;
    if elf.cpu != target.triple.cpu() {
        return Err(format!("it is built for {}, not {}", elf.cpu, target.triple.cpu()));
    }
    Ok(elf)
}
