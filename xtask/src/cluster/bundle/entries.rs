//! What a bundle is written from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;

use camino::Utf8PathBuf;

/// By path inside the bundle.
pub type Entries = BTreeMap<Utf8PathBuf, Entry>;

pub enum Entry {
    Copy(Utf8PathBuf),
    /// A copy with these bytes at these offsets.
    Patched(Utf8PathBuf, Vec<(u64, Vec<u8>)>),
    /// With the mode of this one.
    Folder(Utf8PathBuf),
    Text(String),
    Script(String),
    Link(Utf8PathBuf),
}

pub struct Content<'a> {
    pub reader: Box<dyn Read + 'a>,
    pub size: u64,
    pub mode: u32,
}

impl Entry {
    pub fn open(&self) -> io::Result<Content<'_>> {
        let empty = |mode| Content { reader: Box::new(io::empty()), size: 0, mode };
        Ok(match self {
            Entry::Copy(path) => {
                let named = |error: io::Error| io::Error::other(format!("{path}: {error}"));
                let file = File::open(path).map_err(named)?;
                let status = file.metadata().map_err(named)?;
                let mode = status.permissions().mode() & 0o777;
                Content { reader: Box::new(file), size: status.len(), mode }
            }
            Entry::Patched(path, patches) => {
                let mut bytes = std::fs::read(path)?;
                for (offset, patch) in patches {
                    let place = bytes.get_mut(*offset as usize..*offset as usize + patch.len());
                    place.ok_or(io::ErrorKind::UnexpectedEof)?.copy_from_slice(patch);
                }
                let mode = path.metadata()?.permissions().mode() & 0o777;
                Content { size: bytes.len() as u64, reader: Box::new(io::Cursor::new(bytes)), mode }
            }
            // Its owner must be able to fill it, and to remove it.
            Entry::Folder(path) => empty(path.metadata()?.permissions().mode() & 0o777 | 0o700),
            Entry::Text(text) | Entry::Script(text) => Content {
                reader: Box::new(text.as_bytes()),
                size: text.len() as u64,
                mode: if matches!(self, Entry::Script(_)) { 0o755 } else { 0o644 },
            },
            Entry::Link(_) => empty(0o777),
        })
    }
}
