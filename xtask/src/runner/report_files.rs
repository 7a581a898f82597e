//! `--junit` and `--results`. They replace an earlier report, and nothing else.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::junit;
use super::results::Results;
use crate::error::{Error, Result};

const FORMAT: u32 = 1;
/// How a JSON report starts, less its white space.
const JSON_START: &str = r#"{"format":1,"tests":["#;

#[derive(Debug, clap::Args)]
pub struct ReportFiles {
    /// Writes the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<Utf8PathBuf>,
    /// Writes the results as JSON
    #[arg(long, value_name = "FILE")]
    results: Option<Utf8PathBuf>,
}

impl ReportFiles {
    /// Clears away earlier reports, so that none stands for a run that is killed.
    pub fn claim(&self) -> Result<()> {
        let paths = || self.junit.iter().chain(&self.results).filter(|path| !is_stream(path));
        if let [first, second] = paths().collect::<Vec<_>>()[..]
            && camino::absolute_utf8(first).ok() == camino::absolute_utf8(second).ok()
        {
            return Err(Error::usage(format!("--junit and --results both name {first}")));
        }
        paths().try_for_each(|path| require_replaceable(path))?;
        for path in paths().filter(|path| path.exists()) {
            let cleared =
                if path.is_symlink() { fs::write(path, "") } else { fs::remove_file(path) };
            cleared.map_err(|error| Error::io("replace", path, error))?;
        }
        Ok(())
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        #[derive(Serialize)]
        struct Stored<'a> {
            format: u32,
            #[serde(flatten)]
            results: &'a Results,
        }
        let mut errors = Error::default();
        if let Some(path) = &self.results {
            let json = serde_json::to_string_pretty(&Stored { format: FORMAT, results });
            let json = json.map_err(|error| Error::io("write", path, error))?;
            errors.keep(deliver(path, &(json + "\n")));
        }
        if let Some(path) = &self.junit {
            errors.keep(deliver(path, &junit::write(results)));
        }
        errors.or(())
    }
}

/// A pipe, a terminal, or a name for an open file, such as `/dev/stdout`.
fn is_stream(path: &Utf8Path) -> bool {
    let names_open_file = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    names_open_file.iter().any(|start| path.starts_with(start))
        || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

fn require_replaceable(path: &Utf8Path) -> Result<()> {
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        other => other.map_err(|error| Error::io("write a report to", path, error))?,
    };
    let start = String::from_utf8_lossy(&start);
    let is_json = start.split_whitespace().collect::<String>().starts_with(JSON_START);
    if start.is_empty() || is_json || start.starts_with(junit::START) {
        return Ok(());
    }
    let error = Error::usage(format!("{path} is in the way: it is not an earlier test report"));
    Err(error.help("it was not touched; name another file, or remove it"))
}

fn deliver(path: &Utf8Path, text: &str) -> Result<()> {
    // The build or a test may have put something there meanwhile.
    if !is_stream(path) {
        require_replaceable(path)?;
    }
    overwrite(path, text).map_err(|error| Error::io("write the report", path, error))
}

/// Writes to a stream, through a link, or in place of a file.
pub fn overwrite(path: &Utf8Path, text: &str) -> io::Result<()> {
    if is_stream(path) {
        File::options().append(true).open(path)?.write_all(text.as_bytes())
    } else if path.is_symlink() {
        fs::write(path, text)
    } else {
        replace(path, text)
    }
}

/// In one step, so that a full disk leaves no half of a report.
fn replace(path: &Utf8Path, text: &str) -> io::Result<()> {
    let path = camino::absolute_utf8(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(&path).map(drop).map_err(|error| error.error)
}
