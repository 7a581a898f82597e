//! The commands that compute on text: strings, lists, numbers, paths and arguments.

mod arithmetic;
mod cmake_path;
mod filename_component;
mod integer;
pub(crate) mod list;
mod math;
mod parse_arguments;
mod program;
mod separate_arguments;
pub(crate) mod string;

pub use self::integer::{lenient_integer, whole_integer};
pub use self::list::natural_order;

use crate::{Builtin, Error, Value};

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("cmake_parse_arguments", parse_arguments::run),
    ("cmake_path", cmake_path::run),
    ("get_filename_component", filename_component::run),
    ("list", list::run),
    ("math", math::run),
    ("separate_arguments", separate_arguments::run),
    ("string", string::run),
];

/// The error for arguments that fit none of a command's forms. Each form starts with the name of
/// its sub-command.
#[cold]
fn misuse(command: &str, forms: &[&str], args: &[crate::Arg]) -> Error {
    let name_of = |form: &&str| form.split(' ').next().unwrap_or_default().to_owned();
    let given = args.first().map(Value::from).unwrap_or_default();
    let mut meant = forms.iter().filter(|form| given == *name_of(form)).peekable();
    if meant.peek().is_some() {
        let error = Error::new(format!("{command}({given}) cannot take these arguments"));
        return meant.fold(error, |error, form| error.help(format!("write `{command}({form})`")));
    }
    let mut names: Vec<String> = forms.iter().map(name_of).collect();
    names.dedup();
    let message = match args {
        [] => format!("{command}() needs a sub-command"),
        _ => format!("{command}() has no sub-command `{given:.80}`"),
    };
    Error::new(message).suggest(&given, names.iter().map(String::as_str))
}

/// The error for a word that is none of those that can stand there.
#[cold]
fn unknown(what: &str, word: &Value, known: &[&str]) -> Error {
    Error::new(format!("`{word:.80}` is not {what}")).suggest(word, known.iter().copied())
}

fn on_or_off(truth: bool) -> Value {
    Value::from(if truth { "ON" } else { "OFF" })
}

/// With its semicolons escaped, so that it stays whole in a list.
fn as_one_item(text: &[u8]) -> Value {
    bstr::ByteSlice::replace(text, b";", b"\\;").into()
}
