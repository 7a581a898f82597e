//! What the builds so far have made, from the best evidence that is left.

use std::ops::RangeInclusive;

use camino::Utf8Path;
use offconf_probes::host::Stamp;
use rustc_hash::FxHashSet;

use super::ninja_logs;
use super::notes::Note;
use super::record::{Record, Role};
use super::steps::Steps;
use crate::build_dir::BuildDir;
use crate::lexical;

#[derive(Default)]
pub struct History {
    made: FxHashSet<String>,
    /// When generators last ran.
    runs: Vec<RangeInclusive<i64>>,
    /// No evidence is left at all.
    pub is_lost: bool,
}

impl History {
    /// `steps` are those that the builds ran, if their list is still there.
    pub fn load(dir: &BuildDir, steps: Option<&Steps>) -> History {
        let mut history = History::default();
        match (Record::load(dir), steps) {
            (Some(record), _) => history.add_record(dir, record),
            (None, Some(steps)) => history.made.extend(steps.products().map(String::from)),
            (None, None) => match ninja_logs::logged_outputs(dir) {
                Some(outputs) => history.made.extend(outputs),
                None => history.is_lost = true,
            },
        }
        for note in Note::read_all(dir) {
            if note.source.is_empty() {
                history.runs.extend(note.succeeded.map(|ended| note.began..=ended));
            }
            history.made.extend(note.outputs);
        }
        history
    }

    fn add_record(&mut self, dir: &BuildDir, record: Record) {
        for entry in record.files.into_iter().filter(|entry| entry.role == Role::Output) {
            if let Some(made) = entry.made.filter(|made| made.traced.is_empty()) {
                self.runs.extend(made.ended.map(|ended| made.began..=ended));
            }
            // One that was only touched is still ours. One with another size is someone's work.
            let path = dir.path.join(&entry.path);
            let is_same = |then: Stamp| {
                path.is_symlink() || Stamp::at(&path).is_some_and(|now| now.size == then.size)
            };
            if entry.stamp.is_some_and(is_same) {
                self.made.insert(entry.path);
            }
        }
    }

    pub fn has_made(&self, name: &str) -> bool {
        self.made.contains(&*lexical::normal(name))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.made.iter().map(String::as_str)
    }

    /// Whether a file was written while a generator ran, which need not have declared it.
    pub fn is_side_effect(&self, path: &Utf8Path) -> bool {
        let Ok(file) = path.symlink_metadata() else { return false };
        let time = Stamp::of(&file).changed;
        !file.is_dir() && self.runs.iter().any(|run| run.contains(&time))
    }
}
