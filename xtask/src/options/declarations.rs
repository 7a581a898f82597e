//! What a front end declares of its project, so that its options can be resolved.

use std::hash::{Hash, Hasher};

use camino::Utf8PathBuf;

use super::key::Syntax;
use crate::backends::Backend;
use crate::error::Error;
use crate::place::Place;

#[derive(Debug, Default)]
pub struct Declarations {
    /// The top source folder.
    pub folder: Utf8PathBuf,
    /// The build type until one is chosen.
    pub build_type: Option<Name>,
    pub options: Vec<ProjectOption>,
    pub plugins: Vec<(String, Backend)>,
    pub dependencies: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct ProjectOption {
    pub name: Name,
    pub syntax: Syntax,
    /// The values of a [`Syntax::Choice`].
    pub choices: Vec<String>,
    /// As the command line would spell it: `on` or `off`, a `;` list, an absolute path.
    pub default: String,
    pub help: String,
    pub aliases: Vec<String>,
}

/// A name that a project wrote, and where. Two are equal whatever their places.
#[derive(Debug, Clone, Default)]
pub struct Name {
    pub value: String,
    pub place: Option<Place>,
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.value
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.place.iter().fold(Error::new(message), Error::at)
    }
}

impl From<&str> for Name {
    fn from(value: &str) -> Name {
        Name { value: value.to_owned(), place: None }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.value)
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        self.value == other.value
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}
