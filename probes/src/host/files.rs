//! Looking at files and finding programs, with each look recorded in the trail.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Error, Host, Result, Seen, lock};

/// The largest file that is read whole.
pub const MAX_FILE_BYTES: u64 = 32 << 20;

impl Host {
    /// Follows symlinks. A path that cannot be reached counts as missing.
    pub fn metadata(&self, path: &Utf8Path) -> Option<Metadata> {
        self.observe(path, false)
    }

    /// Records a folder as if it had been listed, so that any entry coming or going is noticed.
    /// Says whether it exists.
    pub fn stamp_folder(&self, folder: &Utf8Path) -> bool {
        self.observe(folder, true).is_some()
    }

    /// Where a symlink points. Repointing it is noticed even if it dangles on this machine.
    pub fn read_link(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let target = path.read_link_utf8().ok()?;
        self.stamp_folder(path.parent()?);
        Some(target)
    }

    fn observe(&self, path: &Utf8Path, listed: bool) -> Option<Metadata> {
        let (seen, metadata) = Seen::observe(path, listed);
        lock(&self.trail).record(path.as_str(), seen);
        metadata
    }

    pub fn is_file(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_some_and(|metadata| metadata.is_file())
    }

    pub fn is_dir(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_some_and(|metadata| metadata.is_dir())
    }

    pub fn is_program(&self, path: &Utf8Path) -> bool {
        self.metadata(path).is_some_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    }

    pub fn is_script(&self, path: &Utf8Path) -> bool {
        self.read_start(path, 2).is_ok_and(|start| start == b"#!")
    }

    /// The path with every symlink resolved.
    pub fn resolve(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        self.metadata(path)?;
        path.canonicalize_utf8().ok()
    }

    /// Opens a regular file. Anything else is refused, since opening a pipe would wait for ever.
    pub fn open(&self, path: &Utf8Path) -> io::Result<File> {
        match self.metadata(path) {
            Some(other) if !other.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => File::open(path),
        }
    }

    /// At most the first `limit` bytes of a file.
    pub fn read_start(&self, path: &Utf8Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(limit.min(1 << 16) as usize);
        self.open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A whole file of at most [`MAX_FILE_BYTES`].
    pub fn read(&self, path: &Utf8Path) -> io::Result<Vec<u8>> {
        if let Some((_, bytes)) = self.unsaved.as_deref().filter(|(unsaved, _)| unsaved == path) {
            return Ok(bytes.clone());
        }
        let bytes = self.read_start(path, MAX_FILE_BYTES + 1)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(io::Error::other(format!("it is larger than the limit of {limit} MiB")));
        }
        Ok(bytes)
    }

    /// The names in a folder, sorted. An unreadable folder is empty.
    pub fn list(&self, folder: &Utf8Path) -> Vec<String> {
        self.entries(folder).into_iter().map(|(name, _)| name).collect()
    }

    /// The names in a folder, sorted, each with its own type: symlinks are not followed.
    pub fn entries(&self, folder: &Utf8Path) -> Vec<(String, std::fs::FileType)> {
        if !self.stamp_folder(folder) {
            return Vec::new();
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut named: Vec<_> = entries
            .filter_map(|entry| {
                Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?))
            })
            .collect();
        named.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        named
    }

    /// The first program of this name on PATH, or the path itself if it is absolute. Symlinks stay
    /// unresolved, since clang++ and ccache act on the name they are called by.
    pub fn which(&self, name: &str) -> Option<Utf8PathBuf> {
        if name.contains('/') {
            let path = Utf8Path::new(name);
            return Some(path.to_owned())
                .filter(|path| path.is_absolute() && self.is_program(path));
        }
        self.which_in(name, &self.var_paths("PATH"))
    }

    /// The first program of this name in `folders`.
    pub fn which_in(&self, name: &str, folders: &[Utf8PathBuf]) -> Option<Utf8PathBuf> {
        // The trail takes each place tried; `which` judges whether this user may run what is there.
        let mut present = folders.iter().filter(|folder| self.is_file(&folder.join(name)));
        present.find_map(|folder| {
            let found = which::which_in_global(name, Some(folder)).ok()?.next()?;
            Utf8PathBuf::from_path_buf(found).ok()
        })
    }

    /// A private folder for a probe's own files, removed when dropped.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        let parent = self.scratch.clone().map_or_else(std::env::temp_dir, Into::into);
        tempfile::Builder::new().prefix("probe").tempdir_in(&parent).map_err(|error| {
            Error::Scratch {
                path: parent.to_string_lossy().as_ref().into(),
                reason: error.to_string(),
            }
        })
    }
}
