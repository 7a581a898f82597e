//! What the user chose, which persists in the build directory. Probed answers never get in.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Choices {
    pub values: BTreeMap<String, String>,
}

/// The project that a build directory belongs to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub folder: Utf8PathBuf,
    /// The folder is a lit suite, and no manifest is read.
    pub bare_suite: bool,
}
