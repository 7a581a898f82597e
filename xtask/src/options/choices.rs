//! What the user chose, which persists in the build directory. Probed answers never get in.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::origin::Origin;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Choices {
    pub values: BTreeMap<String, Choice>,
    /// Definitions that are no option, which scripts may read.
    pub script_values: BTreeMap<String, String>,
    /// The options that took their value from a variable, by option.
    pub inherited: BTreeMap<String, Inherited>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Choice {
    pub value: String,
    /// The name that it was given under, which may be one of CMake's.
    pub spelling: String,
    pub origin: Origin,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inherited {
    /// The text of the variable.
    pub text: String,
    /// What it meant where it was first seen, as it may hold a relative path.
    pub value: String,
}

/// The project that a build directory belongs to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub folder: Utf8PathBuf,
    /// The folder is a lit suite, and no manifest is read.
    pub bare_suite: bool,
    /// Its `CMakeLists.txt` is run, and no manifest is read.
    #[serde(default)]
    pub is_cmake: bool,
}
