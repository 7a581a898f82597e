//! `.offconf/built.json`: every file that the build read or made, with its stamp.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;

use camino::Utf8Path;
use offconf_probes::host::{Seen, Stamp};
use serde::{Deserialize, Serialize};

use super::contents::Contents;
use crate::build_dir::{BuildDir, PRIVATE, State};
use crate::error::{Error, Result};
use crate::write::environment::notes::Signature;

const NAME: &str = "built.json";
const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// The node whose view of the files this is.
    pub host: String,
    /// The [`State::id`] of the configuration that it was made for.
    pub configuration: u64,
    /// Of the record's own file. If that has another now, the tree is a copy.
    pub inode: u64,
    /// By the file system's clock. Every stamp was taken before.
    pub written: i64,
    /// What stands against the default targets.
    pub stale_default: Option<String>,
    /// One of the steps of the default targets runs in every build.
    pub always_has_work: bool,
    /// What stands against one of the other outputs that are there.
    pub stale_other: Option<String>,
    /// The outputs beyond the default targets that are missing or stale.
    pub unbuilt: Vec<String>,
    /// An output of each stale step that Ninja could take for done.
    pub forced: Vec<String>,
    /// What the configuration rests on.
    pub settings: Vec<Entry>,
    pub files: Vec<Entry>,
    #[serde(skip)]
    pub is_copy: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Absolute, or relative to the build directory.
    pub path: String,
    pub role: Role,
    /// Absent if nothing was there.
    pub stamp: Option<Stamp>,
    /// Of a source, or another file in the source folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contents: Option<Contents>,
    /// On the first output of each step that has run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub made: Option<LastRun>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Input,
    /// A tool, or something else that a probe saw. A run node need not have it.
    Machine,
    /// Only whether it exists matters.
    Present,
    /// A folder in which a new file could hide a header or a library.
    Searched,
    /// Ours, if it exists.
    Output,
    /// Has the name of an output, but offconf did not make it.
    InTheWay,
}

/// The last run of a step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastRun {
    /// Of the command, and for a compile also of the source's name.
    pub signature: Signature,
    pub began: i64,
    /// When it succeeded. Not kept for compiles, which write nothing undeclared that matters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<i64>,
    /// What a link read beyond its declared inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traced: Vec<String>,
    /// All that it reads is declared, so a run that changes no file need not be recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_declared: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<Cause>,
}

/// Why a step must run. The first five name an output of it, and the rest what it reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NotBuilt(String),
    Unrecorded(String),
    Unfinished(String),
    Command(String),
    NoHeaderList(String),
    Changed(String),
    Gone(String),
    LeftBehind(String),
    Hidden { file: String, by: String },
    TestedFor { file: String, by: String },
}

impl Record {
    pub fn load(dir: &BuildDir) -> Option<Record> {
        let (mut file, mut text) = (File::open(dir.private(NAME)).ok()?, String::new());
        file.read_to_string(&mut text).ok()?;
        let record: Record = serde_json::from_str(&text).ok()?;
        let is_copy = record.inode != Stamp::of(&file.metadata().ok()?).inode;
        (record.format == FORMAT).then_some(Record { is_copy, ..record })
    }

    pub fn save(&mut self, dir: &BuildDir) -> Result<()> {
        let path = dir.private(NAME);
        let mut write = || -> io::Result<()> {
            let file = tempfile::Builder::new()
                .permissions(PermissionsExt::from_mode(0o666))
                .tempfile_in(dir.path.join(PRIVATE))?;
            let stamp = Stamp::of(&file.as_file().metadata()?);
            (self.format, self.inode, self.written) = (FORMAT, stamp.inode, stamp.modified);
            self.is_copy = false;
            let mut out = BufWriter::with_capacity(256 << 10, file.as_file());
            serde_json::to_writer(&mut out, self)?;
            out.flush()?;
            drop(out);
            file.persist(&path)?;
            Ok(())
        };
        write().map_err(|error| Error::io("write", &path, error))
    }
}

impl Entry {
    pub fn new(path: &str, role: Role, stamp: Option<Stamp>) -> Entry {
        Entry { path: path.to_owned(), role, stamp, contents: None, made: None }
    }

    /// What a configuration read and wrote, as it saw them.
    pub fn of_configuration(state: &State, build: &Utf8Path) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (trail, role) in [(&state.project, Role::Input), (&state.machine, Role::Machine)] {
            for (path, seen) in &trail.paths {
                let is_present = matches!(seen, Seen::Present | Seen::Folder(_));
                // Builds and tests write in the build directory, and in the folders around it.
                let is_busy = Utf8Path::new(path).starts_with(build) || build.starts_with(path);
                match role {
                    Role::Machine if is_present || is_busy => {}
                    _ if is_present => {
                        entries.push(Entry::new(path, Role::Present, Some(Stamp::default())));
                    }
                    _ => entries.push(Entry::new(path, role, seen.stamp())),
                }
            }
        }
        let written = state.outputs.iter().filter(|(_, stamp)| stamp.is_some());
        entries.extend(written.map(|(path, stamp)| Entry::new(path, Role::Output, *stamp)));
        entries
    }
}

impl Cause {
    /// Whether Ninja, which only asks what is newer, could take the step for done.
    pub fn may_escape_ninja(&self) -> bool {
        !matches!(self, Cause::NotBuilt(_) | Cause::NoHeaderList(_))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::NotBuilt(file) => write!(f, "{file} is not built"),
            Cause::Unrecorded(file) => write!(f, "no record shows what {file} was built from"),
            Cause::Unfinished(file) => write!(f, "the command for {file} did not succeed"),
            Cause::Command(file) => {
                write!(f, "the command for {file} has changed since the last build")
            }
            Cause::NoHeaderList(file) => {
                write!(f, "Ninja's .ninja_deps does not show what {file} was built from")
            }
            Cause::Changed(file) => write!(f, "{file} has changed since the last build"),
            Cause::LeftBehind(file) => {
                write!(f, "{file} is left from an earlier run of a generator")
            }
            Cause::Gone(file) => write!(f, "{file} is gone since the last build"),
            Cause::Hidden { file, by } => {
                write!(f, "{by} is new, and may take the place of {file}")
            }
            Cause::TestedFor { file, by } => write!(f, "{file} is new, and {by} tests for it"),
        }
    }
}
