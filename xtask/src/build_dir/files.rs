//! Small things to do with files.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Environment;

use crate::error::{Error, Result};

const BUFFER: usize = 256 << 10;

pub fn same_bytes(a: &Path, b: &Path) -> io::Result<bool> {
    let size = a.metadata()?.len();
    if size != b.metadata()?.len() {
        return Ok(false);
    }
    let capacity = BUFFER.min(size as usize + 1);
    let open = |path| File::open(path).map(|file| BufReader::with_capacity(capacity, file));
    let (mut a, mut b) = (open(a)?, open(b)?);
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let count = left.len().min(right.len());
        if count == 0 || left[..count] != right[..count] {
            return Ok(left.is_empty() && right.is_empty());
        }
        a.consume(count);
        b.consume(count);
    }
}

/// A shell leaves the `~` of `--prefix=~/x` and `-B~/x` alone, and nobody wants a folder called that.
pub fn expand_home(path: &Utf8Path) -> Result<Utf8PathBuf> {
    if !path.as_str().starts_with('~') {
        return Ok(path.to_owned());
    }
    let home = Environment::current().get("HOME").filter(|home| !home.is_empty());
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => Ok(Utf8Path::new(&home).join(rest)),
        _ => Err(Error::usage(format!("cannot tell which home folder {path} starts at"))
            .help("give the full path, or start it with ./ if the folder is really called that")),
    }
}

/// A file that is already gone is no error.
pub(super) fn remove(path: &Utf8Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(Error::io("remove", path, error))
        }
        _ => Ok(()),
    }
}
