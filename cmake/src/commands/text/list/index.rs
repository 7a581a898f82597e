//! Indices into lists.

use crate::commands::text::integer::{lenient_integer, whole_integer};
use crate::{Error, Interpreter, PolicyState, Result, Value, bail};

/// Before policy CMP0121, any text is an index: the integer that it starts with, or 0.
#[inline]
pub fn parse(cx: &mut Interpreter, text: &Value) -> Result<i32> {
    if let Some(index) = whole_integer(text) {
        return Ok(index as i32);
    }
    match cx.policy(121) {
        PolicyState::New => bail!("the index `{text:.80}` is not an integer"),
        PolicyState::Warn => {
            cx.warn_policy(121, "", &format!("\nInvalid list index \"{text}\"."))?
        }
        PolicyState::Old => {}
    }
    Ok(lenient_integer(text))
}

/// The position of an item. Negative indices count from the end.
#[inline]
pub fn resolve(index: i32, length: usize) -> Result<usize> {
    let distance = index.unsigned_abs() as usize;
    let position = if index < 0 { length.checked_sub(distance) } else { Some(distance) };
    position.filter(|position| *position < length).ok_or_else(|| out_of_range(index, length))
}

#[cold]
pub fn out_of_range(index: i32, length: usize) -> Error {
    let size = match length {
        0 => "is empty".to_owned(),
        1 => "has 1 item".to_owned(),
        _ => format!("has {length} items"),
    };
    Error::new(format!("the index {index} is outside the list, which {size}"))
}
