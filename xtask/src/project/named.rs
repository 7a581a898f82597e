//! Names that an error can point back to.

use crate::error::Error;
use crate::place::Place;

/// A name or a path, with the line that gave it.
#[derive(Debug, Clone)]
pub struct Named {
    pub name: String,
    pub place: Option<Place>,
}

impl Named {
    /// One that offconf chose.
    pub fn ours(name: impl Into<String>) -> Named {
        Named { name: name.into(), place: None }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.locate(Error::new(message))
    }

    pub fn locate(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }
}
