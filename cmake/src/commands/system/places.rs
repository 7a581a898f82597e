//! What a relative path is relative to, and where a project may write.

use crate::{Error, Interpreter, Result, Value, disk, paths};

/// Unlike [`paths::absolute`] this keeps `..`, which means something else after a link.
pub fn join(base: &[u8], path: &[u8]) -> Value {
    match path {
        [b'/', ..] => path.into(),
        _ if base.ends_with(b"/") => [base, path].concat().into(),
        _ => [base, b"/", path].concat().into(),
    }
}

pub fn in_source(cx: &Interpreter, path: &[u8]) -> Value {
    join(cx.source_dir(), path)
}

pub fn in_binary(cx: &Interpreter, path: &[u8]) -> Value {
    join(cx.binary_dir(), path)
}

/// An empty path stays empty, and so names nothing.
pub fn in_working(cx: &Interpreter, path: &[u8]) -> Value {
    if path.is_empty() { Value::EMPTY } else { join(cx.working_dir(), path) }
}

/// Records that a path is about to be written. One in the source tree is refused, if the project
/// has asked for that.
pub fn prepare_to_write(cx: &Interpreter, path: &Value) -> Result<()> {
    cx.note_written(path.path());
    if !cx.is_on("CMAKE_DISABLE_SOURCE_CHANGES") {
        return Ok(());
    }
    let (source, binary) = (cx.value("CMAKE_SOURCE_DIR"), cx.value("CMAKE_BINARY_DIR"));
    let path = paths::absolute(path, cx.working_dir());
    let allowed = if source == binary {
        !cx.is_on("CMAKE_DISABLE_IN_SOURCE_BUILD")
    } else {
        !path.path().starts_with(source.path()) || path.path().starts_with(binary.path())
    };
    if allowed {
        return Ok(());
    }
    Err(Error::io("write", path.path(), "it is in the source tree")
        .help("CMAKE_DISABLE_SOURCE_CHANGES is on; write below CMAKE_CURRENT_BINARY_DIR"))
}

/// Turns a failure of the system into an error that names the path.
pub fn cannot<'a>(action: &'a str, path: &'a Value) -> impl Fn(std::io::Error) -> Error + 'a {
    move |cause| Error::io(action, path.path(), disk::reason(&cause))
}

/// Directories from a variable of the environment, such as `PATH`.
pub fn from_environment(cx: &mut Interpreter, name: impl AsRef<[u8]>) -> Vec<Value> {
    let value = cx.env(name).unwrap_or_default();
    value.split(|&byte| byte == b':').filter(|path| !path.is_empty()).map(Value::from).collect()
}
