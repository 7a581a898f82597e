//! Configuring a build directory, and keeping it current afterwards.

mod build;
mod drift;
mod makefile;
mod outputs;
mod refresh;
mod run;
mod source;

use offconf_probes::Host;

pub use self::makefile::NAME as MAKEFILE;
use self::run::Run;
pub use self::run::{LOG, Report, program};
pub use crate::build_dir::Configured;
pub use crate::build_dir::freshness::Goal;
use crate::build_dir::{BuildDir, Saved, State};
use crate::error::Result;
use crate::options::Request;

/// `offconf configure`: the one command that may change decisions about the machine.
pub fn configure(request: &Request) -> Result<Report> {
    let environment = request.environment();
    let project = Host::new(environment.clone());
    let dir = BuildDir::claim(&request.build_folder(&project)?)?;
    let _locks = (dir.lock_outputs()?, dir.lock_configuration()?);
    let attempt = || {
        let saved = match Saved::load(&dir) {
            Err(_) if request.fresh => None,
            other => other?,
        };
        let source = source::choose(request, &dir, saved.as_ref())?;
        let here = std::env::current_dir().unwrap_or_default();
        let (request_text, host_name) = (format!("{here:?} {request:?}"), Host::name());
        let program = program()?;
        let is_current = |state: &State| {
            !request.fresh
                && !request.watches_the_run()
                && state.request == request_text
                && saved.as_ref().is_some_and(|saved| {
                    (&saved.host, &saved.build, &saved.source) == (&host_name, &dir.path, &source)
                })
                && state.holds(&dir, &program, &environment)
                && state.listing.holds(&environment)
        };
        match State::load(&dir) {
            Some(state) if is_current(&state) => {
                let State { rows, notes, warnings, .. } = state;
                Ok(Report { build: dir.path.clone(), rows, notes, warnings, changes: Vec::new() })
            }
            state => {
                let (saved, state) = (saved.as_ref(), state.as_ref());
                Run { dir: &dir, project, request, request_text, source, saved, state, host_name }
                    .finish()
            }
        }
    };
    attempt().inspect_err(|_| dir.abandon())
}
