//! Putting a bundle in its place, instead of nothing but an earlier bundle that nobody has changed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::{Deferral, Stamp};

use super::archive::Writer;
use super::earlier;
use super::entries::Entries;
use super::form::Form;
use crate::error::{Error, Result};

const OTHER_ARCHIVES: [&str; 6] = [".zip", ".zst", ".bz2", ".7z", ".gz", ".xz"];
/// Starts the name of the folder beside the destination in which a bundle is written.
const STAGING: &str = ".offconf-bundle-";

pub struct Destination {
    path: Utf8PathBuf,
    form: Form,
    /// The one folder that an archive holds.
    top: String,
    /// Of the archive that was found to be ours. Reading it twice would be slow.
    checked: Option<Stamp>,
}

impl Destination {
    /// Checks that a bundle may go to `path`.
    pub fn new(path: &Utf8Path) -> Result<Destination> {
        let resolved = path.canonicalize_utf8().or_else(|_| camino::absolute_utf8(path));
        let path = resolved.map_err(|error| Error::io("find", path, error))?;
        let name = path.file_name().unwrap_or_default();
        let (form, stem) = Form::of(name);
        if form == Form::Folder && OTHER_ARCHIVES.iter().any(|end| name.ends_with(end)) {
            return Err(Error::usage(format!("offconf cannot write an archive like {name}"))
                .help("end the name in .tar, .tar.gz or .tar.xz, or name a folder"));
        }
        let top = if stem.trim_matches('.').is_empty() { "bundle" } else { stem }.to_owned();
        if form == Form::Xz {
            let found = duct::cmd!("xz", "--version").stdout_null().run();
            found.map_err(|error| {
                Error::io("run", "xz", error).help("install xz, or use .tar.gz")
            })?;
        }
        let destination = Destination { checked: Stamp::at(&path), path, form, top };
        destination.require_ours()?;
        Ok(destination)
    }

    /// Writes beside the destination first, so that a failure leaves an earlier bundle whole.
    pub fn write(&self, entries: &Entries, signals: &Deferral) -> Result<()> {
        let failed = |error| Error::io("write", &self.path, error);
        let parent = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(parent).map_err(failed)?;
        remove_abandoned(parent);
        let staging = tempfile::Builder::new()
            .prefix(STAGING)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent);
        let staging = staging.map_err(failed)?;
        let lock = File::create(staging.path().join("lock")).map_err(failed)?;
        // Where there are no locks, nobody takes a folder for abandoned either.
        let _ = lock.try_lock();

        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        let writer = Writer { entries, top: &self.top, signals };
        match self.form {
            Form::Folder => writer.write_folder(&new),
            form => archive_mode(entries)
                .and_then(|mode| File::options().write(true).create_new(true).mode(mode).open(&new))
                .and_then(|file| writer.write_archive(file, form)),
        }
        .map_err(failed)?;
        if self.form == Form::Folder || Stamp::at(&self.path) != self.checked {
            self.require_ours()?;
        }
        if self.path.is_dir() {
            fs::rename(&self.path, &old).map_err(failed)?;
        }
        fs::rename(&new, &self.path).map_err(failed)
    }

    fn require_ours(&self) -> Result<()> {
        let Some(objection) = earlier::objection(&self.path, self.form)? else { return Ok(()) };
        Err(Error::new(format!("{} is in the way: {objection}", self.path))
            .help("nothing there was touched; move it, or choose another name with -o"))
    }
}

/// Whoever can read an archive can read all in it.
fn archive_mode(entries: &Entries) -> io::Result<u32> {
    let mut mode = 0o666;
    for entry in entries.values() {
        let own = entry.open()?.mode;
        for (reads, all) in [(0o040, 0o060), (0o004, 0o006)] {
            if own & reads == 0 {
                mode &= !all;
            }
        }
    }
    Ok(mode)
}

/// What `kill -9` left of earlier attempts.
fn remove_abandoned(parent: &Utf8Path) {
    for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
        let is_free = || {
            let lock = File::options().write(true).open(entry.path().join("lock"));
            lock.is_ok_and(|lock| lock.try_lock().is_ok())
        };
        if entry.file_name().starts_with(STAGING) && is_free() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
