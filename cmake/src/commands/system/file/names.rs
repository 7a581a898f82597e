//! The sub-commands that turn one spelling of a path into another.

use bstr::ByteSlice;

use crate::commands::system::keywords::{Grammar, usage};
use crate::commands::system::places::{in_working, join};
use crate::{
    Arg, Category, Interpreter, PolicyState, Result, Value, bail, disk, legacy_path, list, paths,
};

pub fn real_path(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [given, variable, options @ ..] = args else {
        return Err(usage(
            "file(REAL_PATH <path> <variable> [BASE_DIRECTORY <dir>] [EXPAND_TILDE])",
        ));
    };
    let grammar = Grammar { flags: &["EXPAND_TILDE"], singles: &["BASE_DIRECTORY"], lists: &[] };
    let options = grammar.parse_all(options)?;
    let mut input = given.value.clone();
    if options.has("EXPAND_TILDE")
        && (given == "~" || given.starts_with(b"~/"))
        && let Some(home) = cx.env("HOME")
    {
        input = [&home, &given[1..]].concat().into();
    }
    let base = options.filled("BASE_DIRECTORY").unwrap_or(cx.source_dir());
    let path = join(&in_working(cx, base), &input);
    cx.consult(path.path());
    let resolve = |path: Value| path.path().canonicalize().map_or(path, Value::from);
    let old = || resolve(paths::absolute(&path, b"/"));
    let real = match cx.policy(152) {
        PolicyState::New => resolve(path.clone()),
        PolicyState::Old => old(),
        PolicyState::Warn => {
            let (old, new) = (old(), resolve(path.clone()));
            if old != new {
                let text = format!(
                    "\nFrom input path:\n  {input}\nthe policy OLD behavior produces path:\n  \
                     {old}\n\
                     but the policy NEW behavior produces path:\n  {new}\n\
                     Since the policy is not set, CMake is using the OLD behavior for compatibility."
                );
                cx.warn_policy(152, "", &text)?;
            }
            old
        }
    };
    if !real.path().exists() {
        let text = format!("Given path:\n  {input}\ndoes not refer to an existing path on disk.");
        cx.diagnose(Category::Author, text)?;
    }
    cx.set(variable, real);
    Ok(())
}

pub fn relative_path(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [variable, folder, path] = args else {
        return Err(usage("file(RELATIVE_PATH <variable> <directory> <file>)"));
    };
    if let Some(relative) =
        [folder, path].iter().find(|path| !matches!(path[..], [b'/' | b'~', ..]))
    {
        bail!("file(RELATIVE_PATH) needs full paths, and `{relative}` is not one");
    }
    cx.set(variable, disk::relative(folder, path));
    Ok(())
}

pub fn to_cmake_path(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    convert(cx, args, |cx, path| legacy_path::tidy(cx, path).to_vec())
}

pub fn to_native_path(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    convert(cx, args, |_, path| {
        let mut native = Vec::new();
        for &byte in path {
            match (native.last(), byte) {
                (Some(b'/'), b'/') if native.len() > 1 => {}
                (last, b' ') if last != Some(&b'\\') => native.extend(b"\\ "),
                _ => native.push(byte),
            }
        }
        native
    })
}

/// Converts each path of a search path. Of two colons in a row, the second starts a path.
fn convert(
    cx: &mut Interpreter,
    args: &[Arg],
    change: fn(&mut Interpreter, &[u8]) -> Vec<u8>,
) -> Result<()> {
    let [text, variable] = args else {
        return Err(usage("file(TO_CMAKE_PATH \"<path>\" <variable>)"));
    };
    let (mut rest, mut converted) = (&text[..], Vec::new());
    let mut skipped = 0;
    while let Some(colon) = rest.get(skipped..).and_then(|tail| tail.find_byte(b':')) {
        converted.push(change(cx, &rest[..skipped + colon]));
        (rest, skipped) = (&rest[skipped + colon + 1..], 1);
    }
    converted.push(change(cx, rest));
    cx.set(variable, list::join(converted));
    Ok(())
}
