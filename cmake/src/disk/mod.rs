//! Work on files that both the `file` command and `cmake -E` do.

pub mod glob;
pub mod permissions;
pub mod wildcard;

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};

/// When a copy replaces a file that is already there.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Always,
    Different,
    Newer,
}

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// The system's words for an error, which scripts receive in their result variables.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// Whether anything has this name, even a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => (one.dev(), one.ino()) == (other.dev(), other.ino()),
        _ => false,
    }
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// Sets a file's access and modification times, or those of a link itself.
pub fn set_time(path: &Path, seconds: i64, nanoseconds: i64) -> io::Result<()> {
    let time = Timespec { tv_sec: seconds, tv_nsec: nanoseconds as _ };
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

pub fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Makes a folder and its missing parents. A `mode` applies to each one made, whatever the umask.
pub fn make_folders(path: &Path, mode: Option<u32>) -> io::Result<()> {
    let Some(mode) = mode else { return fs::create_dir_all(path) };
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(path)?;
    let mut made = missing.into_iter().filter(|folder| !folder.as_os_str().is_empty());
    made.try_for_each(|folder| set_mode(folder, mode))
}

pub fn touch(path: &Path, create: bool) -> io::Result<()> {
    if !path.exists() {
        return if create { File::create(path).map(drop) } else { Ok(()) };
    }
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?)
}

/// Removes a file or a link, if there is one.
pub fn remove_file(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Removes a folder with all that is in it, read-only folders too. Links are not followed.
pub fn remove_tree(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            open_up(folder)?;
            fs::remove_dir_all(folder)
        }
        result => result,
    }
}

fn open_up(folder: &Path) -> io::Result<()> {
    set_mode(folder, mode(&folder.metadata()?) | 0o700)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            open_up(&entry.path())?;
        }
    }
    Ok(())
}

/// Whether two files differ in content. One that cannot be read differs from every other.
pub fn differ(one: &Path, other: &Path) -> bool {
    !have_same_content(one, other).unwrap_or(false)
}

fn have_same_content(one: &Path, other: &Path) -> io::Result<bool> {
    if one.metadata()?.len() != other.metadata()?.len() {
        return Ok(false);
    }
    let open = |path| File::open(path).map(|file| BufReader::with_capacity(1 << 16, file));
    let (mut one, mut other) = (open(one)?, open(other)?);
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

fn is_newer(source: &Path, destination: &Path) -> io::Result<bool> {
    let time = source.metadata()?.modified()?;
    Ok(destination.metadata().and_then(|old| old.modified()).map_or(true, |old| time > old))
}

/// Copies a file's content and mode. A folder as `source` only makes a folder.
///
/// The old file is unlinked first, so a running program or a read-only file can be replaced, and
/// nothing is written through a link.
pub fn copy_file(source: &Path, destination: &Path, when: When) -> io::Result<()> {
    let metadata = source.metadata()?;
    let wanted = match when {
        When::Always => true,
        When::Different => differ(source, destination),
        When::Newer => is_newer(source, destination)?,
    };
    if !wanted || is_same_file(source, destination) {
        return Ok(());
    }
    if metadata.is_dir() {
        return fs::create_dir_all(destination);
    }
    let mut input = File::open(source)?;
    make_parent(destination)?;
    // Devices such as /dev/null are written to. A failure shows when the file is opened.
    if destination.symlink_metadata().is_ok_and(|old| old.is_file() || old.is_symlink()) {
        let _ = fs::remove_file(destination);
    }
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(mode(&metadata) & 0o777);
    let mut output = options.open(destination)?;
    io::copy(&mut input, &mut output)?;
    if output.metadata()?.is_file() {
        output.set_permissions(metadata.permissions())
    } else {
        Ok(())
    }
}

/// Copies what a folder holds, following links.
pub fn copy_tree(source: &Path, destination: &Path, when: When) -> io::Result<()> {
    copy_tree_into(source, destination, destination, when)
}

fn copy_tree_into(source: &Path, destination: &Path, top: &Path, when: When) -> io::Result<()> {
    let entries: Vec<_> = fs::read_dir(source)?.collect::<io::Result<_>>()?;
    fs::create_dir_all(destination)?;
    for entry in entries {
        let (from, to) = (entry.path(), destination.join(entry.file_name()));
        if !from.is_dir() {
            copy_file(&from, &to, when)?;
        } else if !is_same_file(&from, top) {
            copy_tree_into(&from, &to, top, when)?;
        }
    }
    Ok(())
}

/// Replaces a file in one step, unless it already has this content, and says whether it did.
/// With no `mode` a new file gets the usual one.
pub fn write_if_different(path: &Path, content: &[u8], mode: Option<u32>) -> io::Result<bool> {
    let old = path.metadata().ok();
    if let Some(old) = &old {
        if !old.is_file() {
            return fs::write(path, content).map(|()| true);
        }
        if old.len() == content.len() as u64 && fs::read(path).is_ok_and(|old| old == content) {
            if let Some(mode) = mode.filter(|&mode| mode != self::mode(old)) {
                set_mode(path, mode)?;
            }
            return Ok(false);
        }
    }
    let mut file = temporary_beside(path)?;
    file.write_all(content)?;
    if let Some(mode) = mode {
        set_mode(file.path(), mode)?;
    }
    file.persist(path)?;
    Ok(true)
}

/// A file that can be renamed to `path` once it is complete.
pub fn temporary_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let mut builder = tempfile::Builder::new();
    builder.permissions(fs::Permissions::from_mode(0o666));
    builder.tempfile_in(folder.unwrap_or(Path::new(".")))
}

/// The way from the folder `from` to `to`, both absolute. It is empty if they are the same.
pub fn relative(from: &[u8], to: &[u8]) -> Vec<u8> {
    let (from, to) = (crate::paths::absolute(from, b"/"), crate::paths::absolute(to, b"/"));
    let [from, to] = [&from, &to].map(|path| {
        path.split(|&byte| byte == b'/').filter(|name| !name.is_empty()).collect::<Vec<_>>()
    });
    let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
    [b"../".repeat(from.len() - shared), to[shared..].join(&b'/')].concat()
}
