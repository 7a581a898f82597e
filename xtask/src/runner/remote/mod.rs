//! Running tests on other nodes that share this file system.

mod args;
mod launcher;
mod per_target;
mod queue;
mod shards;
mod slurm;

use std::collections::{BTreeMap, BTreeSet};

use offconf_probes::host::defer_signals;

pub use self::args::Args;
use self::shards::RunFolder;
pub use self::shards::Work;
use super::results::Results;
use super::{Selection, report};
use crate::error::{Result, say};

/// Where each target runs. It is settled before anything is compiled, so that mistakes show early.
pub struct Placement {
    way: Way,
    /// The suites that have settings of their own. Whoever says where one runs expects it to.
    singled_out: BTreeSet<String>,
}

enum Way {
    /// What to ask for, by test target.
    Slurm(BTreeMap<String, slurm::Request>),
    /// The command that goes before the tests, by test target.
    Launchers(BTreeMap<String, Vec<String>>),
}

impl Placement {
    /// None if the tests are to run here.
    pub fn new(args: &Args, selection: &Selection) -> Result<Option<Placement>> {
        let way = if args.slurm {
            Way::Slurm(slurm::requests(args, selection)?)
        } else if !args.launcher.is_empty() {
            Way::Launchers(launcher::commands(&args.launcher, selection)?)
        } else {
            return Ok(None);
        };
        let own = selection.suites.iter().filter(|suite| per_target::singles_out(args, suite));
        Ok(Some(Placement { way, singled_out: own.map(|suite| suite.id()).collect() }))
    }

    /// Runs the tests and waits for them. No job is left behind.
    pub fn run(&self, selection: &Selection, work: &dyn Work) -> Result<Results> {
        let signals = defer_signals();
        let folder = RunFolder::new(&selection.from.folder, work)?;
        let shards = match &self.way {
            Way::Slurm(requests) => slurm::run(requests, &folder, &signals)?,
            Way::Launchers(commands) => launcher::run(commands, &folder, &signals)?,
        };
        let mut results = shards::merge(&shards, work, &signals);
        for (suite_id, gate) in &mut results.targets {
            gate.fatal |= !gate.is_ready() && self.singled_out.contains(suite_id);
        }
        if selection.names.is_empty() {
            results.problems.extend(selection.from.forced_in_vain());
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
