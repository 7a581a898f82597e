//! The programs and folders that options name.

use camino::Utf8PathBuf;
use offconf_probes::compiler::names;
use offconf_probes::{Candidate, Host};

use crate::error::{Error, Result};
use crate::options::{Key, Options, Origin, Text, Words};

/// The folders of a path list, as places for a probe to look.
pub fn folders(options: &Options, key: Key<Vec<Utf8PathBuf>>) -> Vec<Candidate> {
    let origin = match options.origin(key) {
        flag @ (Origin::Define(_) | Origin::Flag(_)) => flag.to_string(),
        other => format!("-D{key}, from {other}"),
    };
    options.get(key).into_iter().map(|path| Candidate::new(path, &origin)).collect()
}

/// The program, for a probe to judge. It may not exist.
pub fn candidate(host: &Host, options: &Options, key: Text) -> Option<Candidate> {
    let name = options.get(key)?;
    let path = host.which(&name).unwrap_or_else(|| name.into());
    Some(Candidate::new(path, options.origin(key).to_string()))
}

/// The program, which must exist. A Python script need not be executable.
pub fn program(host: &Host, options: &Options, key: Text) -> Result<Option<Utf8PathBuf>> {
    let Some(name) = options.get(key) else { return Ok(None) };
    match host.which(&name) {
        None if name.ends_with(".py") && host.is_file(name.as_ref()) => Ok(Some(name.into())),
        None => Err(missing(options, key, &name)),
        found => Ok(found),
    }
}

/// The command with its programs located. It is empty if the option is.
pub fn command(host: &Host, options: &Options, key: Words) -> Result<Vec<String>> {
    names::locate(host, &options.get(key)).map_err(|name| missing(options, key, &name))
}

fn missing<T>(options: &Options, key: Key<T>, name: &str) -> Error {
    let fault = if name.contains('/') { "is not a program" } else { "is not on PATH" };
    Error::new(format!("{} names {name}, which {fault}", options.origin(key)))
        .help(format!("install it, name another with -D{key}=PROGRAM, or set that empty to search"))
}
