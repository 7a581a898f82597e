//! `file(STRINGS)`: the runs of text in a file.

use std::borrow::Cow;
use std::rc::Rc;

use bstr::ByteSlice;

use super::read::load;
use crate::commands::system::keywords::usage;
use crate::commands::system::places::in_source;
use crate::commands::text::lenient_integer;
use crate::regex::{self, Regex};
use crate::{Arg, Interpreter, PolicyState, Result, Symbol, Value, bail};

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Ascii,
    Utf8,
    /// Units of this many bytes.
    Little(usize),
    Big(usize),
}

/// The longer mark of UTF-32 starts with that of UTF-16, so it comes first.
const ENCODINGS: [(&str, &[u8], Encoding); 5] = [
    ("UTF-8", b"\xef\xbb\xbf", Encoding::Utf8),
    ("UTF-32LE", b"\xff\xfe\0\0", Encoding::Little(4)),
    ("UTF-32BE", b"\0\0\xfe\xff", Encoding::Big(4)),
    ("UTF-16LE", b"\xff\xfe", Encoding::Little(2)),
    ("UTF-16BE", b"\xfe\xff", Encoding::Big(2)),
];

#[derive(Default)]
struct Options {
    shortest: usize,
    longest: Option<usize>,
    count: Option<usize>,
    input: Option<usize>,
    output: Option<usize>,
    keep_newlines: bool,
    keep_hex: bool,
    regex: Option<Rc<Regex>>,
    encoding: Option<Encoding>,
}

pub fn strings(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, variable, options @ ..] = args else {
        return Err(usage("file(STRINGS <file> <variable> [<option>...])"));
    };
    let options = parse(cx, options)?;
    let warns = cx.policy(159) == PolicyState::Warn && cx.is_on("CMAKE_POLICY_WARNING_CMP0159");
    if warns && options.regex.is_some() {
        let consequence = "\nFor compatibility, CMake is leaving CMAKE_MATCH_<n> unchanged.";
        cx.warn_policy(159, "", consequence)?;
    }
    let path = in_source(cx, path);
    let mut bytes = load(cx, &path, 0, options.input.map(|limit| limit as u64))?;
    // CMake decodes these through a file in the build tree, so it never does in a script.
    if !options.keep_hex && !cx.is_script() {
        bytes = decode_records(&bytes).unwrap_or(bytes);
    }
    let (text, is_utf8) = decode(&bytes, options.encoding);
    let mut found = Found { options: &options, strings: Vec::new(), size: 0, last: None };
    found.scan(&text, is_utf8);
    if let Some(last) = found.last.filter(|_| cx.is_new(159)) {
        regex::clear_match(cx);
        match options.regex.as_ref().and_then(|regex| regex.captures(last)) {
            Some(captures) => regex::store_match(cx, &Value::from(last), &captures),
            None => cx.set(Symbol::MATCH_COUNT, ""),
        }
    }
    let escaped: Vec<_> = found.strings.iter().map(|string| string.replace(";", "\\;")).collect();
    cx.set(variable, escaped.join(&b';'));
    Ok(())
}

fn parse(cx: &mut Interpreter, args: &[Arg]) -> Result<Options> {
    let mut options = Options::default();
    let mut args = args.iter();
    while let Some(keyword) = args.next() {
        let mut number = || match args.clone().next() {
            None => Ok(None),
            Some(text) if text.trim_ascii_start().first().is_some_and(u8::is_ascii_digit) => {
                args.next();
                Ok(usize::try_from(lenient_integer(text)).ok())
            }
            Some(text) => bail!("{keyword} needs a number that is not negative, not `{text}`"),
        };
        match &keyword[..] {
            b"LENGTH_MINIMUM" => options.shortest = number()?.unwrap_or(0),
            b"LENGTH_MAXIMUM" => options.longest = number()?.filter(|&length| length > 0),
            b"LIMIT_COUNT" => options.count = number()?.filter(|&count| count > 0),
            b"LIMIT_INPUT" => options.input = number()?,
            b"LIMIT_OUTPUT" => options.output = number()?,
            b"NEWLINE_CONSUME" => options.keep_newlines = true,
            b"NO_HEX_CONVERSION" => options.keep_hex = true,
            b"REGEX" => {
                options.regex = args
                    .next()
                    .filter(|text| !text.is_empty())
                    .map(|text| regex::compile(cx, text))
                    .transpose()?
            }
            b"ENCODING" => {
                let Some(name) = args.next() else { break };
                match ENCODINGS.iter().find(|(known, ..)| name == known) {
                    Some(&(.., encoding)) => options.encoding = Some(encoding),
                    None => bail!("file(STRINGS) does not know the encoding `{name}`"),
                }
            }
            _ => bail!("file(STRINGS) has no option `{keyword}`"),
        }
    }
    Ok(options)
}

/// The text without its mark and its carriage returns, and whether it may hold UTF-8.
fn decode(bytes: &[u8], given: Option<Encoding>) -> (Cow<'_, [u8]>, bool) {
    let marked = ENCODINGS.iter().find(|(_, mark, _)| bytes.starts_with(mark));
    let bytes = &bytes[marked.map_or(0, |(_, mark, _)| mark.len())..];
    let encoding = given.or(marked.map(|&(.., encoding)| encoding)).unwrap_or(Encoding::Ascii);
    let narrow = |width, low: usize| {
        let is_narrow = |unit: &[u8]| (0..width).all(|index| index == low || unit[index] == 0);
        bytes.chunks_exact(width).map(|unit| if is_narrow(unit) { unit[low] } else { 0 }).collect()
    };
    let mut text = match encoding {
        Encoding::Ascii | Encoding::Utf8 => Cow::Borrowed(bytes),
        Encoding::Little(width) => Cow::Owned(narrow(width, 0)),
        Encoding::Big(width) => Cow::Owned(narrow(width, width - 1)),
    };
    if memchr::memchr(b'\r', &text).is_some() {
        text.to_mut().retain(|&byte| byte != b'\r');
    }
    (text, encoding == Encoding::Utf8)
}

struct Found<'a> {
    options: &'a Options,
    strings: Vec<&'a [u8]>,
    size: usize,
    /// The last string that passed the tests, even if there was no room for it.
    last: Option<&'a [u8]>,
}

impl<'a> Found<'a> {
    fn scan(&mut self, mut text: &'a [u8], is_utf8: bool) {
        let Options { keep_newlines, longest, .. } = *self.options;
        let longest = longest.unwrap_or(usize::MAX);
        while !text.is_empty() {
            let mut length = 0;
            while length < longest {
                length += match text.get(length) {
                    Some(b' '..=b'~' | b'\t') => 1,
                    Some(b'\n') if keep_newlines => 1,
                    Some(0x80..) if is_utf8 => match bstr::decode_utf8(&text[length..]) {
                        (Some(_), width) => width,
                        (None, _) => break,
                    },
                    _ => break,
                };
            }
            let (string, rest) = text.split_at(length);
            // An empty line counts, but the gap between two binary bytes does not.
            if (length > 0 || rest.starts_with(b"\n")) && !self.offer(string) {
                return;
            }
            text = if length >= longest { rest } else { rest.get(1..).unwrap_or_default() };
        }
    }

    /// Says whether there is room for more.
    fn offer(&mut self, string: &'a [u8]) -> bool {
        let options = self.options;
        if string.len() < options.shortest
            || options.regex.as_ref().is_some_and(|r| !r.is_match(string))
        {
            return true;
        }
        self.last = Some(string);
        self.size += string.len() + 1;
        if options.output.is_some_and(|limit| self.size >= limit) {
            return false;
        }
        self.strings.push(string);
        options.count != Some(self.strings.len())
    }
}

/// The data of an Intel Hex or Motorola S-record file, if that is what the bytes are.
fn decode_records(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut data = Vec::new();
    for line in bytes.lines() {
        // Each record starts with its length and an address, and ends with a checksum.
        let (digits, header) = match line {
            [b':', digits @ ..] => (digits, 4),
            [b'S', b'0' | b'1' | b'5' | b'9', digits @ ..] => (digits, 3),
            [b'S', b'2' | b'8', digits @ ..] => (digits, 4),
            [b'S', b'3' | b'7', digits @ ..] => (digits, 5),
            _ => return None,
        };
        let record = digits.chunks(2).map(|pair| u8::from_str_radix(pair.to_str().ok()?, 16).ok());
        let record: Vec<_> = record.collect::<Option<_>>()?;
        let content = record.get(header..record.len().checked_sub(1)?)?;
        if if line[0] == b':' { record[3] == 0 } else { matches!(line[1], b'1'..=b'3') } {
            data.extend_from_slice(content);
        }
    }
    Some(data)
}
