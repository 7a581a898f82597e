//! The conditions of `if` and `elseif`.

use std::cmp::Ordering;

use camino::Utf8Path;

use super::syntax::{Argument, Quoting};
use super::values::regex;
use super::{MOST_NESTED, Script, is_off, items, outside, truth};
use crate::error::{Error, Result};

/// Tries one rule on the words that start a slice. It gives their value and how many they were.
type Rule<'a> = fn(&mut Script<'a>, &[Argument]) -> Result<Option<(bool, usize)>>;

impl<'a> Script<'a> {
    pub(super) fn holds(&mut self, words: Vec<Argument>) -> Result<bool> {
        let (mut outer, mut current) = (Vec::new(), Vec::new());
        for word in words {
            match keyword(&word) {
                "(" if outer.len() == MOST_NESTED => {
                    return Err(Error::new(format!(
                        "parentheses nest more than {MOST_NESTED} deep"
                    )));
                }
                "(" => outer.push(std::mem::take(&mut current)),
                ")" => {
                    let value = self.reduce(current)?;
                    current = outer.pop().ok_or_else(|| Error::new("a `)` has no `(`"))?;
                    current.push(constant(value));
                }
                _ => current.push(word),
            }
        }
        if outer.is_empty() { self.reduce(current) } else { Err(Error::new("a `(` has no `)`")) }
    }

    /// Sweeps from left to right with each rule until it no longer applies, as CMake does. So AND
    /// binds no tighter than OR.
    fn reduce(&mut self, mut words: Vec<Argument>) -> Result<bool> {
        let written: Vec<_> = words.iter().map(|word| word.text.clone()).collect();
        let rules: [Rule<'a>; 4] = [Self::unary, Self::binary, Self::not, Self::and_or];
        for rule in rules {
            loop {
                let (mut swept, mut rest) = (Vec::new(), &words[..]);
                while let Some(first) = rest.first() {
                    let reduced = rule(self, rest)?.map(|(value, count)| (constant(value), count));
                    let (word, count) = reduced.unwrap_or_else(|| (first.clone(), 1));
                    swept.push(word);
                    rest = &rest[count..];
                }
                if std::mem::replace(&mut words, swept).len() == words.len() {
                    break;
                }
            }
        }
        match &words[..] {
            [] => Ok(false),
            [word] => Ok(self.is_true(word)),
            _ => Err(outside(&format!("the condition `{}`", written.join(" ")))),
        }
    }

    fn unary(&mut self, words: &[Argument]) -> Result<Option<(bool, usize)>> {
        let [test, Argument { text, .. }, ..] = words else { return Ok(None) };
        let path = Utf8Path::new(text);
        let value = match keyword(test) {
            "EXISTS" => !text.is_empty() && self.host.metadata(&self.absolute(text)).is_some(),
            "IS_DIRECTORY" => !text.is_empty() && self.host.is_dir(&self.absolute(text)),
            "IS_ABSOLUTE" => path.is_absolute() || text.starts_with('~'),
            "DEFINED" => match (super::within("ENV", text), super::within("CACHE", text)) {
                (Some(name), _) => self.environment_variable(name).is_some(),
                (_, Some(name)) => self.cached(name).is_some(),
                _ => self.get(text).is_some(),
            },
            _ => return Ok(None),
        };
        Ok(Some((value, 2)))
    }

    fn binary(&mut self, words: &[Argument]) -> Result<Option<(bool, usize)>> {
        let [left, test, right, ..] = words else {
            return Ok(None);
        };
        let test = keyword(test);
        let (kind, relation) = ["STR", "VERSION_", ""]
            .into_iter()
            .find_map(|kind| Some((kind, test.strip_prefix(kind)?)))
            .unwrap_or_default();
        let accepts: fn(Ordering) -> bool = match relation {
            "EQUAL" => Ordering::is_eq,
            "LESS" => Ordering::is_lt,
            "GREATER" => Ordering::is_gt,
            "LESS_EQUAL" => Ordering::is_le,
            "GREATER_EQUAL" => Ordering::is_ge,
            _ if test == "MATCHES" => {
                let text = self.operand(left);
                let captures = regex(&right.text)?.captures(&text);
                self.keep_captures(captures.as_ref())?;
                return Ok(Some((captures.is_some(), 3)));
            }
            _ if test == "IN_LIST" => {
                let list = items(&self.get(&right.text).unwrap_or_default());
                return Ok(Some((list.contains(&self.operand(left)), 3)));
            }
            _ => return Ok(None),
        };
        let (left, right) = (self.operand(left), self.operand(right));
        let order = match kind {
            "STR" => Some(left.cmp(&right)),
            "VERSION_" => Some(version(&left).cmp(&version(&right))),
            _ => number(&left).zip(number(&right)).and_then(|(a, b)| a.partial_cmp(&b)),
        };
        Ok(Some((order.is_some_and(accepts), 3)))
    }

    fn not(&mut self, words: &[Argument]) -> Result<Option<(bool, usize)>> {
        Ok(match words {
            [not, word, ..] if keyword(not) == "NOT" => Some((!self.is_true(word), 2)),
            _ => None,
        })
    }

    fn and_or(&mut self, words: &[Argument]) -> Result<Option<(bool, usize)>> {
        let [left, join, right, ..] = words else { return Ok(None) };
        Ok(match keyword(join) {
            "AND" => Some((self.is_true(left) & self.is_true(right), 3)),
            "OR" => Some((self.is_true(left) | self.is_true(right), 3)),
            _ => None,
        })
    }

    fn is_true(&mut self, word: &Argument) -> bool {
        truth(&word.text).unwrap_or_else(|| self.named_by(word).is_some_and(|text| !is_off(&text)))
    }

    /// A bare word stands for the variable of that name, if there is one.
    fn operand(&mut self, word: &Argument) -> String {
        self.named_by(word).unwrap_or_else(|| word.text.clone())
    }

    fn named_by(&mut self, word: &Argument) -> Option<String> {
        (word.quoting == Quoting::Bare).then(|| self.get(&word.text)).flatten()
    }
}

fn keyword(word: &Argument) -> &str {
    if word.quoting == Quoting::Bare { &word.text } else { "" }
}

fn constant(value: bool) -> Argument {
    Argument { text: u8::from(value).to_string(), quoting: Quoting::Quoted }
}

/// The number that `text` starts with.
fn number(text: &str) -> Option<f64> {
    let text = text.trim_start();
    let digits = text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c));
    (1..=digits.unwrap_or(text.len()).min(64)).rev().find_map(|end| text[..end].parse().ok())
}

/// The numbers of a version up to the first other character, without trailing zeros.
fn version(text: &str) -> Vec<u64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let mut parts: Vec<u64> =
        text[..end].split('.').map(|part| part.parse().unwrap_or(0)).collect();
    while parts.pop_if(|last| *last == 0).is_some() {}
    parts
}
