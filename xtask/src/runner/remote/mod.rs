//! Running tests on other nodes that share this file system.

mod args;
mod launcher;
mod per_target;
mod queue;
mod shards;
mod slurm;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use offconf_probes::host::defer_signals;

pub use self::args::Args;
pub use self::per_target::Target;
use self::shards::RunFolder;
pub use self::shards::{Group, Work};
use super::results::Results;
use super::{Selection, report};
use crate::error::{Result, say};

/// Where each target runs. It is settled before anything is compiled, so that mistakes show early.
pub struct Placement {
    way: Way,
    /// The targets that have settings of their own. Whoever says where one runs expects it to.
    singled_out: BTreeSet<String>,
}

enum Way {
    /// What to ask for, by test target.
    Slurm(BTreeMap<String, slurm::Request>),
    /// The command that goes before the tests, by test target.
    Launchers(BTreeMap<String, Vec<String>>),
}

impl Placement {
    /// None if the tests are to run here. A setting may name any of `known`.
    pub fn new(
        args: &Args,
        targets: &[Target],
        known: &BTreeSet<&str>,
    ) -> Result<Option<Placement>> {
        per_target::require_known(args, known)?;
        let way = if args.slurm {
            Way::Slurm(slurm::requests(args, targets)?)
        } else if !args.launcher.is_empty() {
            Way::Launchers(launcher::commands(&args.launcher, targets)?)
        } else {
            return Ok(None);
        };
        let own = targets.iter().filter(|target| target.is_singled_out(args));
        Ok(Some(Placement { way, singled_out: own.map(|target| target.name.clone()).collect() }))
    }

    /// [`Placement::run_in`] for lit suites.
    pub fn run(&self, selection: &Selection, work: &dyn Work) -> Result<Results> {
        let mut results = self.run_in(&selection.from.folder, work)?;
        if selection.names.is_empty() {
            results.problems.extend(selection.from.forced_in_vain());
        }
        Ok(results)
    }

    /// Runs the tests and waits for them, with the shards' files under `home`. No job is left behind.
    pub fn run_in(&self, home: &Utf8Path, work: &dyn Work) -> Result<Results> {
        let signals = defer_signals();
        let folder = RunFolder::new(home, work)?;
        let shards = match &self.way {
            Way::Slurm(requests) => slurm::run(requests, &folder, &signals)?,
            Way::Launchers(commands) => launcher::run(commands, &folder, &signals)?,
        };
        let mut results = shards::merge(&shards, work, &signals);
        for (suite_id, gate) in &mut results.targets {
            let target = suite_id.split_once('/').map_or("", |(_, target)| target);
            gate.fatal |= !gate.is_ready() && self.singled_out.contains(target);
        }
        if let Way::Slurm(_) = self.way {
            report::print_failures(&results);
        }
        if results.exit_code() != 0 {
            say(format_args!("the shards' files are in {}", folder.keep()));
        }
        Ok(results)
    }
}
