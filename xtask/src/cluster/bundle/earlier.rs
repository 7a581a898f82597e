//! Knowing an earlier bundle, and whether it holds any work of the user's.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use super::description::{Description, checksum};
use super::form::{FILE_TIME, Form};
use crate::error::{Error, Result};

const NOT_A_BUNDLE: &str = "it is not a bundle";

pub fn is_bundle(path: &Utf8Path) -> bool {
    match Form::of(path.file_name().unwrap_or_default()).0 {
        Form::Folder => path.join(Description::NAME).is_file(),
        form => {
            let first_name = || -> io::Result<_> {
                let mut archive = form.open_archive(path)?;
                let first = archive.entries()?.next().ok_or(io::ErrorKind::UnexpectedEof)??;
                Ok(first.path()?.into_owned())
            };
            path.is_file() && first_name().is_ok_and(|name| name.ends_with(Description::NAME))
        }
    }
}

/// Why what lies at `path` must not be replaced.
pub fn objection(path: &Utf8Path, form: Form) -> Result<Option<String>> {
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    match form {
        Form::Folder if path.is_dir() => in_folder(path),
        Form::Folder => Ok(Some("it is not a folder".to_owned())),
        _ if is_bundle(path) => in_archive(path, form),
        _ => Ok(Some(NOT_A_BUNDLE.to_owned())),
    }
}

fn in_folder(folder: &Utf8Path) -> Result<Option<String>> {
    let failed = |error| Error::io("read", folder, error);
    let mut names = Vec::new();
    add_files(folder, "".into(), &mut names).map_err(failed)?;
    names.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    let path = folder.join(Description::NAME);
    let Some(description) = Description::parse(&path, &fs::read(&path).unwrap_or_default())? else {
        return Ok(names.first().map(|name| foreign(name)));
    };
    for name in &names {
        let is_known = name == Description::NAME || description.files.contains_key(name);
        if !is_known && !is_left_by_a_run(name) {
            return Ok(Some(foreign(name)));
        }
    }
    names.retain(|name| description.files.contains_key(name));
    let changed = if description.checksums.is_empty() {
        changed_by_date(folder, &names, &description)
    } else {
        changed_by_content(folder, &names, &description)
    };
    Ok(changed.map_err(failed)?.map(edited))
}

fn changed_by_content<'a>(
    folder: &Utf8Path,
    names: &'a [Utf8PathBuf],
    description: &Description,
) -> io::Result<Option<&'a Utf8Path>> {
    for name in names {
        let path = folder.join(name);
        let sum = match path.read_link() {
            Ok(target) => checksum(target.as_os_str().as_bytes())?,
            Err(_) => checksum(File::open(path)?)?,
        };
        if description.checksums.get(name) != Some(&sum) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// The first release kept only sizes. But it wrote the files in the order of their names, so one
/// that is younger than a later one has been written since.
fn changed_by_date<'a>(
    folder: &Utf8Path,
    names: &'a [Utf8PathBuf],
    description: &Description,
) -> io::Result<Option<&'a Utf8Path>> {
    let mut dated: Vec<(&Utf8Path, SystemTime)> = Vec::new();
    for name in names {
        let status = folder.join(name).symlink_metadata()?;
        if description.files[name] != status.is_file().then_some(status.len()) {
            return Ok(Some(name));
        }
        if status.is_file() {
            dated.push((name, status.modified()?));
        }
    }
    if let Some(pair) = dated.windows(2).find(|pair| pair[0].1 > pair[1].1) {
        return Ok(Some(pair[0].0));
    }
    Ok(match dated.as_slice() {
        [.., (_, before), (last, date)] if *date > *before + Duration::from_secs(1) => Some(last),
        _ => None,
    })
}

fn in_archive(path: &Utf8Path, form: Form) -> Result<Option<String>> {
    let failed = |error| Error::io("read", path, error).help("remove it, if it is of no use");
    let mut archive = form.open_archive(path).map_err(failed)?;
    let mut entries = archive.entries().map_err(failed)?;
    let mut bytes = Vec::new();
    if let Some(first) = entries.next() {
        first.and_then(|mut first| first.read_to_end(&mut bytes)).map_err(failed)?;
    }
    let Some(description) = Description::parse(path, &bytes)? else {
        return Ok(Some(NOT_A_BUNDLE.to_owned()));
    };
    for entry in entries {
        let found = entry.and_then(|entry| objection_to_entry(entry, &description));
        if let Some(objection) = found.map_err(failed)? {
            return Ok(Some(objection));
        }
    }
    Ok(None)
}

fn objection_to_entry(
    entry: tar::Entry<impl Read>,
    description: &Description,
) -> io::Result<Option<String>> {
    if entry.header().entry_type().is_dir() {
        return Ok(None);
    }
    let whole = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
    let name = Utf8Path::new(whole.split_once('/').map_or(whole.as_str(), |(_, name)| name));
    if !description.files.contains_key(name) {
        return Ok(Some(foreign(name)));
    }
    let target = entry.link_name_bytes().map(|target| target.into_owned());
    let is_same = match (description.checksums.get(name), target) {
        (None, _) => entry.header().mtime()? == FILE_TIME,
        (Some(sum), Some(target)) => *sum == checksum(target.as_slice())?,
        (Some(sum), None) => *sum == checksum(entry)?,
    };
    Ok((!is_same).then(|| edited(name)))
}

/// What a test writes outside an `Output` folder cannot be told from the user's work.
fn is_left_by_a_run(name: &Utf8Path) -> bool {
    let is_under = |folder| name.iter().any(|part| part == folder);
    let is_among_tests = name.starts_with("build/test") || name.starts_with("build/lit-suites");
    let is_from_lit = is_under("Output") || is_under(".lit_test_times.txt");
    (is_among_tests && is_from_lit) || is_under("__pycache__")
}

fn add_files(top: &Utf8Path, folder: &Utf8Path, names: &mut Vec<Utf8PathBuf>) -> io::Result<()> {
    for entry in top.join(folder).read_dir_utf8()? {
        let entry = entry?;
        let name = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            add_files(top, &name, names)?;
        } else {
            names.push(name);
        }
    }
    Ok(())
}

fn foreign(name: &Utf8Path) -> String {
    format!("it holds {name}, which is no part of a bundle")
}

fn edited(name: &Utf8Path) -> String {
    format!("its {name} has been changed since it was packed")
}
