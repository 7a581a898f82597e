//! Replacing a configuration, so that an interruption leaves the old one, the new one, or a
//! directory that is plainly unfinished.
//!
//! Everything is first written to a staging folder, where a full disk does no harm. Then the state
//! and Ninja's stamp are removed, the files are renamed into place, and those two come back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::sync::Mutex;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::cache_file;
use offconf_probes::host::Stamp;

use super::files::remove;
use super::{BuildDir, Ownership, PRIVATE, Saved, State, same_bytes, saved, state};
use crate::error::{Error, Result};
use crate::project::Content;
use crate::write::ninja;

const BUFFER: usize = 256 << 10;

pub struct Commit<'a> {
    dir: &'a BuildDir,
    staging: Utf8PathBuf,
    /// By the file system's clock, which on a network is not ours.
    started: SystemTime,
    /// For each file, its staged copy, unless the file is already right.
    files: Mutex<BTreeMap<String, Option<Utf8PathBuf>>>,
}

impl<'a> Commit<'a> {
    /// The caller holds the configuration's lock.
    pub fn begin(dir: &'a BuildDir) -> Result<Commit<'a>> {
        let staging = dir.private("staging");
        let _ = fs::remove_dir_all(&staging);
        let started = fs::create_dir(&staging).and_then(|()| staging.metadata()?.modified());
        let started = started.map_err(|error| Error::io("create", &staging, error))?;
        Ok(Commit { dir, staging, started, files: Mutex::default() })
    }

    /// A folder that is removed with the commit, or by the next one.
    pub fn scratch(&self) -> &Utf8Path {
        &self.staging
    }

    pub fn stream(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.stage(name, 0o666, write)
    }

    pub fn add(&self, name: &str, content: &Content) -> Result<()> {
        match content {
            Content::Text(text) => self.add_bytes(name, 0o666, text.as_bytes()),
            Content::Bytes(bytes) => self.add_bytes(name, 0o666, bytes),
            Content::Script(text) => self.add_bytes(name, 0o777, text.as_bytes()),
            Content::WithMode(bytes, mode) => {
                self.stage(name, *mode, |out| out.write_all(bytes))?;
                let (staged, path) = (self.staged(name), self.dir.path.join(name));
                fs::set_permissions(staged, fs::Permissions::from_mode(*mode))
                    .map_err(|error| Error::io("write", &path, error))?;
                if !path.metadata().is_ok_and(|old| old.mode() & 0o7777 == *mode) {
                    self.keep(name, false);
                }
                Ok(())
            }
            Content::Link(target) => {
                let (staged, path) = (self.staged(name), self.dir.path.join(name));
                std::os::unix::fs::symlink(target, &staged)
                    .map_err(|error| Error::io("write", &path, error))?;
                self.keep(name, path.read_link_utf8().is_ok_and(|now| now == *target));
                Ok(())
            }
        }
    }

    /// Puts the staged files in place, and removes what the new configuration no longer makes.
    pub fn finish(self, mut saved: Saved, mut state: State, owned: &Ownership) -> Result<()> {
        let root = &self.dir.path;
        let names: BTreeSet<String> = self.files().keys().cloned().collect();
        for name in names.iter().filter(|name| !name.starts_with(PRIVATE)) {
            if self.files()[name].is_some() && !self.is_written_by_project(name, &state) {
                owned.require_free(name)?;
            }
        }
        saved.made = names.clone();
        self.stream(saved::PATH, |out| {
            serde_json::to_writer_pretty(&mut *out, &saved)?;
            out.write_all(b"\n")
        })?;

        let mut files = std::mem::take(&mut *self.files());
        // Ninja watches the cache, and must not take our own writing of it for an edit.
        if let Some(Some(staged)) = files.get(cache_file::NAME) {
            let dated = File::open(staged).and_then(|file| file.set_modified(self.started));
            dated.map_err(|error| Error::io("write", root.join(cache_file::NAME), error))?;
        }
        let stamp = root.join(ninja::STAMP);
        remove(&root.join(state::PATH))?;
        // Ninja reloads whenever the stamp changes, so an idle run must leave it alone.
        if files.values().any(Option::is_some) {
            remove(&stamp)?;
        }
        owned.remove_leftovers(&names)?;
        // The options go first: with them, the next command can finish the job.
        for (name, staged) in files.remove_entry(saved::PATH).into_iter().chain(files) {
            let path = root.join(&name);
            if let Some(staged) = staged {
                rename(&staged, &path).map_err(|error| Error::io("write", &path, error))?;
            }
            let stamp = path.symlink_metadata().ok().filter(|file| file.is_file());
            state.outputs.insert(name, stamp.as_ref().map(Stamp::of));
        }

        let staged = self.staged(state::PATH);
        let written = serde_json::to_vec(&state)
            .map_err(io::Error::from)
            .and_then(|bytes| fs::write(&staged, bytes));
        let path = root.join(state::PATH);
        written
            .and_then(|()| fs::rename(&staged, &path))
            .map_err(|error| Error::io("write", &path, error))?;
        // Dated from the start, so that Ninja sees an edit made while we ran.
        match File::create_new(&stamp).and_then(|file| file.set_modified(self.started)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                Err(Error::io("write", &stamp, error))
            }
            _ => Ok(()),
        }
    }

    /// A CMake project may start a file that is ours to fill, such as that of `export(APPEND)`.
    fn is_written_by_project(&self, name: &str, state: &State) -> bool {
        let path = self.dir.path.join(name);
        // A program that the project ran may have written anything.
        let may_be = state.listing.volatile || state.listing.paths.contains_key(path.as_str());
        let modified = || path.symlink_metadata().and_then(|file| file.modified());
        may_be && modified().is_ok_and(|time| time >= self.started)
    }

    /// A file that is already right is not staged, since a project may have thousands.
    fn add_bytes(&self, name: &str, mode: u32, bytes: &[u8]) -> Result<()> {
        let path = self.dir.path.join(name);
        let is_right = has_mode(&path, mode) && fs::read(&path).is_ok_and(|old| old == bytes);
        if !is_right {
            let written = self.create(name, mode).and_then(|mut file| file.write_all(bytes));
            written.map_err(|error| Error::io("write", &path, error))?;
        }
        self.keep(name, is_right);
        Ok(())
    }

    fn stage(
        &self,
        name: &str,
        mode: u32,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let (staged, path) = (self.staged(name), self.dir.path.join(name));
        let written = self.create(name, mode).and_then(|file| {
            let mut out = BufWriter::with_capacity(BUFFER, file);
            write(&mut out)?;
            out.flush()
        });
        written.map_err(|error| Error::io("write", &path, error))?;
        let is_right =
            has_mode(&path, mode) && same_bytes(path.as_ref(), staged.as_ref()).unwrap_or(false);
        self.keep(name, is_right);
        Ok(())
    }

    fn create(&self, name: &str, mode: u32) -> io::Result<File> {
        File::options().write(true).create_new(true).mode(mode).open(self.staged(name))
    }

    fn keep(&self, name: &str, unchanged: bool) {
        self.files().insert(name.to_owned(), (!unchanged).then(|| self.staged(name)));
    }

    fn staged(&self, name: &str) -> Utf8PathBuf {
        self.staging.join(&blake3::hash(name.as_bytes()).to_hex()[..32])
    }

    fn files(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, Option<Utf8PathBuf>>> {
        self.files.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Drop for Commit<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.staging);
    }
}

/// Whether it is a plain file, and can be run just if the mode says so.
fn has_mode(path: &Utf8Path, mode: u32) -> bool {
    path.symlink_metadata().is_ok_and(|old| old.is_file() && (old.mode() ^ mode) & 0o100 == 0)
}

fn rename(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    match (fs::rename(from, to), to.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| fs::rename(from, to))
        }
        (result, _) => result,
    }
}
