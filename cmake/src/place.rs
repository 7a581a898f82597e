//! Where things happen: files and their lines.

use bstr::ByteSlice;

use crate::error::Frame;
use crate::value::Value;

/// A line of a file, small enough to keep with every variable. The default is no place: what the
/// caller or the interpreter itself set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: FileId,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// Every file that was run.
pub struct Files(Vec<File>);

struct File {
    path: Value,
    text: Option<Value>,
}

/// How much of a line an error shows.
const LONGEST_LINE: usize = 400;

impl Default for Files {
    fn default() -> Files {
        Files(vec![File { path: Value::EMPTY, text: None }])
    }
}

impl Files {
    pub(crate) fn add(&mut self, path: Value, text: Option<Value>) -> FileId {
        self.0.push(File { path, text });
        FileId(self.0.len() as u32 - 1)
    }

    pub fn path(&self, file: FileId) -> &Value {
        &self.0[file.0 as usize].path
    }

    /// The bytes that were run, without a byte-order mark.
    pub fn text(&self, file: FileId) -> Option<&Value> {
        self.0[file.0 as usize].text.as_ref()
    }

    pub fn frame(&self, place: Place, command: &[u8]) -> Frame {
        let line = self.text(place.file).and_then(|text| {
            let line = text.lines().nth(place.line.checked_sub(1)? as usize)?;
            Some(line[..line.len().min(LONGEST_LINE)].to_str_lossy().trim_end().to_owned())
        });
        Frame { text: line, ..self.frame_without_text(place, command) }
    }

    pub(crate) fn frame_without_text(&self, place: Place, command: &[u8]) -> Frame {
        Frame {
            path: self.path(place.file).path().to_owned(),
            line: place.line,
            command: command.to_str_lossy().into_owned(),
            text: None,
        }
    }
}
