//! How long each test took and which ones failed, in the files where CTest keeps that.

use std::collections::BTreeMap;
use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};

use super::test::Test;
use crate::runner::report_files::overwrite;

/// Where CTest leaves its notes, under the top folder of the tests.
pub const TEMPORARY: &str = "Testing/Temporary";
const COSTS: &str = "CTestCostData.txt";
const FAILED: &str = "LastTestsFailed.log";
/// A time is the mean of about this many runs, so that it follows a test that has changed.
const MOST_RUNS: u32 = 3;

pub struct History {
    folder: Utf8PathBuf,
    /// The number of runs and their mean time in seconds, by name.
    times: BTreeMap<String, (u32, f64)>,
    /// Of this run.
    failed: Vec<(usize, String)>,
}

impl History {
    pub fn load(top: &Utf8Path) -> History {
        let folder = top.join(TEMPORARY);
        let text = std::fs::read_to_string(folder.join(COSTS)).unwrap_or_default();
        let row = |line: &str| {
            let (rest, seconds) = line.rsplit_once(' ')?;
            let (name, runs) = rest.rsplit_once(' ')?;
            let seconds = seconds.parse().ok().filter(|seconds: &f64| seconds.is_finite())?;
            Some((name.to_owned(), (runs.parse().ok()?, seconds)))
        };
        let times = text.lines().take_while(|line| *line != "---").filter_map(row).collect();
        History { folder, times, failed: Vec::new() }
    }

    pub fn seconds(&self, test: &Test) -> Option<f64> {
        self.times.get(&test.name).filter(|(runs, _)| *runs > 0).map(|(_, seconds)| *seconds)
    }

    /// The names of the tests that failed when any last did. None if none ever has.
    pub fn last_failed(&self) -> Option<Vec<String>> {
        let text = std::fs::read_to_string(self.folder.join(FAILED)).ok()?;
        Some(text.lines().filter_map(|line| Some(line.split_once(':')?.1.to_owned())).collect())
    }

    pub fn add_time(&mut self, test: &Test, seconds: f64) {
        let (runs, mean) = self.times.entry(test.name.clone()).or_default();
        *runs = (*runs).min(MOST_RUNS - 1) + 1;
        *mean += (seconds - *mean) / f64::from(*runs);
    }

    pub fn add_failure(&mut self, test: &Test) {
        self.failed.push((test.number, test.name.clone()));
    }

    /// A run node may be unable to write here, and loses only the balance of its next run.
    pub fn save(mut self) {
        let (mut costs, mut failed) = (String::new(), String::new());
        for (name, (runs, seconds)) in &self.times {
            let _ = writeln!(costs, "{name} {runs} {seconds:.6}");
        }
        costs += "---\n";
        self.failed.sort();
        for (number, name) in &self.failed {
            let _ = writeln!(costs, "{name}");
            let _ = writeln!(failed, "{number}:{name}");
        }
        let _ = overwrite(&self.folder.join(COSTS), &costs);
        if !failed.is_empty() {
            let _ = overwrite(&self.folder.join(FAILED), &failed);
        }
    }
}
