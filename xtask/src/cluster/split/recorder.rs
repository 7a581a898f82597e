//! Running a build tool and storing its record.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Stamp;
use serde::Deserialize;

use super::accesses::{Accesses, Written, last_write};
use super::record::{self, Left, Output, Record};
use super::syscalls::Use;
use super::{binaries, trace};
use crate::error::{Error, Result};

/// Written in place of a record. Its text follows the tool's name in a message.
const REFUSAL: &str = "refusal";

/// From `offconf_cluster.session`.
#[derive(Debug, Clone, Deserialize)]
pub struct Request {
    /// An empty folder for the record.
    folder: Utf8PathBuf,
    /// The project's folders.
    roots: Vec<Utf8PathBuf>,
    /// Where the suite's tests run. A replay writes nowhere else.
    workplace: Utf8PathBuf,
    /// The lit configs, which decide the tool's variables.
    configs: Vec<Utf8PathBuf>,
    node: serde_json::Value,
}

/// Runs the command with this process's folder, variables and streams.
pub fn record(request: &Request, program: &OsString, arguments: &[OsString]) -> Result<()> {
    let (name, text) = match observe(request, program, arguments) {
        Ok(record) => (Record::NAME, serde_json::to_string(&record).unwrap_or_default()),
        Err(reason) => (REFUSAL, reason),
    };
    let path = request.folder.join(name);
    fs::write(&path, text).map_err(|error| Error::io("write", &path, error))
}

fn observe(
    request: &Request,
    program: &OsString,
    arguments: &[OsString],
) -> Result<Record, String> {
    let here = camino::absolute_utf8(".").map_err(|error| format!("has no folder: {error}"))?;
    let words: Vec<&str> = arguments.iter().filter_map(|word| word.to_str()).collect();
    let named: Vec<_> = words.iter().map(|word| here.join(word)).collect();
    let before: Vec<_> = named.iter().map(|path| file_stamp(path)).collect();

    let mut accesses = Accesses::new(&request.roots, &request.workplace);
    request.configs.iter().for_each(|config| accesses.note(Use::Read, config));
    let mut command = Command::new(program);
    command.args(arguments);
    let code = trace::run(command, |how, path| accesses.note(how, path))?;

    if let Some(program) = &accesses.own_program {
        return Err(format!("runs {program}, which it has built, so it needs a full run"));
    }
    // A tool may hand its work to a server, as sccache does. Then we have not seen it all.
    for (path, before) in named.iter().zip(before) {
        let Ok(real) = path.canonicalize_utf8() else { continue };
        if file_stamp(path) != before && !accesses.written.contains_key(&real) {
            return Err(format!("did not write {path}, yet that changed while it ran"));
        }
    }
    let made = outputs(&accesses.written, &request.workplace, &here, &words)?;
    let inputs = accesses.inputs(&made);
    let inputs = inputs.map_err(|path| format!("read {path}, which changed while it ran"))?;
    let mut outputs = Vec::new();
    for (number, path) in made.into_iter().enumerate() {
        let left = keep(&path, &request.folder.join(number.to_string()), &request.roots);
        let left = left.map_err(|error| format!("made {path}, which cannot be stored: {error}"))?;
        outputs.push(Output { path, left });
    }
    Ok(Record { format: Record::FORMAT, code, inputs, outputs, node: request.node.clone() })
}

fn file_stamp(path: &Utf8Path) -> Option<Stamp> {
    Stamp::at(path).filter(|_| path.is_file()).map(last_write)
}

/// The written paths that a replay must bring about.
fn outputs(
    written: &BTreeMap<Utf8PathBuf, Written>,
    workplace: &Utf8Path,
    here: &Utf8Path,
    words: &[&str],
) -> Result<BTreeSet<Utf8PathBuf>, String> {
    let mut outputs = BTreeSet::new();
    for (path, Written { existed, was_put }) in written {
        let exists = path.symlink_metadata().is_ok();
        let is_nothing_new = if path.is_dir() { *existed } else { !exists && !existed };
        if is_nothing_new {
            continue;
        }
        if path.starts_with(workplace) {
            outputs.insert(path.clone());
            if *was_put {
                add_contents(path, &mut outputs);
            }
            continue;
        }
        // What else a tool writes unasked is a cache or a log.
        let name = path.file_name().unwrap_or_default();
        let is_named = words.iter().any(|word| word.rsplit(['/', '=', ',']).next() == Some(name));
        if !path.is_dir() && (is_named || path.parent() == Some(here)) {
            return Err(format!(
                "writes {path}, and a replay writes only under {workplace}; name the file after %t"
            ));
        }
    }
    Ok(outputs)
}

fn add_contents(folder: &Utf8Path, paths: &mut BTreeSet<Utf8PathBuf>) {
    if folder.is_symlink() {
        return;
    }
    for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
        add_contents(entry.path(), paths);
        paths.insert(entry.into_path());
    }
}

/// Says what is at `path`. A file is stored as `copy`.
fn keep(path: &Utf8Path, copy: &Utf8Path, roots: &[Utf8PathBuf]) -> io::Result<Left> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(Left::Nothing) };
    if metadata.is_symlink() {
        return Ok(Left::Link { target: path.read_link_utf8()? });
    }
    if metadata.is_dir() {
        return Ok(Left::Folder);
    }
    fs::copy(path, copy)?;
    let mut mode = metadata.permissions().mode() & 0o777;
    let paths = binaries::built_in_paths(copy, roots);
    if paths.is_some() {
        mode |= (mode & 0o444) >> 2;
    }
    Ok(Left::File { digest: record::digest(copy)?, mode, paths: paths.unwrap_or_default() })
}
