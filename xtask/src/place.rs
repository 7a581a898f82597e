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

impl Place {
    pub fn new(file: &Arc<SourceFile>, span: Range<usize>) -> Place {
        // Files are far smaller than 4 GiB: see `MAX_FILE_BYTES`.
        let offset = |index| file.text.floor_char_boundary(index) as u32;
        Place { file: file.clone(), start: offset(span.start), end: offset(span.end) }
    }

    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// `file:line:column`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = &self.file.text[..self.start as usize];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        write!(f, "{}:{}:{column}", self.file.path, before.matches('\n').count() + 1)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
