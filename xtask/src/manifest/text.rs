//! A string from a manifest, with where it stands.

use camino::Utf8PathBuf;

use super::FILE_NAME;
use crate::error::Error;
use crate::lexical;
use crate::options::Name;
use crate::place::Place;

#[derive(Debug, Clone)]
pub struct Text {
    pub value: String,
    pub place: Place,
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.value
    }

    /// As an absolute path: a relative one starts at the folder of its manifest.
    pub fn path(&self) -> Utf8PathBuf {
        if self.value.starts_with('/') {
            return lexical::normal(&self.value).as_ref().into();
        }
        lexical::normal(&[self.folder(), "/", &self.value].concat()).as_ref().into()
    }

    /// The folder of its manifest.
    pub fn folder(&self) -> &str {
        let path = self.place.file.path.as_str();
        path.strip_suffix(FILE_NAME).map_or(path, |folder| folder.trim_end_matches('/'))
    }

    /// Other text in the same place.
    pub fn with(&self, value: impl Into<String>) -> Text {
        Text { value: value.into(), place: self.place.clone() }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(&self.place)
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.value
    }
}

impl From<&Text> for Name {
    fn from(text: &Text) -> Name {
        Name { value: text.value.clone(), place: Some(text.place.clone()) }
    }
}
