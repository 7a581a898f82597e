//! Reading the notes of the commands that have run since the record was written.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Stamp;

use crate::build_dir::BuildDir;
use crate::write::environment::notes::{FOLDER, SUCCEEDED, Signature, TRACE};

/// One run of one step. Times are by the file system's clock.
pub struct Note {
    path: Utf8PathBuf,
    pub signature: Signature,
    pub host: String,
    /// Empty unless it is a compile.
    pub source: String,
    pub outputs: Vec<String>,
    pub began: i64,
    /// Absent if it failed, or still runs.
    pub succeeded: Option<i64>,
    has_trace: bool,
}

impl Note {
    /// All of them, the oldest first.
    pub fn read_all(dir: &BuildDir) -> Vec<Note> {
        let folder = dir.path.join(FOLDER);
        let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
        let names: BTreeSet<String> = entries.map(|entry| entry.file_name().to_owned()).collect();
        let own = names.iter().filter(|name| !name.ends_with(SUCCEEDED) && !name.ends_with(TRACE));
        let mut notes: Vec<Note> =
            own.filter_map(|name| Note::read(&folder, name, &names)).collect();
        notes.sort_by_key(|note| (note.began, note.succeeded.is_none()));
        notes
    }

    fn read(folder: &Utf8Path, name: &str, names: &BTreeSet<String>) -> Option<Note> {
        let path = folder.join(name);
        let text = fs::read_to_string(&path).ok()?;
        let mut lines = text.lines().map(str::to_owned);
        let began = Stamp::at(&path)?.modified;
        let end = Stamp::at(&folder.join([name, SUCCEEDED].concat()));
        Some(Note {
            signature: Signature::parse(name.split('.').next()?)?,
            host: lines.next().unwrap_or_default(),
            source: lines.next().unwrap_or_default(),
            outputs: lines.collect(),
            began,
            succeeded: end.map(|stamp| stamp.modified).filter(|ended| *ended >= began),
            has_trace: names.contains(&[name, TRACE].concat()),
            path,
        })
    }

    /// Whether `time` falls within a run that succeeded.
    pub fn spans(&self, time: i64) -> bool {
        self.succeeded.is_some_and(|ended| (self.began..=ended).contains(&time))
    }

    /// The files that the linker listed, without those of `is_known` and its temporary ones. Older
    /// linkers write `-lm (FILE)` and `(ARCHIVE)MEMBER`, and lld writes `ARCHIVE(MEMBER)`.
    pub fn traced(&self, build: &Utf8Path, is_known: impl Fn(&str) -> bool) -> Vec<String> {
        if !self.has_trace {
            return Vec::new();
        }
        let bytes = fs::read(format!("{}{TRACE}", self.path)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let mut names = BTreeSet::new();
        for line in text.lines() {
            names.insert(line);
            names.extend(line.rsplit_once('(').map(|(archive, _)| archive));
            names.extend(line.split_once('(').and_then(|(_, rest)| Some(rest.rsplit_once(')')?.0)));
        }
        let files = names.into_iter().filter(|name| !is_known(name) && build.join(name).is_file());
        files.map(str::to_owned).collect()
    }

    /// The mark of success goes first, so that a later note of the same name cannot inherit it.
    pub fn remove(&self) {
        let _ = fs::remove_file(format!("{}{SUCCEEDED}", self.path));
        if self.has_trace {
            let _ = fs::remove_file(format!("{}{TRACE}", self.path));
        }
        let _ = fs::remove_file(&self.path);
    }
}
