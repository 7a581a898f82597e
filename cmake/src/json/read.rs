//! Reads JSON. Errors have CMake's words, since `ERROR_VARIABLE` hands them to scripts.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bstr::{ByteSlice, ByteVec};

use super::{Element, Json};

const DEEPEST: usize = 1000;
const NO_VALUE: &str = "Syntax error: value, object or array expected.";

/// Reads the first value of the text, and ignores what follows it.
pub fn parse(text: &[u8]) -> Result<Json<'_>, String> {
    if text.is_empty() {
        return Err("A JSON document cannot be empty".into());
    }
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    Reader { text, position: 0 }.value(0)
}

struct Reader<'a> {
    text: &'a [u8],
    position: usize,
}

/// Whether there were comments on the line where a gap began, and on later ones.
#[derive(Default)]
struct Comments {
    on_same_line: bool,
    below: bool,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Json<'a>, String> {
        if depth == DEEPEST {
            return Err("JSON Parse Error:\n Exceeded stackLimit in readValue().".into());
        }
        self.skip_gap();
        if self.eat(b"{") {
            self.object(depth)
        } else if self.eat(b"[") {
            self.array(depth)
        } else {
            self.scalar()
        }
    }

    fn scalar(&mut self) -> Result<Json<'a>, String> {
        match self.text.get(self.position) {
            Some(b'"') => self.string(NO_VALUE).map(Json::String),
            Some(b'0'..=b'9' | b'-' | b'+') => self.number(),
            _ if self.eat(b"true") => Ok(Json::Boolean(true)),
            _ if self.eat(b"false") => Ok(Json::Boolean(false)),
            _ if self.eat(b"null") => Ok(Json::Null),
            _ => Err(self.error(NO_VALUE)),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Json<'a>, String> {
        let mut members = BTreeMap::new();
        loop {
            self.skip_gap();
            if self.eat(b"}") {
                return Ok(Json::Object(members));
            }
            let name = self.string("Missing '}' or object member name")?;
            self.skip_blanks();
            if !self.eat(b":") {
                return Err(self.error("Missing ':' after object member name"));
            }
            members.insert(name, self.value(depth + 1)?);
            self.skip_gap();
            if !self.eat(b",") && !self.rest().starts_with(b"}") {
                return Err(self.error("Missing ',' or '}' in object declaration"));
            }
        }
    }

    fn array(&mut self, depth: usize) -> Result<Json<'a>, String> {
        let mut elements: Vec<Element> = Vec::new();
        let mut has_comment = false;
        loop {
            let gap = self.position;
            self.skip_blanks();
            if self.eat(b"]") {
                return Ok(Json::Array(elements));
            }
            self.position = gap;
            let before = self.skip_gap();
            // A comment belongs to the element that its line has ended, or else to the next.
            match elements.last_mut() {
                Some(previous) => previous.has_comment |= before.on_same_line,
                None => has_comment = before.on_same_line,
            }
            has_comment |= before.below;
            let value = self.value(depth + 1)?;
            let after = self.skip_gap();
            elements.push(Element { value, has_comment: has_comment || after.on_same_line });
            has_comment = after.below;
            if !self.eat(b",") && !self.rest().starts_with(b"]") {
                return Err(self.error("Missing ',' or ']' in array declaration"));
            }
        }
    }

    fn number(&mut self) -> Result<Json<'a>, String> {
        let start = self.position;
        if self.rest().get(1) == Some(&b'I') {
            return Err(self.error(NO_VALUE));
        }
        self.position += 1;
        self.skip_while(|byte| byte.is_ascii_digit());
        let integer_end = self.position;
        if self.eat(b".") {
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        if self.eat(b"e") || self.eat(b"E") {
            let _ = self.eat(b"+") || self.eat(b"-");
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        let text = self.text[start..self.position].to_str_lossy();
        if self.position == integer_end && !text.starts_with('+') {
            let integer = if text == "-" { Some(0) } else { text.parse().ok() };
            let fits = |number: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(number);
            if let Some(integer) = integer.filter(fits) {
                return Ok(Json::Integer(integer));
            }
        }
        text.parse().map(Json::Real).map_err(|_| {
            self.position = start;
            self.error(&format!("'{text}' is not a number."))
        })
    }

    fn string(&mut self, if_missing: &str) -> Result<Cow<'a, [u8]>, String> {
        let Some(rest) = self.rest().strip_prefix(b"\"") else {
            return Err(self.error(if_missing));
        };
        let (mut length, mut has_escapes) = (0, false);
        loop {
            let unread = rest.get(length..).unwrap_or_default();
            length += memchr::memchr2(b'"', b'\\', unread).ok_or_else(|| self.error(if_missing))?;
            if rest[length] == b'"' {
                break;
            }
            has_escapes = true;
            length += 2;
        }
        let string = if has_escapes {
            Cow::Owned(unescape(&rest[..length]).map_err(|problem| self.error(problem))?)
        } else {
            Cow::Borrowed(&rest[..length])
        };
        self.position += length + 2;
        Ok(string)
    }

    /// Skips blanks and comments.
    fn skip_gap(&mut self) -> Comments {
        let start = self.position;
        let mut comments = Comments::default();
        loop {
            self.skip_blanks();
            let length = match self.rest() {
                [b'/', b'/', body @ ..] => 2 + body.find_byteset(b"\r\n").unwrap_or(body.len()),
                [b'/', b'*', body @ ..] => body.find(b"*/").map_or(0, |end| end + 4),
                _ => 0,
            };
            if length == 0 {
                return comments;
            }
            self.position += length;
            if comments.below || self.text[start..self.position].rfind_byteset(b"\r\n").is_some() {
                comments.below = true;
            } else {
                comments.on_same_line = true;
            }
        }
    }

    fn skip_blanks(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.position += self.rest().iter().take_while(|byte| test(**byte)).count();
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    #[inline]
    fn eat(&mut self, word: &[u8]) -> bool {
        let is_next = self.rest().starts_with(word);
        self.position += if is_next { word.len() } else { 0 };
        is_next
    }

    /// The problem, the line, and a caret under the present position.
    fn error(&self, problem: &str) -> String {
        let start = self.text[..self.position].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let line = self.text[start..].split_str("\n").next().unwrap_or_default();
        format!("{problem}\n{}\n{}^", line.as_bstr(), " ".repeat(self.position - start))
    }
}

fn unescape(mut text: &[u8]) -> Result<Vec<u8>, &'static str> {
    let mut string = Vec::with_capacity(text.len());
    while let Some(backslash) = text.find_byte(b'\\') {
        string.extend_from_slice(&text[..backslash]);
        let escape = text[backslash + 1];
        text = &text[backslash + 2..];
        string.push_char(match escape {
            b'"' | b'/' | b'\\' => char::from(escape),
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => take_character(&mut text)?,
            _ => return Err("Bad escape sequence in string"),
        });
    }
    string.extend_from_slice(text);
    Ok(string)
}

/// What follows `\u`, with the second half of a surrogate pair.
fn take_character(text: &mut &[u8]) -> Result<char, &'static str> {
    let mut code = take_code_unit(text)?;
    if (0xd800..0xdc00).contains(&code) {
        if text.len() < 6 {
            return Err("additional six characters expected to parse unicode surrogate pair.");
        }
        *text = text.strip_prefix(b"\\u").ok_or(
            "expecting another \\u token to begin the second half of a unicode surrogate pair",
        )?;
        code = 0x10000 + ((code & 0x3ff) << 10) + (take_code_unit(text)? & 0x3ff);
    }
    Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}

fn take_code_unit(text: &mut &[u8]) -> Result<u32, &'static str> {
    let digits = text
        .split_off(..4)
        .ok_or("Bad unicode escape sequence in string: four digits expected.")?;
    digits
        .iter()
        .try_fold(0, |code, digit| Some(code * 16 + char::from(*digit).to_digit(16)?))
        .ok_or("Bad unicode escape sequence in string: hexadecimal digit expected.")
}
