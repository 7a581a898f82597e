//! What a run found, in a form that can be stored and merged.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize)]
pub struct Results {
    pub tests: Vec<TestResult>,
    /// By `suite/target`.
    pub targets: BTreeMap<String, Gate>,
    /// Each of these fails the run.
    pub problems: Vec<String>,
    /// Each `suite/target` of which the user's filters left no test.
    #[serde(skip)]
    pub filtered: BTreeSet<String>,
    /// The signal that cut the run short.
    #[serde(skip)]
    pub signal: Option<i32>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestId {
    pub suite: String,
    pub target: String,
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TestResult {
    #[serde(flatten)]
    pub id: TestId,
    pub code: Code,
    pub output: String,
    pub seconds: f64,
    /// The name under which it was listed, if one listed test gave several results.
    #[serde(default, skip_serializing)]
    pub part_of: Option<String>,
    /// Its programs have device code, and it ran with no device for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub had_no_device: bool,
}

/// A verdict, under lit's name for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Code {
    Pass,
    FlakyPass,
    Fixed,
    XFail,
    /// Only compiled, as was asked.
    Built,
    /// Only compiling was asked, and the test has nothing to compile.
    NoBuild,
    Unsupported,
    /// Its target's gate was shut.
    NotRun,
    Fail,
    XPass,
    Timeout,
    Unresolved,
    /// One that a suite has made up. It counts as a failure.
    #[serde(untagged)]
    Other(String),
}

/// Whether a suite's tests may run on their target's device.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Gate {
    pub state: GateState,
    pub reason: String,
    /// Whether not running fails the whole run.
    pub fatal: bool,
    /// What the canary printed.
    pub output: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GateState {
    #[default]
    Ready,
    #[serde(rename = "not run")]
    NotRun,
    /// It was not even configured.
    Off,
}

impl TestId {
    /// `suite/target`.
    pub fn suite_id(&self) -> String {
        format!("{}/{}", self.suite, self.target)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} :: {}", self.suite, self.target, self.name)
    }
}

impl TestResult {
    pub fn new(id: TestId, code: Code, output: String) -> TestResult {
        TestResult { id, code, output, seconds: 0.0, part_of: None, had_no_device: false }
    }
}

impl Code {
    pub fn is_pass(&self) -> bool {
        matches!(self, Code::Pass | Code::FlakyPass | Code::Fixed)
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Code::Fail | Code::XPass | Code::Timeout | Code::Unresolved | Code::Other(_))
    }

    pub fn ran(&self) -> bool {
        !matches!(self, Code::Unsupported | Code::NotRun)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Gate {
    pub fn not_run(reason: String, fatal: bool) -> Gate {
        Gate { state: GateState::NotRun, reason, fatal, output: String::new() }
    }

    pub fn is_ready(&self) -> bool {
        self.state == GateState::Ready
    }
}

impl Results {
    pub fn of_problem(problem: String) -> Results {
        Results { problems: vec![problem], ..Results::default() }
    }

    pub fn add_problem(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// Of several gates of one suite, the worst counts.
    pub fn add_gate(&mut self, suite_id: String, gate: Gate) {
        let badness = |gate: &Gate| (gate.fatal, !gate.is_ready());
        let known = self.targets.entry(suite_id).or_default();
        if badness(&gate) > badness(known) {
            *known = gate;
        }
    }

    pub fn interrupt(&mut self, signal: i32) {
        self.signal = Some(signal);
        self.add_problem("the run was interrupted".to_owned());
    }

    /// Adds another part of the same run.
    pub fn merge(&mut self, other: Results) {
        self.tests.extend(other.tests);
        self.filtered.extend(other.filtered);
        other.problems.into_iter().for_each(|problem| self.add_problem(problem));
        other.targets.into_iter().for_each(|(suite_id, gate)| self.add_gate(suite_id, gate));
        self.signal = self.signal.or(other.signal);
    }

    /// Sorts the tests. Of one that ran more than once, as in a requeued job, the worst counts.
    pub fn sort(&mut self) {
        let mildness = |test: &TestResult| (!test.code.is_failure(), !test.code.ran());
        self.tests.sort_by(|a, b| a.id.cmp(&b.id).then(mildness(a).cmp(&mildness(b))));
        self.tests.dedup_by(|a, b| a.id == b.id);
    }

    /// Why the run is not green, apart from failed tests.
    pub fn errors(&self) -> Vec<String> {
        let mut errors = self.problems.clone();
        for (suite_id, gate) in &self.targets {
            if gate.fatal {
                errors.push(format!("{suite_id} was not run"));
            }
        }
        if errors.is_empty() && !self.tests.iter().any(|test| test.code.ran()) {
            errors.push("no test ran".to_owned());
        }
        errors
    }

    pub fn exit_code(&self) -> u8 {
        if let Some(signal) = self.signal {
            return 128 + signal as u8;
        }
        u8::from(!self.errors().is_empty() || self.tests.iter().any(|test| test.code.is_failure()))
    }

    /// Each suite with its tests. One that has only a gate has none.
    pub fn by_suite(&self) -> BTreeMap<String, Vec<&TestResult>> {
        let mut groups: BTreeMap<_, _> =
            self.targets.keys().map(|suite_id| (suite_id.clone(), Vec::new())).collect();
        for test in &self.tests {
            groups.entry(test.id.suite_id()).or_default().push(test);
        }
        groups
    }
}
