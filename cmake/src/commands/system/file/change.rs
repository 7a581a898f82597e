//! Removing, renaming, copying and linking single files, and changing their permissions.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::commands::system::keywords::{Grammar, usage};
use crate::commands::system::places::{cannot, in_source, in_working};
use crate::disk::{self, When, permissions, reason};
use crate::{Arg, Category, Error, Interpreter, PolicyState, Result, Value, bail};

pub fn remove(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    remove_all(cx, args, "REMOVE", disk::remove_file)
}

pub fn remove_recurse(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    remove_all(cx, args, "REMOVE_RECURSE", |path| match path.symlink_metadata()?.is_dir() {
        true => disk::remove_tree(path),
        false => disk::remove_file(path),
    })
}

fn remove_all(
    cx: &mut Interpreter,
    paths: &[Arg],
    name: &str,
    remove: fn(&Path) -> io::Result<()>,
) -> Result<()> {
    for path in paths {
        if path.is_empty() {
            cx.diagnose(Category::Author, format!("Ignoring empty file name in {name}."))?;
        } else {
            // Scripts count on this being silent, whatever the reason.
            let _ = remove(in_source(cx, path).path());
            cx.note_written(in_source(cx, path).path());
        }
    }
    Ok(())
}

pub fn rename(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [old, new, options @ ..] = args else {
        return Err(usage("file(RENAME <old> <new> [...])"));
    };
    let options =
        Grammar { flags: &["NO_REPLACE"], singles: &["RESULT"], lists: &[] }.parse_all(options)?;
    let (old, new) = (in_source(cx, old), in_source(cx, new));
    cx.note_written(old.path());
    cx.note_written(new.path());
    let outcome = if options.has("NO_REPLACE") && new.path().exists() {
        Err("NO_REPLACE".to_owned())
    } else {
        fs::rename(old.path(), new.path()).map_err(|cause| reason(&cause))
    };
    options.conclude(cx, "RESULT", outcome, |reason| {
        let reason = reason.replace("NO_REPLACE", "it exists, and NO_REPLACE was given");
        Error::new(format!("cannot rename {old} to {new}: {reason}"))
    })
}

pub fn copy_file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [old, new, options @ ..] = args else {
        return Err(usage("file(COPY_FILE <old> <new> [...])"));
    };
    let flags = &["ONLY_IF_DIFFERENT", "INPUT_MAY_BE_RECENT"];
    let options = Grammar { flags, singles: &["RESULT"], lists: &[] }.parse_all(options)?;
    let (old, new) = (in_source(cx, old), in_source(cx, new));
    let (from, to) = (old.path(), new.path());
    cx.consult(from);
    cx.note_written(to);
    let outcome = if from.is_dir() {
        Err("cannot copy a directory".to_owned())
    } else if to.is_dir() {
        Err("cannot copy to a directory".to_owned())
    } else if let Err(cause) = fs::File::open(from) {
        Err(format!("{} (input)", reason(&cause)))
    } else {
        let when = if options.has("ONLY_IF_DIFFERENT") { When::Different } else { When::Always };
        let folder = to.parent().unwrap_or(to).metadata();
        let copied = folder.and_then(|_| disk::copy_file(from, to, when));
        copied.map_err(|cause| format!("{} (output)", reason(&cause)))
    };
    options.conclude(cx, "RESULT", outcome, |reason| {
        Error::new(format!("cannot copy {old} to {new}: {reason}"))
    })
}

pub fn create_link(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [original, name, options @ ..] = args else {
        return Err(usage("file(CREATE_LINK <original> <link> [...])"));
    };
    let flags = &["COPY_ON_ERROR", "SYMBOLIC"];
    let options = Grammar { flags, singles: &["RESULT"], lists: &[] }.parse_all(options)?;
    let (source, link) = (in_working(cx, original), in_working(cx, name));
    let (symbolic, may_copy) = (options.has("SYMBOLIC"), options.has("COPY_ON_ERROR"));
    let copies_folder = may_copy && source.path().is_dir();
    if copies_folder && cx.policy(205) == PolicyState::Warn {
        let mut warn = |text| {
            cx.warn_policy(205, &format!("Path\n  {original}\nis a directory.  {text}\n"), "")
        };
        if !symbolic {
            warn("Hard link creation is not supported for directories.")?;
        }
        warn("It will be copied recursively when CMP0205 is set to NEW.")?;
    }
    let copies_content = copies_folder && cx.is_new(205);
    let (from, to) = (source.path(), link.path());
    cx.note_written(to);
    let make = || {
        if source == link {
            return Err("CREATE_LINK cannot use same file and newfile".to_owned());
        }
        if !symbolic && !from.exists() {
            return Err(format!("Cannot hard link '{original}' as it does not exist."));
        }
        if is_same_entry(from, to) {
            return if symbolic { Err(format!("'{name}' is the original itself")) } else { Ok(()) };
        }
        let is_old_copy = copies_content && to.symlink_metadata().is_ok_and(|old| old.is_dir());
        if is_old_copy
            && from
                .canonicalize()
                .is_ok_and(|real| to.canonicalize().is_ok_and(|to| real.starts_with(to)))
        {
            return Err(format!("'{name}' holds the original, and so cannot be replaced"));
        }
        let removed = if is_old_copy { disk::remove_tree(to) } else { disk::remove_file(to) };
        removed.map_err(|cause| {
            let cause = reason(&cause);
            format!(
                "Failed to create link '{name}' because existing path cannot be removed: {cause}\n"
            )
        })?;
        let linked = if symbolic { symlink(original.path(), to) } else { fs::hard_link(from, to) };
        let Err(cause) = linked else { return Ok(()) };
        if !may_copy {
            let kind = if symbolic { "symbolic link" } else { "link" };
            return Err(format!("failed to create {kind} '{name}': {}", reason(&cause)));
        }
        let copy = if copies_content { disk::copy_tree } else { disk::copy_file };
        copy(from, to, When::Always).map_err(|cause| format!("Copy failed: {}", reason(&cause)))
    };
    options.conclude(cx, "RESULT", make(), Error::new)
}

/// Whether two spellings name one entry of one folder, so that removing one removes the other.
fn is_same_entry(one: &Path, other: &Path) -> bool {
    let folders = one.parent().zip(other.parent());
    one.file_name() == other.file_name()
        && disk::is_taken(one)
        && folders.is_some_and(|(one, other)| disk::is_same_file(one, other))
}

struct Modes {
    file: Option<u32>,
    folder: Option<u32>,
    recurse: bool,
}

pub fn chmod(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    change_modes(cx, args, false)
}

pub fn chmod_recurse(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    change_modes(cx, args, true)
}

fn change_modes(cx: &Interpreter, args: &[Arg], recurse: bool) -> Result<()> {
    const LISTS: &[&str] = &["PERMISSIONS", "FILE_PERMISSIONS", "DIRECTORY_PERMISSIONS"];
    let options = Grammar { lists: LISTS, ..Grammar::default() }.parse(args)?;
    let mode = |keyword| match options.value(keyword) {
        None if options.has(keyword) => bail!("{keyword} needs a value"),
        None => Ok(None),
        Some(_) => permissions::mode(options.values(keyword).map(|name| &name[..])).map(Some),
    };
    let modes = match (mode(LISTS[0])?, mode(LISTS[1])?, mode(LISTS[2])?) {
        (None, None, None) => bail!("no permissions were given"),
        (Some(_), Some(_), Some(_)) => bail!("give at most two of {}", LISTS.join(", ")),
        (both, file, folder) => Modes { file: file.or(both), folder: folder.or(both), recurse },
    };
    options.loose.iter().try_for_each(|path| modes.apply(&in_source(cx, path), true))
}

impl Modes {
    fn apply(&self, path: &Value, is_named: bool) -> Result<()> {
        let failed = cannot("change the permissions of", path);
        let is_folder = match path.path().metadata() {
            Err(_) if !is_named => return Ok(()),
            metadata => metadata.map_err(&failed)?.is_dir(),
        };
        if is_folder && self.recurse && (is_named || !path.path().is_symlink()) {
            for entry in fs::read_dir(path.path()).map_err(&failed)? {
                self.apply(&entry.map_err(&failed)?.path().into(), false)?;
            }
        }
        match if is_folder { self.folder } else { self.file } {
            Some(mode) => disk::set_mode(path.path(), mode).map_err(failed),
            None => Ok(()),
        }
    }
}
