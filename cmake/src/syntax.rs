//! Reads a file into its commands and their arguments, as they were written.

use bstr::ByteSlice;

use crate::value::Value;

#[derive(Debug, Default)]
pub struct Parsed {
    pub invocations: Vec<Invocation>,
    /// The line and column of each argument that touches the one before it.
    pub unseparated: Vec<(u32, usize)>,
}

#[derive(Debug, Clone)]
pub struct Invocation {
    pub name: Value,
    pub line: u32,
    pub last_line: u32,
    pub words: Vec<Word>,
}

/// An argument before its escapes and variables are replaced.
#[derive(Debug, Clone)]
pub struct Word {
    /// Without the quotes or brackets.
    pub text: Value,
    pub quoting: Quoting,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Quotes,
    Brackets,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub line: u32,
    pub message: String,
    pub help: &'static str,
}

/// A file's bytes as `parse` takes them: with no byte-order mark, and with Unix line ends.
pub fn decode(mut bytes: Vec<u8>) -> Result<Value, SyntaxError> {
    let wide_marks: [&[u8]; 3] = [b"\xFF\xFE", b"\xFE\xFF", b"\0\0\xFE\xFF"];
    if wide_marks.iter().any(|mark| bytes.starts_with(mark)) {
        let message = "the file is UTF-16 or UTF-32 text".into();
        return Err(SyntaxError { line: 1, message, help: "save it as UTF-8" });
    }
    if bytes.starts_with(b"\xEF\xBB\xBF") {
        bytes.drain(..3);
    }
    if bytes.contains(&b'\r') {
        bytes = bytes.replace(b"\r\n", b"\n");
    }
    Ok(bytes.into())
}

/// Whether the text has several lines, which end as those of classic Mac OS did.
pub fn has_only_carriage_returns(text: &[u8]) -> bool {
    !text.contains(&b'\n') && text.trim_ascii_end().contains(&b'\r')
}

pub fn parse(source: &Value) -> Result<Parsed, SyntaxError> {
    let mut parser = Parser { source, text: source, at: 0, line: 1, parsed: Parsed::default() };
    parser.file()?;
    Ok(parser.parsed)
}

struct Parser<'a> {
    source: &'a Value,
    text: &'a [u8],
    at: usize,
    line: u32,
    parsed: Parsed,
}

/// What an argument that starts here would touch.
#[derive(Clone, Copy, PartialEq)]
enum Touching {
    Nothing,
    Argument,
    Brackets,
}

/// The bytes that stand for themselves anywhere in an unquoted argument.
static IS_ORDINARY: [bool; 256] = {
    let mut table = [true; 256];
    let special = b" \0\t\r\n()#\\\"[=$";
    let mut index = 0;
    while index < special.len() {
        table[special[index] as usize] = false;
        index += 1;
    }
    table
};

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

impl Parser<'_> {
    fn file(&mut self) -> Result<(), SyntaxError> {
        let mut starts_line = true;
        while let Some(byte) = self.text.get(self.at) {
            match byte {
                _ if is_blank(byte) => self.at += 1,
                b'\n' => {
                    self.advance_to(self.at + 1);
                    starts_line = true;
                }
                b'#' => starts_line &= !self.comment()?,
                _ if !is_name_byte(byte) || byte.is_ascii_digit() => {
                    return Err(self.unexpected("a command's name"));
                }
                _ if !starts_line => return Err(self.unexpected("the end of the line")),
                _ => {
                    self.invocation()?;
                    starts_line = false;
                }
            }
        }
        Ok(())
    }

    fn invocation(&mut self) -> Result<(), SyntaxError> {
        let (line, name_end) = (self.line, self.skip(self.at, is_name_byte));
        let name = self.source.share(self.at..name_end);
        self.at = self.skip(name_end, is_blank);
        if self.text.get(self.at) != Some(&b'(') {
            return Err(self.unexpected(&format!("`(` after `{name}`")));
        }
        self.at += 1;
        let Some(words) = self.words()? else {
            let message = format!("the arguments of `{name}` never end");
            return Err(SyntaxError { line, message, help: "add the missing `)`" });
        };
        self.parsed.invocations.push(Invocation { name, line, last_line: self.line, words });
        Ok(())
    }

    /// The arguments up to the closing parenthesis, or `None` if the file ends first.
    fn words(&mut self) -> Result<Option<Vec<Word>>, SyntaxError> {
        let (mut words, mut open, mut touching) = (Vec::new(), 0usize, Touching::Nothing);
        while let Some(byte) = self.text.get(self.at) {
            let (start, line) = (self.at, self.line);
            touching = match byte {
                b' ' | b'\t' | b'\r' | b'\n' => {
                    self.line += u32::from(*byte == b'\n');
                    self.at = self.skip(start + 1, is_blank);
                    Touching::Nothing
                }
                b'#' if self.comment()? => Touching::Brackets,
                b'#' => Touching::Nothing,
                b')' if open == 0 => {
                    self.at += 1;
                    return Ok(Some(words));
                }
                b'(' | b')' => {
                    self.at += 1;
                    let text = self.source.share(start..self.at);
                    words.push(Word { text, quoting: Quoting::None, line });
                    open = if *byte == b'(' { open + 1 } else { open - 1 };
                    if *byte == b'(' { Touching::Nothing } else { Touching::Argument }
                }
                _ => {
                    let (text, quoting) = self.word()?;
                    words.push(Word { text, quoting, line });
                    let in_brackets = quoting == Quoting::Brackets;
                    if touching != Touching::Nothing {
                        self.touch(start, line, in_brackets || touching == Touching::Brackets)?;
                    }
                    if in_brackets { Touching::Brackets } else { Touching::Argument }
                }
            };
        }
        Ok(None)
    }

    fn touch(&mut self, start: usize, line: u32, is_error: bool) -> Result<(), SyntaxError> {
        if is_error {
            let message = "an argument touches the one before it".into();
            return Err(SyntaxError { line, message, help: "put a space between them" });
        }
        let line_start = memchr::memrchr(b'\n', &self.text[..start]).map_or(0, |end| end + 1);
        self.parsed.unseparated.push((line, start - line_start + 1));
        Ok(())
    }

    fn word(&mut self) -> Result<(Value, Quoting), SyntaxError> {
        if self.text[self.at] == b'"' {
            return Ok((self.quoted()?, Quoting::Quotes));
        }
        if let Some(text) = self.bracketed(self.at)? {
            return Ok((text, Quoting::Brackets));
        }
        let (start, end) = (self.at, self.unquoted_end());
        if end == start {
            return Err(self.unexpected("an argument"));
        }
        self.at = end;
        Ok((self.source.share(start..end), Quoting::None))
    }

    fn unquoted_end(&self) -> usize {
        let mut at = self.at;
        if self.text[at] == b'[' {
            // `[=` is the start of an argument only if something ordinary follows.
            match self.unquoted_part(self.skip(at + 1, |byte| *byte == b'=')) {
                Some(end) => at = end,
                None => return at + 1,
            }
        }
        loop {
            at = self.skip(at, |byte| IS_ORDINARY[usize::from(*byte)]);
            match self.text.get(at) {
                Some(b'[' | b'=') => at += 1,
                _ => match self.unquoted_part(at) {
                    Some(end) => at = end,
                    None => return at,
                },
            }
        }
    }

    /// The end of a character, or of a quoted stretch as in `-Da="b c"`, which keeps its quotes.
    fn unquoted_part(&self, start: usize) -> Option<usize> {
        if *self.text.get(start)? != b'"' {
            return self.character(start);
        }
        let mut at = start + 1;
        loop {
            match self.text.get(at)? {
                b'"' => return Some(at + 1),
                b' ' | b'\t' | b'[' | b'=' => at += 1,
                _ => at = self.character(at)?,
            }
        }
    }

    /// The end of an ordinary byte, an escape, or a reference in the style of `$(MAKE)`.
    fn character(&self, at: usize) -> Option<usize> {
        match (self.text[at], self.text.get(at + 1)) {
            (b'\\', None | Some(b'\0' | b'\n')) => None,
            (b'\\', _) => Some(at + 2),
            (b'$', Some(b'(')) => {
                let end = self.skip(at + 2, is_name_byte);
                Some(if self.text.get(end) == Some(&b')') { end + 1 } else { at + 1 })
            }
            (b'$', _) => Some(at + 1),
            (byte, _) => IS_ORDINARY[usize::from(byte)].then_some(at + 1),
        }
    }

    fn quoted(&mut self) -> Result<Value, SyntaxError> {
        // What came before the last backslash that ended a line.
        let mut joined = Vec::new();
        let (mut start, mut at) = (self.at + 1, self.at + 1);
        loop {
            let rest = self.text.get(at..).unwrap_or_default();
            let Some(offset) = memchr::memchr2(b'"', b'\\', rest) else {
                return Err(self.error("this quote is never closed", "add the missing `\"`"));
            };
            at += offset;
            if self.text[at] == b'"' {
                break;
            }
            if self.text.get(at + 1) == Some(&b'\n') {
                joined.extend_from_slice(&self.text[start..at]);
                start = at + 2;
            }
            at += 2;
        }
        self.advance_to(at + 1);
        if joined.is_empty() {
            return Ok(self.source.share(start..at));
        }
        joined.extend_from_slice(&self.text[start..at]);
        Ok(joined.into())
    }

    /// The text between `[==[` and `]==]`, if such a bracket opens at `open`.
    fn bracketed(&mut self, open: usize) -> Result<Option<Value>, SyntaxError> {
        if self.text.get(open) != Some(&b'[') {
            return Ok(None);
        }
        let second = self.skip(open + 1, |byte| *byte == b'=');
        if self.text.get(second) != Some(&b'[') {
            return Ok(None);
        }
        let close = [b"]", &self.text[open + 1..second], b"]"].concat();
        let start = second + 1 + usize::from(self.text.get(second + 1) == Some(&b'\n'));
        let Some(length) = self.text[start..].find(&close) else {
            let help = "close it with as many `=` between two `]` as it opens with";
            return Err(self.error("this bracket is never closed", help));
        };
        self.advance_to(start + length + close.len());
        Ok(Some(self.source.share(start..start + length)))
    }

    /// Skips a comment, and says whether it was in brackets.
    fn comment(&mut self) -> Result<bool, SyntaxError> {
        if self.bracketed(self.at + 1)?.is_some() {
            return Ok(true);
        }
        let rest = &self.text[self.at..];
        self.at += memchr::memchr2(b'\n', b'\0', rest).unwrap_or(rest.len());
        Ok(false)
    }

    fn skip(&self, from: usize, wanted: impl Fn(&u8) -> bool) -> usize {
        from + self.text[from..].iter().take_while(|byte| wanted(byte)).count()
    }

    fn advance_to(&mut self, end: usize) {
        self.line += self.text[self.at..end].iter().filter(|byte| **byte == b'\n').count() as u32;
        self.at = end;
    }

    fn error(&self, message: impl Into<String>, help: &'static str) -> SyntaxError {
        SyntaxError { line: self.line, message: message.into(), help }
    }

    fn unexpected(&self, expected: &str) -> SyntaxError {
        let found = match self.text[self.at..].chars().next() {
            None => "the end of the file".into(),
            Some('\n') => "the end of the line".into(),
            Some(found) if found.is_ascii_graphic() => format!("`{found}`"),
            Some(found) => format!("the character U+{:04X}", u32::from(found)),
        };
        let help = "write one command to a line, as `name(argument \"another argument\")`";
        self.error(format!("expected {expected}, but found {found}"), help)
    }
}
