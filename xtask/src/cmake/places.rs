//! The interpreter's lines and errors as ours.

use std::collections::HashMap;
use std::sync::Arc;

use offconf_cmake::{FileId, Files};

use crate::error::Error;
use crate::place::{Place, SourceFile};

pub struct Places<'a> {
    files: &'a Files,
    read: HashMap<FileId, Lines>,
}

struct Lines {
    file: Arc<SourceFile>,
    starts: Vec<usize>,
}

impl<'a> Places<'a> {
    pub fn new(files: &'a Files) -> Places<'a> {
        Places { files, read: HashMap::new() }
    }

    /// The whole line. What no file's command set has none.
    pub fn of(&mut self, place: offconf_cmake::Place) -> Option<Place> {
        let text = self.files.text(place.file)?;
        let Lines { file, starts } = self.read.entry(place.file).or_insert_with(|| {
            let (path, text) = (self.files.path(place.file).text(), text.text().into_owned());
            let starts =
                [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
            Lines { file: Arc::new(SourceFile { path: path.as_ref().into(), text }), starts }
        });
        let start = *starts.get((place.line as usize).checked_sub(1)?)?;
        let line = file.text[start..].lines().next().unwrap_or_default();
        Some(Place::new(
            file,
            start + line.len() - line.trim_start().len()..start + line.trim_end().len(),
        ))
    }
}

impl From<offconf_cmake::Error> for Error {
    fn from(error: offconf_cmake::Error) -> Error {
        let mut ours = Error::new(error.message.trim_end());
        if let Some(frame) = error.stack.first() {
            let line = frame.text.as_deref().unwrap_or_default();
            // Only this line is shown, so those before it may be empty.
            let text = "\n".repeat(frame.line.saturating_sub(1) as usize) + line;
            let span = text.len() - line.trim_start().len()..text.len();
            let path = frame.path.to_string_lossy().as_ref().into();
            ours = ours.at(&Place::new(&Arc::new(SourceFile { path, text }), span));
        }
        error.calls().into_iter().chain(error.help.iter().cloned()).fold(ours, Error::help)
    }
}
