//! Putting one file in place. It is renamed there whole, so a running program keeps its old copy
//! and an interrupted install leaves no half file.

use std::fmt;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use crate::build_dir::same_bytes;
use crate::error::{Error, Result};

#[derive(Debug, PartialEq, Eq)]
pub enum Payload {
    /// A program or shared library.
    Binary(Utf8PathBuf),
    File {
        from: Utf8PathBuf,
        executable: bool,
    },
    Link(Utf8PathBuf),
    Text(String),
}

impl Payload {
    /// The file that is copied.
    pub fn source(&self) -> Option<&Utf8Path> {
        match self {
            Payload::Binary(from) | Payload::File { from, .. } => Some(from),
            Payload::Link(_) | Payload::Text(_) => None,
        }
    }
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Payload::Binary(from) | Payload::File { from, .. } => write!(f, "{from}"),
            Payload::Link(text) => write!(f, "a link to {text}"),
            Payload::Text(_) => f.write_str("a package file"),
        }
    }
}

/// Says whether `to` had to change. Binaries go through `strip`, if it is given.
pub fn put(payload: &Payload, to: &Utf8Path, strip: Option<&Utf8Path>) -> Result<bool> {
    replace(payload, to, strip).map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            Error::io("install", to, error).help("choose another folder with --prefix or DESTDIR")
        }
        _ => Error::io("install", to, error),
    })
}

fn replace(payload: &Payload, to: &Utf8Path, strip: Option<&Utf8Path>) -> io::Result<bool> {
    let folder = to.parent().unwrap_or(to);
    create_folders(folder)?;
    let mut temporary = tempfile::Builder::new();
    temporary.prefix(".offconf-");
    let (from, mode) = match payload {
        Payload::Link(text) if to.read_link_utf8().is_ok_and(|old| old == *text) => {
            return Ok(false);
        }
        Payload::Link(text) => {
            temporary.make_in(folder, |path| symlink(text, path))?.persist(to)?;
            return Ok(true);
        }
        // The prefix may be the source folder.
        Payload::File { from, .. } if from == to => return Ok(false),
        Payload::Binary(from) | Payload::File { from, executable: true } => (Some(from), 0o755),
        Payload::File { from, executable: false } => (Some(from), 0o644),
        Payload::Text(_) => (None, 0o644),
    };
    let strip = strip.filter(|_| matches!(payload, Payload::Binary(_)));
    if let (Some(from), None) = (from, strip)
        && is_copy(from.as_ref(), to, mode)?
    {
        return Ok(false);
    }

    let mut file = temporary.tempfile_in(folder)?;
    if let Payload::Text(text) = payload {
        file.write_all(text.as_bytes())?;
    } else if let Some(from) = from {
        io::copy(&mut File::open(from)?, file.as_file_mut())?;
    }
    let path = file.into_temp_path();
    if let Some(strip) = strip {
        duct::cmd(strip.as_std_path(), [path.as_os_str()]).run()?;
    }
    if is_copy(&path, to, mode)? {
        return Ok(false);
    }
    fs::set_permissions(&path, Permissions::from_mode(mode))?;
    path.persist(to)?;
    Ok(true)
}

/// Whatever the umask, all can enter the folders that an install makes.
fn create_folders(folder: &Utf8Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|above| !above.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(|made| {
        // An inherited set-group-ID bit stays, as shared prefixes rely on it.
        let mode = made.metadata()?.permissions().mode() | 0o755;
        fs::set_permissions(made, Permissions::from_mode(mode))
    })
}

/// Compares the bytes, since times cannot tell another build's file from this one's.
fn is_copy(new: &Path, old: &Utf8Path, mode: u32) -> io::Result<bool> {
    let has_mode = |old: fs::Metadata| old.is_file() && old.permissions().mode() & 0o7777 == mode;
    Ok(old.symlink_metadata().is_ok_and(has_mode) && same_bytes(new, old.as_ref())?)
}
