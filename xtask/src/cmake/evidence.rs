//! What a run of the interpreter starts from, and what it turns out to rest on.

use camino::Utf8Path;
use offconf_cmake::{Interpreter, Value};
use offconf_probes::Host;

pub fn environment(host: &Host) -> Vec<(Value, Value)> {
    host.environment().iter().map(|(name, text)| ((**name).into(), (**text).into())).collect()
}

/// Puts the files and variables that the run consulted on the host's trail.
pub fn record(cx: &Interpreter, host: &Host) {
    let consulted = cx.consulted();
    for path in
        consulted.paths.difference(&consulted.written).filter_map(|path| Utf8Path::from_path(path))
    {
        if host.metadata(path).is_some_and(|found| found.is_dir()) {
            host.stamp_folder(path);
        }
    }
    for name in &consulted.environment {
        host.var(&name.text());
    }
}
