//! `record.json`: what one call of a build tool read and made. `offconf_cluster` replays it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Stamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Its folder also holds the files that were made, under their numbers, and what was printed.
/// Paths are real ones, with no link in them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// The exit code, or minus the signal.
    pub code: i32,
    pub inputs: Inputs,
    pub outputs: Vec<Output>,
    /// What tells the build node and its settings from others. Only Python reads it.
    pub node: serde_json::Value,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    pub read: BTreeMap<Utf8PathBuf, Version>,
    /// Files that were only looked for.
    pub present: BTreeSet<Utf8PathBuf>,
    pub absent: BTreeSet<Utf8PathBuf>,
    /// The links on the way to any of these, with their targets.
    pub links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    /// Folders whose names were read.
    pub listed: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
    /// The folders above those inputs that are not the project's. By them, another node knows
    /// whether it sees the same file system.
    pub landmarks: BTreeMap<Utf8PathBuf, Landmark>,
}

/// A file is the same if either of these is.
#[derive(Debug, Serialize, Deserialize)]
pub struct Version {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Landmark {
    pub device: u64,
    pub inode: u64,
    pub changed: i64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    pub path: Utf8PathBuf,
    #[serde(flatten)]
    pub left: Left,
}

/// What a tool left at a path.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Left {
    File {
        digest: String,
        mode: u32,
        #[serde(flatten)]
        paths: BuiltInPaths,
    },
    Link {
        target: Utf8PathBuf,
    },
    Folder,
    Nothing,
}

/// The project's paths inside a program or library, which matter once the project has moved.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BuiltInPaths {
    /// Libraries and search paths for the loader, with their offsets. A replay rewrites these.
    pub for_loader: Vec<(u64, String)>,
    /// One that is compiled in as data.
    pub fixed: Option<String>,
    /// A source's own name, in code that opens files. It is nearly always just for messages.
    pub doubtful: Option<String>,
}

impl Record {
    pub const NAME: &str = "record.json";
    pub const FORMAT: u32 = 2;
}

/// The start of a file's SHA-256, which Python can work out too.
pub fn digest(path: &Utf8Path) -> io::Result<String> {
    let (mut file, mut hasher, mut block) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut block)? {
        hasher.update(&block[..count]);
    }
    Ok(hasher.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect())
}
