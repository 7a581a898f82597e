//! Unpacks or lists an archive. Nothing is ever written outside the destination.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rustc_hash::FxHashSet;

use super::format::{Entry, Kind, is_excluded, selects};
use super::read;
use crate::disk::{self, reason};

#[derive(Default)]
pub struct Extraction {
    /// With none, the entries are only listed.
    pub destination: Option<PathBuf>,
    /// With none, everything is taken. Each must match an entry.
    pub patterns: Vec<Vec<u8>>,
    pub exclude: Vec<Vec<u8>>,
    pub verbose: bool,
    /// Files get the present time, not the recorded one.
    pub touch: bool,
}

impl Extraction {
    /// Returns the names of the entries that were unpacked.
    pub fn run(
        &self,
        archive: &Path,
        print: &mut dyn FnMut(&[u8]),
    ) -> Result<Vec<Vec<u8>>, String> {
        if self.exclude.iter().any(Vec::is_empty) {
            return Err("exclusion pattern must not be empty".to_owned());
        }
        let mut unmatched: Vec<_> = self.patterns.iter().collect();
        let mut unpacked = Vec::new();
        let mut unpacker = self.destination.as_ref().map(|top| Unpacker {
            top,
            touch: self.touch,
            checked: FxHashSet::default(),
            folders: Vec::new(),
        });
        let read = read::entries(archive, &mut |entry, content| {
            let name = &entry.name[..];
            unmatched.retain(|pattern| !selects(pattern, name));
            let chosen = self.patterns.is_empty() || self.patterns.iter().any(|p| selects(p, name));
            if !chosen || is_excluded(&self.exclude, name) {
                return Ok(());
            }
            let Some(unpacker) = &mut unpacker else {
                print(&if self.verbose { long_line(entry) } else { [name, b"\n"].concat() });
                return Ok(());
            };
            if self.verbose {
                print(&[b"x ", name, b"\n"].concat());
            }
            let named = |error| io::Error::other(format!("{}: {}", name.as_bstr(), reason(&error)));
            unpacked.push(name.to_vec());
            unpacker.unpack(entry, content).map_err(named)
        });
        read.and(unpacker.map_or(Ok(()), Unpacker::finish)).map_err(|error| reason(&error))?;
        match unmatched.first() {
            Some(pattern) => Err(format!("tar: {}: Not found in archive", pattern.as_bstr())),
            None => Ok(unpacked),
        }
    }
}

struct Unpacker<'a> {
    top: &'a Path,
    touch: bool,
    /// Folders known to be real ones, not links. No entry removes a folder, so they stay so.
    checked: FxHashSet<PathBuf>,
    /// The modes and times of folders, which are set once nothing more is written into them.
    folders: Vec<(PathBuf, u32, i64)>,
}

impl Unpacker<'_> {
    fn unpack(&mut self, entry: &Entry, content: &mut dyn Read) -> io::Result<()> {
        let path = self.place(&entry.name)?;
        match &entry.kind {
            Kind::Folder if path == self.top => return Ok(()),
            Kind::Folder => {
                if !path.symlink_metadata().is_ok_and(|old| old.is_dir()) {
                    disk::remove_file(&path)?;
                    fs::create_dir(&path)?;
                }
                self.folders.push((path, entry.mode, entry.time));
                return Ok(());
            }
            _ if path == self.top => return Err(io::Error::other("the entry has no name")),
            Kind::Special => return Err(io::Error::other("devices and pipes are not unpacked")),
            Kind::HardLink(target) => {
                let target = self.place(target)?;
                if target == path {
                    return Ok(());
                }
                disk::remove_file(&path)?;
                return fs::hard_link(target, &path);
            }
            Kind::Link(target) => {
                disk::remove_file(&path)?;
                std::os::unix::fs::symlink(disk::path(target), &path)?;
            }
            Kind::File => {
                disk::remove_file(&path)?;
                let mut options = File::options();
                let mut file =
                    options.write(true).create_new(true).mode(entry.mode & 0o777).open(&path)?;
                if io::copy(content, &mut file)? != entry.size {
                    return Err(io::Error::other("the archive is truncated"));
                }
            }
        }
        if self.touch { Ok(()) } else { disk::set_time(&path, entry.time, 0) }
    }

    /// Where an entry goes. Its parents are made, and none of them is a link.
    fn place(&mut self, name: &[u8]) -> io::Result<PathBuf> {
        let mut parts = Vec::new();
        for part in disk::path(name).components() {
            match part {
                Component::Normal(part) => parts.push(part),
                Component::CurDir => {}
                Component::ParentDir => return Err(io::Error::other("Path contains '..'")),
                _ => return Err(io::Error::other("Path is absolute")),
            }
        }
        let mut path = self.top.to_owned();
        let Some((last, parents)) = parts.split_last() else { return Ok(path) };
        for part in parents {
            path.push(part);
            if self.checked.contains(&path) {
                continue;
            }
            match path.symlink_metadata() {
                Ok(old) if old.is_dir() => {}
                Ok(old) if old.is_symlink() => {
                    return Err(io::Error::other("Cannot extract through a symbolic link"));
                }
                Ok(_) => return Err(ErrorKind::NotADirectory.into()),
                Err(_) => fs::create_dir(&path)?,
            }
            self.checked.insert(path.clone());
        }
        Ok(path.join(last))
    }

    fn finish(self) -> io::Result<()> {
        for (path, mode, time) in self.folders.iter().rev() {
            if !self.touch {
                disk::set_time(path, *time, 0)?;
            }
            // What the umask took from the new folder stays taken.
            disk::set_mode(path, disk::mode(&path.metadata()?) & (mode | 0o2000))?;
        }
        Ok(())
    }
}

/// An entry as `tar tv` shows it.
fn long_line(entry: &Entry) -> Vec<u8> {
    const HALF_A_YEAR: i64 = 365 * 86400 / 2;
    let (letter, arrow, target): (_, &[u8], &[u8]) = match &entry.kind {
        Kind::File => ('-', b"", b""),
        Kind::Folder => ('d', b"", b""),
        Kind::Link(target) => ('l', b" -> ", target),
        Kind::HardLink(target) => ('h', b" link to ", target),
        Kind::Special => ('?', b"", b""),
    };
    let allowed = |(index, right): (usize, char)| {
        if entry.mode & (0o400_u32 >> index) != 0 { right } else { '-' }
    };
    let rights: String = "rwxrwxrwx".chars().enumerate().map(allowed).collect();
    let recent = (Timestamp::now().as_second() - entry.time).abs() < HALF_A_YEAR;
    let time =
        TimeZone::system().to_datetime(Timestamp::from_second(entry.time).unwrap_or_default());
    let time = time.strftime(if recent { "%e %b %H:%M" } else { "%e %b  %Y" });
    let Entry { owner, group, size, .. } = entry;
    let width = 13usize.saturating_sub(group.len() + 1);
    let start = format!("{letter}{rights}  0 {owner:<6} {group} {size:>width$} {time} ");
    [start.as_bytes(), &entry.name, arrow, target, b"\n"].concat()
}
