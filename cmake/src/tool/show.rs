//! The commands that only print.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use serde_json::json;

use super::usage::{error, fail, for_all, print};
use crate::disk::{path, reason};
use crate::hash::Algorithm;

/// Opens a file, or the standard input for `-`.
pub fn open(name: &[u8]) -> io::Result<Box<dyn Read>> {
    Ok(if name == b"-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path(name))?) })
}

pub fn capabilities(args: &[&[u8]]) -> i32 {
    if !args.is_empty() {
        return fail("-E capabilities accepts no additional arguments");
    }
    let generator = |name| json!({ "extraGenerators": [], "name": name, "platformSupport": false, "toolsetSupport": false });
    let request = |(kind, major, minor)| json!({ "kind": kind, "version": [{ "major": major, "minor": minor }] });
    let description = json!({
        "debugger": false,
        "fileApi": { "requests": super::FILE_API_KINDS.map(request) },
        "generators": (["Ninja", "Unix Makefiles"].map(generator)),
        "serverMode": false,
        "tls": true,
        "version": super::version(),
    });
    print(description.to_string().as_bytes())
}

pub fn cat(args: &[&[u8]]) -> i32 {
    let mut options_ended = false;
    for_all(if args.is_empty() { &[b"-"] } else { args }, |file| {
        let name = file.as_bstr();
        if file == b"--" && !options_ended {
            options_ended = true;
            return 0;
        }
        if file.starts_with(b"-") && file != b"-" && !options_ended {
            return error(format!("{name}: option not handled"));
        }
        let mut out = io::stdout().lock();
        match open(file).and_then(|mut input| io::copy(&mut input, &mut out)).and(out.flush()) {
            Ok(()) => 0,
            Err(cause) => match cause.kind() {
                ErrorKind::IsADirectory => error(format!("{name}: is a directory (ignoring)")),
                ErrorKind::BrokenPipe => 1,
                _ => error(format!("{name}: {} (ignoring)", reason(&cause).to_lowercase())),
            },
        }
    })
}

/// Exits with the number of files that could not be read.
pub fn checksums(algorithm: &[u8], files: &[&[u8]]) -> i32 {
    let Some(algorithm) = Algorithm::from_name(&algorithm.to_ascii_uppercase()) else { return 1 };
    let show = |file: &&[u8]| match open(file).and_then(|input| algorithm.hex_of_reader(input)) {
        Ok(sum) => print(&[sum.as_bytes(), b"  ", file, b"\n"].concat()),
        Err(_) if path(file).is_dir() => fail(format!("Error: {} is a directory", file.as_bstr())),
        Err(cause) => fail(format!("{}: {}", file.as_bstr(), reason(&cause))),
    };
    files.iter().map(show).sum::<i32>().min(255)
}

pub fn environment() -> i32 {
    let lines = std::env::vars_os()
        .flat_map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes(), b"\n"].concat());
    print(&lines.collect::<Vec<_>>())
}

pub fn echo_color(args: &[&[u8]]) -> i32 {
    const COLORS: [&str; 8] =
        ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
    let is_set =
        |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
    let possible = !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || io::stdout().is_terminal());
    let (mut enabled, mut bold, mut color, mut end) = (true, "", 0, "\n");
    let mut text = Vec::new();
    for &arg in args {
        let option = arg.strip_prefix(b"--").unwrap_or_default();
        if let Some(switch) = option.strip_prefix(b"switch=") {
            enabled = switch.is_empty() || crate::value::is_on(switch);
        } else if let Some(index) = COLORS.iter().position(|color| color.as_bytes() == option) {
            (bold, color) = ("", 30 + index);
        } else {
            match option {
                b"normal" => (bold, color) = ("", 0),
                b"bold" => bold = "\x1b[1m",
                b"no-newline" => end = "",
                b"newline" => end = "\n",
                _ if option.starts_with(b"progress-") => {}
                _ if enabled && possible => {
                    let start = format!("{bold}\x1b[{color}m");
                    text.extend([start.as_bytes(), arg, b"\x1b[0m", end.as_bytes()].concat());
                }
                _ => text.extend([arg, end.as_bytes()].concat()),
            }
        }
    }
    print(&text)
}
