//! Writing a node file, whole or not at all, and never over a file of another kind.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::node::Node;

use crate::error::{Error, Result};
use crate::facts::nodes::is_node_file;

/// The file to write, behind any symlink. It is new, empty or an earlier node file.
pub fn claim(host: &Host, path: &Utf8Path) -> Result<Utf8PathBuf> {
    if path.symlink_metadata().is_err() {
        return camino::absolute_utf8(path).map_err(|error| Error::io("write", path, error));
    }
    let is_empty = path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
    let real = host.resolve(path).filter(|real| is_empty || is_node_file(host, real));
    real.ok_or_else(|| {
        Error::new(format!("{path} exists and is not a node file"))
            .help("it was left as it is; remove it, or give -o another name")
    })
}

pub fn write(path: &Utf8Path, node: &Node) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        // The umask applies, as it would to any new file.
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))?;
        serde_json::to_writer_pretty(&mut file, node)?;
        file.write_all(b"\n")?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|error| Error::io("write", path, error.kind()))
}
