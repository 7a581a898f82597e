//! Libraries: which ones a target can link, and which ones its loader would pick.
//!
//! The two are separate questions. [`find`] answers the first and [`Loader`] the second. Both judge
//! a file by its ELF header, never by its name or folder.

mod cache;
pub mod elf;
mod link;
mod loader;
pub(crate) mod package;
mod system;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::cache::parse_cache;
pub(crate) use self::link::link_folders;
pub use self::link::{find, find_header};
pub use self::loader::{Closure, Loader};
pub use self::system::System;
pub(crate) use self::system::under;
use crate::{Host, Target, Verdict, Version};

/// A vendor's shared library that the target can link, with its headers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Library {
    /// The file to name on the link line.
    pub path: Utf8PathBuf,
    /// The install that it belongs to, where that is known.
    pub prefix: Option<Utf8PathBuf>,
    /// Header folders, less `/usr/include` where the compiler searches it anyway.
    pub include_dirs: Vec<Utf8PathBuf>,
    /// Whether its header was found. A driver can be installed without one.
    pub has_header: bool,
    /// Its main header. An upgrade in place may leave it with an old modification time, so what
    /// is compiled against it should rest on its stamp.
    pub header: Option<Utf8PathBuf>,
    /// A folder of CPATH, as a loaded module sets it, has a header of the same name.
    pub has_rival_header: bool,
    /// It is only good for linking, and is no sign of a driver.
    pub stub: bool,
    /// The release of the package around it, such as ROCm's.
    pub version: Option<Version>,
    /// The folder that a program needs in its rpath. There is none for a folder that the loader
    /// searches anyway, or for libcuda, which must come from the node that runs the program.
    pub run_dir: Option<Utf8PathBuf>,
}

impl Library {
    /// The compiler arguments that find its headers and no other copy. `-isystem` spares the
    /// project the vendor's warnings, but only `-I` goes before CPATH.
    pub fn include_args(&self) -> impl Iterator<Item = String> {
        let flag = if self.has_rival_header { "-I" } else { "-isystem" };
        self.include_dirs.iter().flat_map(move |folder| [flag.to_owned(), folder.to_string()])
    }
}

/// The folders of an install prefix that may hold the target's libraries.
pub fn folders_of(prefix: &Utf8Path, target: &Target) -> [Utf8PathBuf; 3] {
    [prefix.join("lib64"), prefix.join("lib").join(target.triple.multiarch()), prefix.join("lib")]
}

/// Reads the shared library at `path` and checks that it is the target's.
pub fn judge(host: &Host, path: &Utf8Path, target: &Target) -> Verdict<elf::Elf> {
    let elf = elf::read(host, path)?;
    check(&elf, target).map(|()| elf)
}

pub(crate) fn check(elf: &elf::Elf, target: &Target) -> Verdict<()> {
    elf::check_cpu(&elf.cpu, target.triple.cpu())?;
    if elf.shared { Ok(()) } else { Err("it is not a shared library".to_owned()) }
}
