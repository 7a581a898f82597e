//! `.offconf/state.json`: all that a finished configuration rests on. It is written last, so a
//! directory without it is unfinished. It is disposable: damage only costs a reconfigure.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::{Environment, Seen, Stamp, Trail};
use serde::{Deserialize, Serialize};

use super::BuildDir;
use crate::write::summary::Row;

pub(super) const PATH: &str = ".offconf/state.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    /// Differs from one configure to the next, and ties the record of a build to this one.
    #[serde(default)]
    pub id: u64,
    /// The offconf that wrote it.
    pub program: Program,
    /// The command line that this is the answer to.
    pub request: String,
    pub project: Trail,
    pub listing: Trail,
    pub machine: Trail,
    /// The programs and libraries that build commands use.
    pub tools: Vec<String>,
    /// What configure wrote. A symlink has no stamp.
    pub outputs: BTreeMap<String, Option<Stamp>>,
    /// The suites that the user last saw enabled, as `suite/target`.
    pub expected_suites: BTreeSet<String>,
    /// Those of them that a change of the machine has turned off since, with the reason.
    pub lost_suites: Vec<String>,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub path: Utf8PathBuf,
    stamp: Option<Stamp>,
}

impl Program {
    pub fn at(path: &Utf8Path) -> Program {
        Program { path: path.to_owned(), stamp: Stamp::at(path) }
    }
}

impl State {
    pub fn load(dir: &BuildDir) -> Option<State> {
        serde_json::from_slice(&std::fs::read(dir.path.join(PATH)).ok()?).ok()
    }

    /// Whether the tree is a copy of the one that was configured, perhaps at the same path.
    pub fn is_copied(&self, dir: &BuildDir) -> bool {
        let inode = |stamp: Option<Stamp>| stamp.map(|stamp| stamp.inode);
        let then = self.outputs.get("build.ninja").copied().flatten();
        inode(then) != inode(Stamp::at(&dir.path.join("build.ninja")))
    }

    /// Whether configuring again is certain to give what is there, listed sources aside.
    pub fn holds(&self, dir: &BuildDir, program: &Utf8Path, environment: &Environment) -> bool {
        self.program == Program::at(program)
            && self.project.holds(environment)
            && self.machine.holds(environment)
            && self.outputs.iter().all(|(name, stamp)| {
                let path = dir.path.join(name);
                if stamp.is_some() { Stamp::at(&path) == *stamp } else { path.is_symlink() }
            })
    }

    /// The project's files that have changed, as seen from any node.
    pub fn changed_in_project(&self) -> Vec<&str> {
        differing(self.project.paths.iter())
    }

    /// The files of the configuring host that are different on this node.
    pub fn different_on_machine(&self) -> Vec<&str> {
        differing(self.machine.paths.iter())
    }

    pub fn lacks_a_tool(&self) -> bool {
        self.tools.iter().any(|tool| !Utf8Path::new(tool).exists())
    }

    /// The build tools that are missing or different on this node.
    pub fn different_tools(&self) -> Vec<&str> {
        differing(self.tools.iter().filter_map(|tool| self.machine.paths.get_key_value(tool)))
    }
}

/// Inodes and change times mean nothing across nodes, so only size and modification time count.
fn differing<'a>(paths: impl Iterator<Item = (&'a String, &'a Seen)>) -> Vec<&'a str> {
    let same = |path: &str, seen: &Seen| match (seen, Stamp::at(path.into())) {
        (Seen::Missing, now) => now.is_none(),
        (Seen::Present | Seen::Folder(_), now) => now.is_some(),
        (seen, now) => seen.stamp().zip(now).is_some_and(|(then, now)| now.is_copy_of(&then)),
    };
    paths.filter(|(path, seen)| !same(path, seen)).map(|(path, _)| path.as_str()).collect()
}
