//! Sources with their final command line, and where their objects go.

use schemars::JsonSchema;
use serde::Serialize;

use crate::languages::Language;

/// Under an object folder, these stand for the build directory, `..` and `/`.
pub const GENERATED_FOLDER: &str = ".generated";
const PARENT_FOLDER: &str = "__";
const ROOT_FOLDER: &str = "_";

/// Sources that share one command line. Each has a depfile and an entry in the compilation database.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Compiles {
    #[serde(skip)]
    pub language: Language,
    /// The compiler and its flags, without `-c`, source, output or depfile.
    pub command: Vec<String>,
    /// The folder that relative sources start at.
    pub source_dir: String,
    pub sources: Vec<String>,
    pub object_dir: String,
    /// `.o` or `.bc`.
    pub suffix: &'static str,
    /// Outputs, such as generated headers, that must exist first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// Programs and libraries of the machine that the objects rest on.
    #[serde(skip)]
    pub tools: Vec<String>,
}

impl Compiles {
    /// The object of a source. It lies inside `object_dir`, and no other source has it.
    pub fn object(&self, source: &str) -> String {
        let mut object = String::with_capacity(self.object_dir.len() + source.len() + 4);
        self.push_object(source, &mut object);
        object
    }

    pub fn objects(&self) -> impl Iterator<Item = String> {
        self.sources.iter().map(|source| self.object(source))
    }

    /// Calls `visit` with the path of each source and of its object, without allocating for each.
    pub fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&str, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut path, mut object) = (String::new(), String::new());
        self.sources.iter().try_for_each(|source| {
            path.clear();
            object.clear();
            if !source.starts_with('/') {
                path.extend([&self.source_dir, "/"]);
            }
            path.push_str(source);
            self.push_object(source, &mut object);
            visit(&path, &object)
        })
    }

    fn push_object(&self, source: &str, object: &mut String) {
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
        object.push_str(self.suffix);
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
            language: Language::C,
            command: Vec::new(),
            source_dir: "/src".to_owned(),
            sources: sources.map(String::from).into(),
            object_dir: "obj/t".to_owned(),
            suffix: ".o",
            after: Vec::new(),
            tools: Vec::new(),
        };
        assert_eq!(
            group.objects().join(" "),
            "obj/t/__/x.c.o obj/t/__+/x.c.o obj/t/__++/x.c.o obj/t/_/x.c.o obj/t/x.c.o \
             obj/t/_+/x.c.o obj/t/.generated+/x.c.o"
        );
    }
}
