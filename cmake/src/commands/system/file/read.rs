//! The sub-commands that tell what a file holds, or what it is.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use crate::commands::system::keywords::{Grammar, usage};
use crate::commands::system::places::{cannot, in_source, in_working};
use crate::commands::text::{lenient_integer, whole_integer};
use crate::hash::{self, Algorithm};
use crate::value::{LONGEST, check_size};
use crate::{Arg, Error, Interpreter, Result, Value, disk, time};

/// The bytes of a file from `offset`, and at most `limit` of them.
pub fn load(
    cx: &mut Interpreter,
    path: &Value,
    offset: u64,
    limit: Option<u64>,
) -> Result<Vec<u8>> {
    /// More than any variable can hold, so that an endless device ends in an error.
    const TOO_MUCH: u64 = LONGEST as u64 + 1;
    cx.consult(path.path());
    let load = || -> io::Result<Vec<u8>> {
        let mut file = File::open(path.path())?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Ok(Vec::new());
        }
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        let limit = limit.unwrap_or(TOO_MUCH).min(TOO_MUCH);
        let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 1);
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = load().map_err(cannot("read", path))?;
    check_size(bytes.len())?;
    Ok(bytes)
}

pub fn read(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, variable, options @ ..] = args else {
        return Err(usage("file(READ <file> <variable> [OFFSET <n>] [LIMIT <n>] [HEX])"));
    };
    let options =
        Grammar { flags: &["HEX"], singles: &[], lists: &["OFFSET", "LIMIT"] }.parse(options)?;
    let number = |keyword| {
        let text = options.filled(keyword)?;
        u64::try_from(whole_integer(text).unwrap_or(lenient_integer(text).into())).ok()
    };
    let (path, offset, limit) =
        (in_source(cx, path), number("OFFSET").unwrap_or(0), number("LIMIT"));
    if options.has("HEX") {
        let bytes = load(cx, &path, offset, limit)?;
        check_size(2 * bytes.len())?;
        cx.set(variable, hash::hex(&bytes));
    } else {
        // A limit cuts a line short but keeps its end, which may lie anywhere after it.
        let bytes = load(
            cx,
            &path,
            offset,
            limit.map(|limit| limit.saturating_mul(2).saturating_add(1 << 20)),
        )?;
        cx.set(variable, as_text(bytes, limit));
    }
    Ok(())
}

/// Drops the carriage return from the end of each line.
fn as_text(bytes: Vec<u8>, limit: Option<u64>) -> Vec<u8> {
    if limit.is_none() && memchr::memchr(b'\r', &bytes).is_none() {
        return bytes;
    }
    let mut room = limit.map_or(usize::MAX, |limit| limit as usize);
    let mut text = Vec::new();
    for whole in bytes.split_inclusive(|&byte| byte == b'\n') {
        if room == 0 {
            break;
        }
        let line = whole.strip_suffix(b"\n").unwrap_or(whole);
        let end = &whole[line.len()..];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        text.extend_from_slice(&line[..line.len().min(room)]);
        text.extend_from_slice(end);
        room = room.saturating_sub(line.len() + end.len());
    }
    text
}

pub fn hash(cx: &mut Interpreter, algorithm: Algorithm, args: &[Arg]) -> Result<()> {
    let [path, variable] = args else { return Err(usage("file(<hash> <file> <variable>)")) };
    let path = in_working(cx, path);
    cx.consult(path.path());
    let digest = File::open(path.path()).and_then(|file| algorithm.hex_of_reader(file));
    cx.set(variable, digest.map_err(cannot("read", &path))?);
    Ok(())
}

pub fn timestamp(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (path, variable, format, is_utc): (_, _, &[u8], _) = match args {
        [path, variable] => (path, variable, b"", false),
        [path, variable, utc] if utc == "UTC" => (path, variable, b"", true),
        [path, variable, format] => (path, variable, format, false),
        [path, variable, format, utc] if utc == "UTC" => (path, variable, format, true),
        _ => return Err(usage("file(TIMESTAMP <file> <variable> [<format>] [UTC])")),
    };
    let path = in_source(cx, path);
    cx.consult(path.path());
    let modified = path.path().metadata().and_then(|metadata| metadata.modified());
    let modified = modified.ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
    let text = modified.map(|modified| time::format(cx, modified, format, is_utc));
    cx.set(variable, text.unwrap_or_default());
    Ok(())
}

pub fn size(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, variable] = args else { return Err(usage("file(SIZE <file> <variable>)")) };
    let path = in_working(cx, path);
    cx.consult(path.path());
    let metadata = path.path().metadata().map_err(cannot("measure", &path))?;
    if metadata.is_dir() {
        return Err(Error::io("measure", path.path(), "it is a directory"));
    }
    cx.set(variable, metadata.len().to_string());
    Ok(())
}

pub fn different(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let wrong = || usage("file(DIFFERENT <variable> FILES <file> <file>)");
    let [variable, keyword, one, other] = args else { return Err(wrong()) };
    if keyword != "FILES" {
        return Err(wrong());
    }
    let (one, other) = (in_working(cx, one), in_working(cx, other));
    cx.consult(one.path());
    cx.consult(other.path());
    cx.set(variable, disk::differ(one.path(), other.path()));
    Ok(())
}

pub fn read_symlink(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [link, variable, options @ ..] = args else {
        return Err(usage("file(READ_SYMLINK <link> <variable> [RESULT <variable>])"));
    };
    let options = Grammar { singles: &["RESULT"], ..Grammar::default() }.parse_all(options)?;
    let path = in_working(cx, link);
    cx.consult(path.path());
    let outcome = match path.path().read_link() {
        Ok(target) => {
            cx.set(variable, target);
            Ok(())
        }
        Err(_) => Err(format!("READ_SYMLINK requested of path that is not a symlink:\n  {link}")),
    };
    options.conclude(cx, "RESULT", outcome, Error::new)
}
