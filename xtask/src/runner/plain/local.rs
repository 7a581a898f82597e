//! Running plain tests on this node for `offconf test`, and showing them as they end.

use std::io::IsTerminal;

use camino::Utf8PathBuf;
use offconf_probes::host::defer_signals;
use serde::{Deserialize, Serialize};

use super::child::Job;
use super::history::History;
use super::schedule::{Listener, Rules, Scheduler};
use super::suite::Suite;
use super::test::Test;
use super::verdict::{Outcome, Status};
use crate::error::Result;
use crate::runner::report::show;
use crate::runner::results::{Results, TestResult};

/// CTest's own, where a project includes its module. Without one, a test that hangs would hold
/// the run for ever.
const USUAL_TIMEOUT: f64 = 1500.0;

/// What the command line says about a run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub jobs: Option<u32>,
    pub gpu_jobs: Option<u32>,
    /// For every test, whatever its own limit.
    pub timeout: Option<u32>,
    pub is_verbose: bool,
    /// This node may lack what the build node has.
    pub is_away: bool,
    /// The build directory whose lock is held.
    pub locked: Option<Utf8PathBuf>,
}

struct Progress<'a> {
    total: usize,
    ended: usize,
    is_verbose: bool,
    /// One line is then written over and over.
    on_terminal: bool,
    record: &'a mut dyn FnMut(&TestResult),
    results: Vec<TestResult>,
}

pub fn run(suite: Suite, request: &Request) -> Result<Results> {
    let (folder, tests) = (suite.folder.clone(), suite.tests.clone());
    let results = run_and_record(suite, request, &mut |_| {})?;
    remember(History::load(&folder), &tests, &results);
    Ok(results)
}

/// `record` hears of each result as soon as there is one.
pub(super) fn run_and_record(
    mut suite: Suite,
    request: &Request,
    record: &mut dyn FnMut(&TestResult),
) -> Result<Results> {
    if let Some(seconds) = request.timeout {
        suite.tests.iter_mut().for_each(|test| test.timeout = Some(seconds.into()));
    }
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let rules = Rules {
        jobs: request.jobs.map_or_else(cores, |jobs| jobs as usize),
        gpu_jobs: request.gpu_jobs.map_or(suite.options.gpu_jobs, |jobs| jobs as usize),
        timeout: suite.options.timeout.or(suite.timeout).or(Some(USUAL_TIMEOUT)),
        is_away: request.is_away,
        locked: request.locked.clone(),
        ..Rules::default()
    };
    let scheduler = Scheduler::new(&suite, &rules, &History::load(&suite.folder))?;
    let mut results = Results { targets: scheduler.gates(), ..Results::default() };
    let mut progress = Progress {
        total: suite.tests.len(),
        ended: 0,
        is_verbose: request.is_verbose,
        on_terminal: std::io::stdout().is_terminal() && !request.is_verbose,
        record,
        results: Vec::new(),
    };
    let signals = defer_signals();
    let outcomes = scheduler.run(&mut progress, &signals)?;
    progress.clear_line();
    results.tests = progress.results;
    for (test, _) in suite.tests.iter().zip(outcomes).filter(|(_, outcome)| outcome.is_none()) {
        let outcome = Outcome::new(Status::Unresolved, "the run was interrupted before it");
        results.tests.push(outcome.result(test));
    }
    if let Some(signal) = signals.signal() {
        results.interrupt(signal);
    }
    results.sort();
    Ok(results)
}

/// Keeps the times and the failures for the next run. The results are sorted.
pub(super) fn remember(mut history: History, tests: &[Test], results: &Results) {
    for test in tests.iter().filter(|_| results.signal.is_none()) {
        let id = test.id();
        let Ok(at) = results.tests.binary_search_by(|result| result.id.cmp(&id)) else { continue };
        let result = &results.tests[at];
        if result.seconds > 0.0 {
            history.add_time(test, result.seconds);
        }
        if result.code.is_failure() {
            history.add_failure(test);
        }
    }
    history.save();
}

impl Progress<'_> {
    fn clear_line(&self) {
        if self.on_terminal {
            show("\r\x1b[K");
        }
    }
}

impl Listener for Progress<'_> {
    fn started(&mut self, test: &Test, _: Option<&Job>) {
        if self.on_terminal {
            let name: String = test.name.chars().filter(|it| !it.is_control()).take(50).collect();
            show(&format!("\r\x1b[K{} of {} ended; {name}", self.ended, self.total));
        }
    }

    fn ended(&mut self, test: &Test, outcome: &Outcome) {
        let result = outcome.result(test);
        (self.record)(&result);
        self.ended += 1;
        let is_notable = outcome.status.is_failure() || outcome.left_children || self.is_verbose;
        if is_notable || !self.on_terminal {
            self.clear_line();
            let (TestResult { code, id, output, .. }, count) = (&result, self.ended);
            let mut text = format!("{code}: {id} ({count} of {})\n", self.total);
            if is_notable {
                let passed = if self.is_verbose && code.is_pass() { &outcome.output } else { "" };
                text.extend([[output, passed].concat().trim_end(), "\n\n"]);
            }
            show(&text);
        }
        self.results.push(result);
    }
}
