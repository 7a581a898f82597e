//! New headers and libraries that a step would now find. No depfile lists where a compiler looked in
//! vain, so the folders that it may have looked in are watched.

use std::collections::BTreeMap;

use camino::Utf8Path;
use offconf_probes::host::Stamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::comparer::Comparer;
use super::file_graph::{FileGraph, FileId, Step};
use super::record::{Cause, Entry, Record, Role};
use super::steps::Steps;
use crate::lexical;

/// Searched before the system's own folders with no flag, and often empty.
const LOCAL_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/local/lib"];

pub struct NewFiles<'a> {
    graph: &'a FileGraph<'a>,
    comparer: &'a Comparer<'a>,
    searched: FxHashSet<String>,
    /// The files that steps found by searching, by the name that they were sought under.
    found: FxHashMap<&'a str, Vec<FileId>>,
    /// The files that test whether a header exists, with its whole name, by the last part of that.
    testers: FxHashMap<&'a str, Vec<(FileId, &'a str)>>,
    /// For a file that was found, new files of the same name. For a tester, new ones that it asks for.
    new_for: FxHashMap<FileId, Vec<NewFile>>,
    /// The folders to watch from now on.
    pub folders: BTreeMap<String, Option<Stamp>>,
}

#[derive(Clone)]
struct NewFile {
    path: String,
    /// When it came. Absent for a new output, which will be there before any step looks for it.
    since: Option<i64>,
    is_tested_for: bool,
}

impl<'a> NewFiles<'a> {
    pub fn find(
        graph: &'a FileGraph<'a>,
        comparer: &'a Comparer<'a>,
        steps: &Steps,
        record: Option<&Record>,
        settings: &[Entry],
    ) -> NewFiles<'a> {
        let searched = steps.searched.iter().map(|folder| lexical::normal(folder));
        let mut new = NewFiles {
            graph,
            comparer,
            searched: searched.map(|folder| absolute(comparer, &folder)).collect(),
            found: FxHashMap::default(),
            testers: FxHashMap::default(),
            new_for: FxHashMap::default(),
            folders: BTreeMap::new(),
        };
        let mut is_found = vec![false; graph.files.len()];
        for file in graph.steps.iter().flat_map(|step| &step.discovered) {
            if !std::mem::replace(&mut is_found[file.0], true) {
                new.found.entry(sought_as(graph.name(*file))).or_default().push(*file);
                for header in graph[*file].contents.iter().flat_map(|it| &it.tests_for) {
                    new.testers.entry(sought_as(header)).or_default().push((*file, header));
                }
            }
        }
        new.look_in_folders(record);
        // The build directory changes all the time, but what comes into it is known.
        for written in settings.iter().filter(|entry| entry.role == Role::Output) {
            let since = written.stamp.map(|stamp| stamp.modified);
            new.add(&written.path, || since);
        }
        for (name, _) in graph.files.iter().filter(|(_, file)| file.maker.is_some()) {
            new.add(name, || None);
        }
        new
    }

    /// A file that `step` read, and would perhaps no longer get. It last began at `began`.
    pub fn cause(&self, step: &Step, began: i64) -> Option<Cause> {
        if self.new_for.is_empty() {
            return None;
        }
        for file in &step.discovered {
            for new in self.new_for.get(file).into_iter().flatten() {
                let is_new = new.since.map_or(step.note.is_none(), |since| since > began);
                let path = absolute(self.comparer, self.graph.name(*file));
                if is_new && new.is_tested_for {
                    return Some(Cause::TestedFor { file: new.path.clone(), by: path });
                }
                if is_new && self.may_hide(&new.path, &path, step) {
                    return Some(Cause::Hidden { file: path, by: new.path.clone() });
                }
            }
        }
        None
    }

    /// Lists the folders that have changed, and those below them that a header's name could lead to.
    fn look_in_folders(&mut self, record: Option<&Record>) {
        let (graph, comparer) = (self.graph, self.comparer);
        let entries = record.into_iter().flat_map(|record| &record.files);
        let recorded: FxHashMap<&str, &Entry> = entries
            .filter(|entry| entry.role == Role::Searched)
            .map(|entry| (entry.path.as_str(), entry))
            .collect();
        let found = self.found.values().flatten().map(|file| graph.name(*file));
        let holders: FxHashSet<&str> =
            found.filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
        let tested = self.testers.values().flatten().map(|(_, header)| header);
        let parts: FxHashSet<&str> =
            holders.iter().chain(tested).flat_map(|path| path.split('/')).collect();

        let known = recorded.keys().chain(&holders).chain(&LOCAL_FOLDERS).map(|it| it.to_string());
        let mut pending: Vec<String> = known.chain(self.searched.iter().cloned()).collect();
        while let Some(folder) = pending.pop() {
            let is_in_build =
                !comparer.name(&folder).starts_with('/') || folder == comparer.build.as_str();
            if is_in_build || self.folders.contains_key(&folder) {
                continue;
            }
            let stamp = comparer.stamp(&folder, Role::Searched);
            self.folders.insert(folder.clone(), stamp);
            let before = recorded.get(folder.as_str());
            let Some(stamp) =
                stamp.filter(|_| !before.is_some_and(|then| comparer.is_same(then, stamp)))
            else {
                continue;
            };
            // What a folder holds is as new as the folder's name.
            let renamed = if stamp.changed == stamp.modified { i64::MIN } else { stamp.changed };
            for entry in comparer.locate(&folder).read_dir_utf8().into_iter().flatten().flatten() {
                let path = format!("{folder}/{}", entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.extend(parts.contains(entry.file_name()).then_some(path));
                    continue;
                }
                self.add(&path, || {
                    let stamp = Stamp::of(&entry.metadata().ok()?);
                    let is_copy = comparer.circumstances.is_copy;
                    Some(if is_copy { stamp.modified } else { stamp.changed.max(renamed) })
                });
            }
        }
    }

    /// Takes note of a file if it is new to the record. `since` gives [`NewFile::since`].
    fn add(&mut self, name: &str, since: impl FnOnce() -> Option<i64>) {
        let (namesakes, testers) =
            (self.found.get(sought_as(name)), self.testers.get(sought_as(name)));
        if namesakes.is_none() && testers.is_none() {
            return;
        }
        let (own, path) = (self.graph.find(name), absolute(self.comparer, name));
        if own.is_some_and(|own| self.graph[own].recorded.is_some()) {
            return;
        }
        let namesakes = namesakes.into_iter().flatten().filter(|file| Some(**file) != own);
        let testers = testers.into_iter().flatten().filter(|(_, header)| path.ends_with(header));
        let affected: Vec<(FileId, bool)> = namesakes
            .map(|file| (*file, false))
            .chain(testers.map(|(file, _)| (*file, true)))
            .collect();
        let since = if affected.is_empty() { None } else { since() };
        for (file, is_tested_for) in affected {
            self.new_for.entry(file).or_default().push(NewFile {
                path: path.clone(),
                since,
                is_tested_for,
            });
        }
    }

    /// Whether one `#include` or `-l` could lead to both files.
    fn may_hide(&self, new: &str, old: &str, step: &Step) -> bool {
        let (new, old) = (Utf8Path::new(new), Utf8Path::new(old));
        if !step.has_depfile {
            return true;
        }
        let is_beside_input = |folder: &Utf8Path| {
            let names = step.inputs().map(|file| Utf8Path::new(self.graph.name(file)));
            names.into_iter().any(|name| name.parent() == Some(folder) && !is_systems(name))
        };
        let mut pairs = new.ancestors().zip(old.ancestors());
        while let Some((new, old)) =
            pairs.next().filter(|(new, old)| new.file_name() == old.file_name())
        {
            let (Some(new), Some(old)) = (new.parent(), old.parent()) else { break };
            if self.is_searched(old) && (self.is_searched(new) || is_beside_input(new)) {
                return true;
            }
        }
        false
    }

    /// By a flag, or by the look of a compiler's own folders.
    fn is_searched(&self, folder: &Utf8Path) -> bool {
        self.searched.contains(folder.as_str())
            || folder.ends_with("include")
            || folder.parent().is_some_and(|above| above.ends_with("c++"))
            || folder.file_name().is_some_and(|name| name.contains("-linux-"))
    }
}

/// The system's headers include each other with `<>`, which does not look beside them.
fn is_systems(path: &Utf8Path) -> bool {
    path.starts_with("/usr/include")
}

/// A file's own name, and for a library what `-l` makes of it.
fn sought_as(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.strip_suffix(".so").or(name.strip_suffix(".a")).unwrap_or(name)
}

fn absolute(comparer: &Comparer, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { comparer.build.join(name).into() }
}
