//! `separate_arguments`.

use super::string::edit::map_bytes;
use super::{as_one_item, program};
use crate::{Arg, Error, Interpreter, Result, Value, bail, list, words};

#[derive(Default)]
struct Options<'a> {
    is_unix: bool,
    is_windows: bool,
    is_native: bool,
    finds_program: bool,
    separates_program_arguments: bool,
    lines: Vec<&'a Value>,
}

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, rest @ ..] = args else { bail!("separate_arguments() needs a variable's name") };
    if !rest.is_empty() {
        let separated = separate(cx, read_options(rest)?);
        cx.set(name, separated);
    } else if let Some(text) = cx.get(name) {
        let separated = map_bytes(text, |byte| if byte == b' ' { b';' } else { byte });
        cx.set(name, separated);
    }
    Ok(())
}

fn read_options(args: &[Arg]) -> Result<Options<'_>> {
    let mut options = Options::default();
    for word in args {
        match &word[..] {
            b"UNIX_COMMAND" => options.is_unix = true,
            b"WINDOWS_COMMAND" => options.is_windows = true,
            b"NATIVE_COMMAND" => options.is_native = true,
            b"PROGRAM" => options.finds_program = true,
            b"SEPARATE_ARGS" => options.separates_program_arguments = true,
            _ => options.lines.push(word),
        }
    }
    if u8::from(options.is_unix) + u8::from(options.is_windows) + u8::from(options.is_native) != 1 {
        bail!("separate_arguments() needs one of UNIX_COMMAND, WINDOWS_COMMAND and NATIVE_COMMAND");
    }
    if options.separates_program_arguments && !options.finds_program {
        bail!("SEPARATE_ARGS works only with PROGRAM");
    }
    if options.lines.len() > 1 {
        return Err(Error::new("separate_arguments() takes the command line as one argument")
            .help("put it in quotes"));
    }
    Ok(options)
}

fn separate(cx: &mut Interpreter, options: Options) -> Value {
    let Some(line) = options.lines.first() else { return Value::EMPTY };
    if options.finds_program && !options.separates_program_arguments {
        let found = program::split(cx, line);
        return found.map(|(program, rest)| list::join([program, rest])).unwrap_or_default();
    }
    let mut words =
        if options.is_windows { words::split_windows(line) } else { words::split_unix(line) };
    if options.finds_program {
        match words.first().and_then(|name| program::locate(cx, name)) {
            Some(program) => words[0] = program,
            None => return Value::EMPTY,
        }
    }
    list::join(words.iter().map(|word| as_one_item(word)))
}
