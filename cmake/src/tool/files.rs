//! The commands that make, compare, link and remove files.

use std::fs;
use std::os::unix::fs::symlink;

use bstr::ByteSlice;

use super::usage::{error, fail, for_all, usage};
use crate::disk::{self, path, reason};

pub enum Link {
    Hard,
    Symbolic,
}

pub fn compare(args: &[&[u8]]) -> i32 {
    match args {
        [b"--ignore-eol", one, other] => match (fs::read(path(one)), fs::read(path(other))) {
            (Ok(one), Ok(other)) => i32::from(!one.lines().eq(other.lines())),
            _ => 1,
        },
        [one, other] => i32::from(disk::differ(path(one), path(other))),
        [_, _, _] => usage() + 1,
        _ => usage(),
    }
}

pub fn link(old: &[u8], new: &[u8], kind: Link) -> i32 {
    let name = new.as_bstr();
    let what = match kind {
        Link::Hard if !path(old).exists() => {
            let old = old.as_bstr();
            return fail(format!(
                "failed to create hard link because source path '{old}' does not exist"
            ));
        }
        // Removing the new name first would remove the only copy.
        Link::Hard if disk::is_same_file(path(old), path(new)) && !path(new).is_symlink() => {
            return 0;
        }
        Link::Hard => "hard link",
        Link::Symbolic => "symbolic link",
    };
    if let Err(cause) = disk::remove_file(path(new)) {
        let cause = reason(&cause);
        return fail(format!(
            "failed to create {what} '{name}' because existing path cannot be removed: {cause}"
        ));
    }
    let (made, what) = match kind {
        Link::Hard => (fs::hard_link(path(old), path(new)), "link"),
        Link::Symbolic => (symlink(path(old), path(new)), what),
    };
    made.map_or_else(|e| error(format!("failed to create {what} '{name}': {}", reason(&e))), |()| 0)
}

/// Makes each name a link to the one before it, as the names of a versioned library are.
pub fn link_versions(names: &[&[u8]]) -> i32 {
    let mut code = 0;
    for pair in names.windows(2).filter(|pair| pair[0] != pair[1]) {
        let target = pair[0].rsplit_str("/").next().unwrap_or_default();
        code |= link(target, pair[1], Link::Symbolic);
    }
    code
}

pub fn make_folders(args: &[&[u8]]) -> i32 {
    for_all(args, |folder| match fs::create_dir_all(path(folder)) {
        Ok(()) => 0,
        Err(e) => {
            fail(format!("Error creating directory \"{}\": {}", folder.as_bstr(), reason(&e)))
        }
    })
}

pub fn rename(old: &[u8], new: &[u8]) -> i32 {
    let Err(cause) = fs::rename(path(old), path(new)) else { return 0 };
    let (old, new) = (old.as_bstr(), new.as_bstr());
    fail(format!("Error renaming from \"{old}\" to \"{new}\": {}", reason(&cause)))
}

pub fn touch(command: &str, args: &[&[u8]], create: bool) -> i32 {
    for_all(args, |file| match disk::touch(path(file), create) {
        Ok(()) => 0,
        Err(_) => fail(format!("cmake -E {command}: failed to update \"{}\".", file.as_bstr())),
    })
}

pub fn remove(args: &[&[u8]]) -> i32 {
    let mut force = false;
    for_all(args, |file| {
        if file == b"-f" || file == b"\\-f" {
            force = true;
            return 0;
        }
        i32::from(disk::remove_file(path(file)).is_err() && !force && path(file).exists())
    })
}

pub fn remove_folders(args: &[&[u8]]) -> i32 {
    for_all(args, |folder| if path(folder).is_dir() { remove_folder(folder) } else { 0 })
}

fn remove_folder(folder: &[u8]) -> i32 {
    let Err(cause) = disk::remove_tree(path(folder)) else { return 0 };
    fail(format!("Error removing directory \"{}\": {}", folder.as_bstr(), reason(&cause)))
}

pub fn rm(args: &[&[u8]]) -> i32 {
    let (mut recursive, mut force, mut options_ended) = (false, false, false);
    let mut paths = Vec::new();
    for &arg in args {
        match arg {
            b"--" if !options_ended => options_ended = true,
            [b'-', flags @ ..] if !options_ended => {
                if !flags.iter().all(|flag| b"rRf".contains(flag)) {
                    return error(format!("Unknown -E rm argument: {}", arg.as_bstr()));
                }
                force |= flags.contains(&b'f');
                recursive |= flags.iter().any(|&flag| flag != b'f');
            }
            b"" => {}
            _ => paths.push(arg),
        }
    }
    if paths.is_empty() {
        return error("Missing file/directory to remove");
    }
    for_all(&paths, |file| {
        let name = file.as_bstr();
        match path(file).symlink_metadata() {
            Err(_) if force => 0,
            Err(_) => error(format!("File to remove does not exist and force is not set: {name}")),
            Ok(found) if found.is_dir() && recursive => remove_folder(file),
            Ok(found) if found.is_dir() => {
                fail(format!("Error removing directory \"{name}\" without recursive option."))
            }
            Ok(_) => match disk::remove_file(path(file)) {
                Ok(()) => 0,
                Err(cause) => fail(format!("Error removing file \"{name}\": {}", reason(&cause))),
            },
        }
    })
}
