//! What lit reports back: a line of JSON for each event, written by `offconf_lit/journal.py`.
//!
//! Unlike lit's own reports, it outlasts a lit that is killed, and no option of lit changes it.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::runner::journal;
use crate::runner::results::{Gate, Results, TestResult};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Started { lit_package: Utf8PathBuf },
    Variables(Vec<String>),
    Gate { suite_id: String, gate: Gate },
    Test(TestResult),
    Filtered(Vec<String>),
    Problem(String),
    Ended {},
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub results: Results,
    /// The folder of lit's Python package. None if lit never came to load a config.
    pub lit_package: Option<Utf8PathBuf>,
    /// The names of the variables that the tests got and that mean the same on another node.
    pub(super) variables: BTreeSet<String>,
    /// Whether lit came to its end.
    pub(super) ended: bool,
}

/// Each lit that was started with this folder has a journal there, as when a job was requeued.
pub fn read(folder: &Utf8Path) -> Outcome {
    let mut outcome = Outcome::default();
    for event in journal::read(folder) {
        outcome.add(event.unwrap_or_else(Event::Problem));
    }
    outcome.results.sort();
    outcome
}

impl Outcome {
    fn add(&mut self, event: Event) {
        match event {
            Event::Started { lit_package } => self.lit_package = Some(lit_package),
            Event::Variables(names) => self.variables.extend(names),
            Event::Gate { suite_id, gate } => self.results.add_gate(suite_id, gate),
            Event::Test(test) => self.results.tests.push(test),
            Event::Filtered(suite_ids) => self.results.filtered.extend(suite_ids),
            Event::Problem(problem) => self.results.add_problem(problem),
            Event::Ended {} => self.ended = true,
        }
    }
}
