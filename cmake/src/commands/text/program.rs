//! The program that a command line starts with.

use rustix::fs::Access;

use crate::{Interpreter, Value, legacy_path, words};

/// The program as by [`locate`], and the rest of the line as it was written.
pub fn split(cx: &mut Interpreter, line: &[u8]) -> Option<(Value, Value)> {
    let (name, arguments) = words::first_unix_word(line)?;
    Some((locate(cx, &name)?, arguments.into()))
}

/// The name itself if there is such a file, or else the program that `PATH` has for it.
pub fn locate(cx: &mut Interpreter, name: &Value) -> Option<Value> {
    let path = cx.working_dir().path().join(name.path());
    cx.consult(&path);
    if !name.is_empty() && path.exists() { Some(name.clone()) } else { find(cx, name) }
}

/// The absolute path of an executable file in the working directory or on `PATH`.
pub fn find(cx: &mut Interpreter, name: &[u8]) -> Option<Value> {
    let working_dir = cx.working_dir().clone();
    let search_path = cx.env("PATH").unwrap_or_default();
    let folders = std::iter::once(&b"."[..]).chain(search_path.split(|byte| *byte == b':'));
    for folder in folders {
        let folder = legacy_path::collapse(cx, folder, &working_dir);
        let path = legacy_path::collapse(cx, name, &folder);
        cx.consult(path.path());
        if path.path().is_file() && rustix::fs::access(path.path(), Access::EXEC_OK).is_ok() {
            return Some(path);
        }
    }
    None
}
