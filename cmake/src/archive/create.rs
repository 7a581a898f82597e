//! Chooses the files of a new archive.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::format::{Compression, Entry, Format, Kind, is_excluded};
use super::{date, write};
use crate::disk::{self, reason};

#[derive(Default)]
pub struct Creation {
    pub format: Format,
    pub compression: Option<Compression>,
    /// Zero is the method's usual level.
    pub level: u32,
    /// The date to record for every entry.
    pub date: Option<String>,
    /// Absolute. Entries are named relative to it.
    pub base: PathBuf,
    pub paths: Vec<Vec<u8>>,
    pub exclude: Vec<Vec<u8>>,
}

impl Creation {
    /// Writes the archive, and tells `added` each entry's name and place on disk. What cannot be
    /// read is left out and reported, and the rest is still written.
    pub fn run(
        &self,
        archive: &Path,
        added: &mut dyn FnMut(&[u8], &Path),
    ) -> Result<(), Vec<String>> {
        let time = match &self.date {
            Some(text) => {
                Some(date::parse(text).ok_or(vec![format!("unable to parse mtime '{text}'")])?)
            }
            None => None,
        };
        if self.exclude.iter().any(Vec::is_empty) {
            return Err(vec!["exclusion pattern must not be empty".to_owned()]);
        }
        let mut walk =
            Walk { creation: self, archive, time, files: Vec::new(), faults: Vec::new() };
        for path in &self.paths {
            walk.add(self.entry_name(path));
        }
        let Walk { files, mut faults, .. } = walk;
        for (entry, source) in &files {
            added(&entry.name, source);
        }
        let compression = self.compression.unwrap_or(self.format.default_compression());
        if let Err(error) = write::archive(archive, self.format, compression, self.level, &files) {
            faults.push(reason(&error));
        }
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }

    fn entry_name(&self, path: &[u8]) -> Vec<u8> {
        let name = match path {
            [b'/', ..] => disk::relative(disk::bytes(&self.base), path),
            _ => path.to_vec(),
        };
        match name.trim_end_with(|end| end == '/') {
            b"" => b".".to_vec(),
            name => name.to_vec(),
        }
    }
}

struct Walk<'a> {
    creation: &'a Creation,
    archive: &'a Path,
    time: Option<i64>,
    files: Vec<(Entry, PathBuf)>,
    faults: Vec<String>,
}

impl Walk<'_> {
    fn add(&mut self, name: Vec<u8>) {
        if is_excluded(&self.creation.exclude, &name) {
            return;
        }
        if let Err(error) = self.try_add(&name) {
            let (name, reason) = (name.as_bstr(), reason(&error));
            self.faults.push(format!("Unable to read from file:\n  {name}\nbecause:\n  {reason}"));
        }
    }

    fn try_add(&mut self, name: &[u8]) -> io::Result<()> {
        let source = self.creation.base.join(disk::path(name));
        let metadata = source.symlink_metadata()?;
        let kind = if metadata.is_symlink() {
            Kind::Link(source.read_link()?.into_os_string().into_vec())
        } else if metadata.is_dir() {
            Kind::Folder
        } else if !metadata.is_file() {
            return Err(io::Error::other("it is not a file, a folder or a link"));
        } else if disk::is_same_file(&source, self.archive) {
            return Ok(());
        } else {
            rustix::fs::access(&source, rustix::fs::Access::READ_OK)?;
            Kind::File
        };
        let entry = Entry {
            name: name.to_vec(),
            size: if kind == Kind::File { metadata.len() } else { 0 },
            kind,
            mode: metadata.mode(),
            time: self.time.unwrap_or(metadata.mtime()),
            owner: metadata.uid().to_string(),
            group: metadata.gid().to_string(),
        };
        self.files.push((entry, source.clone()));
        if metadata.is_dir() {
            let names = fs::read_dir(&source)?.map(|entry| Ok(entry?.file_name().into_vec()));
            let mut names: Vec<_> = names.collect::<io::Result<_>>()?;
            // The same tree then gives the same archive on every file system.
            names.sort();
            for child in names {
                self.add([name, b"/", &child].concat());
            }
        }
        Ok(())
    }
}
