//! Shapes of arguments that several commands share.

use crate::bail;
use crate::error::Result;
use crate::interpreter::Interpreter;
use crate::symbol::Arg;
use crate::value::Value;

/// One `PUBLIC`, `PRIVATE` or `INTERFACE` with its items.
pub struct Section<'a> {
    pub is_for_self: bool,
    pub is_for_users: bool,
    pub items: &'a [Arg],
}

/// A path from the current source folder, unless it is absolute or starts with an expression.
pub fn in_source_dir(cx: &Interpreter, path: &Value) -> Value {
    if path.is_empty() || path.starts_with(b"/") || path.starts_with(b"$<") {
        return path.clone();
    }
    [&cx.source_dir()[..], b"/", path].concat().into()
}

/// What comes before `PROPERTIES`, and each name and value after it.
pub fn with_properties(args: &[Arg]) -> Result<(&[Arg], &[[Arg; 2]])> {
    let Some(at) = args.iter().position(|word| word == "PROPERTIES") else {
        bail!("the keyword PROPERTIES is missing")
    };
    match args[at + 1..].as_chunks() {
        (pairs, []) => Ok((&args[..at], pairs)),
        (_, [name, ..]) => {
            let error = crate::Error::new(format!("the property `{name}` has no value"));
            Err(error.help("put quotes around a value that is empty or a list"))
        }
    }
}
