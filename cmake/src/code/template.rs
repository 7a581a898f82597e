//! An argument's text, cut into what is fixed and the references between.

use super::macros::{Parameters, Slot};
use crate::error::{Error, Result};
use crate::policy;
use crate::symbol::{Symbol, Symbols};
use crate::syntax::{Quoting, Word};
use crate::value::Value;

/// How deep references may lie within each other.
const MOST_NESTED: usize = 200;

pub const LINE_VARIABLE: &str = "CMAKE_CURRENT_LIST_LINE";

pub enum Template {
    One(Piece),
    Many(Vec<Piece>),
}

pub enum Piece {
    Text(Value),
    Variable(Symbol),
    /// An argument of the macro that is running.
    Argument(Slot),
    Lookup(Box<Lookup>),
}

/// A reference that is no plain `${NAME}`.
pub struct Lookup {
    pub store: Store,
    pub name: Template,
    /// The reference as it was written, if a macro's argument is part of the name.
    pub written: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Variables,
    Environment,
    Cache,
}

/// Whether the byte may be written in a variable's name.
pub fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'/' | b'.' | b'+' | b'-')
}

impl Template {
    pub fn of_word(
        word: &Word,
        parameters: Option<&Parameters>,
        symbols: &mut Symbols,
    ) -> Result<Template> {
        if word.quoting == Quoting::Brackets || !word.text.iter().any(|it| b"$\\".contains(it)) {
            return Ok(Template::One(Piece::Text(word.text.clone())));
        }
        let (text, line) = (&word.text, word.line);
        Reader { text, at: 0, line, arguments_read: 0, parameters, symbols }.pieces(0)
    }

    /// Whether this is `${ARGV}` or `${ARGN}`.
    #[inline]
    pub fn is_all_arguments(&self) -> bool {
        matches!(self, Template::One(Piece::Variable(Symbol::ARGV | Symbol::ARGN)))
    }

    pub fn pieces(&self) -> &[Piece] {
        match self {
            Template::One(piece) => std::slice::from_ref(piece),
            Template::Many(pieces) => pieces,
        }
    }
}

struct Reader<'a> {
    text: &'a Value,
    at: usize,
    /// Zero in a deferred call, whose line is known only when it runs.
    line: u32,
    arguments_read: usize,
    parameters: Option<&'a Parameters>,
    symbols: &'a mut Symbols,
}

impl Reader<'_> {
    /// Reads to the end, or from within `depth` references to the brace that closes the last.
    fn pieces(&mut self, depth: usize) -> Result<Template> {
        let (text, in_name): (&[u8], _) = (self.text, depth > 0);
        let (mut pieces, mut fixed) = (Vec::new(), Value::EMPTY);
        loop {
            let rest = &text[self.at..];
            let plain = if in_name {
                rest.iter().take_while(|byte| is_name_byte(byte)).count()
            } else {
                memchr::memchr2(b'$', b'\\', rest).unwrap_or(rest.len())
            };
            fixed.push(&rest[..plain]);
            self.line += rest[..plain].iter().filter(|byte| **byte == b'\n').count() as u32;
            self.at += plain + 1;
            match rest.get(plain) {
                None if in_name => return Err(self.error("a reference has no closing `}`")),
                None | Some(b'}') => break,
                Some(b'\\') => self.escape(in_name, &mut fixed)?,
                Some(b'\n') => fixed.push(b"\n"),
                Some(b'$') => match self.reference(depth)? {
                    Piece::Text(text) => fixed.push(&text),
                    piece => {
                        if !fixed.is_empty() {
                            pieces.push(Piece::Text(std::mem::take(&mut fixed)));
                        }
                        if pieces.is_empty() && text.get(self.at).is_none() && !in_name {
                            return Ok(Template::One(piece));
                        }
                        pieces.push(piece);
                    }
                },
                Some(byte) => {
                    let problem = format!("a variable's name has `{}` in it", byte.escape_ascii());
                    return Err(self.error(&problem).help("put a backslash before that character"));
                }
            }
        }
        if pieces.is_empty() {
            return Ok(Template::One(Piece::Text(fixed)));
        }
        if !fixed.is_empty() {
            pieces.push(Piece::Text(fixed));
        }
        Ok(if pieces.len() == 1 { Template::One(pieces.remove(0)) } else { Template::Many(pieces) })
    }

    fn escape(&mut self, in_name: bool, fixed: &mut Value) -> Result<()> {
        match self.text.get(self.at) {
            Some(b't') => fixed.push(b"\t"),
            Some(b'n') => fixed.push(b"\n"),
            Some(b'r') => fixed.push(b"\r"),
            // It is the splitting of a list that takes this backslash away.
            Some(b';') if !in_name => fixed.push(b"\\;"),
            Some(byte) if !byte.is_ascii_alphanumeric() => fixed.push(&[*byte]),
            other => {
                let letter = other.map(|byte| char::from(*byte).to_string()).unwrap_or_default();
                let error = self.error(&format!("`\\{letter}` is not an escape"));
                return Err(error.help("write `\\\\` for a backslash, and `/` in a path"));
            }
        }
        self.at += 1;
        Ok(())
    }

    /// Reads what follows a dollar sign.
    fn reference(&mut self, depth: usize) -> Result<Piece> {
        let (start, rest) = (self.at - 1, &self.text[self.at..]);
        let prefix = &rest[..rest.iter().take_while(|byte| is_name_byte(byte)).count()];
        if rest.get(prefix.len()) != Some(&b'{') {
            return Ok(Piece::Text("$".into()));
        }
        let store = match prefix {
            b"" => Store::Variables,
            b"ENV" => Store::Environment,
            b"CACHE" => Store::Cache,
            _ => {
                let error = self.error(&format!("`${}{{` is no reference", prefix.escape_ascii()));
                return Err(error.help("use `${…}`, `$ENV{…}` or `$CACHE{…}`, or write `\\$`"));
            }
        };
        if let Some((slot, length)) = self.parameters.and_then(|it| it.find(&self.text[start..])) {
            self.at = start + length;
            self.arguments_read += 1;
            return Ok(Piece::Argument(slot));
        }
        if depth == MOST_NESTED {
            return Err(Error::new(format!("references are nested more than {MOST_NESTED} deep")));
        }
        self.at += prefix.len() + 1;
        let arguments_before = self.arguments_read;
        Ok(match self.pieces(depth + 1)? {
            Template::One(Piece::Text(name)) if name.is_empty() => Piece::Text(name),
            Template::One(Piece::Text(name)) if store == Store::Variables => self.variable(name),
            name => {
                let has_argument = self.arguments_read > arguments_before;
                let written = has_argument.then(|| self.text.slice(start..self.at));
                Piece::Lookup(Box::new(Lookup { store, name, written }))
            }
        })
    }

    fn variable(&mut self, name: Value) -> Piece {
        if name == LINE_VARIABLE && self.line > 0 {
            return Piece::Text(i64::from(self.line).into());
        }
        if name != LINE_VARIABLE && !policy::is_deprecation_switch(&name) {
            return Piece::Variable(self.symbols.intern(&name));
        }
        let name = Template::One(Piece::Text(name));
        Piece::Lookup(Box::new(Lookup { store: Store::Variables, name, written: None }))
    }

    fn error(&self, problem: &str) -> Error {
        Error::new(format!("{problem}, in `{:.200}`", self.text))
    }
}
