//! The `math` command.

use super::integer::whole_integer;
use super::{arithmetic, misuse, unknown};
use crate::{Arg, Category, Error, Interpreter, Result, Value, bail};

const FORMS: &[&str] = &[
    "EXPR <variable> \"<expression>\" [OUTPUT_FORMAT DECIMAL|HEXADECIMAL]",
    "INCREMENT <variable>",
    "DECREMENT <variable>",
];

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [mode, name, rest @ ..] = args else { return Err(misuse("math", FORMS, args)) };
    let result: Value = match (&mode[..], rest) {
        (b"EXPR", [expression]) => evaluate(cx, expression)?.into(),
        (b"EXPR", [expression, keyword, format]) if keyword == "OUTPUT_FORMAT" => match &format[..]
        {
            b"DECIMAL" => evaluate(cx, expression)?.into(),
            b"HEXADECIMAL" => format!("{:#x}", evaluate(cx, expression)?).into(),
            _ => return Err(unknown("a format of numbers", format, &["DECIMAL", "HEXADECIMAL"])),
        },
        (b"INCREMENT", []) => step(cx, name, 1, "incrementing")?.into(),
        (b"DECREMENT", []) => step(cx, name, -1, "decrementing")?.into(),
        _ => return Err(misuse("math", FORMS, args)),
    };
    cx.set(name, result);
    Ok(())
}

#[inline]
fn evaluate(cx: &mut Interpreter, expression: &Value) -> Result<i64> {
    let mut warnings = String::new();
    let result = arithmetic::evaluate(expression, &mut warnings)
        .map_err(|problem| Error::new(format!("cannot compute `{expression:.200}`: {problem}")))?;
    if !warnings.is_empty() {
        cx.diagnose(Category::Author, &warnings)?;
    }
    Ok(result)
}

fn step(cx: &mut Interpreter, name: &Arg, change: i64, doing: &str) -> Result<i64> {
    let Some(text) = cx.get(name) else { bail!("the variable `{name}` is not defined") };
    let Some(number) = whole_integer(text) else {
        bail!("`{name}` is `{text:.80}`, which is not a decimal integer of 64 bits");
    };
    let (result, has_overflowed) = number.overflowing_add(change);
    if has_overflowed {
        let warning = format!("signed integer overflow while {doing}:\n  {number}\n");
        cx.diagnose(Category::Author, &warning)?;
    }
    Ok(result)
}
