//! Templates, as `configure_file` fills them in: `@NAME@`, `${NAME}`, `#cmakedefine` and
//! `#cmakedefine01`. [`render`] needs no interpreter, and takes linear time.

use std::fmt;

use bstr::ByteSlice;

use crate::value::{LONGEST, is_off};
use crate::{Interpreter, Key, Value};

/// How many `${` may be open at once.
const DEEPEST: usize = 100;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Leaves `${NAME}` alone, as scripts need.
    pub at_only: bool,
    /// Puts a backslash before each `"` of a value.
    pub escape_quotes: bool,
    pub line_ends: LineEnds,
}

/// What becomes of the template's own line ends. Those within values are never changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LineEnds {
    /// Every line, even the last, ends in `\n`, as from `configure_file`.
    #[default]
    Lf,
    /// Every line, even the last, ends in `\r\n`.
    CrLf,
    /// Like `Lf`, but a last line without an end gets none, as from `file(CONFIGURE)`.
    LfIfEnded,
    /// They stay as they are, as in `string(CONFIGURE)`.
    Kept,
}

/// How a template mentions a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mention {
    /// `#cmakedefine NAME` or `#cmakedefine01 NAME`
    Define,
    /// `@NAME@`
    AtSigns,
    /// `${NAME}`
    Braces,
    /// `$CACHE{NAME}`
    Cache,
    /// `$ENV{NAME}`
    Environment,
}

/// Why a template could not be filled in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// In bytes from the start of the template.
    pub offset: usize,
    pub message: String,
}

impl Fault {
    /// The line of the template that was given, from 1.
    pub fn line(&self, template: &[u8]) -> usize {
        1 + memchr::memchr_iter(b'\n', &template[..self.offset.min(template.len())]).count()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// Fills in a template. A name without a value is empty; an error of `lookup` becomes the fault.
pub fn render<V: AsRef<[u8]>>(
    template: &[u8],
    options: Options,
    lookup: impl FnMut(Mention, &[u8]) -> Result<Option<V>, String>,
) -> Result<Vec<u8>, Fault> {
    let is_wide = [&b"\xff\xfe"[..], b"\xfe\xff", b"\0\0\xfe\xff"]
        .iter()
        .any(|mark| template.starts_with(mark));
    if is_wide && options.line_ends != LineEnds::Kept {
        return Err(fault(0, "the template is in UTF-16 or UTF-32; save it as UTF-8"));
    }
    let output = Vec::with_capacity(template.len() + 64);
    let mut renderer = Renderer { template, options, lookup, output, open: Vec::new() };
    let mut start = 0;
    for whole_line in template.split_inclusive(|byte| *byte == b'\n') {
        let mut line = whole_line.strip_suffix(b"\n").unwrap_or(whole_line);
        let end: &[u8] = match options.line_ends {
            LineEnds::Lf => b"\n",
            LineEnds::CrLf => b"\r\n",
            LineEnds::LfIfEnded | LineEnds::Kept => &whole_line[line.len()..],
        };
        if options.line_ends != LineEnds::Kept {
            line = line.strip_suffix(b"\r").unwrap_or(line);
            // CMake drops what follows a NUL byte.
            line = &line[..line.find_byte(0).unwrap_or(line.len())];
        }
        renderer.line(line, start)?;
        if options.line_ends != LineEnds::Kept {
            renderer.check_closed()?;
        }
        renderer.output.extend_from_slice(end);
        start += whole_line.len();
    }
    renderer.check_closed()?;
    Ok(renderer.output)
}

/// Fills in a template from a script's variables.
pub fn configure(
    cx: &mut Interpreter,
    template: &[u8],
    options: Options,
) -> Result<Vec<u8>, Fault> {
    render(template, options, |mention, name| {
        Ok(match mention {
            Mention::Environment => cx.env(name),
            Mention::Cache => cx.cache_entry(name).map(|entry| entry.value.clone()),
            _ if name == b"CMAKE_CURRENT_LIST_LINE" => Some(Value::from(cx.place().line as usize)),
            Mention::Define => cx.get(name).cloned(),
            Mention::AtSigns | Mention::Braces => match cx.referenced(Key::Text(name)) {
                Ok(value) => Some(value),
                Err(error) => {
                    cx.send_error(error);
                    None
                }
            },
        })
    })
}

/// Whether a name between `@` signs can hold this byte.
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'_' | b'.' | b'+' | b'-')
}

struct Renderer<'a, Lookup> {
    template: &'a [u8],
    options: Options,
    lookup: Lookup,
    output: Vec<u8>,
    open: Vec<Reference>,
}

/// A `${` whose name is being collected at the end of the output.
struct Reference {
    mention: Mention,
    offset: usize,
    name_start: usize,
}

/// `#cmakedefine NAME` or `#cmakedefine01 NAME`, anywhere in a line.
struct Directive<'a> {
    /// From the `#` to the end of the word.
    text: &'a [u8],
    word: &'static [u8],
    name: &'a [u8],
}

impl<V, Lookup> Renderer<'_, Lookup>
where
    V: AsRef<[u8]>,
    Lookup: FnMut(Mention, &[u8]) -> Result<Option<V>, String>,
{
    fn line(&mut self, line: &[u8], start: usize) -> Result<(), Fault> {
        let Some(directive) = Directive::find(line, b"cmakedefine")
            .or_else(|| Directive::find(line, b"cmakedefine01"))
        else {
            return self.expand(start, start + line.len());
        };
        let value = (self.lookup)(Mention::Define, directive.name);
        let value = value.map_err(|message| fault(start, message))?;
        let is_on = value.is_some_and(|value| !is_off(value.as_ref()));
        let is_numeric = directive.word.ends_with(b"01");
        if !is_on && !is_numeric {
            self.output.extend([b"/* #undef ", directive.name, b" */"].concat());
            return Ok(());
        }
        let mut copied = start;
        for found in line.find_iter(directive.text) {
            let end = start + found + directive.text.len();
            self.expand(copied, end - directive.word.len())?;
            self.output.extend_from_slice(b"define");
            copied = end;
        }
        self.expand(copied, start + line.len())?;
        if is_numeric {
            self.output.extend_from_slice(if is_on { b" 1" } else { b" 0" });
        }
        Ok(())
    }

    /// Replaces the references in a part of the template.
    fn expand(&mut self, mut at: usize, end: usize) -> Result<(), Fault> {
        let text = &self.template[..end];
        while at < end {
            if self.open.is_empty() {
                let plain = memchr::memchr2(b'@', b'$', &text[at..]).unwrap_or(end - at);
                self.output.extend_from_slice(&text[at..at + plain]);
                at += plain;
            }
            let Some(&byte) = text.get(at) else { break };
            let (word, after_word) = match byte {
                b'@' | b'$' => split_while(&text[at + 1..], is_in_name),
                _ => Default::default(),
            };
            match (byte, after_word.first()) {
                (b'@', Some(b'@')) if !word.is_empty() => {
                    self.substitute(Mention::AtSigns, word, at)?;
                    at += word.len() + 1;
                }
                (b'$', Some(b'{')) if !self.options.at_only => {
                    self.begin_reference(word, at)?;
                    at += word.len() + 1;
                }
                (b'}', _) => self.end_reference()?,
                _ if self.open.is_empty() || is_in_name(byte) || b"$\\".contains(&byte) => {
                    self.output.push(byte);
                }
                _ => {
                    let byte = byte.escape_ascii();
                    return Err(fault(at, format!("a name in `${{...}}` cannot hold `{byte}`")));
                }
            }
            at += 1;
        }
        Ok(())
    }

    fn begin_reference(&mut self, word: &[u8], offset: usize) -> Result<(), Fault> {
        let mention = match word {
            b"" => Mention::Braces,
            b"CACHE" => Mention::Cache,
            b"ENV" => Mention::Environment,
            _ => {
                let message = format!("a template cannot read `${}{{...}}`", word.as_bstr());
                return Err(fault(offset, message));
            }
        };
        if self.open.len() == DEEPEST {
            return Err(fault(offset, format!("`${{` is nested more than {DEEPEST} deep")));
        }
        self.open.push(Reference { mention, offset, name_start: self.output.len() });
        Ok(())
    }

    fn end_reference(&mut self) -> Result<(), Fault> {
        let Some(reference) = self.open.pop() else { return Ok(()) };
        let name = self.output.split_off(reference.name_start);
        self.substitute(reference.mention, &name, reference.offset)
    }

    fn substitute(&mut self, mention: Mention, name: &[u8], offset: usize) -> Result<(), Fault> {
        let value = (self.lookup)(mention, name).map_err(|message| fault(offset, message))?;
        let value = value.as_ref().map_or(&[][..], AsRef::as_ref);
        if self.output.len() + value.len() > LONGEST {
            return Err(fault(offset, format!("the result would be over {} MiB", LONGEST >> 20)));
        }
        if self.options.escape_quotes {
            value.replace_into(b"\"", b"\\\"", &mut self.output);
        } else {
            self.output.extend_from_slice(value);
        }
        Ok(())
    }

    fn check_closed(&self) -> Result<(), Fault> {
        match self.open.last() {
            Some(reference) => Err(fault(reference.offset, "a `${` is never closed")),
            None => Ok(()),
        }
    }
}

impl<'a> Directive<'a> {
    fn find(line: &'a [u8], word: &'static [u8]) -> Option<Self> {
        let is_blank = |byte| byte == b' ' || byte == b'\t';
        memchr::memchr_iter(b'#', line).find_map(|hash| {
            let rest = split_while(&line[hash + 1..], is_blank).1.strip_prefix(word)?;
            let (gap, after) = split_while(rest, is_blank);
            if gap.is_empty() {
                return None;
            }
            let (name, _) = split_while(after, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
            Some(Self { text: &line[hash..line.len() - rest.len()], word, name })
        })
    }
}

/// The bytes at the start that pass `test`, and the rest.
fn split_while(bytes: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().take_while(|byte| test(**byte)).count())
}

fn fault(offset: usize, message: impl Into<String>) -> Fault {
    Fault { offset, message: message.into() }
}
