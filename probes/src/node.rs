//! Node files: what a run node must tell the machine that builds for it.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::devices::{Answer, Platform, Query};
use crate::libraries::{System, elf};
use crate::{Host, Target, Triple, Version};

/// The value of `kind`, which tells a node file from other JSON.
pub const KIND: &str = "offconf-node";
pub const FORMAT: u32 = 1;

/// It holds no environment variable and no time, so equal nodes give equal files but for the name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Node {
    pub kind: String,
    pub format: u32,
    pub name: String,
    /// Its CPU and ABI, such as `aarch64-unknown-linux-gnu`.
    pub target: Triple,
    /// `None` for another C library.
    pub glibc: Option<Version>,
    pub gpus: BTreeMap<Platform, Answer>,
}

impl Node {
    /// This machine, or the image under the host's root.
    pub fn describe(query: Query) -> Node {
        let host = query.host;
        let libc = c_library(host);
        let cpu = libc.as_ref().and_then(|path| elf::read(host, path).ok()).map(|elf| elf.cpu);
        let image = host.root().and_then(Utf8Path::file_name);
        Node {
            kind: KIND.to_owned(),
            format: FORMAT,
            name: image.map_or_else(Host::name, str::to_owned),
            target: cpu.map_or_else(Triple::native, |cpu| Triple::native().with_cpu(&cpu)),
            glibc: libc.and_then(|path| glibc_release(host, &path)),
            gpus: query.ask_all(&Platform::ALL),
        }
    }
}

/// The system's own glibc, not one that a cross toolchain brought.
fn c_library(host: &Host) -> Option<Utf8PathBuf> {
    let target = Target::native();
    let native = target.triple.multiarch();
    let folders = ["/usr/lib", "/lib"].map(|folder| host.system(folder));
    let others = folders.iter().flat_map(|folder| {
        let names = host.list(folder).into_iter().filter(|name| name.contains("-linux-gnu"));
        names.map(|name| folder.join(name))
    });
    (folders.iter().map(|folder| folder.join(&native)))
        .chain(["/usr/lib64", "/lib64"].map(|folder| host.system(folder)))
        .chain(folders.iter().cloned())
        .chain(others)
        .map(|folder| folder.join("libc.so.6"))
        .find_map(|path| System::for_gpus(host, &target).file(path))
}

/// From the banner that glibc prints when it is run, which a foreign CPU's cannot be.
fn glibc_release(host: &Host, library: &Utf8Path) -> Option<Version> {
    Version::after(" release version", &String::from_utf8_lossy(&host.read(library).ok()?))
}
