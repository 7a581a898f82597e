//! The `string` command.

use regex_lite::Captures;

use super::values::regex;
use super::{Script, check_length, outside};
use crate::error::{Error, Result};

impl Script<'_> {
    pub(super) fn string(&mut self, words: &[&str]) -> Result<()> {
        let position = |found: Option<usize>| found.map_or("-1".to_owned(), |at| at.to_string());
        let (out, value) = match *words {
            ["APPEND" | "PREPEND", _] => return Ok(()),
            ["APPEND", out, ref parts @ ..] => {
                (out, self.get(out).unwrap_or_default() + &parts.concat())
            }
            ["PREPEND", out, ref parts @ ..] => {
                (out, parts.concat() + &self.get(out).unwrap_or_default())
            }
            ["CONCAT", out, ref parts @ ..] => (out, parts.concat()),
            ["JOIN", glue, out, ref parts @ ..] => {
                check_length(glue.len() * parts.len())?;
                (out, parts.join(glue))
            }
            ["TOLOWER", text, out] => (out, text.to_ascii_lowercase()),
            ["TOUPPER", text, out] => (out, text.to_ascii_uppercase()),
            ["STRIP", text, out] => (out, text.trim_ascii().to_owned()),
            ["LENGTH", text, out] => (out, text.len().to_string()),
            ["FIND", text, part, out] => (out, position(text.find(part))),
            ["FIND", text, part, out, "REVERSE"] => (out, position(text.rfind(part))),
            ["SUBSTRING", text, start, length, out] => (out, substring(text, start, length)?),
            ["REPLACE", "", _, out, ref parts @ ..] => (out, parts.concat()),
            ["REPLACE", from, to, out, ref parts @ ..] if !parts.is_empty() => {
                let text = parts.concat();
                check_length(text.matches(from).count() * to.len())?;
                (out, text.replace(from, to))
            }
            ["REGEX", "MATCH", pattern, out, ref parts @ ..] if !parts.is_empty() => {
                let text = parts.concat();
                let captures = regex(pattern)?.captures(&text);
                self.keep_captures(captures.as_ref())?;
                (out, captures.map(|captures| captures[0].to_owned()).unwrap_or_default())
            }
            ["REGEX", "MATCHALL", pattern, out, ref parts @ ..] if !parts.is_empty() => {
                let (text, pattern) = (parts.concat(), regex(pattern)?);
                let found: Vec<_> = pattern.find_iter(&text).map(|found| found.as_str()).collect();
                (out, found.join(";"))
            }
            ["REGEX", "REPLACE", pattern, to, out, ref parts @ ..] if !parts.is_empty() => {
                (out, self.replace_matches(pattern, to, &parts.concat())?)
            }
            _ => {
                let action = words.first().copied().unwrap_or_default();
                return Err(outside(&format!("this form of `string({action})`")));
            }
        };
        self.set(out, value)
    }

    /// Sets `CMAKE_MATCH_<n>` from a match, or clears them.
    pub(super) fn keep_captures(&mut self, captures: Option<&Captures>) -> Result<()> {
        (0..10).try_for_each(|index| {
            let group = captures.and_then(|captures| captures.get(index));
            let name = format!("CMAKE_MATCH_{index}");
            self.effects.variables.remove(&name);
            group.map_or(Ok(()), |group| self.set(&name, group.as_str()))
        })
    }

    fn replace_matches(&mut self, pattern: &str, to: &str, text: &str) -> Result<String> {
        let (mut result, mut done) = (String::new(), 0);
        self.keep_captures(None)?;
        for captures in regex(pattern)?.captures_iter(text) {
            let Some(whole) = captures.get(0).filter(|whole| !whole.is_empty()) else { continue };
            result.push_str(&text[done..whole.start()]);
            done = whole.end();
            let mut characters = to.chars();
            while let Some(c) = characters.next() {
                match (c == '\\').then(|| characters.next()) {
                    None => result.push(c),
                    Some(Some('n')) => result.push('\n'),
                    Some(Some('\\')) => result.push('\\'),
                    Some(Some(digit @ '0'..='9')) => {
                        let group = captures.get(digit as usize - '0' as usize);
                        result.push_str(group.map_or("", |group| group.as_str()));
                    }
                    Some(_) => return Err(Error::new(format!("`{to}` holds an unknown escape"))),
                }
                check_length(result.len())?;
            }
            self.keep_captures(Some(&captures))?;
        }
        Ok(result + &text[done..])
    }
}

fn substring(text: &str, start: &str, length: &str) -> Result<String> {
    let part = || {
        let rest = text.get(start.parse::<usize>().ok()?..)?;
        if length == "-1" { Some(rest) } else { rest.get(..rest.len().min(length.parse().ok()?)) }
    };
    let error = || Error::new(format!("{start} and {length} do not mark a part of `{text}`"));
    part().map(str::to_owned).ok_or_else(error)
}
