//! The version that a call asks for, and the variables that spell versions out.

use bstr::ByteSlice;

use crate::{Interpreter, Result, Value, bail, numbers};

/// Sets a variable.
pub type Setter<'a> = &'a mut dyn FnMut(&mut Interpreter, String, Value);

pub struct Wanted {
    /// As it was written.
    pub text: Value,
    pub lowest: Value,
    /// The end of a range, and whether it is included.
    pub highest: Option<(Value, bool)>,
}

fn is_plain(text: &[u8]) -> bool {
    text.split_str(".").all(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit))
}

impl Wanted {
    /// Returns `None` for a word that is no version.
    pub fn parse(text: &Value) -> Result<Option<Self>> {
        let Some((lowest, rest)) = text.split_once_str("...") else {
            let is_version = text.first().is_some_and(u8::is_ascii_digit)
                && is_plain(text.trim_end_with(|c| c == '.'));
            return Ok(is_version.then(|| Wanted {
                text: text.clone(),
                lowest: text.clone(),
                highest: None,
            }));
        };
        let highest = rest.strip_prefix(b"<").unwrap_or(rest);
        if !is_plain(lowest) || !is_plain(highest) {
            return Ok(None);
        }
        let is_included = highest.len() == rest.len();
        let order = numbers::compare_versions(lowest, highest);
        if order.is_gt() || (order.is_eq() && !is_included) {
            bail!("the range of versions {text} is empty");
        }
        Ok(Some(Wanted {
            text: text.clone(),
            lowest: lowest.into(),
            highest: Some((highest.into(), is_included)),
        }))
    }

    /// Sets `<name>`, `<name>_MAJOR`, `<name>_RANGE` and the rest.
    pub fn describe(&self, cx: &mut Interpreter, name: &str, set: Setter) {
        set(cx, format!("{name}_COMPLETE"), self.text.clone());
        describe(cx, name, &self.lowest, set);
        if let Some((highest, is_included)) = &self.highest {
            describe(cx, &format!("{name}_MIN"), &self.lowest, set);
            describe(cx, &format!("{name}_MAX"), highest, set);
            set(cx, format!("{name}_RANGE"), self.text.clone());
            set(cx, format!("{name}_RANGE_MIN"), "INCLUDE".into());
            set(
                cx,
                format!("{name}_RANGE_MAX"),
                if *is_included { "INCLUDE" } else { "EXCLUDE" }.into(),
            );
        }
    }
}

fn describe(cx: &mut Interpreter, name: &str, version: &Value, set: Setter) {
    set(cx, name.to_owned(), version.clone());
    describe_parts(cx, name, version, set);
}

/// Sets `<name>_MAJOR` to `<name>_TWEAK`, and `<name>_COUNT`.
pub fn describe_parts(cx: &mut Interpreter, name: &str, version: &[u8], set: Setter) {
    let (mut parts, mut rest) = (Vec::new(), Some(version));
    while let Some((part, after)) =
        rest.and_then(numbers::leading_integer).filter(|_| parts.len() < 4)
    {
        parts.push(part);
        rest = after.strip_prefix(b".");
    }
    for (index, part) in ["MAJOR", "MINOR", "PATCH", "TWEAK"].iter().enumerate() {
        set(cx, format!("{name}_{part}"), parts.get(index).copied().unwrap_or(0).into());
    }
    set(cx, format!("{name}_COUNT"), parts.len().into());
}
