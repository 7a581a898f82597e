//! Text and paths, with references in place of this run's folders and markers.

use camino::Utf8Path;

use super::Sketcher;
use crate::import::document::literal;
use crate::import::switches::Values;
use crate::{from_cmake, lexical};

impl Sketcher<'_> {
    /// A flag, an argument or a value.
    pub(super) fn text(&self, text: &str) -> String {
        let (source, build) = (&self.run.source, &self.run.build);
        let mut text = literal(text)
            .replace(build.join(from_cmake::COMMAND).as_str(), "${offconf.path}")
            .replace(build.as_str(), "${build}")
            .replace(&literal(source.as_str()), "${source}");
        for switch in self.switches {
            if let Values::Text(marker) = &switch.values {
                text = text.replace(marker, &format!("${{{}}}", switch.name));
            }
        }
        text
    }

    /// A file or a folder, for a key that takes paths.
    pub(super) fn path(&self, path: &str) -> String {
        let path = lexical::tidy(&self.run.build.join(path));
        if !self.is_near(&path) {
            return self.text(path.as_str());
        }
        let way = lexical::between(&self.run.source, &path);
        if way == "" { ".".to_owned() } else { self.text(way.as_str()) }
    }

    /// The same for a key that also takes globs.
    pub(super) fn file(&self, path: &str) -> String {
        let path = self.path(path).replace('[', "[[]");
        if path.starts_with('!') { format!("./{path}") } else { path }
    }

    /// A project may be one folder of a repository, and use its neighbours.
    pub(super) fn is_near(&self, path: &Utf8Path) -> bool {
        let parent = self.run.source.parent().filter(|parent| parent.iter().count() > 2);
        path.starts_with(parent.unwrap_or(&self.run.source)) && !path.starts_with(&self.run.build)
    }
}
