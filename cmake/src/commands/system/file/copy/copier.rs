//! Copies files, links and trees, and leaves alone what is up to date.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use super::request::{Messages, Request};
use crate::commands::system::places::{cannot, join};
use crate::disk::{self, When};
use crate::{Error, Interpreter, Result, Value, paths};

#[derive(Clone, Copy)]
pub enum Method {
    Copy,
    Link { relative: bool, or_copy: bool },
}

/// Installed files are added to `CMAKE_INSTALL_MANIFEST_FILES`, without `DESTDIR`.
pub struct Manifest {
    pub root_length: usize,
}

pub struct Copier<'a> {
    pub request: &'a Request,
    pub parent_mode: Option<u32>,
    /// Copies even what is up to date.
    pub always: bool,
    pub method: Method,
    pub manifest: Option<Manifest>,
}

/// As many links as Linux follows.
const LONGEST_CHAIN: usize = 40;

impl<'a> Copier<'a> {
    pub fn new(request: &'a Request, parent_mode: Option<u32>) -> Self {
        Copier { request, parent_mode, always: false, method: Method::Copy, manifest: None }
    }

    /// `top` is where the whole copy goes. It may lie inside the source, and is not copied again.
    pub fn copy(&self, cx: &mut Interpreter, from: &Value, to: &Value, top: &Value) -> Result<()> {
        let request = self.request;
        let (mut is_matched, mut mode) = (false, 0);
        for rule in request.rules.iter().filter(|rule| rule.matches(from)) {
            if rule.exclude {
                return Ok(());
            }
            (is_matched, mode) = (true, mode | rule.mode);
        }
        if request.only_matching && !is_matched && !from.path().is_dir() {
            return Ok(());
        }
        if disk::is_same_file(from.path(), to.path()) {
            return Ok(());
        }
        let (from, to) = self.copy_chain(cx, from.clone(), to.clone())?;
        cx.consult(from.path());
        let source = match from.path().symlink_metadata() {
            Err(_) if request.optional => return Ok(()),
            metadata => metadata.map_err(cannot("copy", &from))?,
        };
        let usual = if source.is_dir() { request.folder_mode } else { request.file_mode };
        let mode = [Some(mode), usual].into_iter().flatten().find(|&mode| mode != 0);
        let mode = mode.unwrap_or(disk::mode(&source));
        if source.is_symlink() {
            let target = from.path().read_link().map_err(cannot("read the link", &from))?;
            self.link(cx, &target, &to).map_err(cannot("create the link", &to))
        } else if source.is_dir() {
            self.copy_folder(cx, &from, &to, top, mode)
        } else {
            self.copy_file(cx, &from, &to, &source, mode).map_err(|cause| {
                Error::new(format!("cannot copy {from} to {to}: {}", disk::reason(&cause)))
            })
        }
    }

    /// Makes a link beside `to` for each link that leads from `from`, and returns the real file.
    fn copy_chain(
        &self,
        cx: &mut Interpreter,
        mut from: Value,
        mut to: Value,
    ) -> Result<(Value, Value)> {
        for _ in 0..LONGEST_CHAIN {
            let target =
                if self.request.follow_chain { from.path().read_link().ok() } else { None };
            let Some(target) = target else { return Ok((from, to)) };
            cx.consult(from.path());
            let name = Path::new(target.file_name().unwrap_or_default());
            // A link to a file of the same name in another folder would lead to itself.
            if Some(name.as_os_str()) != to.path().file_name() {
                self.link(cx, name, &to).map_err(cannot("create the link", &to))?;
            }
            from = join(&paths::folder(&from), disk::bytes(&target));
            to = join(&paths::folder(&to), disk::bytes(name));
        }
        Err(Error::io("copy", from.path(), "its links go round in a circle"))
    }

    fn link(&self, cx: &mut Interpreter, target: &Path, to: &Value) -> io::Result<()> {
        let is_due = self.always || !to.path().read_link().is_ok_and(|old| old == target);
        if is_due {
            self.make_parent(to)?;
            disk::remove_file(to.path())?;
            symlink(target, to.path())?;
        }
        self.report_file(cx, to, is_due);
        Ok(())
    }

    fn copy_file(
        &self,
        cx: &mut Interpreter,
        from: &Value,
        to: &Value,
        source: &Metadata,
        mode: u32,
    ) -> io::Result<()> {
        if let Method::Link { relative, or_copy } = self.method {
            let target = if relative {
                disk::relative(&paths::folder(to), from).into()
            } else {
                from.clone()
            };
            let linked = self.link(cx, target.path(), to);
            if linked.is_ok() || !or_copy {
                return linked;
            }
        }
        let is_due = self.always || !is_up_to_date(from.path(), source, to.path());
        self.report_file(cx, to, is_due);
        if is_due {
            self.make_parent(to)?;
            disk::copy_file(from.path(), to.path(), When::Always)?;
            if !self.always {
                disk::set_time(to.path(), source.mtime(), source.mtime_nsec())?;
            }
        }
        set_mode(to.path(), mode)
    }

    fn copy_folder(
        &self,
        cx: &mut Interpreter,
        from: &Value,
        to: &Value,
        top: &Value,
        mode: u32,
    ) -> Result<()> {
        let entries = fs::read_dir(from.path()).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(cannot("list", from))?;
        self.create_folder(cx, to, mode | 0o700)?;
        for entry in entries {
            let name = Value::from(entry.file_name().as_os_str());
            let below = |folder: &Value| Value::from([folder, &b"/"[..], &name].concat());
            let source = below(from);
            if !(entry.file_type().is_ok_and(|kind| kind.is_dir())
                && disk::is_same_file(source.path(), top.path()))
            {
                self.copy(cx, &source, &below(to), top)?;
            }
        }
        set_mode(to.path(), mode).map_err(cannot("change the permissions of", to))
    }

    /// Makes an empty folder.
    pub fn make_folder(&self, cx: &mut Interpreter, path: &Value) -> Result<()> {
        self.create_folder(cx, path, self.request.folder_mode.unwrap_or(0o755))
    }

    fn create_folder(&self, cx: &mut Interpreter, path: &Value, mode: u32) -> Result<()> {
        self.report(cx, path, !path.path().is_dir());
        // `file(COPY .)` gives a path that ends in a dot.
        let made = disk::make_folders(path.path().components().as_path(), self.parent_mode);
        made.and_then(|()| set_mode(path.path(), mode))
            .map_err(cannot("create the directory", path))
    }

    fn make_parent(&self, path: &Value) -> io::Result<()> {
        disk::make_folders(paths::folder(path).path(), self.parent_mode)
    }

    fn report_file(&self, cx: &mut Interpreter, path: &Value, is_due: bool) {
        self.report(cx, path, is_due);
        if let Some(manifest) = &self.manifest {
            let files = cx.modify("CMAKE_INSTALL_MANIFEST_FILES");
            if !files.is_empty() {
                files.push(b";");
            }
            files.push(&path[manifest.root_length..]);
        }
    }

    fn report(&self, cx: &mut Interpreter, path: &Value, is_due: bool) {
        cx.note_written(path.path());
        let words: &[u8] = match (self.request.messages, is_due) {
            (Messages::Never, _) | (Messages::Changed, false) => return,
            (_, true) => b"Installing: ",
            (_, false) => b"Up-to-date: ",
        };
        cx.status([words, path].concat());
    }
}

/// Leaves a right mode alone, since only a file's owner may set one.
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    if disk::mode(&path.metadata()?) == mode { Ok(()) } else { disk::set_mode(path, mode) }
}

/// A copy has its source's time, though a file system may have rounded it. Times that are merely
/// close may also be two quick edits, and then the content decides.
fn is_up_to_date(from: &Path, source: &Metadata, to: &Path) -> bool {
    let Ok(copy) = to.metadata() else { return false };
    let nanoseconds =
        |file: &Metadata| i128::from(file.mtime()) * 1_000_000_000 + i128::from(file.mtime_nsec());
    match (nanoseconds(source) - nanoseconds(&copy)).abs() {
        0 => source.len() == copy.len(),
        ..1_000_000_000 => !disk::differ(from, to),
        _ => false,
    }
}
