//! The steps and their files as numbered nodes, with all that each step is known to read.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::{Index, IndexMut};

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use offconf_probes::host::Stamp;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::comparer::{Comparer, in_parallel};
use super::contents::Contents;
use super::ninja_logs::HeaderLog;
use super::notes::Note;
use super::record::{Entry, LastRun, Record, Role};
use super::steps::Steps;
use crate::fortran::Listing;
use crate::lexical;
use crate::write::environment::notes::Signature;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(pub usize);

/// A file, or a name for a group of them.
#[derive(Default)]
pub struct File<'a> {
    /// The place in [`FileGraph::steps`] of the step that makes it.
    pub maker: Option<usize>,
    /// Present if it is a name for a group.
    pub members: Option<Vec<FileId>>,
    pub recorded: Option<&'a Entry>,
    /// It is compiled, or the assembler includes it.
    pub is_source: bool,
    pub now: Option<Stamp>,
    pub contents: Option<Contents>,
    /// It is recorded, and has not changed since.
    pub is_same: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    Compile,
    /// A link, a generator or another step of our own making.
    Other,
    /// A CMake project's own command.
    Custom,
}

pub struct Step<'a> {
    pub kind: StepKind,
    /// As in [`LastRun::signature`].
    pub signature: Signature,
    pub outputs: Vec<FileId>,
    /// With groups replaced by their members.
    pub declared: Vec<FileId>,
    /// From its depfile or its scan, and from the linker's trace.
    pub discovered: Vec<FileId>,
    pub traced: Vec<String>,
    /// What only has to be built first.
    pub after: Vec<FileId>,
    pub has_depfile: bool,
    /// The modification time of the output that Ninja's list of headers goes with, if it has one.
    pub listed_for: Option<i64>,
    /// Its last run, if that is not yet in the record.
    pub note: Option<&'a Note>,
}

pub struct FileGraph<'a> {
    pub files: IndexMap<String, File<'a>, FxBuildHasher>,
    pub steps: Vec<Step<'a>>,
    comparer: &'a Comparer<'a>,
}

impl<'a> FileGraph<'a> {
    /// Every file is looked at last, so that a change after that differs from what is recorded.
    pub fn new(
        comparer: &'a Comparer<'a>,
        steps: &Steps,
        record: Option<&'a Record>,
        notes: &'a [Note],
        headers: &HeaderLog,
    ) -> FileGraph<'a> {
        let mut graph = FileGraph { files: IndexMap::default(), steps: Vec::new(), comparer };
        graph.add_steps(steps);
        graph.add_modules(steps);
        graph.add_groups(steps);
        graph.add_headers(headers);
        for note in notes {
            for name in &note.outputs {
                if let Some(maker) = graph.find(name).and_then(|output| graph[output].maker) {
                    graph.steps[maker].note = Some(note);
                }
            }
        }
        let entries = record.map_or(&[][..], |record| &record.files);
        graph.add_recorded(entries.iter().filter(|entry| entry.made.is_some()));
        graph.add_traces();
        // A file that the assembler includes may include more.
        let mut looked_at = 0;
        while looked_at < graph.files.len() {
            graph.add_recorded(entries.iter().filter(|entry| entry.role != Role::Searched));
            graph.look(looked_at);
            looked_at = graph.files.len();
            graph.add_embedded(&steps.searched, entries);
        }
        graph
    }

    pub fn name(&self, file: FileId) -> &str {
        self.files.get_index(file.0).map_or("", |(name, _)| name)
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files.get_index_of(self.comparer.name(&lexical::normal(path))).map(FileId)
    }

    /// The last run of `step` that is in the record.
    pub fn made(&self, step: &Step) -> Option<&'a LastRun> {
        self[*step.outputs.first()?].recorded?.made.as_ref()
    }

    /// Names a file as Ninja does.
    fn add(&mut self, path: &str) -> FileId {
        self.add_as_spelt(&lexical::normal(path))
    }

    fn add_as_spelt(&mut self, path: &str) -> FileId {
        let name = self.comparer.name(path);
        let known = self.files.get_index_of(name);
        FileId(known.unwrap_or_else(|| self.files.insert_full(name.to_owned(), File::default()).0))
    }

    fn add_all(&mut self, lists: &[&[String]]) -> Vec<FileId> {
        lists.iter().copied().flatten().map(|path| self.add(path)).collect()
    }

    fn add_steps(&mut self, steps: &Steps) {
        for group in &steps.compiles {
            let shared = self.add_all(&[&group.depends, &group.named]);
            let after = self.add_all(&[&group.after, group.listing.as_slice()]);
            let Ok(()) = group.files.try_for_each(|source, object| {
                let signature = group.signature.with_source(&lexical::normal(source));
                let source = self.add(source);
                self[source].is_source = true;
                let declared = [&[source], &shared[..]].concat();
                let step =
                    Step::new(StepKind::Compile, signature, vec![self.add(object)], declared);
                let has_depfile = !group.lacks_depfile;
                self.add_step(Step { after: after.clone(), has_depfile, ..step });
                Ok::<(), Infallible>(())
            });
        }
        for other in steps.others.iter().filter(|other| !other.outputs.is_empty()) {
            let kind = if other.is_custom { StepKind::Custom } else { StepKind::Other };
            let declared = self.add_all(&[&other.inputs, &other.depends, &other.named]);
            let outputs = self.add_all(&[&other.outputs]);
            let step = Step::new(kind, other.signature.with_source(""), outputs, declared);
            let after = self.add_all(&[&other.after]);
            self.add_step(Step { after, has_depfile: other.has_depfile, ..step });
        }
    }

    fn add_step(&mut self, step: Step<'a>) {
        for output in &step.outputs {
            self[*output].maker = Some(self.steps.len());
        }
        self.steps.push(step);
    }

    /// Adds what scanning has found out about each Fortran compile.
    fn add_modules(&mut self, steps: &Steps) {
        for listing in steps.listings() {
            for listed in Listing::read(&self.comparer.locate(listing)).compiles {
                let Some(maker) = self.find(&listed.object).and_then(|it| self[it].maker) else {
                    continue;
                };
                self.steps[maker].discovered = self.add_all(&[&listed.reads]);
                for module in self.add_all(&[&listed.writes]) {
                    self[module].maker = Some(maker);
                    self.steps[maker].outputs.push(module);
                }
            }
        }
    }

    fn add_groups(&mut self, steps: &Steps) {
        let aliases = steps.aliases.iter().map(|(name, members)| (name.as_str(), &members[..]));
        let jobs = steps.jobs.iter().map(String::as_str).chain(["clean"]);
        let groups = aliases.chain(jobs.map(|name| (name, &[][..])));
        for (name, members) in groups.chain([("all", &steps.defaults[..])]) {
            let (group, members) = (self.add(name), self.add_all(&[members]));
            // The absolute name of an output is that output. A file is named with no members so
            // that Ninja lets it be missing.
            let is_file =
                self[group].maker.is_some() || name.starts_with('/') && members.is_empty();
            if !is_file && members != [group] {
                self[group].members = Some(members);
            }
        }
        for at in 0..self.steps.len() {
            if self.steps[at].declared.iter().any(|file| self[*file].members.is_some()) {
                self.steps[at].declared = self.files_of(&self.steps[at].declared);
            }
        }
    }

    fn files_of(&self, names: &[FileId]) -> Vec<FileId> {
        let (mut pending, mut seen, mut files) = (names.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                match &self[next].members {
                    Some(members) => pending.extend(members),
                    None => files.push(next),
                }
            }
        }
        files
    }

    fn add_headers(&mut self, log: &HeaderLog) {
        let mut known: Vec<Option<FileId>> = vec![None; log.paths.len()];
        let mut lists: Vec<_> = log.lists().collect();
        lists.sort_by_key(|(output, _)| *output);
        for (output, list) in lists {
            let Some(maker) = self.find(output).and_then(|output| self[output].maker) else {
                continue;
            };
            let files = log.numbers(list).map(|number| {
                let path = log.paths.get(number)?;
                Some(*known[number].get_or_insert_with(|| self.add(path)))
            });
            let files: Option<Vec<FileId>> = files.collect();
            let step = &mut self.steps[maker];
            if let Some(files) = files.filter(|_| step.has_depfile) {
                step.discovered = files;
                step.listed_for = step.listed_for.max(Some(list.modified));
            }
        }
    }

    fn add_recorded(&mut self, entries: impl Iterator<Item = &'a Entry>) {
        for entry in entries {
            if let Some(file) = self.files.get_mut(&entry.path) {
                file.recorded = Some(entry);
            }
        }
    }

    fn add_traces(&mut self) {
        for at in 0..self.steps.len() {
            let step = &self.steps[at];
            let traced = match step.note {
                _ if step.kind == StepKind::Compile => continue,
                Some(note) => {
                    let known: FxHashSet<&FileId> =
                        step.declared.iter().chain(&step.outputs).collect();
                    let is_known =
                        |name: &str| self.find(name).is_some_and(|file| known.contains(&file));
                    note.traced(self.comparer.build, is_known)
                }
                None => self.made(step).map(|made| made.traced.clone()).unwrap_or_default(),
            };
            // A linker's `..` may follow a symlink, so these names are not shortened.
            let files: Vec<FileId> = traced.iter().map(|path| self.add_as_spelt(path)).collect();
            self.steps[at].discovered.extend(files);
            self.steps[at].traced = traced;
        }
    }

    /// Adds to each compile the files that its text names for the assembler, wherever one could be.
    fn add_embedded(&mut self, searched: &BTreeSet<String>, recorded: &[Entry]) {
        let were_there: OnceCell<FxHashSet<&str>> = OnceCell::new();
        let files = || recorded.iter().filter(|it| it.role != Role::Searched).map(|it| &*it.path);
        let mut embedded: FxHashMap<FileId, Vec<FileId>> = FxHashMap::default();
        for file in (0..self.files.len()).map(FileId) {
            let names =
                self[file].contents.as_ref().map(|it| it.embeds.clone()).unwrap_or_default();
            for name in names {
                let beside = Utf8Path::new(self.name(file)).parent().map(Utf8Path::to_owned);
                let folders = searched.iter().map(Utf8PathBuf::from).chain(beside);
                for path in
                    folders.chain([Utf8PathBuf::new()]).map(|it| lexical::tidy(&it.join(&name)))
                {
                    let path = self.comparer.name(path.as_str());
                    let was_there = were_there.get_or_init(|| files().collect()).contains(path);
                    if was_there || self.comparer.locate(path).is_file() {
                        let found = self.add(path);
                        self[found].is_source = true;
                        embedded.entry(file).or_default().push(found);
                    }
                }
            }
        }
        let compiles = self.steps.iter_mut().filter(|step| step.kind == StepKind::Compile);
        for step in compiles.filter(|_| !embedded.is_empty()) {
            let mut pending: Vec<FileId> = step.inputs().collect();
            while let Some(file) = pending.pop() {
                for found in embedded.get(&file).into_iter().flatten() {
                    if !step.declared.contains(found) {
                        step.declared.push(*found);
                        pending.push(*found);
                    }
                }
            }
        }
    }

    /// Looks at the files from place `first` on.
    fn look(&mut self, first: usize) {
        let (comparer, files) = (self.comparer, Vec::from_iter(&self.files[first..]));
        let seen = in_parallel(&files, |(name, file)| {
            let role = if file.maker.is_some() { Role::Output } else { Role::Input };
            let now = if file.members.is_some() { None } else { comparer.stamp(name, role) };
            let is_same = file.recorded.is_some_and(|then| comparer.is_same(then, now));
            let is_read =
                file.is_source || role == Role::Input && comparer.is_in_source_folder(name);
            (now, is_same, if is_read { comparer.contents(name, now, file.recorded) } else { None })
        });
        for (file, looks) in self.files[first..].values_mut().zip(seen) {
            (file.now, file.is_same, file.contents) = looks;
        }
    }
}

impl Step<'_> {
    fn new(
        kind: StepKind,
        signature: Signature,
        outputs: Vec<FileId>,
        declared: Vec<FileId>,
    ) -> Self {
        Step {
            kind,
            signature,
            outputs,
            declared,
            discovered: Vec::new(),
            traced: Vec::new(),
            after: Vec::new(),
            has_depfile: false,
            listed_for: None,
            note: None,
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = FileId> {
        self.declared.iter().chain(&self.discovered).copied()
    }
}

impl<'a> Index<FileId> for FileGraph<'a> {
    type Output = File<'a>;

    fn index(&self, file: FileId) -> &File<'a> {
        &self.files[file.0]
    }
}

impl<'a> IndexMut<FileId> for FileGraph<'a> {
    fn index_mut(&mut self, file: FileId) -> &mut File<'a> {
        &mut self.files[file.0]
    }
}
