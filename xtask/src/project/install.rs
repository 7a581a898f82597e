//! `.offconf/install.json`: all that `install` needs to know. Folders are walked and package files
//! are written only then, so they cost `configure` nothing.

use camino::Utf8PathBuf;
use offconf_templates::exports::Package;
use serde::{Deserialize, Serialize};

/// The components of what the manifest gives none.
pub const RUNTIME: &str = "runtime";
pub const DEVELOPMENT: &str = "development";

#[derive(Debug, Serialize, Deserialize)]
pub struct List {
    pub format: u32,
    pub prefix: Utf8PathBuf,
    /// Programs that can strip the target's files, best first.
    pub strip: Vec<String>,
    pub entries: Vec<Entry>,
    pub package: Package,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the prefix, or absolute.
    pub to: Utf8PathBuf,
    pub component: String,
    pub item: Item,
}

/// Each `from` is relative to the build directory, or absolute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Item {
    /// A program or shared library, which can be stripped.
    Binary {
        from: Utf8PathBuf,
    },
    File {
        from: Utf8PathBuf,
        executable: Option<bool>,
    },
    Link {
        text: String,
    },
    /// The headers in a folder, which need not exist if it is `optional`.
    Headers {
        from: Utf8PathBuf,
        optional: bool,
    },
    Folder {
        from: Utf8PathBuf,
        matching: Vec<String>,
        excluding: Vec<String>,
    },
}

impl List {
    pub const FORMAT: u32 = 1;
    pub const PATH: &str = ".offconf/install.json";
}

impl Item {
    /// The file of the build directory that it copies, if it copies one.
    pub fn built_file(&self) -> Option<&str> {
        match self {
            Item::Binary { from } | Item::File { from, .. } if from.is_relative() => {
                Some(from.as_str())
            }
            _ => None,
        }
    }
}
