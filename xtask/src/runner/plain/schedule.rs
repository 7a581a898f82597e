//! Running a suite's tests side by side, within their order, locks and resources.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::io::PipeReader;
use std::sync::mpsc::{self, Sender};
use std::thread::Scope;

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_cmake::process::environment::Changes;
use offconf_probes::host::Deferral;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::child::{self, Ending, Job};
use super::descendants::Orphanage;
use super::devices::{Devices, Share};
use super::history::History;
use super::launch::Launcher;
use super::order::{self, Order};
use super::resources::{Demand, Resources};
use super::suite::Suite;
use super::test::Test;
use super::verdict::{Outcome, Status};
use crate::build_dir::Lock;
use crate::error::{Error, Result};
use crate::runner::process::GLANCE;
use crate::runner::results::Gate;

#[derive(Default)]
pub struct Rules {
    pub jobs: usize,
    pub gpu_jobs: usize,
    /// Seconds for a test that has no limit of its own.
    pub timeout: Option<f64>,
    pub stops_at_failure: bool,
    pub repeat: Option<Repeat>,
    /// The seed of a random order.
    pub shuffle: Option<u64>,
    /// No further test starts while the machine's load is above this.
    pub most_load: Option<f64>,
    /// Each line of output is shown at once.
    pub echoes: bool,
    /// This node may lack what the build node has.
    pub is_away: bool,
    /// The build directory whose lock is held. A test that builds there must not wait for it.
    pub locked: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Copy)]
pub struct Repeat {
    pub until: Until,
    pub times: u32,
}

#[derive(Debug, Clone, Copy)]
pub enum Until {
    Fail,
    Pass,
    NoTimeout,
}

/// Hears of each run of a test, as it happens.
pub trait Listener {
    /// A test that cannot start has no job.
    fn started(&mut self, test: &Test, job: Option<&Job>);
    fn ended(&mut self, test: &Test, outcome: &Outcome);
}

pub struct Scheduler<'a> {
    suite: &'a Suite,
    rules: &'a Rules,
    order: Order,
    /// For each test: whether a later one may need what it leaves running.
    is_awaited: Vec<bool>,
    units: Vec<Unit>,
    unit_of: Vec<usize>,
    pending: VecDeque<usize>,
    outcomes: Vec<Option<Outcome>>,
    running: BTreeMap<usize, Held>,
    free_jobs: usize,
    free_processors: Vec<usize>,
    locks: FxHashSet<&'a str>,
    devices: Devices,
    resources: Option<Resources>,
    launcher: Launcher,
    is_stopping: bool,
}

/// Tests that are repeated as one. Without `--repeat`, each test is its own.
struct Unit {
    members: Vec<usize>,
    rounds_left: u32,
}

/// What a running test has taken.
struct Held {
    gpus: Option<Share>,
    demand: Option<Demand>,
    processors: Vec<usize>,
}

type Report = (usize, Outcome, Option<PipeReader>);

impl<'a> Scheduler<'a> {
    pub fn new(suite: &'a Suite, rules: &'a Rules, history: &History) -> Result<Scheduler<'a>> {
        let (tests, order) = (&suite.tests, Order::of(&suite.tests)?);
        let mut is_awaited = tests.iter().map(|test| !test.sets_up.is_empty()).collect_vec();
        order.waits_for.iter().flatten().for_each(|at| is_awaited[*at] = true);
        let (mut units, mut unit_of) = (Vec::new(), vec![0; tests.len()]);
        let sets = match rules.repeat {
            Some(_) => order::repeated_together(tests)?,
            None => (0..tests.len()).map(|at| (vec![at], false)).collect(),
        };
        for (members, is_repeated) in sets {
            members.iter().for_each(|at| unit_of[*at] = units.len());
            let times = rules.repeat.filter(|_| is_repeated).map_or(1, |repeat| repeat.times);
            units.push(Unit { members, rounds_left: times.max(1) });
        }
        Ok(Scheduler {
            suite,
            rules,
            pending: by_priority(tests, rules, history),
            order,
            is_awaited,
            units,
            unit_of,
            outcomes: vec![None; tests.len()],
            running: BTreeMap::new(),
            free_jobs: rules.jobs,
            free_processors: child::own_processors(),
            locks: FxHashSet::default(),
            devices: Devices::new(suite, rules.gpu_jobs),
            resources: suite.resource_file.as_deref().map(Resources::load).transpose()?,
            launcher: Launcher::new(rules.is_away),
            is_stopping: false,
        })
    }

    /// The rows that cannot run here, by `suite/target`.
    pub fn gates(&self) -> BTreeMap<String, Gate> {
        let tests = self.suite.tests.iter().filter(|test| test.is_tied).unique_by(|it| &it.target);
        let gate = |test: &Test| Some((test.id().suite_id(), self.devices.gate(self.suite, test)?));
        tests.filter_map(gate).collect()
    }

    /// Gives each test's last outcome, or none if the run ended before it. No process is left.
    pub fn run(
        mut self,
        listener: &mut dyn Listener,
        signals: &Deferral,
    ) -> Result<Vec<Option<Outcome>>> {
        let (orphanage, mut pipes) = (Orphanage::open(), Vec::new());
        self.run_custom(&self.suite.before)?;
        let (sender, reports) = mpsc::channel::<Report>();
        std::thread::scope(|scope| {
            loop {
                self.is_stopping |= signals.signal().is_some();
                self.start_what_can(listener, scope, &sender);
                if self.running.is_empty() {
                    break;
                }
                if let Ok((at, outcome, pipe)) = reports.recv_timeout(GLANCE) {
                    pipes.extend(pipe);
                    self.release(at);
                    self.finish(at, outcome, listener);
                }
                orphanage.collect();
            }
        });
        if signals.signal().is_none() {
            self.run_custom(&self.suite.after)?;
        }
        match self.pending.front().filter(|_| !self.is_stopping) {
            Some(at) => Err(Error::new(format!(
                "`{}` waits for a fixture that is repeated and that waits for it",
                self.suite.tests[*at].name
            ))),
            None => Ok(self.outcomes),
        }
    }

    fn run_custom(&self, commands: &[String]) -> Result<()> {
        for command in commands {
            let words = ["/bin/sh", "-c", command].map(String::from).into();
            let mut job = Job::new(words, self.suite.folder.clone(), None);
            (job.echo, job.keeps_children) = (Some(String::new()), true);
            match job.run().ending {
                Ending::Exited(0) => {}
                other => {
                    return Err(Error::new(format!("CTestCustom's `{command}` failed: {other}")));
                }
            }
        }
        Ok(())
    }

    fn start_what_can<'scope>(
        &mut self,
        listener: &mut dyn Listener,
        scope: &'scope Scope<'scope, '_>,
        sender: &Sender<Report>,
    ) where
        'a: 'scope,
    {
        let mut position = 0;
        while position < self.pending.len() && self.free_jobs > 0 && !self.is_stopping {
            let at = self.pending[position];
            let test = &self.suite.tests[at];
            let Some(job) = self.is_ready(at).then(|| self.prepare(at)).flatten() else {
                position += 1;
                continue;
            };
            self.pending.remove(position);
            listener.started(test, job.as_ref().ok());
            match job {
                Ok(job) => {
                    let (rules, sender) = (self.rules, sender.clone());
                    let had_no_device = self.devices.are_missing_for(test);
                    scope.spawn(move || {
                        let (outcome, pipe) = perform(test, &job, rules);
                        let _ = sender.send((at, Outcome { had_no_device, ..outcome }, pipe));
                    });
                }
                Err(outcome) => {
                    self.finish(at, *outcome, listener);
                    position = 0;
                }
            }
        }
    }

    fn is_ready(&self, at: usize) -> bool {
        let test = &self.suite.tests[at];
        let has_ended = |other: &usize| {
            let unit = self.unit_of[*other];
            self.outcomes[*other].is_some()
                && (unit == self.unit_of[at] || self.units[unit].rounds_left == 0)
        };
        self.jobs_of(test) <= self.free_jobs
            && !test.locks.iter().any(|lock| self.locks.contains(lock.as_str()))
            && self.order.waits_for[at].iter().rev().all(has_ended)
            && self.devices.have_room_for(test)
            && (self.running.is_empty() || !self.rules.most_load.is_some_and(is_load_above))
    }

    fn jobs_of(&self, test: &Test) -> usize {
        if test.is_serial { self.rules.jobs } else { test.processors.clamp(1, self.rules.jobs) }
    }

    /// Takes what the test needs and gives its job, or else its verdict. None if it must wait.
    fn prepare(&mut self, at: usize) -> Option<Result<Job, Box<Outcome>>> {
        let test = &self.suite.tests[at];
        let demand = match self.objection(at).map_or_else(|| self.demand(test), |it| Err(it.into()))
        {
            Ok(demand) => demand,
            Err(outcome) => return Some(Err(outcome)),
        };
        let mut variables = Changes::default();
        let demand = match (demand, &mut self.resources) {
            (Some(mut demand), Some(resources)) => {
                resources.take(&mut demand).then_some(())?;
                resources.describe(&demand, &mut variables);
                Some(demand)
            }
            _ => None,
        };
        // The numbers in a resource file mean the devices as they were.
        let gpus = self.devices.take(test, demand.is_none(), &mut variables);
        let wanted = if test.has_affinity { test.processors } else { 0 };
        let processors =
            self.free_processors.drain(..wanted.min(self.free_processors.len())).collect_vec();
        self.free_jobs -= self.jobs_of(test);
        self.locks.extend(test.locks.iter().map(String::as_str));
        self.running.insert(at, Held { gpus, demand, processors: processors.clone() });
        match self.launcher.job(test, variables) {
            Ok(mut job) => {
                job.limit = test.timeout.or(self.rules.timeout).and_then(child::limit);
                job.echo = self.rules.echoes.then(|| format!("{}: ", test.number));
                (job.keeps_children, job.processors) = (self.is_awaited[at], processors);
                Some(Ok(job))
            }
            Err(reason) => {
                self.release(at);
                Some(Err(Outcome::new(Status::Unresolved, reason).into()))
            }
        }
    }

    /// The verdict on a test that is not to run.
    fn objection(&self, at: usize) -> Option<Outcome> {
        let (suite, test) = (self.suite, &self.suite.tests[at]);
        if let Some(reason) = &test.why_off {
            let is_demanded = test.is_tied && suite.demands(&test.target);
            return Some(Outcome::new(
                if is_demanded { Status::Unresolved } else { Status::Disabled },
                reason,
            ));
        } else if test.is_disabled {
            return Some(Outcome::new(Status::Disabled, "it is disabled"));
        } else if test.is_tied && suite.options.off.contains(&test.target) {
            return Some(Outcome::new(Status::Disabled, "the tests of its plugin are turned off"));
        } else if let Some(refusal) = self.devices.refusal(suite, test) {
            return Some(refusal);
        }
        self.order.setups[at].iter().find_map(|setup| {
            let (name, status) =
                (&suite.tests[*setup].name, self.outcomes[*setup].as_ref()?.status);
            match status {
                Status::Gated => {
                    Some(Outcome::new(status, format!("its setup `{name}` was not run")))
                }
                _ if status.is_failure() => {
                    Some(Outcome::new(Status::Unresolved, format!("its setup `{name}` failed")))
                }
                _ => None,
            }
        })
    }

    fn demand(&self, test: &Test) -> Result<Option<Demand>, Box<Outcome>> {
        let Some(resources) = self.resources.as_ref().filter(|_| !test.resource_groups.is_empty())
        else {
            return Ok(None);
        };
        let demand = Demand::parse(&test.resource_groups);
        let mut demand = demand.map_err(|reason| Outcome::new(Status::Unresolved, reason))?;
        if resources.could_meet(&mut demand) {
            return Ok(Some(demand));
        }
        let skips = test.skips_without_resources.unwrap_or(self.suite.skips_without_resources);
        let reason = format!("the resources do not suffice for {}", test.resource_groups);
        Err(Outcome::new(if skips { Status::Skipped } else { Status::Unresolved }, reason).into())
    }

    fn release(&mut self, at: usize) {
        let Some(Held { gpus, demand, processors }) = self.running.remove(&at) else { return };
        let test = &self.suite.tests[at];
        self.free_jobs += self.jobs_of(test);
        self.free_processors.extend(processors);
        test.locks.iter().for_each(|lock| _ = self.locks.remove(lock.as_str()));
        gpus.into_iter().for_each(|share| self.devices.give_back(share));
        if let (Some(demand), Some(resources)) = (demand, &mut self.resources) {
            resources.give_back(&demand);
        }
    }

    fn finish(&mut self, at: usize, mut outcome: Outcome, listener: &mut dyn Listener) {
        let test = &self.suite.tests[at];
        if let (Some(path), Status::Passed) = (&test.generated_resource_file, outcome.status) {
            match Resources::load(&self.suite.folder.join(path)) {
                Ok(resources) => _ = self.resources.get_or_insert(resources),
                Err(error) => {
                    (outcome.status, outcome.reason) = (Status::Failed, error.to_string())
                }
            }
        }
        listener.ended(test, &outcome);
        self.outcomes[at] = Some(outcome);

        let unit = &mut self.units[self.unit_of[at]];
        let statuses =
            unit.members.iter().rev().map(|at| Some(self.outcomes[*at].as_ref()?.status));
        let Some(statuses) = statuses.collect::<Option<Vec<_>>>() else { return };
        let has_failed = statuses.iter().any(|status| status.is_failure());
        let goes_on = self.rules.repeat.is_some_and(|repeat| match repeat.until {
            Until::Fail => !has_failed && statuses.contains(&Status::Passed),
            Until::Pass => has_failed,
            Until::NoTimeout => statuses.contains(&Status::TimedOut),
        });
        unit.rounds_left = if goes_on && !self.is_stopping { unit.rounds_left - 1 } else { 0 };
        if unit.rounds_left == 0 {
            self.is_stopping |= has_failed && self.rules.stops_at_failure;
            return;
        }
        for member in unit.members.iter().rev() {
            self.outcomes[*member] = None;
            self.pending.push_front(*member);
        }
    }
}

/// On the test's own thread.
fn perform(test: &Test, job: &Job, rules: &Rules) -> (Outcome, Option<PipeReader>) {
    let mut ours = vec![("CTEST_INTERACTIVE_DEBUG_MODE", "1".to_owned())];
    ours.extend(rules.locked.iter().map(|folder| (Lock::INHERITED, folder.to_string())));
    let ended = job.run_with(&ours);
    let mut outcome = Outcome::of(test, &ended, rules.is_away);
    outcome.again = outcome.status.is_failure().then(|| job.as_shell());
    (outcome, ended.pipe)
}

/// The longest go first, unless they run one by one: then the project's own order is kept.
fn by_priority(tests: &[Test], rules: &Rules, history: &History) -> VecDeque<usize> {
    let cost = |at: &usize| {
        let test = &tests[*at];
        let seconds = history.seconds(test).filter(|_| rules.jobs > 1);
        match rules.shuffle {
            Some(seed) => FxBuildHasher.hash_one((seed, &test.name, seed)) as f64,
            None => test.cost.or(seconds).unwrap_or(0.0),
        }
    };
    let costs = (0..tests.len()).map(|at| (cost(&at), at));
    costs.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, at)| at).collect()
}

fn is_load_above(most: f64) -> bool {
    let text = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    text.split(' ').next().and_then(|load| load.parse().ok()).is_some_and(|load: f64| load > most)
}
