//! Files that users type, and positions in them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;

pub struct SourceFile {
    pub path: Utf8PathBuf,
    pub text: String,
}

#[derive(Clone)]
pub struct Place {
    pub file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl SourceFile {
    /// Reads UTF-8 text and drops a byte-order mark. The error is a whole sentence for the user.
    pub fn read(host: &Host, path: &Utf8Path) -> Result<Arc<SourceFile>, String> {
        let bytes = host.read(path).map_err(|error| format!("cannot read {path}: {error}"))?;
        check_saved_form(path, &bytes)?;
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
            format!("{path}:{line} is not UTF-8 text; save the file as UTF-8")
        })?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Arc::new(SourceFile { path: path.to_owned(), text }))
    }

    pub fn folder(&self) -> &Utf8Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// Refuses text in UTF-16 or UTF-32, or with CR line ends, which would be read as something else.
pub fn check_saved_form(path: &Utf8Path, bytes: &[u8]) -> Result<(), String> {
    let is_wide = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_wide || bytes.iter().take(4).any(|byte| *byte == 0) {
        return Err(format!("{path} is not UTF-8 text, but UTF-16 or binary; save it as UTF-8"));
    }
    if !bytes.contains(&b'\r') {
        return Ok(());
    }
    // A CR here and there is content, as in a script that draws a progress bar.
    let lone =
        bytes.windows(2).filter(|pair| matches!(pair, [b'\r', next] if !b"\r\n".contains(next)));
    if lone.count() >= bytes.iter().filter(|byte| **byte == b'\n').count().max(1) {
        return Err(format!(
            "{path} ends its lines with a carriage return (CR) alone; save it with LF or CRLF line ends"
        ));
    }
    Ok(())
}

impl Place {
    pub fn new(file: &Arc<SourceFile>, span: Range<usize>) -> Place {
        // Files are far smaller than 4 GiB: see `MAX_FILE_BYTES`.
        let offset = |index| file.text.floor_char_boundary(index) as u32;
        Place { file: file.clone(), start: offset(span.start), end: offset(span.end) }
    }

    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Both from 1. This reads the file up to the place.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = &self.file.text[..self.start as usize];
        let line = before.bytes().filter(|byte| *byte == b'\n').count() + 1;
        (line, before[self.whole_lines().start..].chars().count() + 1)
    }

    /// The span of the lines that it lies on.
    pub fn whole_lines(&self) -> Range<usize> {
        let (text, span) = (&self.file.text, self.span());
        let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
        start..text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline + 1)
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        self.span() == other.span() && self.file.path == other.file.path
    }
}

/// `file:line:column`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.line_and_column();
        write!(f, "{}:{line}:{column}", self.file.path)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::check_saved_form;

    #[test]
    fn names_what_is_wrong_with_the_way_a_file_was_saved() {
        let cases: [(&[u8], &str); 9] = [
            (b"", ""),
            (b"a\r\nb\r\r\n", ""),
            (b"caf\xe9\n", ""),
            (b"#!/bin/sh\nprintf '\r%s'\n", ""),
            (b"a\rb\r", "(CR)"),
            (b"a\rb\n", "(CR)"),
            (b"\xff\xfea\0", "UTF-16"),
            (b"\0a\0b", "UTF-16"),
            (b"a\0\0\0", "UTF-16"),
        ];
        for (bytes, cause) in cases {
            let said = check_saved_form("file".into(), bytes).err().unwrap_or_default();
            let is_right = said.contains(cause) && said.is_empty() == cause.is_empty();
            assert!(is_right, "{}: {said}", bytes.escape_ascii());
        }
    }
}
