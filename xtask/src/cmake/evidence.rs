//! What a run of the interpreter starts from, and what it turns out to rest on.

use std::path::Path;

use camino::Utf8Path;
use offconf_cmake::Value;
use offconf_probes::Host;

pub fn environment(host: &Host) -> Vec<(Value, Value)> {
    host.environment().iter().map(|(name, text)| ((**name).into(), (**text).into())).collect()
}

/// Puts a file, or the listing of a folder, on the host's trail.
pub fn record_path(host: &Host, path: &Path) {
    let Some(path) = Utf8Path::from_path(path) else { return };
    if host.metadata(path).is_some_and(|found| found.is_dir()) {
        host.stamp_folder(path);
    }
}
