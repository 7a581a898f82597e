//! The one record of freshness: whether what was built is what a clean build would give.
//!
//! Each build command leaves a [note](notes). At the end of a build the notes, Ninja's lists of
//! headers and the linkers' traces become the [record], a list of every file with its stamp. While
//! that list holds, no more is asked. Otherwise each step is [checked](step_check) on its own.

mod comparer;
mod contents;
mod file_graph;
mod history;
mod mounts;
mod new_files;
mod ninja_logs;
mod notes;
mod record;
mod side_effects;
mod step_check;
mod steps;
mod verdicts;

use std::fmt;

use offconf_probes::Host;
use rustc_hash::FxHashMap;

use self::comparer::{Circumstances, Comparer, Purpose};
use self::file_graph::FileGraph;
pub use self::history::History;
use self::ninja_logs::HeaderLog;
use self::notes::Note;
pub use self::record::Cause;
use self::record::{Entry, LastRun, Record, Role};
pub use self::steps::Steps;
use self::verdicts::Verdicts;
use super::files::remove;
use super::{BuildDir, Configured, State};
use crate::error::{Error, Result};
use crate::write::environment::notes::FOLDER as NOTES;

/// What must be built.
#[derive(Debug, Clone)]
pub enum Goal {
    /// Ninja targets, such as `all`, or outputs by their paths. With none, it is `all`.
    Targets(Vec<String>),
    /// All that a lit suite could run: the default targets, and every other output.
    Suites,
}

/// Why what was built must not be used.
#[derive(Debug)]
pub struct Stale {
    /// Such as "/src/core.h has changed since the last build".
    pub reason: String,
    pub help: String,
}

/// Whether commands may still be running while the record is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ninja {
    Idle,
    Running,
}

/// The record of one build directory.
pub struct Freshness {
    record: Option<Record>,
    /// The record was brought up to date since it was loaded.
    is_updated: bool,
}

impl Configured {
    /// Says what has changed, unless `goal` is what a clean build would give. It writes nothing.
    pub fn staleness(&self, goal: &Goal) -> Option<Stale> {
        Freshness::load(&self.dir).staleness(self, goal)
    }

    /// `target` is what to build, if `all` does not cover it.
    fn stale(&self, reason: impl ToString, target: Option<&str>) -> Stale {
        let target = target.map(|target| format!(" {target}")).unwrap_or_default();
        let place = if self.is_home() { String::new() } else { format!(" on {}", self.saved.host) };
        Stale { reason: reason.to_string(), help: format!("run `offconf build{target}`{place}") }
    }
}

impl Freshness {
    pub fn load(dir: &BuildDir) -> Freshness {
        Freshness { record: Record::load(dir), is_updated: false }
    }

    /// Records that nothing was built yet, so that a file with an output's name is known to be
    /// someone else's.
    pub fn begin(dir: &BuildDir) -> Result<()> {
        // LastRun now, so that it is not root's after `sudo offconf install`.
        let _ = std::fs::create_dir(dir.path.join(NOTES));
        Record::default().save(dir)
    }

    /// Makes every step run again, and keeps only the knowledge of which files are ours.
    pub fn start_over(dir: &BuildDir) -> Result<()> {
        ninja_logs::forget(dir);
        let Some(Record { mut files, .. }) = Record::load(dir) else { return Ok(()) };
        files.iter_mut().for_each(|entry| entry.made = None);
        Record { files, ..Record::default() }.save(dir)
    }

    /// Whether the default targets are current, so that Ninja need not look at every file again.
    pub fn has_nothing_to_do(&self, dir: &BuildDir) -> bool {
        let is_idle = |record: &Record| record.stale_default.is_none() && !record.always_has_work;
        self.is_updated && self.record.as_ref().is_some_and(is_idle) && ninja_logs::exist(dir)
    }

    /// Whether a command has run since the record was written.
    pub fn has_news(dir: &BuildDir) -> bool {
        dir.path.join(NOTES).read_dir().is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Brings the record up to date, and sees to it that Ninja runs every stale step next time. Gives
    /// what stands against the targets among `words`, if it had to look at each step.
    pub fn update(
        &mut self,
        at: &Configured,
        words: &[String],
        ninja: Ninja,
    ) -> Result<Option<Cause>> {
        let Some(state) = &at.state else { return Ok(None) };
        let (comparer, notes) = (self.comparer(at, Purpose::Building), Note::read_all(&at.dir));
        let is_as_recorded = !comparer.circumstances.is_away && !comparer.circumstances.is_copy;
        let mut cause = None;
        if is_as_recorded && self.holds(state, &comparer, &notes) {
            notes.iter().for_each(Note::remove);
        } else {
            let Some(steps) = Steps::load(&at.dir) else { return Ok(None) };
            let before = self.record.as_ref();
            let graph =
                FileGraph::new(&comparer, &steps, before, &notes, &HeaderLog::read(&at.dir));
            let settings = Entry::of_configuration(state, &at.saved.build);
            let verdicts = Verdicts::new(&graph, &comparer, &steps, before, settings);
            let mut record = Record { configuration: state.id, ..verdicts.record() };
            // Among the sources, it may be a file that the user saved while the step ran.
            for name in verdicts.left_behind.iter().filter(|_| !at.saved.builds_among_sources()) {
                remove(&at.dir.path.join(name))?;
            }
            record.save(&at.dir)?;
            for note in &notes {
                let may_be_running = |output: &String| verdicts.may_be_running(output);
                if ninja == Ninja::Idle || !note.outputs.first().is_none_or(may_be_running) {
                    note.remove();
                }
            }
            cause = verdicts.cause_for(words).cloned();
            self.record = Some(record);
        }
        self.is_updated = true;
        let forced = self.record.iter().flat_map(|record| &record.forced);
        ninja_logs::force(&at.dir, forced.map(String::as_str))?;
        Ok(cause)
    }

    /// Refuses to build over a file of the user's.
    pub fn require_free_outputs(&self, dir: &BuildDir) -> Result<()> {
        let mut problems = Error::default();
        for entry in self.files().filter(|entry| entry.role == Role::InTheWay) {
            problems.add(dir.in_the_way(&entry.path));
        }
        problems.or(())
    }

    /// The outputs that are missing or stale, objects aside.
    pub fn unbuilt(&self) -> &[String] {
        self.record.as_ref().map_or(&[], |record| &record.unbuilt)
    }

    /// Removes those of [`Freshness::unbuilt`] that an earlier build left.
    pub fn remove_unbuilt(&self, dir: &BuildDir) -> Result<()> {
        let ours = self.files().filter(|entry| entry.role == Role::Output);
        let stale =
            ours.filter(|entry| entry.stamp.is_some() && self.unbuilt().contains(&entry.path));
        let files = stale.map(|entry| dir.path.join(&entry.path)).filter(|path| !path.is_dir());
        files.into_iter().try_for_each(|path| remove(&path))
    }

    fn staleness(&self, at: &Configured, goal: &Goal) -> Option<Stale> {
        let Some(state) = &at.state else {
            return Some(at.stale("the configuration is unfinished", None));
        };
        let settings = match self.record.as_ref().filter(|it| it.configuration == state.id) {
            Some(record) => record.settings.clone(),
            None => Entry::of_configuration(state, &at.saved.build),
        };
        let circumstances =
            Circumstances { is_away: !at.can_build(), is_copy: state.is_copied(&at.dir) };
        let comparer = Comparer::new(&at.dir, &at.saved, Purpose::Using, circumstances);
        if let Some(entry) = comparer.first_changed(&settings) {
            let path = comparer.locate(&entry.path);
            return Some(
                at.stale(format!("{path} has changed since the project was configured"), None),
            );
        }

        let (comparer, notes) = (self.comparer(at, Purpose::Using), Note::read_all(&at.dir));
        let says_current = |record: &Record| match goal {
            Goal::Suites => record.stale_default.is_none() && record.stale_other.is_none(),
            Goal::Targets(targets) => record.stale_default.is_none() && targets.is_empty(),
        };
        if self.record.as_ref().is_some_and(says_current) && self.holds(state, &comparer, &notes) {
            return None;
        }
        let Some(steps) = Steps::load(&at.dir) else {
            return Some(at.stale("no record shows what the project was built from", None));
        };
        let before = self.record.as_ref();
        let graph = FileGraph::new(&comparer, &steps, before, &notes, &HeaderLog::read(&at.dir));
        let verdicts = Verdicts::new(&graph, &comparer, &steps, before, settings);
        let (output, cause) = match (goal, verdicts.cause_for(&[])) {
            (Goal::Suites, Some(cause)) => return Some(at.stale(cause, None)),
            (Goal::Suites, None) => verdicts.cause_for_existing()?,
            (Goal::Targets(targets), Some(_)) => {
                return Some(at.stale(verdicts.cause_for(targets)?, None));
            }
            (Goal::Targets(targets), None) => targets.iter().find_map(|target| {
                Some((target.as_str(), verdicts.cause_for(std::slice::from_ref(target))?))
            })?,
        };
        Some(at.stale(cause, Some(output)))
    }

    /// Whether the record still tells the whole truth.
    fn holds(&self, state: &State, comparer: &Comparer, notes: &[Note]) -> bool {
        let Some(record) = self.record.as_ref().filter(|it| it.configuration == state.id) else {
            return false;
        };
        if !notes.is_empty() {
            // A step that always runs seldom changes anything.
            let made = record.files.iter().filter_map(|it| Some((&*it.path, it.made.as_ref()?)));
            let repeatable: FxHashMap<&str, &LastRun> =
                made.filter(|(_, made)| made.is_declared && made.stale.is_none()).collect();
            let is_repeat = |note: &Note| {
                let made =
                    note.outputs.first().and_then(|output| repeatable.get(comparer.name(output)));
                let signature = note.signature.with_source(&note.source);
                note.succeeded.is_some() && made.is_some_and(|made| made.signature == signature)
            };
            if !notes.iter().all(is_repeat) {
                return false;
            }
        }
        comparer.first_changed(&record.files).is_none()
    }

    fn comparer<'a>(&self, at: &'a Configured, purpose: Purpose) -> Comparer<'a> {
        let record = self.record.as_ref();
        let recorder = record.map(|record| &record.host).filter(|host| !host.is_empty());
        let is_away = *recorder.unwrap_or(&at.saved.host) != Host::name()
            || at.state.as_ref().is_some_and(State::lacks_a_tool);
        let is_copy = record.is_some_and(|record| record.is_copy);
        Comparer::new(&at.dir, &at.saved, purpose, Circumstances { is_away, is_copy })
    }

    fn files(&self) -> impl Iterator<Item = &Entry> {
        self.record.iter().flat_map(|record| &record.files)
    }
}

impl fmt::Display for Stale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.reason, self.help)
    }
}

impl From<Stale> for Error {
    fn from(stale: Stale) -> Error {
        Error::new(format!("the build is stale: {}", stale.reason)).help(stale.help)
    }
}
