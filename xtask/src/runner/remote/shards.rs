//! Parts of a run that go to other nodes, and the one report that they add up to.
//!
//! A shard is judged only by the results that it leaves. A scheduler's exit status says too
//! little: `sbatch --wait` gives 0 for a job that was cancelled before it started.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::host::Deferral;
use tempfile::{TempDir, TempPath};

use crate::error::{Error, Result};
use crate::runner::process;
use crate::runner::results::{Code, Results, TestId, TestResult};
use crate::write::shell::quote;

/// A network file system may show a file some time after its job has ended.
const SETTLING: Duration = Duration::from_secs(3);
const LOG_LINES: usize = 15;

/// Tests of some kind, as a scheduler sees them.
pub trait Work {
    fn tests(&self) -> &[TestId];
    /// The same tests, in the sets that must not be parted.
    fn groups(&self) -> Vec<Group> {
        let alone = |test: &TestId| Group {
            target: test.target.clone(),
            tests: vec![test.clone()],
            seconds: 1.0,
            ranks: 1,
        };
        self.tests().iter().map(alone).collect()
    }
    /// The names of this process's variables that the tests must get on any node.
    fn variables(&self) -> &BTreeSet<String>;
    /// Shell lines that run these tests and leave their results in `folder`.
    fn script(&self, folder: &Utf8Path, tests: &[TestId]) -> Result<String>;
    /// What was left in `folder`, and whether the script came to its end.
    fn collect(&self, folder: &Utf8Path) -> (Results, bool);
}

/// Tests that go to one node.
#[derive(Clone)]
pub struct Group {
    /// The test target whose nodes they need.
    pub target: String,
    pub tests: Vec<TestId>,
    /// How long they are likely to take, beside other groups.
    pub seconds: f64,
    /// The most processes that one of them asks a launcher for.
    pub ranks: usize,
}

/// Each run has its own, so no earlier result can be taken for its. Only the user can enter it.
pub struct RunFolder<'a> {
    pub work: &'a dyn Work,
    path: Utf8PathBuf,
    variables: TempPath,
    folder: TempDir,
}

/// Shards that one script starts. Its argument, or else Slurm's number for the task, says which.
pub struct Array {
    pub script: Utf8PathBuf,
    pub shards: Vec<Shard>,
}

pub struct Shard {
    folder: Utf8PathBuf,
    label: String,
    tests: Vec<TestId>,
    /// How it ended, to explain a missing result.
    pub fate: String,
}

impl<'a> RunFolder<'a> {
    pub fn new(test_folder: &Utf8Path, work: &'a dyn Work) -> Result<RunFolder<'a>> {
        let runs = test_folder.join("Output");
        let failed = |error| Error::io("make a folder in", &runs, error);
        fs::create_dir_all(&runs).map_err(failed)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("run-").permissions(Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(&runs).map_err(failed)?;
        let path = runs.join(folder.path().file_name().unwrap_or_default().display().to_string());
        let variables = path.join("variables.sh");
        write(&variables, &exports(work.variables()), 0o600)?;
        let variables = TempPath::try_from_path(variables).map_err(failed)?;
        Ok(RunFolder { work, path, variables, folder })
    }

    /// Names each shard's tests. lit's own sharding loses tests when its order changes.
    pub fn deal(&self, name: &str, label: &str, groups: &[&Group], count: usize) -> Result<Array> {
        let (home, count) = (self.path.join(name), count.min(groups.len()));
        let mut shards = Vec::new();
        for (tests, number) in balanced(groups, count).into_iter().zip(1..) {
            let folder = home.join(format!("{number}"));
            fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, error))?;
            write(&folder.join("run.sh"), self.work.script(&folder, &tests)?.as_bytes(), 0o600)?;
            let label = if count > 1 { format!("{label} shard {number}") } else { label.into() };
            shards.push(Shard { folder, label, tests, fate: "it was never started".to_owned() });
        }
        // It opens its own log, since Slurm would expand any `%` in the path.
        let text = format!(
            "#!/bin/sh\n\
             shard={}/${{1:-$SLURM_ARRAY_TASK_ID}}\n\
             [ $# = 1 ] || exec >>\"$shard/log\" 2>&1\n\
             . {}\n\
             . \"$shard/run.sh\"\n",
            quote(home.as_str()),
            quote(&self.variables.to_string_lossy()),
        );
        let script = home.join("shard.sh");
        write(&script, text.as_bytes(), 0o700)?;
        Ok(Array { script, shards })
    }

    /// Leaves the logs for the user, but not the values of the variables.
    pub fn keep(self) -> Utf8PathBuf {
        let _ = self.folder.keep();
        self.path
    }
}

/// The longest group goes first, each to the shard that has the least to do.
fn balanced(groups: &[&Group], count: usize) -> Vec<Vec<TestId>> {
    let mut shards = vec![(0.0_f64, Vec::new()); count];
    for group in groups.iter().sorted_by(|a, b| b.seconds.total_cmp(&a.seconds)) {
        let idlest =
            shards.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.len().cmp(&b.1.len())));
        if let Some((seconds, tests)) = idlest {
            *seconds += group.seconds;
            tests.extend_from_slice(&group.tests);
        }
    }
    shards.into_iter().map(|(_, tests)| tests).collect()
}

/// `ssh` and `--export=NONE` bring no variables along. A node's own value wins.
fn exports(names: &BTreeSet<String>) -> Vec<u8> {
    let mut text = Vec::new();
    for name in names {
        if let Some(value) = std::env::var_os(name)
            && let Ok(value) = shlex::bytes::try_quote(value.as_bytes())
        {
            text.extend(format!("[ \"${{{name}+set}}\" ] || export {name}=").bytes());
            text.extend(value.iter().chain(b"\n"));
        }
    }
    text
}

fn write(path: &Utf8Path, content: &[u8], mode: u32) -> Result<()> {
    let file = File::options().write(true).create_new(true).mode(mode).open(path);
    file.and_then(|mut file| file.write_all(content))
        .map_err(|error| Error::io("write", path, error))
}

/// Every test of every shard, exactly once.
pub fn merge(shards: &[Shard], work: &dyn Work, signals: &Deferral) -> Results {
    let settled = Instant::now() + SETTLING;
    let mut merged = Results::default();
    for shard in shards {
        let (mut results, mut ended) = work.collect(&shard.folder);
        while !ended && Instant::now() < settled && process::pause(SETTLING / 10, signals) {
            (results, ended) = work.collect(&shard.folder);
        }
        shard.account(&mut results, ended);
        merged.merge(results);
    }
    merged.sort();
    let ran = merged.tests.iter().filter(|test| test.code.ran());
    let ran: BTreeSet<_> = ran.map(|test| test.id.suite_id()).collect();
    for (suite_id, gate) in &mut merged.targets {
        if !gate.is_ready() && ran.contains(suite_id) {
            gate.fatal = true;
            gate.reason = format!("on one of its nodes, {}", gate.reason);
        }
    }
    if let Some(signal) = signals.signal() {
        merged.interrupt(signal);
    }
    merged
}

impl Shard {
    /// Adds the tests that have no result, as unresolved.
    fn account(&self, results: &mut Results, ended: bool) {
        let listed_as = |test: &TestResult| match &test.part_of {
            Some(name) => TestId { name: name.clone(), ..test.id.clone() },
            None => test.id.clone(),
        };
        let reported: BTreeSet<_> = results.tests.iter().map(listed_as).collect();
        let Shard { label, fate, .. } = self;
        let mut why = format!("{label} did not report it");
        if !ended {
            let how = if reported.is_empty() { "left no result" } else { "did not finish" };
            why = format!("{label} {how}: {fate}");
            results.add_problem(format!("{why}{}", self.end_of_log()));
        }
        for id in self.tests.iter().filter(|id| !reported.contains(id)).cloned() {
            results.tests.push(TestResult::new(id, Code::Unresolved, format!("{why}\n")));
        }
    }

    fn end_of_log(&self) -> String {
        let path = self.folder.join("log");
        let log = fs::read(&path).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        if lines.is_empty() {
            return String::new();
        }
        format!("\n{path} ends:\n  {}", lines[lines.len().saturating_sub(LOG_LINES)..].join("\n  "))
    }
}
