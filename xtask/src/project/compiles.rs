//! Sources with their final command line, and where their objects go.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::languages::{FortranFamily, Language};

/// Under an object folder, these stand for the build directory, `..` and `/`.
pub const GENERATED_FOLDER: &str = ".generated";
const PARENT_FOLDER: &str = "__";
const ROOT_FOLDER: &str = "_";

/// Sources that share one command line. Each has an entry in the compilation database.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Compiles {
    #[serde(skip)]
    pub language: Language,
    /// What goes before the compiler, and is left out of the compilation database.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub launcher: Vec<String>,
    /// The compiler and its flags, without `stage`, source, output or depfile.
    pub command: Vec<String>,
    /// `-c`, or what takes its place, such as nvcc's `-ptx`.
    pub stage: &'static str,
    /// The folder that relative sources start at.
    pub source_dir: String,
    pub sources: Vec<String>,
    pub object_dir: String,
    /// `.o` or `.bc`.
    pub suffix: &'static str,
    /// The object of each source, where `object_dir` and `suffix` do not give it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named_objects: Vec<String>,
    /// Files whose change compiles them again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    /// What else a compile writes. Only a group of one source has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub further_outputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// Outputs, such as generated headers, that must exist first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// Programs and libraries of the machine that the objects rest on.
    #[serde(skip)]
    pub tools: Vec<String>,
    /// The compilation database leaves them out.
    #[serde(skip)]
    pub is_unlisted: bool,
    /// Whether the compiler can be asked to list the headers that it reads.
    #[serde(skip)]
    pub writes_depfile: bool,
    /// Fortran sources have these, and are scanned in place of a depfile.
    #[serde(skip)]
    pub modules: Option<Modules>,
}

/// The part of [`Compiles`] that gives the path of each source and object.
#[derive(Serialize, Deserialize)]
pub struct SourceFiles<'a> {
    pub source_dir: Cow<'a, str>,
    pub sources: Cow<'a, [String]>,
    pub object_dir: Cow<'a, str>,
    pub suffix: Cow<'a, str>,
    pub named_objects: Cow<'a, [String]>,
}

/// What it takes to compile Fortran sources in the order of their modules.
#[derive(Debug, Clone)]
pub struct Modules {
    /// The name of the target, which all its groups share.
    pub owner: String,
    /// Where the command writes module files.
    pub folder: String,
    /// The targets whose modules it may use, beside those that they may use in turn.
    pub visible: Vec<String>,
    pub compiler: FortranFamily,
    /// Every source is preprocessed, by a flag that the compilation database leaves out.
    pub preprocess: bool,
}

impl Compiles {
    /// A group with no command or sources yet.
    pub fn new(language: Language) -> Compiles {
        Compiles {
            language,
            launcher: Vec::new(),
            command: Vec::new(),
            stage: "-c",
            source_dir: String::new(),
            sources: Vec::new(),
            object_dir: String::new(),
            suffix: ".o",
            named_objects: Vec::new(),
            depends: Vec::new(),
            further_outputs: Vec::new(),
            pool: None,
            after: Vec::new(),
            tools: Vec::new(),
            is_unlisted: false,
            writes_depfile: true,
            modules: None,
        }
    }

    pub fn has_depfile(&self) -> bool {
        self.writes_depfile && self.modules.is_none()
    }

    /// What follows `command` in the build, and not in the compilation database.
    pub fn unlisted_flag(&self) -> Option<&'static str> {
        self.modules.as_ref().filter(|modules| modules.preprocess).map(|_| "-cpp")
    }

    pub fn files(&self) -> SourceFiles<'_> {
        SourceFiles {
            source_dir: Cow::from(&self.source_dir),
            sources: Cow::from(&self.sources),
            object_dir: Cow::from(&self.object_dir),
            suffix: Cow::from(self.suffix),
            named_objects: Cow::from(&self.named_objects),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = String> {
        let files = self.files();
        (0..self.sources.len()).map(move |at| files.object(at))
    }

    /// See [`SourceFiles::try_for_each`].
    pub fn try_for_each<E>(&self, visit: impl FnMut(&str, &str) -> Result<(), E>) -> Result<(), E> {
        self.files().try_for_each(visit)
    }
}

impl SourceFiles<'_> {
    pub fn object(&self, at: usize) -> String {
        let mut object = String::with_capacity(self.object_dir.len() + self.sources[at].len() + 4);
        self.push_object(at, &mut object);
        object
    }

    /// Calls `visit` with the path of each source and of its object, without allocating for each.
    pub fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&str, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut path, mut object) = (String::new(), String::new());
        self.sources.iter().enumerate().try_for_each(|(at, source)| {
            path.clear();
            object.clear();
            if !source.starts_with('/') {
                path.extend([&*self.source_dir, "/"]);
            }
            path.push_str(source);
            self.push_object(at, &mut object);
            visit(&path, &object)
        })
    }

    /// No two sources get the same object.
    fn push_object(&self, at: usize, object: &mut String) {
        if let Some(named) = self.named_objects.get(at) {
            return object.push_str(named);
        }
        let source = &self.sources[at];
        object.push_str(&self.object_dir);
        if source.starts_with('/') {
            object.extend(["/", ROOT_FOLDER]);
        }
        for part in source.split('/').filter(|part| !matches!(*part, "" | ".")) {
            object.extend(["/", if part == ".." { PARENT_FOLDER } else { part }]);
            // A real folder of such a name gets one more `+` than it has.
            if matches!(part.trim_end_matches('+'), GENERATED_FOLDER | PARENT_FOLDER | ROOT_FOLDER)
            {
                object.push('+');
            }
        }
        object.push_str(&self.suffix);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn no_two_sources_share_an_object() {
        let sources = ["../x.c", "__/x.c", "__+/x.c", "/x.c", "x.c", "_/x.c", ".generated/x.c"];
        let group = Compiles {
            sources: sources.map(String::from).into(),
            object_dir: "obj/t".to_owned(),
            ..Compiles::new(Language::C)
        };
        assert_eq!(
            group.objects().join(" "),
            "obj/t/__/x.c.o obj/t/__+/x.c.o obj/t/__++/x.c.o obj/t/_/x.c.o obj/t/x.c.o \
             obj/t/_+/x.c.o obj/t/.generated+/x.c.o"
        );
    }
}
