//! The CUDA toolkit, the libcuda to link against, and the driver that would run the result.
//!
//! ```no_run
//! use offconf_probes::host::Environment;
//! use offconf_probes::{Host, Target, cuda};
//!
//! let (host, target) = (Host::new(Environment::current()), Target::native());
//! let mut search = cuda::find_toolkit(&host, &target, &[])?;
//! cuda::ask_assembler(&host, &mut search)?;
//! if let Some(libcuda) = cuda::find_driver_library(&host, &target, search.found())?.found() {
//!     println!("link {}", libcuda.path);
//! }
//! for rejected in &search.rejected {
//!     println!("not {}: {}", rejected.candidate.path, rejected.reason);
//! }
//! # Ok::<(), offconf_probes::Error>(())
//! ```

mod assembler;
mod choose;
mod driver;
mod layout;
mod libraries;
mod losers;
mod places;
mod versions;

use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::assembler::{Assembler, ask_assembler, ask_release};
pub use self::choose::{find_toolkit, find_toolkit_for, find_toolkit_of};
pub use self::driver::{Driver, find_driver, find_driver_library, holds_stub, is_named_stubs};
pub use self::libraries::{find_libraries, is_toolkit_library};
pub use self::places::root_around;
use crate::Version;
use crate::gpu::{Arch, Release};

/// The folder of a build directory that holds the tree of links for clang.
pub const TREE_FOLDER: &str = "cuda";

/// Clang includes this part of cuRAND only to mend it, and small toolkits leave it out. An empty
/// file here in the build directory stands in for it.
pub const FALLBACK_HEADER: &str = ".offconf/cuda-fallbacks/curand_mtgp32_kernel.h";

/// The folder beside `cuda.h` that Thrust, CUB and libcu++ moved to in CUDA 13.
pub const CCCL: &str = "cccl";

/// The pieces of one CUDA toolkit. Any of them may be missing.
///
/// Programs are the build machine's. Headers and libraries are the target's.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Toolkit {
    /// With symlinks resolved, so that a repointed `/usr/local/cuda` changes the commands.
    pub root: Utf8PathBuf,
    /// Every prefix that the pieces were looked for in, for a toolkit that is split up.
    pub parts: Vec<Utf8PathBuf>,
    /// The release, such as 12.4. `None` means unknown, never old.
    pub version: Option<Version>,
    /// The file or program that `version` comes from.
    pub version_source: Option<Utf8PathBuf>,
    /// The folder under `targets/` that the user chose, by name or by pointing at it.
    pub flavour: Option<String>,
    /// The folder of `cuda.h`.
    pub include_dir: Option<Utf8PathBuf>,
    /// The folder of the runtime library. It never is the folder of stubs.
    pub library_dir: Option<Utf8PathBuf>,
    /// Its `libcuda.so` files, which may or may not be usable.
    pub stubs: Vec<Utf8PathBuf>,
    /// `libdevice.10.bc`, or before CUDA 9 one of the files beside each other there.
    pub libdevice: Option<Utf8PathBuf>,
    pub ptxas: Option<Utf8PathBuf>,
    pub nvlink: Option<Utf8PathBuf>,
    pub nvcc: Option<Utf8PathBuf>,
    /// What ptxas said of itself, after [`ask_assembler`].
    pub assembler: Option<Assembler>,
    /// Whether clang, given `root`, finds these same pieces and so the right version.
    pub suits_clang: bool,
}

impl Toolkit {
    /// The value for clang's `--cuda-path`: the root, or else a tree of links under `build`.
    pub fn clang_path(&self, build: &Utf8Path) -> Utf8PathBuf {
        if self.suits_clang { self.root.clone() } else { build.join(TREE_FOLDER) }
    }

    /// Each name that clang expects in `--cuda-path`, and the folder that it should lead to.
    pub fn clang_folders(&self) -> [(&'static str, Option<&Utf8Path>); 4] {
        [
            ("bin", self.ptxas.as_deref().and_then(Utf8Path::parent)),
            ("include", self.include_dir.as_deref()),
            ("lib64", self.library_dir.as_deref()),
            ("nvvm", self.libdevice.as_deref().and_then(|file| file.ancestors().nth(2))),
        ]
    }

    /// What a clang needs in order to read its headers, run in the build directory `build`.
    pub fn clang_header_flags(&self, build: &Utf8Path) -> Vec<String> {
        let fallbacks = Utf8Path::new(FALLBACK_HEADER).parent().into_iter();
        let mut flags = vec![format!("--cuda-path={}", self.clang_path(build))];
        if self.version.as_ref().is_none_or(|cuda| cuda.major() >= 13) {
            flags.extend(self.include_dir.iter().map(|folder| format!("-isystem{folder}/{CCCL}")));
        }
        flags.push("-Wno-unknown-cuda-version".to_owned());
        flags.extend(fallbacks.map(|folder| format!("-idirafter{folder}")));
        flags
    }

    /// Makes `folder` with the links of [`Toolkit::clang_folders`], for a run before any build.
    pub fn make_tree(&self, folder: &Path) -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        for (name, piece) in self.clang_folders() {
            match piece {
                Some(piece) => std::os::unix::fs::symlink(piece, folder.join(name))?,
                None => std::fs::create_dir(folder.join(name))?,
            }
        }
        Ok(())
    }

    /// Whether it makes code for `arch`, by the word of its ptxas or else by its release.
    pub fn has(&self, arch: &Arch) -> bool {
        match self.assembler.as_ref().filter(|ptxas| !ptxas.targets.is_empty()) {
            Some(ptxas) => ptxas.targets.iter().any(|name| name == arch.as_str()),
            None => self.assembler_version().is_none_or(|cuda| match arch.min_ptx() {
                Some(_) => Release::of(cuda).has(arch),
                None => cuda.release() > Release::NEWEST.version(),
            }),
        }
    }

    /// The release of ptxas, which may differ from that of the headers.
    pub fn assembler_version(&self) -> Option<&Version> {
        let own = self.assembler.as_ref().and_then(|assembler| assembler.version.as_ref());
        own.or(self.version.as_ref())
    }

    /// `CUDA 12.4 at /opt/cuda`.
    pub fn describe(&self) -> String {
        format!("{} at {}", self.release(), self.root)
    }

    fn release(&self) -> String {
        match &self.version {
            Some(version) => format!("CUDA {version}"),
            None => "CUDA of unknown version".to_owned(),
        }
    }

    /// Which of the three pieces that device code needs it has: ptxas, `cuda.h` and libdevice.
    fn pieces(&self) -> [bool; 3] {
        [self.ptxas.is_some(), self.include_dir.is_some(), self.libdevice.is_some()]
    }

    /// Whether it is more than a few runtime files, as PyTorch leaves in an environment.
    fn can_compile(&self) -> bool {
        self.ptxas.is_some() || self.nvcc.is_some() && self.include_dir.is_some()
    }

    /// Orders toolkits found in one place: the most complete, then the newest.
    fn merit(&self) -> (bool, usize, Option<Version>) {
        let pieces = self.pieces().iter().filter(|has| **has).count();
        (self.can_compile(), pieces, self.version.clone())
    }
}
