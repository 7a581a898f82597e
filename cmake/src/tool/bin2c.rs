//! `bin2c`: a file as the elements of a C array.

use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

use bstr::ByteSlice;

use super::show::open;
use super::usage::fail;
use crate::disk::{self, path, reason};

const USAGE: &str = "bin2c Usage: -E bin2c [<options>...] [--] [<input-file> [<output-file>]]";
const BYTES_PER_LINE: u64 = 32;

#[derive(Default)]
struct Options<'a> {
    signed: bool,
    decimal: bool,
    trailing_comma: bool,
    template: Option<&'a [u8]>,
    array: Option<&'a [u8]>,
    length: Option<&'a [u8]>,
    files: Vec<&'a [u8]>,
}

pub fn run(args: &[&[u8]]) -> i32 {
    match parse(args) {
        Ok(options) => convert(&options).map_or_else(fail, |()| 0),
        Err(message) => fail(format!("{message}{USAGE}")),
    }
}

fn parse<'a>(args: &[&'a [u8]]) -> Result<Options<'a>, String> {
    let mut options = Options::default();
    let mut args = args.iter().copied();
    while let Some(arg) = args.next() {
        let (name, attached) = arg.split_once_str("=").map_or((arg, None), |(n, v)| (n, Some(v)));
        let mut value = || attached.or_else(|| args.next()).map(Some).ok_or_else(String::new);
        match name {
            b"--signed" => options.signed = true,
            b"--decimal" => options.decimal = true,
            b"--trailing-comma" => options.trailing_comma = true,
            b"--template-file" => options.template = value()?,
            b"--template-array-placeholder" => options.array = value()?,
            b"--template-length-placeholder" => options.length = value()?,
            b"--" => options.files.extend(args.by_ref()),
            _ => options.files.push(arg),
        }
    }
    for (role, name) in [("array", options.array), ("length", options.length)] {
        let Some(name) = name else { continue };
        if options.template.is_none() {
            return Err(format!(
                "Cannot use --template-{role}-placeholder without --template-file\n"
            ));
        }
        if name.is_empty()
            || !name.iter().all(|b| b.is_ascii_alphanumeric() || b"_-./+".contains(b))
        {
            return Err(format!("Invalid {role} placeholder name: \"{}\"\n", name.as_bstr()));
        }
    }
    if options.files.len() > 2 { Err(String::new()) } else { Ok(options) }
}

fn convert(options: &Options) -> Result<(), String> {
    let cannot = |what: &str, name: &[u8]| format!("Could not open {what}: \"{}\"", name.as_bstr());
    let template = match options.template {
        Some(name) => {
            fs::read(path(name)).map_err(|_| cannot("template file for reading", name))?
        }
        None => Vec::new(),
    };
    let [array, length] = [options.array.unwrap_or(b"array"), options.length.unwrap_or(b"length")]
        .map(|name| [b"@", name, b"@"].concat());
    let around = template.split_once_str(&array);
    let (before, after) = around.unwrap_or((&template, b""));
    if before.contains_str(&length) {
        return Err("Cannot print length before array".to_owned());
    }
    if after.contains_str(&array) {
        return Err("Cannot print array twice".to_owned());
    }
    let file = |index: usize| options.files.get(index).copied().unwrap_or(b"-");
    let input = open(file(0)).map_err(|_| cannot("file for reading", file(0)))?;
    let write = |output: &mut dyn Write| {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        output.write_all(before)?;
        if options.template.is_none() || around.is_some() {
            let count = write_array(options, &mut BufReader::new(input), &mut output)?;
            output.write_all(&after.replace(&length, count.to_string()))?;
        }
        output.flush()
    };
    let written = match file(1) {
        b"-" => write(&mut io::stdout().lock()),
        name => {
            let file =
                disk::make_parent(path(name)).and_then(|()| disk::temporary_beside(path(name)));
            let mut file = file.map_err(|_| cannot("file for writing", name))?;
            write(&mut file).and_then(|()| Ok(file.persist(path(name)).map(drop)?))
        }
    };
    written.map_err(|cause| format!("Could not write the array: {}", reason(&cause)))
}

/// Returns the number of elements.
fn write_array(
    options: &Options,
    input: &mut impl BufRead,
    out: &mut impl Write,
) -> io::Result<u64> {
    let elements: Vec<_> = (0..=u8::MAX).map(|byte| element(options, byte)).collect();
    let first: &[u8] = if options.template.is_some() { b"\n " } else { b" " };
    let mut count = 0;
    for byte in io::Read::bytes(input) {
        out.write_all(match count {
            0 => first,
            _ if count % BYTES_PER_LINE == 0 => b",\n ",
            _ => b",",
        })?;
        out.write_all(elements[usize::from(byte?)].as_bytes())?;
        count += 1;
    }
    if count > 0 {
        out.write_all(if options.trailing_comma { b",\n" } else { b"\n" })?;
    }
    Ok(count)
}

fn element(options: &Options, byte: u8) -> String {
    let value = if options.signed { i32::from(byte as i8) } else { i32::from(byte) };
    match options.decimal {
        true => format!("{value:>4}"),
        false => format!("{}0x{:02X}", if value < 0 { '-' } else { ' ' }, value.abs()),
    }
}
