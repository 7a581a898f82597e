//! Regular expressions in scripts: patterns that are compiled once, and `CMAKE_MATCH_<n>`.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Anchoring, Captures, Regex, Replacement};
use crate::numbers::leading_integer;
use crate::{Error, Interpreter, Result, Symbol, Value};

/// A script that builds its patterns from data must not fill the memory with them.
const MOST_KEPT: usize = 4096;

const RECENT: usize = 32;

#[derive(Default)]
pub struct Compiled {
    known: FxHashMap<Value, Rc<Regex>>,
    /// By their identity, which finds a pattern that is written in the script without reading it.
    recent: [Option<(Value, Rc<Regex>)>; RECENT],
}

/// Compiles a pattern, unless the interpreter has seen it before.
#[inline(always)]
pub fn compile(cx: &mut Interpreter, pattern: &Value) -> Result<Rc<Regex>> {
    let Compiled { known, recent } = &mut cx.patterns;
    let recent = &mut recent[pattern.identity() % RECENT];
    match recent {
        Some((text, regex)) if text.is_identical(pattern) => Ok(regex.clone()),
        _ => Ok(recent.insert((pattern.clone(), look_up(known, pattern)?)).1.clone()),
    }
}

#[inline(never)]
fn look_up(known: &mut FxHashMap<Value, Rc<Regex>>, pattern: &Value) -> Result<Rc<Regex>> {
    if let Some(regex) = known.get(pattern) {
        return Ok(regex.clone());
    }
    let regex = Regex::new(pattern).map_err(|error| {
        Error::new(format!("`{pattern:.200}` is not a regular expression: {error}"))
            .help("to match a special character itself, put it in brackets, as in `[+]`")
    })?;
    if known.len() == MOST_KEPT {
        known.clear();
    }
    let regex = Rc::new(regex);
    known.insert(pattern.clone(), regex.clone());
    Ok(regex)
}

/// Carries out `if(subject MATCHES pattern)`.
pub fn matches(cx: &mut Interpreter, pattern: &Value, subject: &Value) -> Result<bool> {
    Ok(find_and_store(cx, pattern, subject)?.is_some())
}

/// Sets the variables for the first match, and returns where it lies.
#[inline]
pub fn find_and_store(
    cx: &mut Interpreter,
    pattern: &Value,
    subject: &Value,
) -> Result<Option<Range<usize>>> {
    clear_match(cx);
    let regex = compile(cx, pattern)?;
    let mut captures = Captures::none(regex.group_count());
    if !regex.find(subject, &mut captures) {
        return Ok(None);
    }
    store_match(cx, subject, &captures);
    Ok(Some(captures.whole()))
}

/// Replaces every match, and stores the last.
pub fn replace(
    cx: &mut Interpreter,
    regex: &Regex,
    replacement: &Replacement,
    subject: &Value,
) -> Result<Value> {
    let mut last = LastMatch::default();
    let observe = |captures| last.observe(captures);
    let replaced = regex.replace_all(subject, replacement, anchoring(cx), observe)?;
    last.store(cx, subject);
    Ok(replaced)
}

pub fn anchoring(cx: &mut Interpreter) -> Anchoring {
    if cx.is_new(186) { Anchoring::TextStart } else { Anchoring::EachSearch }
}

/// Empties the variables of the last match. Those that were never set stay undefined.
pub fn clear_match(cx: &mut Interpreter) {
    let Some(count) = cx.get(Symbol::MATCH_COUNT) else { return };
    let (highest, is_zero) = match count[..] {
        [digit @ b'0'..=b'9'] => (usize::from(digit - b'0'), digit == b'0'),
        _ => (leading_integer(count).map_or(0, |(number, _)| number.clamp(0, 9) as usize), false),
    };
    for group in (0..=highest).map(Symbol::match_group) {
        if cx.get(group).is_some_and(|text| !text.is_empty()) {
            cx.set(group, Value::EMPTY);
        }
    }
    if !is_zero {
        cx.set(Symbol::MATCH_COUNT, "0");
    }
}

/// Sets the variables of the groups that are not empty. Call [`clear_match`] first.
pub fn store_match(cx: &mut Interpreter, subject: &Value, captures: &Captures) {
    let mut highest = None;
    for group in 0..captures.group_limit() {
        let range = captures.group(group);
        if !range.is_empty() {
            cx.set(Symbol::match_group(group), subject.slice(range));
            highest = Some(group);
        }
    }
    match highest {
        Some(group) => cx.set(Symbol::MATCH_COUNT, group),
        None => cx.set(Symbol::MATCH_COUNT, Value::EMPTY),
    }
}

/// Leaves the variables as if each match of a series had been stored, but stores only once.
#[derive(Default)]
pub struct LastMatch {
    captures: Option<Captures>,
    /// A bit for each group that an earlier match would have defined.
    defined_groups: u16,
}

impl LastMatch {
    #[inline]
    pub fn observe(&mut self, captures: Captures) {
        if let Some(earlier) = &self.captures {
            for group in 0..earlier.group_limit() {
                self.defined_groups |= u16::from(!earlier.group(group).is_empty()) << group;
            }
        }
        self.captures = Some(captures);
    }

    /// Does nothing if there was no match.
    pub fn store(&self, cx: &mut Interpreter, subject: &Value) {
        let Some(captures) = &self.captures else { return };
        clear_match(cx);
        for group in 0..captures.group_limit() {
            if self.defined_groups >> group & 1 == 1 && captures.group(group).is_empty() {
                cx.set(Symbol::match_group(group), Value::EMPTY);
            }
        }
        store_match(cx, subject, captures);
    }
}
