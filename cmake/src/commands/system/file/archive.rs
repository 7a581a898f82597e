//! `file(ARCHIVE_CREATE)` and `file(ARCHIVE_EXTRACT)`.

use std::fs;

use crate::archive::{self, Compression, Creation, Extraction, Format};
use crate::commands::system::keywords::{Grammar, Keywords};
use crate::commands::system::places::{cannot, in_binary, in_working};
use crate::commands::text::whole_integer;
use crate::{Arg, Error, Interpreter, Result, Stream, bail, paths};

const CREATE: Grammar = Grammar {
    flags: &["VERBOSE"],
    singles: &[
        "OUTPUT",
        "FORMAT",
        "COMPRESSION",
        "COMPRESSION_LEVEL",
        "ENCODING",
        "THREADS",
        "WORKING_DIRECTORY",
    ],
    lists: &["PATHS", "PATTERNS_EXCLUDE", "MTIME"],
};
const EXTRACT: Grammar = Grammar {
    flags: &["LIST_ONLY", "VERBOSE", "TOUCH"],
    singles: &["INPUT", "DESTINATION", "ENCODING"],
    lists: &["PATTERNS", "PATTERNS_EXCLUDE"],
};
const COMPRESSIONS: [&str; 9] =
    ["None", "BZip2", "Deflate", "GZip", "LZMA", "LZMA2", "PPMd", "XZ", "Zstd"];

pub fn create(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = CREATE.parse_all(args)?;
    check_encoding(&options)?;
    let format = match options.filled("FORMAT") {
        Some(name) => Format::from_name(name).ok_or_else(|| {
            let error = Error::new(format!("`{name}` is not a format of archives"));
            error.suggest(name, ["7zip", "gnutar", "pax", "paxr", "raw", "zip"])
        })?,
        None => Format::default(),
    };
    let compression = match options.filled("COMPRESSION") {
        Some(name) if COMPRESSIONS.iter().any(|known| name == known) => {
            Compression::from_name(&name.to_ascii_lowercase())
        }
        Some(name) => {
            let error = Error::new(format!("`{name}` is not a method of compression"));
            return Err(error.suggest(name, COMPRESSIONS));
        }
        None => None,
    };
    let level = level(&options, format, compression.unwrap_or(format.default_compression()))?;
    if options.filled("THREADS").is_some_and(|count| whole_integer(count) < Some(0)) {
        bail!("THREADS needs a number that is not negative");
    }
    let folder = options.filled("WORKING_DIRECTORY").unwrap_or(cx.working_dir());
    let base = paths::absolute(folder, cx.working_dir());
    let epoch = cx.env("SOURCE_DATE_EPOCH").filter(|epoch| !epoch.is_empty());
    let creation = Creation {
        format,
        compression,
        level,
        date: options
            .filled("MTIME")
            .map(ToString::to_string)
            .or(epoch.map(|epoch| format!("@{epoch}"))),
        base: base.path().to_owned(),
        paths: texts(&options, "PATHS"),
        exclude: texts(&options, "PATTERNS_EXCLUDE"),
    };
    if creation.paths.is_empty() {
        bail!("the PATHS option needs at least one path");
    }
    let output = paths::absolute(options.required("OUTPUT")?, &base);
    cx.note_written(output.path());
    let outcome = creation.run(output.path(), &mut |name, source| {
        cx.consult(source);
        if options.has("VERBOSE") {
            cx.print(Stream::Out, [name, b"\n"].concat());
        }
    });
    outcome.map_err(|faults| Error::io("create the archive", output.path(), faults.join("\n")))
}

fn level(options: &Keywords, format: Format, compression: Compression) -> Result<u32> {
    let Some(text) = options.filled("COMPRESSION_LEVEL") else { return Ok(0) };
    if compression == Compression::None {
        bail!("COMPRESSION_LEVEL needs a COMPRESSION");
    }
    let highest = format.highest_level(compression);
    match text.text().parse() {
        Ok(level) if level <= highest => Ok(level),
        _ => bail!("the COMPRESSION_LEVEL must be from 0 to {highest}, not `{text}`"),
    }
}

pub fn extract(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = EXTRACT.parse_all(args)?;
    check_encoding(&options)?;
    let input = in_working(cx, options.required("INPUT")?);
    cx.consult(input.path());
    let mut extraction = Extraction {
        destination: None,
        patterns: texts(&options, "PATTERNS"),
        exclude: texts(&options, "PATTERNS_EXCLUDE"),
        verbose: options.has("VERBOSE"),
        touch: options.has("TOUCH"),
    };
    let folder = in_binary(cx, options.value("DESTINATION").map_or(b"", |folder| &folder[..]));
    if !options.has("LIST_ONLY") {
        fs::create_dir_all(folder.path()).map_err(cannot("create the directory", &folder))?;
        extraction.destination = Some(folder.path().to_owned());
    }
    let outcome = extraction.run(input.path(), &mut |line| cx.print(Stream::Out, line));
    for name in outcome.map_err(|reason| Error::io("extract", input.path(), reason))? {
        cx.note_written(paths::absolute(&name, &folder).path());
    }
    Ok(())
}

fn check_encoding(options: &Keywords) -> Result<()> {
    options
        .filled("ENCODING")
        .map_or(Ok(()), |name| archive::check_encoding(name).map_err(Error::new))
}

fn texts(options: &Keywords, keyword: &str) -> Vec<Vec<u8>> {
    options.values(keyword).map(|value| value.to_vec()).collect()
}
