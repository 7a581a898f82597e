//! The template syntax of CMake's `configure_file`, byte for byte.

use crate::cmake::is_off;

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    /// Leaves `${NAME}` alone, as scripts need.
    pub at_only: bool,
    /// Puts a backslash before each `"` of a value.
    pub escape_quotes: bool,
}

/// Where a template is malformed.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// From 1.
    pub line: usize,
    pub message: String,
}

/// Fills in `@NAME@`, `${NAME}`, `#cmakedefine` and `#cmakedefine01`. A name without a value is
/// empty. Every line of the result ends in a bare newline.
pub fn render(
    template: &[u8],
    style: Style,
    mut value: impl FnMut(&str) -> Option<String>,
) -> Result<Vec<u8>, Fault> {
    let mut out = Vec::with_capacity(template.len());
    for (index, line) in template.split_inclusive(|byte| *byte == b'\n').enumerate() {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let defined = define(line, &mut value);
        expand(defined.as_deref().unwrap_or(line), style, &mut value, &mut out)
            .map_err(|message| Fault { line: index + 1, message })?;
        out.push(b'\n');
    }
    Ok(out)
}

/// The line with its directive carried out, if it has one.
fn define(line: &[u8], value: &mut impl FnMut(&str) -> Option<String>) -> Option<Vec<u8>> {
    let (word, (directive, name)) = ["cmakedefine", "cmakedefine01"]
        .into_iter()
        .find_map(|word| Some((word, find_directive(line, word)?)))?;
    let is_on = value(name).is_some_and(|text| !is_off(&text));
    if word == "cmakedefine" && !is_on {
        return Some(format!("/* #undef {name} */").into_bytes());
    }
    let (mut out, mut rest) = (Vec::new(), line);
    while let Some(at) = rest.windows(directive.len()).position(|window| window == directive) {
        out.extend(&rest[..at + directive.len() - word.len()]);
        out.extend(b"define");
        rest = &rest[at + directive.len()..];
    }
    out.extend(rest);
    if word == "cmakedefine01" {
        out.extend(if is_on { b" 1" } else { b" 0" });
    }
    Some(out)
}

/// The first `# word NAME`: its text up to the end of the word, and the name.
fn find_directive<'a>(line: &'a [u8], word: &str) -> Option<(&'a [u8], &'a str)> {
    let is_blank = |byte| byte == b' ' || byte == b'\t';
    (0..line.len()).filter(|at| line[*at] == b'#').find_map(|at| {
        let rest = split(&line[at + 1..], is_blank).1.strip_prefix(word.as_bytes())?;
        let (gap, after) = split(rest, is_blank);
        let (name, _) = split(after, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        (!gap.is_empty())
            .then_some((&line[at..line.len() - rest.len()], str::from_utf8(name).ok()?))
    })
}

fn expand(
    line: &[u8],
    style: Style,
    value: &mut impl FnMut(&str) -> Option<String>,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let mut text_of = |name: &[u8]| {
        let text = value(&String::from_utf8_lossy(name)).unwrap_or_default();
        if style.escape_quotes { text.replace('"', "\\\"") } else { text }
    };
    // Where the name of each unclosed `${` starts in `out`.
    let mut open = Vec::new();
    let mut rest = line;
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        let name_and_tail = || split(after, is_in_name);
        match byte {
            b'$' if !style.at_only && name_and_tail().1.starts_with(b"{") => {
                let (kind, tail) = name_and_tail();
                if !kind.is_empty() && kind != b"CACHE" {
                    let kind = String::from_utf8_lossy(kind);
                    return Err(format!("a template cannot read `${kind}{{...}}`"));
                }
                open.push(out.len());
                rest = &tail[1..];
            }
            b'@' if matches!(name_and_tail(), ([_, ..], [b'@', ..])) => {
                let (name, tail) = name_and_tail();
                out.extend(text_of(name).bytes());
                rest = &tail[1..];
            }
            b'}' if !open.is_empty() => {
                let name = out.split_off(open.pop().unwrap_or_default());
                out.extend(text_of(&name).bytes());
            }
            _ if open.is_empty() || is_in_name(byte) || b"$\\".contains(&byte) => out.push(byte),
            _ => return Err(format!("a name in `${{...}}` cannot hold `{}`", byte.escape_ascii())),
        }
    }
    if open.is_empty() { Ok(()) } else { Err("a `${` is never closed".to_owned()) }
}

pub(super) fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/_.+-".contains(&byte)
}

/// The bytes at the start that pass `test`, and the rest.
fn split(bytes: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().take_while(|byte| test(**byte)).count())
}
