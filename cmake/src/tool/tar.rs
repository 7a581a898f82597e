//! `tar`: makes, unpacks and lists archives.

use std::fs;

use bstr::ByteSlice;

use super::usage::{error, fail, print};
use crate::archive::{self, Compression, Creation, Extraction, Format};
use crate::disk::{path, reason};

#[derive(Default)]
struct Options {
    creation: Creation,
    compressions: Vec<Compression>,
    level: Option<u32>,
    touch: bool,
}

pub fn run(flags: &[u8], archive: &[u8], args: &[&[u8]]) -> i32 {
    let mut options = match parse(args) {
        Ok(options) => options,
        Err(message) => return error(message),
    };
    let (mut action, mut verbose) = (None, false);
    for &flag in flags.strip_prefix(b"-").unwrap_or(flags) {
        match flag {
            b'c' | b'x' | b't' => action = Some(flag),
            b'v' => verbose = true,
            b'f' => {}
            b'z' => options.compressions.push(Compression::Gzip),
            b'j' => options.compressions.push(Compression::Bzip2),
            b'J' => options.compressions.push(Compression::Xz),
            _ => _ = fail(format!("tar: Unknown argument: {}", char::from(flag))),
        }
    }
    if let Err(message) = settle_compression(&mut options) {
        return error(message);
    }
    let Some(action) = action else {
        return error(
            "tar: No action specified. Please choose: 't' (list), 'c' (create) or 'x' (extract)",
        );
    };
    if action == b'c' {
        return create(options.creation, archive, verbose);
    }
    let extraction = Extraction {
        destination: (action == b'x').then(|| ".".into()),
        patterns: options.creation.paths,
        exclude: Vec::new(),
        verbose,
        touch: options.touch,
    };
    let Err(message) = extraction.run(path(archive), &mut |line| _ = print(line)) else { return 0 };
    error(message);
    let what = if action == b'x' { "extracting tar:\n " } else { "listing tar:" };
    error(format!("Problem {what} {}", archive.as_bstr()))
}

fn create(mut creation: Creation, archive: &[u8], verbose: bool) -> i32 {
    if creation.paths.is_empty() {
        fail("tar: No files or directories specified");
    }
    creation.base = match std::env::current_dir() {
        Ok(folder) => folder,
        Err(cause) => return error(format!("The working directory is lost: {}", reason(&cause))),
    };
    let epoch = || std::env::var("SOURCE_DATE_EPOCH").ok().filter(|epoch| !epoch.is_empty());
    creation.date = creation.date.or_else(|| Some(format!("@{}", epoch()?)));
    let outcome = creation.run(path(archive), &mut |name, _| {
        if verbose {
            print(&[name, b"\n"].concat());
        }
    });
    let Err(faults) = outcome else { return 0 };
    for fault in faults {
        error(fault);
    }
    error(format!("Problem creating tar:\n  {}", archive.as_bstr()))
}

fn parse(args: &[&[u8]]) -> Result<Options, String> {
    let mut options = Options::default();
    let mut args = args.iter().copied();
    while let Some(arg) = args.next() {
        let (name, value) = arg.split_once_str("=").unwrap_or((arg, b""));
        let text = value.to_str_lossy();
        let invalid = |_| format!("Invalid {} value: '{text}' - not a number", name.as_bstr());
        let creation = &mut options.creation;
        match name {
            b"--" => creation.paths.extend(args.by_ref().map(<[u8]>::to_vec)),
            b"--zstd" => options.compressions.push(Compression::Zstd),
            b"--lzma" => options.compressions.push(Compression::Lzma),
            b"--touch" => options.touch = true,
            b"--mtime" => creation.date = Some(text.into_owned()),
            b"--files-from" => creation.paths.extend(read_names(value)?),
            b"--format" => {
                let unknown = || format!("Unknown -E tar --format= argument: {text}");
                creation.format = Format::from_name(value).ok_or_else(unknown)?;
            }
            b"--cmake-tar-compression-method" => {
                let unknown = || format!("Unknown --cmake-tar-compression-method value: '{text}'");
                options.compressions.push(Compression::from_name(value).ok_or_else(unknown)?);
            }
            b"--cmake-tar-compression-level" => {
                options.level = Some(text.parse().map_err(invalid)?)
            }
            // The number of threads changes only how long it takes.
            b"--cmake-tar-threads" => _ = text.parse::<u32>().map_err(invalid)?,
            b"--cmake-tar-encoding" => archive::check_encoding(value)?,
            [b'-', b'-', ..] => return Err(format!("Unknown option to -E tar: {}", arg.as_bstr())),
            _ => creation.paths.push(arg.to_vec()),
        }
    }
    Ok(options)
}

fn settle_compression(options: &mut Options) -> Result<(), String> {
    let creation = &mut options.creation;
    if options.compressions.len() > 1 {
        let rule =
            "Can only compress a tar file one way; at most one flag of z, j, or J may be used";
        return Err(rule.to_owned());
    }
    creation.compression = options.compressions.pop();
    let Some(level) = options.level else { return Ok(()) };
    let compression = creation.compression.unwrap_or(creation.format.default_compression());
    if compression == Compression::None {
        let rule =
            "Can not use --cmake-tar-compression-level without compression algorithm selection";
        return Err(rule.to_owned());
    }
    let highest = creation.format.highest_level(compression);
    if level > highest {
        return Err(format!("Compression level must be between 0 and {highest}. Got {level}"));
    }
    creation.level = level;
    Ok(())
}

fn read_names(file: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let name = file.as_bstr();
    let text = fs::read(path(file)).map_err(|_| {
        let fault = if path(file).is_dir() { "is a directory" } else { "not found" };
        format!("-E tar --files-from= file '{name}' {fault}")
    })?;
    let read = |line: &[u8]| match line.strip_prefix(b"--add-file=") {
        Some(path) => Ok(path.to_vec()),
        None if line.starts_with(b"-") => {
            Err(format!("-E tar --files-from='{name}' file invalid line:\n{}", line.as_bstr()))
        }
        None => Ok(line.to_vec()),
    };
    text.lines().filter(|line| !line.is_empty()).map(read).collect()
}
