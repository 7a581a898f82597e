//! Naming the lines of a project's files.

use camino::Utf8Path;

use crate::error::Result;
use crate::from_cmake::origins::{self, Cache, Line, Origins};
use crate::write::ninja;

/// What configure kept of a CMake project's lines.
pub struct Lines<'a> {
    pub origins: Origins,
    pub cache: Cache,
    source: &'a Utf8Path,
    build: &'a Utf8Path,
}

impl<'a> Lines<'a> {
    /// A manifest has none.
    pub fn read(source: &'a Utf8Path, build: &'a Utf8Path) -> Result<Option<Self>> {
        if !build.join(origins::PATH).exists() {
            return Ok(None);
        }
        let (all, cache) =
            (origins::read(build, origins::PATH)?, origins::read(build, origins::CACHE_PATH)?);
        Ok(Some(Lines { origins: all, cache, source, build }))
    }

    pub fn locate(&self, line: Line) -> Option<(&str, u32)> {
        let (file, number) = line?;
        Some((self.origins.files.get(file)?, number))
    }

    /// `file:line`, and its text unless the file has changed since.
    pub fn show(&self, (path, number): (&str, u32)) -> String {
        let changed = |path: &Utf8Path| path.metadata().and_then(|it| it.modified()).ok();
        let is_same = changed(path.as_ref()) <= changed(&self.build.join(ninja::STAMP));
        let bytes = std::fs::read(path).ok().filter(|_| is_same).unwrap_or_default();
        let (path, text) = (self.short(path), String::from_utf8_lossy(&bytes));
        match text.lines().nth(number as usize - 1) {
            Some(line) => {
                format!("{path}:{number}: {}", line.trim_start_matches('\u{feff}').trim())
            }
            None => format!("{path}:{number}"),
        }
    }

    /// From the top source folder, if it lies there.
    pub fn short<'p>(&self, path: &'p str) -> &'p str {
        crate::lexical::under(path, self.source).unwrap_or(path)
    }
}
