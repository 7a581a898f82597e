//! A configured build directory, loaded once, and whether what was built in it is current.

use std::fmt;

use camino::Utf8PathBuf;
use offconf_probes::Host;

use crate::build_dir::{BuildDir, Lock, Saved, State};
use crate::error::{Error, Result};

pub struct Configured {
    pub dir: BuildDir,
    pub saved: Saved,
    /// Absent if the last configure did not finish.
    pub state: Option<State>,
}

/// What must be built.
#[derive(Debug, Clone)]
pub enum Goal {
    /// Ninja targets, such as `all`, or outputs by their paths. With none, it is `all`.
    Targets(Vec<String>),
    /// All that a lit suite could run: the default targets, and every other program and library.
    Suites,
}

/// Why what was built must not be used.
#[derive(Debug)]
pub struct Stale {
    /// Such as "/src/core.h has changed since the last build".
    pub reason: String,
    pub help: String,
}

impl Configured {
    pub fn load(dir: BuildDir) -> Result<Configured> {
        let saved = Saved::load(&dir)?.ok_or_else(|| BuildDir::not_configured(&dir.path))?;
        Ok(Configured { state: State::load(&dir), saved, dir })
    }

    /// Whether this is the host that configured it.
    pub fn is_home(&self) -> bool {
        self.saved.host == Host::name()
    }

    /// A container may have the configuring host's name and not its tools. It is then a run node.
    pub fn can_build(&self) -> bool {
        self.is_home() && !self.state.as_ref().is_some_and(State::lacks_a_tool)
    }

    /// The source folder, which follows the build directory if the two were moved together.
    pub fn source(&self) -> Utf8PathBuf {
        self.saved.source_for(&self.dir.path).folder
    }

    /// Says what has changed, unless `goal` is what a clean build would give. It writes nothing.
    pub fn staleness(&self, _goal: &Goal) -> Option<Stale> {
        let reason = match &self.state {
            Some(_) if self.saved.build != self.dir.path => return None,
            Some(state) => format!("{} has changed", state.changed_in_project().first()?),
            None => "the configuration is unfinished".to_owned(),
        };
        Some(Stale { reason, help: format!("run `offconf build` on {}", self.saved.host) })
    }

    /// Makes `goal` safe to use for as long as the lock is held. It is built first if `build` is
    /// set and this node can build; what is stale after that is refused.
    pub fn prepare(&mut self, goal: &Goal, build: bool) -> Result<Lock> {
        if build && self.can_build() {
            let targets = match goal {
                Goal::Targets(targets) => targets.as_slice(),
                Goal::Suites => &[],
            };
            super::build(&self.dir, targets)?;
            self.state = State::load(&self.dir);
        }
        let lock = self.dir.share_outputs()?;
        match self.staleness(goal) {
            Some(stale) => Err(stale.into()),
            None => Ok(lock),
        }
    }

    /// Refuses to test less than the user last saw enabled.
    pub fn require_expected_suites(&self) -> Result<()> {
        let lost = self.state.as_ref().map_or(&[][..], |state| &state.lost_suites);
        if lost.is_empty() {
            return Ok(());
        }
        let message = "this machine has changed, and suites that were enabled are now off";
        let error = Error::new(format!("{message}:\n{}", lost.join("\n")));
        Err(error.help("restore what they need, or accept it with `offconf configure`"))
    }
}

impl fmt::Display for Stale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.reason, self.help)
    }
}

impl From<Stale> for Error {
    fn from(stale: Stale) -> Error {
        Error::new(format!("the build is stale: {}", stale.reason)).help(stale.help)
    }
}
