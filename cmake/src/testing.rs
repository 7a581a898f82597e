//! Runs a short script, for tests.

use crate::output::Capture;
use crate::{Error, Interpreter, Result, Start, Value};

/// What the script prints to both streams. It is `script.cmake` in an empty folder, which is also
/// its working folder.
pub fn run(script: &str) -> Result<String> {
    let folder = tempfile::tempdir().map_err(|cause| Error::io("make", "a folder", cause))?;
    let path = folder.path().join("script.cmake");
    std::fs::write(&path, script).map_err(|cause| Error::io("write", &path, cause))?;
    let (output, here) = (Capture::default(), Value::from(folder.path()));
    let mut cx = Interpreter::new(Start {
        working_dir: here.clone(),
        source_dir: here.clone(),
        binary_dir: here,
        output: Box::new(output.clone()),
        ..Start::script()
    });
    cx.run_file(&path.into())?;
    let printed = String::from_utf8_lossy(&output.take()).into_owned();
    if cx.has_failed() { Err(Error::new(printed)) } else { Ok(printed) }
}
