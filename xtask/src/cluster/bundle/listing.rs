//! What `offconf_cluster.listing` noted while the tests were compiled.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::files::children;
use crate::error::{Error, Result};

pub struct Listing {
    /// With the canaries.
    pub tests: Vec<Test>,
    /// What lit and the suites' configs opened or imported.
    pub opened: BTreeSet<Utf8PathBuf>,
}

#[derive(Deserialize)]
pub struct Test {
    /// As in `suite/target`.
    pub suite: String,
    pub source: Utf8PathBuf,
    /// The folder of its records.
    pub store: Utf8PathBuf,
    pub commands: Vec<Command>,
    /// The values of the variables that its configs set, cut at each colon.
    pub values: Vec<String>,
}

#[derive(Deserialize)]
pub struct Command {
    /// A build tool is replayed, so what it reads need not travel.
    pub is_tool: bool,
    pub words: Vec<String>,
}

impl Listing {
    pub fn load(folder: &Utf8Path) -> Result<Listing> {
        let mut listing = Listing { tests: Vec::new(), opened: BTreeSet::new() };
        for path in children(folder)? {
            if path.extension() == Some("json") {
                listing.tests.push(read_json(&path)?);
            } else {
                let bytes =
                    std::fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
                let text = String::from_utf8_lossy(&bytes);
                listing.opened.extend(text.split_terminator('\0').map(Utf8PathBuf::from));
            }
        }
        listing.tests.sort_by(|a, b| (&a.suite, &a.source).cmp(&(&b.suite, &b.source)));
        Ok(listing)
    }
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Utf8Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| Error::io("read", path, error))
}
