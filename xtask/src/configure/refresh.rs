//! Keeping a configuration current with no new request, as `build` and Ninja do.

use offconf_probes::Host;

use super::drift;
use super::run::{Run, program};
use crate::build_dir::{Configured, State};
use crate::error::{Error, Result, say};
use crate::options::Request;
use crate::write::ninja;

impl Configured {
    /// Brings the configuration up to date under the recorded environment, and mends an unfinished
    /// one. On another node the decisions stay as they are: it refuses if they could change.
    pub fn refresh(&mut self) -> Result<()> {
        let _lock = self.dir.lock_configuration()?;
        self.reload_if_replaced()?;
        if self.is_settled()? {
            return Ok(());
        }
        let run = Run {
            dir: &self.dir,
            project: Host::new(self.saved.environment()),
            request: &Request::unchanged(&self.dir.path),
            request_text: String::new(),
            source: self.saved.source_for(&self.dir.path),
            host_name: self.saved.host.clone(),
            saved: Some(&self.saved),
            state: self.state.as_ref(),
        };
        run.finish()?.changes.iter().for_each(|change| say(format_args!("changed: {change}")));
        self.reload_if_replaced()
    }

    /// Lets a CMake project be judged by its commands, when something that it looked at has changed.
    /// Installing does that to the folders that it searched, and building among the sources to its
    /// globs. If it cannot be configured again, it stays stale.
    pub fn catch_up(&mut self) {
        if self.saved.source.is_cmake && self.can_build() {
            let _ = self.refresh();
        }
    }

    /// Whether configuring again would change nothing.
    fn is_settled(&self) -> Result<bool> {
        let Configured { dir, saved, .. } = self;
        let finished = self.state.as_ref().filter(|_| saved.build == dir.path);
        if self.is_home() {
            let (program, environment) = (program()?, saved.environment());
            let holds = finished.is_some_and(|state| state.holds(dir, &program, &environment));
            return Ok(holds && dir.path.join(ninja::STAMP).exists());
        }
        let Some(state) = finished else {
            return Err(self.refusal("the configuration is unfinished or was moved", &[]));
        };
        let changed = state.changed_in_project();
        let Some(first) = changed.first() else { return Ok(true) };
        let different = state.different_on_machine();
        // A wrapper script or `arch=native` could answer differently here with every file the same.
        if !different.is_empty() || state.machine.volatile {
            return Err(self.refusal(&format!("{first} has changed"), &different));
        }
        Ok(false)
    }

    /// Refuses to build on another node with tools that are not the configured ones, or in a shell
    /// that has another toolkit loaded.
    pub(super) fn require_same_tools(&self) -> Result<()> {
        if self.is_home() {
            return drift::refuse_swapped_toolkit(&self.saved);
        }
        let different = self.state.as_ref().map(State::different_tools).unwrap_or_default();
        if different.is_empty() {
            return Ok(());
        }
        Err(self.refusal("cannot build on this node", &different))
    }

    fn refusal(&self, what: &str, different: &[&str]) -> Error {
        let (here, home) = (Host::name(), &self.saved.host);
        let mut message = format!("{what}, and this is {here}, not the configuring host {home}");
        for path in different.iter().take(8) {
            message += &format!("\nmissing or different here: {path}");
        }
        Error::new(message)
            .help(format!("build on {home}, or run `offconf configure` here to decide again"))
    }
}
