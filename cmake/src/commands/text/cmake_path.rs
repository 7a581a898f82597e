//! `cmake_path`.

use std::hash::BuildHasher;

use super::{misuse, on_or_off, unknown};
use crate::pure_path::{self, Dot};
use crate::value::check_size;
use crate::{Arg, Error, Interpreter, Result, Value, bail, list};

const FORMS: &[&str] = &[
    "ABSOLUTE_PATH <path-variable> [BASE_DIRECTORY <path>] [NORMALIZE] [OUTPUT_VARIABLE <variable>]",
    "APPEND <path-variable> <path>... [OUTPUT_VARIABLE <variable>]",
    "APPEND_STRING <path-variable> <string>... [OUTPUT_VARIABLE <variable>]",
    "COMPARE <path> EQUAL|NOT_EQUAL <path> <variable>",
    "CONVERT <paths> TO_CMAKE_PATH_LIST|TO_NATIVE_PATH_LIST <variable> [NORMALIZE]",
    "GET <path-variable> <component> [LAST_ONLY] <variable>",
    "HASH <path-variable> <variable>",
    "HAS_EXTENSION <path-variable> <variable>",
    "HAS_FILENAME <path-variable> <variable>",
    "HAS_PARENT_PATH <path-variable> <variable>",
    "HAS_RELATIVE_PART <path-variable> <variable>",
    "HAS_ROOT_DIRECTORY <path-variable> <variable>",
    "HAS_ROOT_NAME <path-variable> <variable>",
    "HAS_ROOT_PATH <path-variable> <variable>",
    "HAS_STEM <path-variable> <variable>",
    "IS_ABSOLUTE <path-variable> <variable>",
    "IS_PREFIX <path-variable> <path> [NORMALIZE] <variable>",
    "IS_RELATIVE <path-variable> <variable>",
    "NATIVE_PATH <path-variable> [NORMALIZE] <variable>",
    "NORMAL_PATH <path-variable> [OUTPUT_VARIABLE <variable>]",
    "RELATIVE_PATH <path-variable> [BASE_DIRECTORY <path>] [OUTPUT_VARIABLE <variable>]",
    "REMOVE_EXTENSION <path-variable> [LAST_ONLY] [OUTPUT_VARIABLE <variable>]",
    "REMOVE_FILENAME <path-variable> [OUTPUT_VARIABLE <variable>]",
    "REPLACE_EXTENSION <path-variable> [LAST_ONLY] <extension> [OUTPUT_VARIABLE <variable>]",
    "REPLACE_FILENAME <path-variable> <name> [OUTPUT_VARIABLE <variable>]",
    "SET <path-variable> [NORMALIZE] <path>",
];

const COMPONENTS: &[&str] = &[
    "ROOT_NAME",
    "ROOT_DIRECTORY",
    "ROOT_PATH",
    "FILENAME",
    "EXTENSION",
    "STEM",
    "RELATIVE_PART",
    "PARENT_PATH",
];

/// What follows the first two arguments. Keywords may stand anywhere among the operands.
#[derive(Default)]
struct Options<'a> {
    operands: Vec<&'a Arg>,
    output: Option<&'a Arg>,
    base: Option<&'a Arg>,
    normalizes: bool,
    is_last_only: bool,
}

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [mode, subject, rest @ ..] = args else { return Err(wrong_arguments(args)) };
    let options = Options::read(keywords(mode, rest), rest)?;
    let (output, result) = match (&mode[..], &options.operands[..]) {
        (b"SET", [path]) => (subject, options.finish(pure_path::single_slashes(path))),
        (b"COMPARE", &[operator, other, output]) => {
            let wants_equal = match &operator[..] {
                b"EQUAL" => true,
                b"NOT_EQUAL" => false,
                _ => {
                    return Err(unknown(
                        "a way to compare paths",
                        operator,
                        &["EQUAL", "NOT_EQUAL"],
                    ));
                }
            };
            (output, on_or_off(pure_path::are_equal(subject, other) == wants_equal))
        }
        (b"CONVERT", &[direction, output]) if output.value == rest[1].value => {
            (output, convert(subject, direction, &options)?)
        }
        _ => match change(cx, mode, subject, &options)? {
            Some(changed) => (options.output.unwrap_or(subject), changed),
            None => query(cx, mode, subject, &options)?.ok_or_else(|| wrong_arguments(args))?,
        },
    };
    if output.is_empty() || (mode == "APPEND" && subject.is_empty()) {
        bail!("cmake_path({mode}) was given an empty name for a variable");
    }
    check_size(result.len())?;
    cx.set(output, result);
    Ok(())
}

fn wrong_arguments(args: &[Arg]) -> Error {
    misuse("cmake_path", FORMS, args)
}

fn keywords(mode: &[u8], rest: &[Arg]) -> &'static [&'static str] {
    match mode {
        b"APPEND" | b"APPEND_STRING" | b"NORMAL_PATH" | b"REMOVE_FILENAME"
        | b"REPLACE_FILENAME" => &["OUTPUT_VARIABLE"],
        b"REMOVE_EXTENSION" | b"REPLACE_EXTENSION" => &["OUTPUT_VARIABLE", "LAST_ONLY"],
        b"RELATIVE_PATH" => &["OUTPUT_VARIABLE", "BASE_DIRECTORY"],
        b"ABSOLUTE_PATH" => &["OUTPUT_VARIABLE", "BASE_DIRECTORY", "NORMALIZE"],
        b"SET" | b"CONVERT" | b"NATIVE_PATH" | b"IS_PREFIX" => &["NORMALIZE"],
        b"GET" if rest.first().is_some_and(|part| part == "EXTENSION" || part == "STEM") => {
            &["LAST_ONLY"]
        }
        _ => &[],
    }
}

/// The new path, if the arguments ask for one.
fn change(cx: &Interpreter, mode: &Value, name: &Arg, options: &Options) -> Result<Option<Value>> {
    let path = || path_in(cx, name);
    let base = options.base.map_or(cx.source_dir(), |base| base);
    let operand = options.operands.first().map_or(&[][..], |operand| operand);
    Ok(Some(match (&mode[..], &options.operands[..]) {
        (b"APPEND", operands) => {
            let mut path = cx.value(name);
            for more in operands {
                pure_path::append(&mut path, more);
            }
            pure_path::single_slashes(&path)
        }
        (b"APPEND_STRING", operands) => {
            let mut path = path()?.clone();
            for more in operands {
                path.push(more);
            }
            path
        }
        (b"REMOVE_FILENAME", []) => pure_path::without_file_name(path()?).into(),
        (b"REPLACE_FILENAME", [] | [_]) => pure_path::replace_file_name(path()?, operand),
        (b"REMOVE_EXTENSION", []) | (b"REPLACE_EXTENSION", [] | [_]) => {
            pure_path::replace_extension(path()?, options.dot(), operand)
        }
        (b"NORMAL_PATH", []) => pure_path::normal(path()?),
        (b"RELATIVE_PATH", []) => pure_path::relative(path()?, base),
        (b"ABSOLUTE_PATH", []) if pure_path::is_absolute(path()?) => {
            options.finish(path()?.clone())
        }
        (b"ABSOLUTE_PATH", []) => {
            let mut absolute = base.clone();
            pure_path::append(&mut absolute, path()?);
            options.finish(pure_path::single_slashes(&absolute))
        }
        _ => return Ok(None),
    }))
}

/// The output variable and the answer, if the arguments ask a question.
fn query<'a>(
    cx: &mut Interpreter,
    mode: &Value,
    name: &Arg,
    options: &Options<'a>,
) -> Result<Option<(&'a Arg, Value)>> {
    let Some((output, operands)) = options.operands.split_last() else { return Ok(None) };
    let path = || path_in(cx, name);
    let answer = match (&mode[..], operands) {
        (b"GET", [part]) => match pure_path::component(path()?, part, options.dot()) {
            Some(found) => found.into(),
            None => return Err(unknown("a component of a path", part, COMPONENTS)),
        },
        ([b'H', b'A', b'S', b'_', part @ ..], []) => {
            match pure_path::component(path()?, part, Dot::Last) {
                Some(found) => on_or_off(!found.is_empty()),
                None => return Ok(None),
            }
        }
        (b"IS_ABSOLUTE", []) => on_or_off(pure_path::is_absolute(path()?)),
        (b"IS_RELATIVE", []) => on_or_off(!pure_path::is_absolute(path()?)),
        (b"IS_PREFIX", [other]) => {
            let [prefix, other] = [path()?, other].map(|path| options.finish(path.clone()));
            if prefix.is_empty() {
                on_or_off(cx.empty_path_is_prefix()?)
            } else {
                on_or_off(pure_path::is_prefix(&prefix, &other))
            }
        }
        (b"NATIVE_PATH", []) => options.finish(path()?.clone()),
        (b"HASH", []) => {
            format!("{:x}", rustc_hash::FxBuildHasher.hash_one(pure_path::normal(path()?))).into()
        }
        _ => return Ok(None),
    };
    Ok(Some((output, answer)))
}

fn path_in<'a>(cx: &'a Interpreter, name: &Arg) -> Result<&'a Value> {
    cx.get(name).ok_or_else(|| {
        Error::new(format!("the variable `{name:.200}` is not defined"))
            .help("cmake_path() takes the name of a variable here, not the path itself")
    })
}

fn convert(paths: &Value, direction: &Value, options: &Options) -> Result<Value> {
    match &direction[..] {
        b"TO_CMAKE_PATH_LIST" => {
            let paths = search_path_entries(paths).map(pure_path::single_slashes);
            Ok(list::join(paths.map(|path| options.finish(path))))
        }
        b"TO_NATIVE_PATH_LIST" => {
            Ok(list::join_with(list::values(paths).map(|path| options.finish(path)), b":"))
        }
        _ => {
            let known = ["TO_CMAKE_PATH_LIST", "TO_NATIVE_PATH_LIST"];
            Err(unknown("a way to convert paths", direction, &known))
        }
    }
}

/// No entry is empty: a colon right after a separator starts the next entry.
fn search_path_entries(paths: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = paths.strip_prefix(b":").unwrap_or(paths);
    std::iter::from_fn(move || {
        let length = memchr::memchr(b':', rest.get(1..)?).map_or(rest.len(), |colon| colon + 1);
        let entry = &rest[..length];
        rest = rest.get(length + 1..).unwrap_or_default();
        Some(entry)
    })
}

impl<'a> Options<'a> {
    fn read(keywords: &[&str], args: &'a [Arg]) -> Result<Self> {
        let is_keyword = |word: &Arg| keywords.iter().any(|keyword| word == keyword);
        let mut options = Self::default();
        let mut args = args.iter();
        while let Some(word) = args.next() {
            match &word[..] {
                _ if !is_keyword(word) => options.operands.push(word),
                b"NORMALIZE" => options.normalizes = true,
                b"LAST_ONLY" => options.is_last_only = true,
                _ => match args.next().filter(|value| !is_keyword(value)) {
                    None => bail!("{word} needs a value"),
                    value if word == "OUTPUT_VARIABLE" => options.output = value,
                    value => options.base = value,
                },
            }
        }
        Ok(options)
    }

    fn dot(&self) -> Dot {
        if self.is_last_only { Dot::Last } else { Dot::First }
    }

    fn finish(&self, path: Value) -> Value {
        if self.normalizes { pure_path::normal(&path) } else { path }
    }
}
