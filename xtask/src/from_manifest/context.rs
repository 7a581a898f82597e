//! All that a manifest's project rests on.

use camino::Utf8Path;

use crate::decide::Decisions;
use crate::facts::Facts;
use crate::lexical;
use crate::manifest::{Manifest, Text};
use crate::options::Options;
use crate::project::{Named, Platform};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    pub facts: &'a Facts,
    pub decisions: &'a Decisions,
    /// The build directory, which is absolute.
    pub build: &'a Utf8Path,
    /// This program, for steps that call back into it.
    pub program: &'a Utf8Path,
}

impl<'a> Context<'a> {
    /// The rest of a path that lies in the build directory.
    pub fn in_build(self, path: &str) -> Option<&str> {
        lexical::under(path, self.build)
    }

    /// A file of the sources or of the build directory, as a step names it.
    pub fn input(self, file: &Text) -> String {
        self.in_build(file.as_str()).map_or_else(|| file.path().into(), String::from)
    }

    /// Whether a path lies in the sources or the build directory, which an installed file must not name.
    pub fn is_ours(self, path: &Utf8Path) -> bool {
        path.starts_with(self.build) || path.starts_with(&self.manifest.folder)
    }

    pub fn platform(self) -> Platform<'a> {
        let found = self.facts.gpu.libraries.values().filter_map(|search| search.found());
        let stubs = found.filter(|library| library.stub).filter_map(|stub| stub.path.parent());
        Platform {
            target: &self.facts.toolchain.target,
            stub_folders: stubs.map(Utf8Path::to_owned).collect(),
        }
    }
}

pub fn named(text: &Text) -> Named {
    Named { name: text.value.clone(), place: Some(text.place.clone()) }
}

pub fn strings(texts: &[Text]) -> Vec<String> {
    texts.iter().map(|text| text.value.clone()).collect()
}
