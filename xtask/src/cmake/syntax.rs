//! CMake's grammar: a file is a row of commands with arguments.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

#[derive(Debug)]
pub struct Call {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<Argument>,
    pub place: Place,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub text: String,
    pub quoting: Quoting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Bare,
    Quoted,
    Bracket,
}

pub fn parse(file: &Arc<SourceFile>) -> Result<Vec<Call>> {
    let mut scanner = Scanner { file, at: 0 };
    if let Some(nul) = file.text.find('\0') {
        return Err(scanner.error(nul, "this is a NUL character, and a script is text"));
    }
    let mut calls = Vec::new();
    loop {
        let starts_line = scanner.skip_blanks()? || calls.is_empty();
        if scanner.rest().is_empty() {
            return Ok(calls);
        }
        let call = scanner.call()?;
        if !starts_line {
            return Err(Error::new("each command needs a line of its own").at(&call.place));
        }
        calls.push(call);
    }
}

struct Scanner<'a> {
    file: &'a Arc<SourceFile>,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    fn error(&self, start: usize, message: &str) -> Error {
        Error::new(message).at(&Place::new(self.file, start..start + 1))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at += length;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !wanted(c)).unwrap_or(self.rest().len()))
    }

    /// Skips space and comments, and says whether a line ended.
    fn skip_blanks(&mut self) -> Result<bool> {
        let mut line_ended = false;
        loop {
            line_ended |= self.take_while(is_space).contains('\n');
            if !self.rest().starts_with('#') {
                return Ok(line_ended);
            }
            self.at += 1;
            if self.bracket()?.is_none() {
                self.take_while(|c| c != '\n');
            }
        }
    }

    fn call(&mut self) -> Result<Call> {
        let start = self.at;
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        let place = Place::new(self.file, start..self.at);
        self.take_while(|c| c == ' ' || c == '\t');
        if name.is_empty() || !self.rest().starts_with('(') {
            let found = self.rest().chars().next().filter(|c| !c.is_ascii());
            let error = self.error(start, "expected a command, such as `set(NAME value)`");
            return Err(match found {
                Some(odd) => error.help(format!("the line holds U+{:04X}", odd as u32)),
                None => error,
            });
        }
        self.at += 1;
        let (mut arguments, mut depth) = (Vec::new(), 0usize);
        loop {
            self.skip_blanks()?;
            let (text, quoting) = match self.rest().chars().next() {
                None => return Err(Error::new("this command has no closing `)`").at(&place)),
                Some(')') if depth == 0 => break,
                Some(parenthesis @ ('(' | ')')) => {
                    depth = if parenthesis == '(' { depth + 1 } else { depth - 1 };
                    (self.take(1), Quoting::Bare)
                }
                Some('"') => (self.quoted()?, Quoting::Quoted),
                Some(_) => match self.bracket()? {
                    Some(text) => (text, Quoting::Bracket),
                    None => (self.bare()?, Quoting::Bare),
                },
            };
            arguments.push(Argument { text: text.replace("\r\n", "\n"), quoting });
        }
        self.at += 1;
        Ok(Call { name: name.to_ascii_lowercase(), arguments, place })
    }

    /// The text of `[==[ ... ]==]`, if one starts here.
    fn bracket(&mut self) -> Result<Option<&'a str>> {
        let Some(after) = self.rest().strip_prefix('[') else { return Ok(None) };
        let body = after.trim_start_matches('=');
        let close = format!("]{}]", &after[..after.len() - body.len()]);
        let Some(body) = body.strip_prefix('[') else { return Ok(None) };
        let Some(length) = body.find(&close) else {
            return Err(self.error(self.at, &format!("this bracket has no closing `{close}`")));
        };
        self.at += length + 2 * close.len();
        let text = &body[..length];
        Ok(Some(text.strip_prefix("\r\n").or(text.strip_prefix('\n')).unwrap_or(text)))
    }

    fn quoted(&mut self) -> Result<&'a str> {
        let length = quoted_length(self.rest())
            .ok_or_else(|| self.error(self.at, "this quote is never closed"))?;
        Ok(&self.take(length)[1..length - 1])
    }

    fn bare(&mut self) -> Result<&'a str> {
        let (text, mut length) = (self.rest(), 0);
        while let Some(next) = text[length..].chars().next() {
            let rest = &text[length..];
            length += match next {
                '\\' => match rest[1..].chars().next() {
                    None | Some('\n' | '\r') => {
                        return Err(self.error(self.at + length, "only quotes can hold `\\` here"));
                    }
                    Some(escaped) => 1 + escaped.len_utf8(),
                },
                // CMake keeps the quotes of -DNAME="a b", and make's $(NAME), within the word.
                '"' => {
                    let plain = |length: &usize| !rest[..*length].contains(['\n', '(', ')', '#']);
                    let Some(length) = quoted_length(rest).filter(plain) else { break };
                    length
                }
                '$' => make_variable_length(rest).unwrap_or(1),
                '(' | ')' | '#' => break,
                space if is_space(space) => break,
                other => other.len_utf8(),
            };
        }
        Ok(self.take(length))
    }
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

/// The length of the quoted text that starts `text`, with both quotes.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (index, b'"') => return Some(index + 1),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

fn make_variable_length(text: &str) -> Option<usize> {
    let name = text.strip_prefix("$(")?;
    let after = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    after.starts_with(')').then(|| text.len() - after.len() + 1)
}
