//! Writing a bundle as a folder or an archive, in place of nothing but an earlier bundle.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::description::{self, Description};
use crate::error::{Error, Result};

/// 2020-01-01. Equal bundles are equal bytes, and `tar` warns about the year 1970.
const FILE_TIME: u64 = 1_577_836_800;

/// By path inside the bundle.
pub type Entries = BTreeMap<String, Entry>;

pub enum Entry {
    Copy(Utf8PathBuf),
    Text(String),
    Script(String),
    Link(Utf8PathBuf),
}

pub struct Destination {
    pub path: Utf8PathBuf,
    form: Form,
    /// The one folder that an archive holds.
    top: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Folder,
    Tar,
    Gzip,
    Xz,
}

const ENDINGS: [(&str, Form); 5] = [
    (".tar", Form::Tar),
    (".tar.gz", Form::Gzip),
    (".tgz", Form::Gzip),
    (".tar.xz", Form::Xz),
    (".txz", Form::Xz),
];
const OTHER_ARCHIVES: [&str; 6] = [".zip", ".zst", ".bz2", ".7z", ".gz", ".xz"];

impl Destination {
    /// Checks that a bundle may go to `path`.
    pub fn new(path: &Utf8Path) -> Result<Destination> {
        let resolved = path.canonicalize_utf8().or_else(|_| camino::absolute_utf8(path));
        let path = resolved.map_err(|error| Error::io("find", path, error))?;
        let name = path.file_name().unwrap_or_default();
        let archive = ENDINGS.iter().find_map(|(end, form)| Some((name.strip_suffix(end)?, *form)));
        if archive.is_none() && OTHER_ARCHIVES.iter().any(|end| name.ends_with(end)) {
            return Err(Error::usage(format!("offconf cannot write an archive like {name}"))
                .help("end the name in .tar, .tar.gz or .tar.xz, or name a folder"));
        }
        let (stem, form) = archive.unwrap_or((name, Form::Folder));
        let top = if stem.trim_matches('.').is_empty() { "bundle" } else { stem }.to_owned();
        if form == Form::Xz {
            let found = duct::cmd!("xz", "--version").stdout_null().run();
            found.map_err(|error| {
                Error::io("run", "xz", error).help("install xz, or use .tar.gz")
            })?;
        }
        let destination = Destination { path, form, top };
        destination.require_ours()?;
        Ok(destination)
    }

    /// Writes beside the destination first, so that a failure leaves an earlier bundle whole.
    pub fn write(&self, entries: &Entries) -> Result<()> {
        let failed = |error| Error::io("write", &self.path, error);
        let parent = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(parent).map_err(failed)?;
        let staging = tempfile::Builder::new().prefix(".offconf-").tempdir_in(parent);
        let staging = staging.map_err(failed)?;
        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        match self.form {
            Form::Folder => write_folder(&new, entries),
            _ => File::create_new(&new).and_then(|file| self.write_archive(file, entries)),
        }
        .map_err(failed)?;
        self.require_ours()?;
        if self.path.is_dir() {
            fs::rename(&self.path, &old).map_err(failed)?;
        }
        fs::rename(&new, &self.path).map_err(failed)
    }

    fn require_ours(&self) -> Result<()> {
        let objection = match self.form {
            _ if self.path.symlink_metadata().is_err() => None,
            Form::Folder => self.foreign_in_folder()?,
            _ => (!self.is_bundle_archive()).then(|| "it is not a bundle".to_owned()),
        };
        objection.map_or(Ok(()), |objection| {
            Err(Error::new(format!("{} is in the way: {objection}", self.path))
                .help("nothing there was touched; move it, or choose another name with -o"))
        })
    }

    fn foreign_in_folder(&self) -> Result<Option<String>> {
        if !self.path.is_dir() {
            return Ok(Some("it is not a folder".to_owned()));
        }
        let description = Description::load(&self.path)?;
        let is_ours = |name: &str| description.as_ref().is_some_and(|ours| ours.accounts_for(name));
        let foreign = first_foreign(&self.path, "", &is_ours);
        let foreign = foreign.map_err(|error| Error::io("read", &self.path, error))?;
        Ok(foreign.map(|name| format!("it holds {name}, which is no part of a bundle")))
    }

    fn is_bundle_archive(&self) -> bool {
        let first_name = || -> io::Result<std::path::PathBuf> {
            let file = File::open(&self.path)?;
            let reader: Box<dyn Read> = match self.form {
                Form::Gzip => Box::new(GzDecoder::new(file)),
                Form::Xz => Box::new(duct::cmd!("xz", "-dcqq").stdin_file(file).reader()?),
                _ => Box::new(file),
            };
            let mut archive = tar::Archive::new(reader);
            let first = archive.entries()?.next().ok_or(io::ErrorKind::UnexpectedEof)??;
            Ok(first.path()?.into_owned())
        };
        self.path.is_file() && first_name().is_ok_and(|name| name.ends_with(description::NAME))
    }

    fn write_archive(&self, file: File, entries: &Entries) -> io::Result<()> {
        match self.form {
            Form::Gzip => {
                let out = GzEncoder::new(file, Compression::new(3));
                self.write_tar(out, entries)?.finish().map(drop)
            }
            Form::Xz => {
                let (from, to) = io::pipe()?;
                // With two threads or more, the bytes do not depend on how many there are.
                let threads = std::thread::available_parallelism().map_or(2, |n| n.get().max(2));
                let xz = duct::cmd!("xz", "-3", format!("-T{threads}"));
                let xz = xz.env_remove("XZ_OPT").env_remove("XZ_DEFAULTS");
                let running = xz.stdin_file(from).stdout_file(file).start()?;
                drop(xz);
                let written = self.write_tar(to, entries).map(drop);
                running.wait().and(written)
            }
            _ => self.write_tar(BufWriter::new(file), entries)?.flush(),
        }
    }

    fn write_tar<W: Write>(&self, out: W, entries: &Entries) -> io::Result<W> {
        let mut archive = tar::Builder::new(out);
        // The description goes first, which is how an archive is known as ours.
        let (first, rest): (Vec<_>, Vec<_>) =
            entries.iter().partition(|(name, _)| *name == description::NAME);
        for (name, entry) in first.into_iter().chain(rest) {
            let path = format!("{}/{name}", self.top);
            let mut header = tar::Header::new_gnu();
            header.set_mtime(FILE_TIME);
            header.set_uid(0);
            header.set_gid(0);
            let content = entry.open()?;
            header.set_mode(content.mode);
            header.set_size(content.size);
            if let Entry::Link(target) = entry {
                header.set_entry_type(tar::EntryType::Symlink);
                archive.append_link(&mut header, path, target)?;
            } else {
                archive.append_data(&mut header, path, content.reader.take(content.size))?;
            }
        }
        archive.into_inner()
    }
}

pub struct Content<'a> {
    reader: Box<dyn Read + 'a>,
    pub size: u64,
    mode: u32,
}

impl Entry {
    pub fn open(&self) -> io::Result<Content<'_>> {
        let mode = |executable| if executable { 0o755 } else { 0o644 };
        Ok(match self {
            Entry::Copy(path) => {
                let named = |error: io::Error| io::Error::other(format!("{path}: {error}"));
                let file = File::open(path).map_err(named)?;
                let status = file.metadata().map_err(named)?;
                let mode = mode(status.permissions().mode() & 0o111 != 0);
                Content { reader: Box::new(file), size: status.len(), mode }
            }
            Entry::Text(text) | Entry::Script(text) => Content {
                reader: Box::new(text.as_bytes()),
                size: text.len() as u64,
                mode: mode(matches!(self, Entry::Script(_))),
            },
            Entry::Link(_) => Content { reader: Box::new(io::empty()), size: 0, mode: 0o777 },
        })
    }
}

fn write_folder(folder: &std::path::Path, entries: &Entries) -> io::Result<()> {
    for (name, entry) in entries {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        if let Entry::Link(target) = entry {
            std::os::unix::fs::symlink(target, path)?;
            continue;
        }
        let mut content = entry.open()?;
        let file = File::options().write(true).create_new(true).mode(content.mode).open(path)?;
        let mut out = BufWriter::with_capacity(1 << 18, file);
        io::copy(&mut content.reader, &mut out)?;
        out.flush()?;
    }
    Ok(())
}

fn first_foreign(
    folder: &Utf8Path,
    prefix: &str,
    is_ours: &dyn Fn(&str) -> bool,
) -> io::Result<Option<String>> {
    for entry in folder.read_dir_utf8()? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name());
        let foreign = match entry.file_type()?.is_dir() {
            true => first_foreign(entry.path(), &format!("{name}/"), is_ours)?,
            false => (!is_ours(&name)).then_some(name),
        };
        if foreign.is_some() {
            return Ok(foreign);
        }
    }
    Ok(None)
}
