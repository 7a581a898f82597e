//! A build directory: its lock, its records, and replacing its files safely.

mod commit;
mod configured;
mod files;
pub mod freshness;
mod lock;
mod lock_files;
mod ownership;
mod saved;
mod state;
pub mod watch;

use std::fs::File;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::commit::Commit;
pub use self::configured::Configured;
pub use self::files::{expand_home, same_bytes};
pub use self::lock::Lock;
pub use self::ownership::Ownership;
pub use self::saved::Saved;
pub use self::state::{Program, State};
use crate::characters::refused_by_ninja;
use crate::error::{Error, Result};

const PRIVATE: &str = ".offconf";

#[derive(Clone)]
pub struct BuildDir {
    /// Absolute, with symlinks resolved.
    pub path: Utf8PathBuf,
    /// The outermost folder that this run had to create.
    created: Option<Utf8PathBuf>,
}

impl BuildDir {
    /// A directory that was configured before.
    pub fn open(path: &Utf8Path) -> Result<BuildDir> {
        match expand_home(path)?.canonicalize_utf8() {
            Ok(path) if path.join(saved::PATH).exists() => Ok(BuildDir { path, created: None }),
            _ => Err(BuildDir::not_configured(path)),
        }
    }

    pub fn not_configured(path: &Utf8Path) -> Error {
        Error::new(format!("{path} is not a configured build directory"))
            .help(format!("run `offconf configure -B {path}`, or name another with -B"))
    }

    /// Takes a directory for `configure`, creating it if need be.
    pub fn claim(path: &Utf8Path) -> Result<BuildDir> {
        let path = &expand_home(path)?;
        let given = camino::absolute_utf8(path).map_err(|error| Error::io("find", path, error))?;
        let private = given.join(PRIVATE);
        let created = private.ancestors().take_while(|folder| !folder.exists()).last();
        let created = created.map(Utf8Path::to_owned);
        if created.is_some() {
            refuse_foreign(&given)?;
            std::fs::create_dir_all(&private).map_err(|error| Error::io("create", path, error))?;
        }
        let path = given.canonicalize_utf8().map_err(|error| Error::io("open", path, error))?;
        let dir = BuildDir { path, created };
        // These two split the lists that the linker and the loader take.
        let separator = [(':', "a colon (:)"), (',', "a comma (,)")]
            .into_iter()
            .find_map(|(character, name)| dir.path.as_str().contains(character).then_some(name));
        if let Some(name) = refused_by_ninja(dir.path.as_str()).or(separator) {
            dir.abandon();
            let error =
                Error::new(format!("the path of the build directory holds {name}: {}", dir.path));
            return Err(error.help("build commands cannot carry it; choose another folder with -B"));
        }
        Ok(dir)
    }

    /// Removes the folders that [`BuildDir::claim`] made, if nothing was put in them.
    pub fn abandon(&self) {
        let Some(created) = &self.created else { return };
        let _ = std::fs::remove_file(self.private(lock::CONFIGURE));
        let _ = std::fs::remove_file(self.private(lock::BUILD));
        let _ = std::fs::remove_dir(self.private(lock_files::FOLDER));
        let depth = self.path.components().count() + 2;
        let outermost = created.canonicalize_utf8().map_or(depth, |path| path.components().count());
        for folder in self.path.join(PRIVATE).ancestors().take(depth.saturating_sub(outermost)) {
            let _ = std::fs::remove_dir(folder);
        }
    }

    /// For a file of the user's that has the name of an output.
    pub fn in_the_way(&self, name: &str) -> Error {
        let path = self.path.join(name);
        Error::new(format!("{path} is in the way, and offconf did not make it"))
            .help("move it, or choose another build directory with -B")
    }

    /// A file of offconf's own.
    pub fn private(&self, name: &str) -> Utf8PathBuf {
        self.path.join(PRIVATE).join(name)
    }
}

/// Whether offconf wrote the Ninja file in `folder`, whatever has become of its own files.
fn has_our_ninja_file(folder: &Utf8Path) -> bool {
    const FIRST_WORDS: &[u8] = b"# Written by offconf";
    let mut start = [0; FIRST_WORDS.len()];
    let read =
        File::open(folder.join("build.ninja")).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == FIRST_WORDS
}

fn refuse_foreign(path: &Utf8Path) -> Result<()> {
    if has_our_ninja_file(path) {
        return Ok(());
    }
    let owners = [
        ("CMakeCache.txt", "a CMake build directory"),
        ("meson-private", "a Meson build directory"),
        ("build.ninja", "another tool's build directory"),
        (".ninja_log", "another tool's build directory"),
        (crate::manifest::FILE_NAME, "a source folder"),
    ];
    match owners.iter().find(|(marker, _)| path.join(marker).exists()) {
        Some((marker, owner)) => Err(Error::new(format!("{path} is {owner}: it holds {marker}"))
            .help("nothing there was touched; choose another folder with -B")),
        None => Ok(()),
    }
}
