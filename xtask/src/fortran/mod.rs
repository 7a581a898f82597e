//! The order in which Fortran sources are compiled, which only their text can tell.
//!
//! During the build each source is [scanned](scan), and the scans of one target are then put in
//! [order]. That gives Ninja a dyndep file, and gives the same facts to freshness as a [`Listing`].

mod declarations;
mod flags;
pub mod order;
pub mod scan;
mod statements;

use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::flags::searched_folders;
use crate::error::{Error, Result};

/// What each compile of one target reads and writes beside its source and its object.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub compiles: Vec<Listed>,
}

/// Paths are relative to the build directory, or absolute.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub object: String,
    /// Module files.
    pub writes: Vec<String>,
    /// Module files and included files.
    pub reads: Vec<String>,
}

/// The files of one target, relative to the build directory.
pub struct TargetFiles {
    /// An [`order::Request`], which configure writes.
    pub request: String,
    pub listing: String,
    pub dyndep: String,
    pub depfile: String,
    /// The Ninja target that stands for all its Fortran objects.
    pub objects: String,
}

impl TargetFiles {
    pub fn of(target: &str) -> TargetFiles {
        let file = |name: &str| format!(".offconf/fortran/{target}/{name}");
        TargetFiles {
            request: file("request.json"),
            listing: file("modules.json"),
            dyndep: file("modules.dd"),
            depfile: file("modules.d"),
            objects: file("objects"),
        }
    }
}

impl Listing {
    /// It is empty until the target has been scanned.
    pub fn read(path: &Utf8Path) -> Listing {
        read_json(path).unwrap_or_default()
    }

    pub fn module_files(&self) -> impl Iterator<Item = &String> {
        self.compiles.iter().flat_map(|compile| &compile.writes)
    }
}

fn read_json<T: DeserializeOwned>(path: &Utf8Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| Error::io("read", path, error))
}

/// A file's one name for Ninja: relative if it lies in the build directory.
fn ninja_name(path: &Utf8Path, build: &Utf8Path) -> String {
    let path = crate::lexical::normal(path.as_str());
    crate::lexical::under(&path, build).unwrap_or(&path).to_owned()
}
