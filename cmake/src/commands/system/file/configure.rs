//! `configure_file` and `file(CONFIGURE)`. An output that would not change is left alone.

use bstr::ByteSlice;

use super::read::load;
use crate::commands::system::keywords::{Grammar, Keywords, usage};
use crate::commands::system::places::{cannot, join, prepare_to_write};
use crate::disk::{self, When, permissions};
use crate::template::{self, LineEnds};
use crate::{Arg, Category, Error, Interpreter, Result, Value, bail, paths};

const FILE: Grammar = Grammar {
    flags: &[
        "COPYONLY",
        "ESCAPE_QUOTES",
        "@ONLY",
        "IMMEDIATE",
        "NO_SOURCE_PERMISSIONS",
        "USE_SOURCE_PERMISSIONS",
    ],
    singles: &["NEWLINE_STYLE"],
    lists: &["FILE_PERMISSIONS"],
};
const CONTENT: Grammar = Grammar {
    flags: &["ESCAPE_QUOTES", "@ONLY"],
    singles: &["OUTPUT", "CONTENT", "NEWLINE_STYLE"],
    lists: &[],
};

pub fn file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [input, output, options @ ..] = args else {
        return Err(usage("configure_file(<input> <output> [<option>...])"));
    };
    let options = FILE.parse(options)?;
    let input = paths::absolute(input, cx.source_dir());
    cx.consult(input.path());
    let source = input.path().metadata().map_err(cannot("read", &input))?;
    if source.is_dir() {
        return Err(Error::io("configure", input.path(), "it is a directory"));
    }
    let mut output = paths::absolute(output, cx.binary_dir());
    if output.path().is_dir() {
        output = join(&output, input.rsplit_str("/").next().unwrap_or_default());
    }
    prepare_to_write(cx, &output)?;
    let mode = mode(&options)?.unwrap_or(disk::mode(&source));
    if !options.loose.is_empty() {
        let names: String = options.loose.iter().map(|arg| format!(" {arg}\n")).collect();
        cx.diagnose(
            Category::Author,
            format!("configure_file called with unknown argument(s):\n{names}"),
        )?;
    }
    if options.has("COPYONLY") {
        if options.has("NEWLINE_STYLE") {
            bail!("COPYONLY and NEWLINE_STYLE exclude each other");
        }
        let copied = disk::copy_file(input.path(), output.path(), When::Different);
        return copied
            .and_then(|()| disk::set_mode(output.path(), mode))
            .map_err(cannot("write", &output));
    }
    let text = load(cx, &input, 0, None)?;
    let filled = template::configure(cx, &text, template_options(&options, LineEnds::Lf)?);
    let filled =
        filled.map_err(|fault| Error::new(format!("{input}:{}: {fault}", fault.line(&text))))?;
    store(&output, &filled, Some(mode))
}

pub fn content(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = CONTENT.parse_all(args)?;
    let (output, text) = (options.required("OUTPUT")?, options.required("CONTENT")?);
    if output.find_byteset("<>").is_some() {
        bail!("the OUTPUT of file(CONFIGURE) cannot hold `<`, `>` or a generator expression");
    }
    let output = paths::absolute(output, cx.binary_dir());
    prepare_to_write(cx, &output)?;
    let filled = template::configure(cx, text, template_options(&options, LineEnds::LfIfEnded)?);
    store(&output, &filled.map_err(|fault| Error::new(fault.message))?, None)
}

fn mode(options: &Keywords) -> Result<Option<u32>> {
    let choices = ["NO_SOURCE_PERMISSIONS", "USE_SOURCE_PERMISSIONS", "FILE_PERMISSIONS"];
    match choices.into_iter().filter(|choice| options.has(choice)).collect::<Vec<_>>()[..] {
        [one, other, ..] => bail!("{one} and {other} exclude each other"),
        ["NO_SOURCE_PERMISSIONS"] => Ok(Some(0o644)),
        [keyword @ "FILE_PERMISSIONS"] if options.value(keyword).is_none() => {
            bail!("{keyword} needs a value")
        }
        [keyword @ "FILE_PERMISSIONS"] => {
            permissions::mode(options.values(keyword).map(|name| &name[..])).map(Some)
        }
        _ => Ok(None),
    }
}

fn template_options(options: &Keywords, usual: LineEnds) -> Result<template::Options> {
    let line_ends = match options.value("NEWLINE_STYLE").map(|style| &style[..]) {
        None => usual,
        Some(b"UNIX" | b"LF") => LineEnds::Lf,
        Some(b"DOS" | b"WIN32" | b"CRLF") => LineEnds::CrLf,
        Some(other) => {
            bail!("NEWLINE_STYLE takes UNIX, LF, DOS, WIN32 or CRLF, not `{}`", other.as_bstr())
        }
    };
    Ok(template::Options {
        at_only: options.has("@ONLY"),
        escape_quotes: options.has("ESCAPE_QUOTES"),
        line_ends,
    })
}

fn store(path: &Value, content: &[u8], mode: Option<u32>) -> Result<()> {
    let written = disk::make_parent(path.path())
        .and_then(|()| disk::write_if_different(path.path(), content, mode));
    written.map(drop).map_err(cannot("write", path))
}
