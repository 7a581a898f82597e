//! `$<PATH:…>` and `$<SHELL_PATH:…>`.

use super::evaluate::Evaluation;
use crate::pure_path::{self, Dot};
use crate::{PolicyState, Result, Value, bail, list};

pub fn command(within: &Evaluation, mode: &Value, arguments: &[Value]) -> Result<Value> {
    let (has_option, arguments) = match arguments {
        [first, rest @ ..]
            if !rest.is_empty() && (first == "NORMALIZE" || first == "LAST_ONLY") =>
        {
            (true, rest)
        }
        _ => (false, arguments),
    };
    let dot = if has_option { Dot::Last } else { Dot::First };
    let tidy = |path: &[u8]| if has_option { pure_path::normal(path) } else { path.into() };
    let each = |change: &dyn Fn(&[u8]) -> Value| {
        list::join(list::items(&arguments[0]).map(|path| change(&path)))
    };
    Ok(match (&mode[..], arguments) {
        (b"IS_ABSOLUTE", [path]) => pure_path::is_absolute(path).into(),
        (b"IS_RELATIVE", [path]) => (!pure_path::is_absolute(path)).into(),
        (b"IS_PREFIX", [prefix, path]) => {
            let policy = within.targets.cx().directory(within.scope.directory).policies.get(223);
            let counts = !prefix.is_empty() || policy != PolicyState::New;
            (counts && pure_path::is_prefix(&tidy(prefix), &tidy(path))).into()
        }
        ([b'H', b'A', b'S', b'_', name @ ..], [path])
            if pure_path::component(path, name, dot).is_some() =>
        {
            pure_path::component(path, name, dot).is_some_and(|part| !part.is_empty()).into()
        }
        ([b'G', b'E', b'T', b'_', name @ ..], [path])
            if pure_path::component(path, name, dot).is_some() =>
        {
            each(&|path| pure_path::component(path, name, dot).unwrap_or_default().into())
        }
        (b"CMAKE_PATH" | b"NATIVE_PATH", [_]) => each(&tidy),
        (b"APPEND", [_, inputs @ ..]) => {
            let append = |path: &[u8]| {
                let mut path = Value::from(path);
                inputs.iter().for_each(|input| pure_path::append(&mut path, input));
                path
            };
            if arguments[0].is_empty() { append(b"") } else { each(&append) }
        }
        (b"REMOVE_FILENAME", [_]) => each(&|path| pure_path::without_file_name(path).into()),
        (b"REPLACE_FILENAME", [_, name]) => each(&|path| pure_path::replace_file_name(path, name)),
        (b"REMOVE_EXTENSION", [_]) => each(&|path| pure_path::without_extension(path, dot).into()),
        (b"REPLACE_EXTENSION", [_, extension]) => {
            each(&|path| pure_path::replace_extension(path, dot, extension))
        }
        (b"NORMAL_PATH", [_]) => each(&pure_path::normal),
        (b"RELATIVE_PATH", [_, base]) => each(&|path| pure_path::relative(path, base)),
        (b"ABSOLUTE_PATH", [_, base]) => each(&|path| {
            let mut whole = base.clone();
            pure_path::append(&mut whole, path);
            tidy(&whole)
        }),
        _ => bail!("$<PATH> has no operation `{mode:.80}` that takes these arguments"),
    })
}

pub fn for_shell(paths: &Value) -> Result<Value> {
    if paths.is_empty() || !list::items(paths).all(|path| pure_path::is_absolute(&path)) {
        bail!("$<SHELL_PATH> takes absolute paths, and got `{paths:.200}`");
    }
    Ok(list::join_with(list::items(paths), b":"))
}
