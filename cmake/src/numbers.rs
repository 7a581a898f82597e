//! Numbers and versions in text, read as leniently as the C library reads them.

use std::cmp::Ordering;

fn without_space(text: &[u8]) -> &[u8] {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t'..=b'\r');
    &text[text.iter().take_while(is_space).count()..]
}

/// Whether a minus comes first, and what follows the sign.
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn count_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// The integer that the text starts with, and the rest. One that is too large is the largest.
pub fn leading_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    let (is_negative, text) = split_sign(without_space(text));
    let (digits, rest) = text.split_at(count_digits(text));
    let add =
        |number: i64, digit: &u8| number.saturating_mul(10).saturating_add(i64::from(digit - b'0'));
    let number = digits.iter().fold(0, add);
    (!digits.is_empty()).then_some((if is_negative { -number } else { number }, rest))
}

/// The real number that the text starts with, and the rest.
#[inline]
pub fn leading_real(text: &[u8]) -> Option<(f64, &[u8])> {
    if (1..16).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
        let number = text.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
        return Some((number as f64, &[]));
    }
    let (is_negative, text) = split_sign(without_space(text));
    let (number, length) = match text.first()? {
        b'0'..=b'9' | b'.' => hexadecimal(text).or_else(|| decimal(text))?,
        b'i' | b'I' | b'n' | b'N' => word(text)?,
        _ => return None,
    };
    Some((if is_negative { -number } else { number }, &text[length..]))
}

fn word(text: &[u8]) -> Option<(f64, usize)> {
    let words = [("infinity", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    words.into_iter().find_map(|(word, number)| {
        let start = text.get(..word.len())?;
        start.eq_ignore_ascii_case(word.as_bytes()).then_some((number, word.len()))
    })
}

/// The exponent after `letter`, and its length with the letter.
fn exponent(text: &[u8], letter: u8) -> (i64, usize) {
    match text {
        [first, b'0'..=b'9' | b'+' | b'-', ..] if first.to_ascii_lowercase() == letter => {
            leading_integer(&text[1..])
                .map_or((0, 0), |(exponent, rest)| (exponent, text.len() - rest.len()))
        }
        _ => (0, 0),
    }
}

fn decimal(text: &[u8]) -> Option<(f64, usize)> {
    let mut length = count_digits(text);
    if text.get(length) == Some(&b'.') {
        length += 1 + count_digits(&text[length + 1..]);
    }
    length += exponent(&text[length..], b'e').1;
    Some((str::from_utf8(&text[..length]).ok()?.parse().ok()?, length))
}

fn hexadecimal(text: &[u8]) -> Option<(f64, usize)> {
    let [b'0', b'x' | b'X', digits @ ..] = text else { return None };
    let (mut number, mut length, mut point) = (None, 0, None);
    for byte in digits {
        match char::from(*byte).to_digit(16) {
            Some(digit) => number = Some(number.unwrap_or(0.0) * 16.0 + f64::from(digit)),
            None if *byte == b'.' && point.is_none() => point = Some(length + 1),
            None => break,
        }
        length += 1;
    }
    let (power, power_length) = exponent(&digits[length..], b'p');
    let shift = power as f64 - 4.0 * point.map_or(0, |point| length - point) as f64;
    Some((number? * shift.exp2(), 2 + length + power_length))
}

/// Compares versions part by part. A missing part is zero, and what is no number ends a version.
pub fn compare_versions(mut left: &[u8], mut right: &[u8]) -> Ordering {
    /// Takes the next part, without the zeros that lead it.
    fn part<'a>(version: &mut &'a [u8]) -> &'a [u8] {
        let (digits, rest) = version.split_at(count_digits(version));
        *version = rest.strip_prefix(b".").unwrap_or(rest);
        &digits[digits.iter().take_while(|digit| **digit == b'0').count()..]
    }
    while [left, right].iter().any(|version| version.first().is_some_and(u8::is_ascii_digit)) {
        let (left, right) = (part(&mut left), part(&mut right));
        let order = left.len().cmp(&right.len()).then_with(|| left.cmp(right));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}
