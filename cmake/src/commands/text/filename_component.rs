//! `get_filename_component`.

use bstr::ByteSlice;

use super::{program, unknown};
use crate::value::is_not_found;
use crate::{Arg, CacheType, Error, Interpreter, Result, Value, legacy_path, pure_path};

const COMPONENTS: &[&str] = &[
    "DIRECTORY",
    "NAME",
    "EXT",
    "NAME_WE",
    "LAST_EXT",
    "NAME_WLE",
    "ABSOLUTE",
    "REALPATH",
    "PROGRAM",
];

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [output, path, component, options @ ..] = args else {
        return Err(Error::new("get_filename_component() needs at least three arguments")
            .help("write `get_filename_component(<variable> \"<path>\" <component>)`"));
    };
    let is_cached = options.last().is_some_and(|last| last == "CACHE");
    if is_cached && cx.get(output).is_some_and(|known| !is_not_found(known)) {
        return Ok(());
    }
    let kind = if component == "PATH" { CacheType::FilePath } else { CacheType::String };
    let store = |cx: &mut Interpreter, name: &Arg, value: Value| match is_cached {
        true => cx.define_cache(name, value, kind, "", true),
        false => cx.set(name, value),
    };

    let path = without_registry_keys(path);
    let name = pure_path::file_name(&path);
    let split_at_dot = |dot: Option<usize>| name.split_at(dot.unwrap_or(name.len()));
    let result: Value = match &component[..] {
        b"DIRECTORY" | b"PATH" => legacy_path::directory(cx, &path),
        b"NAME" => name.into(),
        b"EXT" => split_at_dot(name.find_byte(b'.')).1.into(),
        b"NAME_WE" => split_at_dot(name.find_byte(b'.')).0.into(),
        b"LAST_EXT" => split_at_dot(name.rfind_byte(b'.')).1.into(),
        b"NAME_WLE" => split_at_dot(name.rfind_byte(b'.')).0.into(),
        b"ABSOLUTE" => absolute(cx, &path, options),
        b"REALPATH" => {
            let absolute = absolute(cx, &path, options);
            let on_disk = cx.working_dir().path().join(absolute.path());
            cx.consult(&on_disk);
            on_disk.canonicalize().map_or(absolute, Value::from)
        }
        b"PROGRAM" => {
            let whole = program::find(cx, &path).map(|program| (program, Value::EMPTY));
            let (program, rest) = whole.or_else(|| program::split(cx, &path)).unwrap_or_default();
            if let Some([_, name]) = options.windows(2).rfind(|pair| pair[0] == "PROGRAM_ARGS")
                && !rest.is_empty()
            {
                store(cx, name, rest);
            }
            program
        }
        _ => return Err(unknown("a component of a file's name", component, COMPONENTS)),
    };
    store(cx, output, result);
    Ok(())
}

fn absolute(cx: &mut Interpreter, path: &[u8], options: &[Arg]) -> Value {
    let base = match options {
        [keyword, base, ..] if keyword == "BASE_DIR" => base.value.clone(),
        _ => cx.source_dir().clone(),
    };
    legacy_path::collapse(cx, path, &base)
}

/// Outside Windows, every `[HKEY...]` reads as `/registry`. Modules pass such keys on all systems.
fn without_registry_keys(path: &Value) -> Value {
    if !path.contains(&b'[') {
        return path.clone();
    }
    let (mut replaced, mut rest) = (Value::EMPTY, &path[..]);
    while let Some((before, key)) = rest.split_once_str("[HKEY")
        && let Some((_, after)) = key.split_once_str("]")
    {
        replaced.push(before);
        replaced.push(b"/registry");
        rest = after;
    }
    replaced.push(rest);
    replaced
}
