//! Writing a bundle's entries as a folder or an archive.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use offconf_probes::host::Deferral;

use super::description::Description;
use super::entries::{Content, Entries, Entry};
use super::form::{FILE_TIME, Form};

pub struct Writer<'a> {
    pub entries: &'a Entries,
    /// The one folder that an archive holds.
    pub top: &'a str,
    pub signals: &'a Deferral,
}

impl Writer<'_> {
    pub fn write_folder(&self, folder: &Path) -> io::Result<()> {
        for (name, entry) in self.entries {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let content = entry.open()?;
            let mode = content.mode;
            match entry {
                Entry::Link(target) => {
                    std::os::unix::fs::symlink(target, path)?;
                    continue;
                }
                Entry::Folder(_) => fs::create_dir_all(&path)?,
                _ => {
                    let file =
                        File::options().write(true).create_new(true).mode(mode).open(&path)?;
                    let mut out = BufWriter::with_capacity(1 << 18, file);
                    io::copy(&mut self.reader(content), &mut out)?;
                    out.flush()?;
                }
            }
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
        Ok(())
    }

    pub fn write_archive(&self, file: File, form: Form) -> io::Result<()> {
        match form {
            Form::Gzip => {
                self.write_tar(GzEncoder::new(file, Compression::new(3)))?.finish().map(drop)
            }
            Form::Xz => {
                let (from, to) = io::pipe()?;
                // With two threads or more, the bytes do not depend on how many there are.
                let threads = std::thread::available_parallelism().map_or(2, |n| n.get().max(2));
                let xz = duct::cmd!("xz", "-3", format!("-T{threads}"));
                let xz = xz.env_remove("XZ_OPT").env_remove("XZ_DEFAULTS");
                let running = xz.stdin_file(from).stdout_file(file).start()?;
                drop(xz);
                let written = self.write_tar(to).map(drop);
                if self.signals.signal().is_some() {
                    running.kill()?;
                }
                running.wait().and(written)
            }
            Form::Tar | Form::Folder => self.write_tar(BufWriter::new(file))?.flush(),
        }
    }

    fn write_tar<W: Write>(&self, out: W) -> io::Result<W> {
        let mut archive = tar::Builder::new(out);
        // The description goes first, which is how an archive is known as ours.
        let (first, rest): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|(name, _)| *name == Description::NAME);
        for (name, entry) in first.into_iter().chain(rest) {
            let path = format!("{}/{name}", self.top);
            let content = entry.open()?;
            let mut header = tar::Header::new_gnu();
            header.set_mtime(FILE_TIME);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mode(content.mode);
            header.set_size(content.size);
            if let Entry::Link(target) = entry {
                header.set_entry_type(tar::EntryType::Symlink);
                archive.append_link(&mut header, path, target)?;
                continue;
            }
            if let Entry::Folder(_) = entry {
                header.set_entry_type(tar::EntryType::Directory);
            }
            archive.append_data(&mut header, path, self.reader(content))?;
        }
        archive.into_inner()
    }

    fn reader<'a>(&'a self, content: Content<'a>) -> impl Read + 'a {
        Checked { rest: content.reader.take(content.size), signals: self.signals }
    }
}

/// Gives just the promised number of bytes, and stops at Ctrl-C.
struct Checked<'a> {
    rest: io::Take<Box<dyn Read + 'a>>,
    signals: &'a Deferral,
}

impl Read for Checked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.signals.signal().is_some() {
            return Err(io::Error::other("it was interrupted"));
        }
        match self.rest.read(buffer)? {
            0 if self.rest.limit() > 0 && !buffer.is_empty() => {
                Err(io::Error::other("a file shrank while it was being packed"))
            }
            count => Ok(count),
        }
    }
}
