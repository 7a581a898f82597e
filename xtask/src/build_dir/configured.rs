//! A configured build directory, loaded once for a command.

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::Stamp;

use super::{BuildDir, Saved, State, state};
use crate::error::{Error, Result};

pub struct Configured {
    pub dir: BuildDir,
    pub saved: Saved,
    /// Absent if the last configure did not finish.
    pub state: Option<State>,
    /// Of the state's file, just before it was read.
    loaded: Option<Stamp>,
}

impl Configured {
    pub fn load(dir: BuildDir) -> Result<Configured> {
        let loaded = Stamp::at(&dir.path.join(state::PATH));
        let saved = Saved::load(&dir)?.ok_or_else(|| BuildDir::not_configured(&dir.path))?;
        Ok(Configured { state: State::load(&dir), saved, dir, loaded })
    }

    /// Takes up a configuration that was written since, as while waiting for a lock.
    pub fn reload_if_replaced(&mut self) -> Result<()> {
        let now = Stamp::at(&self.dir.path.join(state::PATH));
        if now.is_none_or(|now| Some(now) != self.loaded || now.has_whole_seconds()) {
            *self = Configured::load(self.dir.clone())?;
        }
        Ok(())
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
