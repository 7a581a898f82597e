//! Integers in arguments.

use crate::numbers::leading_integer;

/// The decimal integer that is all of `text`, but for blanks before it.
#[inline]
pub fn whole_integer(text: &[u8]) -> Option<i64> {
    match leading_integer(text)? {
        // It may have been cut to fit.
        (number, []) if number.abs() == i64::MAX => str::from_utf8(text).ok()?.trim().parse().ok(),
        (number, []) => Some(number),
        _ => None,
    }
}

/// The integer that `text` starts with, or 0, cut to 32 bits as by `atoi`.
#[inline]
pub fn lenient_integer(text: &[u8]) -> i32 {
    leading_integer(text).map_or(0, |(number, _)| number as i32)
}
