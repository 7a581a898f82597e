//! Plain tests as shards: dealing them out here, and running one's share on another node.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use globset::Glob;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::local::{self, Request};
use super::order;
use super::suite::Suite;
use crate::backends::Backend;
use crate::configure;
use crate::error::{Error, Result, check_format};
use crate::runner::journal;
use crate::runner::remote::{Group, Placement, Target, Work};
use crate::runner::results::{Gate, Results, TestId, TestResult};
use crate::write::shell::quote;

const FORMAT: u32 = 1;
const ORDERS: &str = "tests.json";

/// What a shard is to do.
#[derive(Serialize, Deserialize)]
struct Orders {
    format: u32,
    suite: Suite,
    request: Request,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Test(TestResult),
    Ended { gates: BTreeMap<String, Gate> },
}

struct Listed<'a> {
    suite: &'a Suite,
    request: &'a Request,
    ids: Vec<TestId>,
    groups: Vec<Group>,
    variables: BTreeSet<String>,
}

/// One for each back end that has tests.
pub fn targets(suite: &Suite) -> Vec<Target> {
    let target = |backend: Backend| {
        let plugins = suite.options.plugins.iter().filter(|(_, its)| *its == backend.name);
        let plugins = plugins.map(|(name, _)| name.clone()).collect();
        Target::new(backend.name, plugins, backend.vendor.is_some(), &suite.options.slurm)
    };
    let backends: BTreeSet<_> = suite.tests.iter().map(|test| test.backend()).collect();
    backends.into_iter().map(target).collect()
}

pub fn run_elsewhere(suite: &Suite, request: &Request, placement: &Placement) -> Result<Results> {
    let history = History::load(&suite.folder);
    let ids = suite.tests.iter().map(|test| test.id()).collect();
    let (groups, variables) = (groups(suite, &history)?, variables(&suite.options.forward));
    let listed = Listed { suite, request, ids, groups, variables };
    let results = placement.run_in(&suite.folder.join("Testing"), &listed)?;
    local::remember(history, &suite.tests, &results);
    Ok(results)
}

/// A test that has never run is taken to be like the others.
fn groups(suite: &Suite, history: &History) -> Result<Vec<Group>> {
    let times: Vec<_> =
        suite.tests.iter().map(|test| history.seconds(test).or(test.cost)).collect();
    let known: Vec<f64> = times.iter().flatten().copied().collect();
    let usual = if known.is_empty() { 1.0 } else { known.iter().sum::<f64>() / known.len() as f64 };
    let group = |members: Vec<usize>| {
        let tests = || members.iter().map(|at| &suite.tests[*at]);
        // A fixture goes where the device of its tests is.
        let leader = tests().min_by_key(|test| test.backend().vendor.is_none());
        Group {
            target: leader.map(|test| test.target.clone()).unwrap_or_default(),
            tests: tests().map(|test| test.id()).collect(),
            seconds: members.iter().map(|at| times[*at].unwrap_or(usual)).sum(),
            ranks: tests().map(|test| test.ranks()).max().unwrap_or(1),
        }
    };
    Ok(order::inseparable(&suite.tests)?.into_iter().map(group).collect())
}

fn variables(forward: &[String]) -> BTreeSet<String> {
    let matcher = |patterns: &[String]| {
        let globs = patterns.iter().filter_map(|pattern| Glob::new(pattern).ok());
        let globs: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
        move |name: &str| globs.iter().any(|glob| glob.is_match(name))
    };
    let usual = offconf_templates::lit::variables();
    let (is_named, is_forwarded) = (matcher(forward), matcher(&usual.forwarded));
    let is_withheld = matcher(&[usual.secret, usual.of_this_node].concat());
    let is_wanted = |name: &String| {
        let is_usual = is_forwarded(name) && !is_withheld(name);
        let is_for_sh = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        is_for_sh && (is_usual || is_named(name))
    };
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_wanted).collect()
}

impl Work for Listed<'_> {
    fn tests(&self) -> &[TestId] {
        &self.ids
    }

    fn groups(&self) -> Vec<Group> {
        self.groups.clone()
    }

    fn variables(&self) -> &BTreeSet<String> {
        &self.variables
    }

    fn script(&self, folder: &Utf8Path, tests: &[TestId]) -> Result<String> {
        let own: BTreeSet<_> = tests.iter().collect();
        let mut suite = self.suite.clone();
        suite.keep(&self.ids.iter().map(|id| own.contains(id)).collect::<Vec<_>>());
        let request = Request { is_away: true, ..self.request.clone() };
        let path = folder.join(ORDERS);
        let json = serde_json::to_vec(&Orders { format: FORMAT, suite, request });
        let written = json.map_err(Into::into).and_then(|json| std::fs::write(&path, json));
        written.map_err(|error| Error::io("write", &path, error))?;
        // A node with another CPU needs an offconf of its own.
        Ok(format!(
            "offconf={}\n\
             \"$offconf\" --version >/dev/null 2>&1 || offconf=${{OFFCONF:-offconf}}\n\
             exec \"$offconf\" test --shard {}\n",
            quote(configure::program()?.as_str()),
            quote(folder.as_str()),
        ))
    }

    fn collect(&self, folder: &Utf8Path) -> (Results, bool) {
        let (mut results, mut has_ended) = (Results::default(), false);
        for event in journal::read(folder) {
            match event {
                Ok(Event::Test(test)) => results.tests.push(test),
                Ok(Event::Ended { gates }) => {
                    gates.into_iter().for_each(|(suite_id, gate)| results.add_gate(suite_id, gate));
                    has_ended = true;
                }
                Err(complaint) => results.add_problem(complaint),
            }
        }
        (results, has_ended)
    }
}

/// On the other node. Its verdicts are in the journal, whatever it returns.
pub fn run_shard(folder: &Utf8Path) -> Result<()> {
    let path = folder.join(ORDERS);
    let bytes = std::fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
    let Orders { format, suite, request } =
        serde_json::from_slice(&bytes).map_err(|error| Error::io("read", &path, error))?;
    check_format(&path, format.into(), FORMAT)?;
    let (mut journal, mut problems) = (journal::Writer::new(folder)?, Error::default());
    let mut record = |test: &TestResult| _ = problems.keep(journal.add(&Event::Test(test.clone())));
    let results = local::run_and_record(suite, &request, &mut record)?;
    if results.signal.is_none() {
        problems.keep(journal.add(&Event::Ended { gates: results.targets }));
    }
    problems.or(())
}
