//! `copy`, `copy_directory` and their variants.

use bstr::ByteSlice;

use super::usage::{fail, for_all};
use crate::disk::{self, When, path, reason};

struct Operands<'a> {
    sources: Vec<&'a [u8]>,
    destination: &'a [u8],
    /// Whether `-t` named the destination.
    explicit: bool,
}

fn operands<'a>(args: &[&'a [u8]]) -> Option<Operands<'a>> {
    let mut sources = args.to_vec();
    match args.iter().position(|arg| *arg == b"-t") {
        Some(index) => {
            let destination = args.get(index + 1)?;
            sources.drain(index..index + 2);
            Some(Operands { sources, destination, explicit: true })
        }
        None => Some(Operands { destination: sources.pop()?, sources, explicit: false }),
    }
}

pub fn files(command: &str, args: &[&[u8]], when: When) -> i32 {
    let Some(Operands { sources, destination, explicit }) = operands(args) else {
        return fail(format!("Error: -t needs a destination (for {command} command)."));
    };
    let (to, into_folder) = (destination.as_bstr(), path(destination).is_dir());
    if (explicit || sources.len() > 1) && !into_folder {
        return fail(format!("Error: Target (for {command} command) \"{to}\" is not a directory."));
    }
    let condition = match when {
        When::Always => "",
        When::Different => " (if different) from",
        When::Newer => " (if newer) from",
    };
    for_all(&sources, |source| {
        let mut target = path(destination).to_owned();
        if into_folder && !path(source).is_dir() {
            target.extend(path(source).file_name());
        }
        let Err(error) = disk::copy_file(path(source), &target, when) else { return 0 };
        let (from, reason) = (source.as_bstr(), reason(&error));
        fail(format!("Error copying file{condition} \"{from}\" to \"{to}\": {reason}"))
    })
}

pub fn folders(command: &str, args: &[&[u8]], when: When) -> i32 {
    let Some(operands) = operands(args).filter(|operands| !operands.sources.is_empty()) else {
        return fail(format!("Error: No source directories specified (for {command} command)."));
    };
    for_all(&operands.sources, |source| {
        let Err(error) = disk::copy_tree(path(source), path(operands.destination), when) else {
            return 0;
        };
        let (from, to, reason) = (source.as_bstr(), operands.destination.as_bstr(), reason(&error));
        fail(format!("Error copying directory from \"{from}\" to \"{to}\": {reason}"))
    })
}
