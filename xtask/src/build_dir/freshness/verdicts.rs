//! The verdict on every step, what follows for each target, and the record of it all.

use offconf_probes::Host;
use rustc_hash::FxHashMap;

use super::comparer::Comparer;
use super::file_graph::{FileGraph, FileId, Step, StepKind};
use super::new_files::NewFiles;
use super::record::{Cause, Entry, LastRun, Record, Role};
use super::side_effects;
use super::step_check::StepCheck;
use super::steps::Steps;

pub struct Verdicts<'a> {
    graph: &'a FileGraph<'a>,
    comparer: &'a Comparer<'a>,
    before: Option<&'a Record>,
    settings: Vec<Entry>,
    searched: Vec<Entry>,
    /// See [`side_effects`].
    pub left_behind: Vec<&'a str>,
    /// For each step.
    causes: Vec<Option<Cause>>,
    /// For each file, a step that must run before it is current.
    waits_for: Vec<Option<usize>>,
}

impl<'a> Verdicts<'a> {
    pub fn new(
        graph: &'a FileGraph<'a>,
        comparer: &'a Comparer<'a>,
        steps: &Steps,
        before: Option<&'a Record>,
        settings: Vec<Entry>,
    ) -> Verdicts<'a> {
        let mut check = StepCheck::new(graph, comparer, before.map_or(0, |record| record.written));
        let new_files = NewFiles::find(graph, comparer, steps, before, &settings);
        let cause = |step: &Step| {
            let began = step.note.map(|note| note.began).or(graph.made(step).map(|it| it.began));
            check.cause(step).or_else(|| new_files.cause(step, began?))
        };
        let mut causes: Vec<_> = graph.steps.iter().map(cause).collect();
        let mut left_behind = Vec::new();
        for file in side_effects::left_behind(graph, &settings) {
            left_behind.push(file.name);
            for step in file.suspects {
                causes[step].get_or_insert_with(|| Cause::LeftBehind(file.name.to_owned()));
            }
        }
        let folders = new_files.folders.iter();
        let searched = folders.map(|(path, now)| Entry::new(path, Role::Searched, *now)).collect();
        let waits_for = spread(graph, |at| causes[at].is_some());
        Verdicts { graph, comparer, before, settings, searched, left_behind, causes, waits_for }
    }

    /// What stands against the Ninja targets among `words`. With none among them, it is `all`.
    pub fn cause_for(&self, words: &[String]) -> Option<&Cause> {
        let mut targets: Vec<FileId> =
            words.iter().filter_map(|word| self.graph.find(word)).collect();
        if targets.is_empty() {
            targets.extend(self.graph.find("all"));
        }
        targets.into_iter().find_map(|target| self.cause_of(target))
    }

    /// What stands against an output that is there, and that a test could therefore use.
    pub fn cause_for_existing(&self) -> Option<(&str, &Cause)> {
        let mut there = self.products().filter(|file| self.graph[*file].now.is_some());
        there.find_map(|file| Some((self.graph.name(file), self.cause_of(file)?)))
    }

    /// Whether Ninja may still be busy with the step that makes `output`.
    pub fn may_be_running(&self, output: &str) -> bool {
        let maker = self.graph.find(output).and_then(|file| self.graph[file].maker);
        maker.is_some_and(|at| {
            let is_unfinished = self.graph.steps[at].note.is_some_and(|it| it.succeeded.is_none());
            is_unfinished || matches!(self.causes[at], Some(Cause::NoHeaderList(_)))
        })
    }

    /// Without the fields that tie it to a configuration.
    pub fn record(&self) -> Record {
        let graph = self.graph;
        let mut files = Vec::with_capacity(graph.files.len() + self.searched.len());
        for (at, (name, file)) in graph.files.iter().enumerate() {
            let contents = file.contents.clone();
            let mut entry = Entry { contents, ..Entry::new(name, Role::Input, file.now) };
            match file.maker {
                _ if file.members.is_some() => continue,
                None => {}
                Some(_) if file.now.is_some() && !self.is_ours(FileId(at)) => {
                    entry.role = Role::InTheWay;
                }
                Some(maker) => {
                    entry.role = Role::Output;
                    if graph.steps[maker].outputs[0] == FileId(at) {
                        entry.made = self.made(maker);
                    }
                }
            }
            files.push(entry);
        }
        files.extend_from_slice(&self.searched);

        let old = self.before.into_iter().flat_map(|record| &record.settings);
        let old: FxHashMap<&str, &Entry> = old.map(|entry| (entry.path.as_str(), entry)).collect();
        let mut settings = self.settings.clone();
        let is_projects = |entry: &&mut Entry| {
            entry.role == Role::Input && self.comparer.is_in_source_folder(&entry.path)
        };
        for entry in settings.iter_mut().filter(is_projects) {
            let before = old.get(entry.path.as_str()).copied();
            entry.contents = self.comparer.contents(&entry.path, entry.stamp, before);
        }
        let unbuilt = self.products().filter(|file| self.cause_of(*file).is_some());
        let steps = graph.steps.iter().zip(&self.causes);
        let forced = steps.filter(|(_, cause)| cause.as_ref().is_some_and(Cause::may_escape_ninja));
        Record {
            forced: forced.map(|(step, _)| graph.name(step.outputs[0]).to_owned()).collect(),
            host: Host::name(),
            always_has_work: self.always_has_work(),
            stale_default: self.cause_for(&[]).map(Cause::to_string),
            stale_other: self.cause_for_existing().map(|(_, cause)| cause.to_string()),
            unbuilt: unbuilt.map(|file| graph.name(file).to_owned()).collect(),
            settings,
            files,
            ..Record::default()
        }
    }

    /// Ninja runs a step every time if one of its inputs or outputs never exists.
    fn always_has_work(&self) -> bool {
        let graph = self.graph;
        let always_runs = |at: usize| {
            let step = &graph.steps[at];
            let mut files = step.outputs.iter().chain(&step.declared);
            step.kind == StepKind::Custom && files.any(|file| graph[*file].now.is_none())
        };
        graph.find("all").is_none_or(|all| spread(graph, always_runs)[all.0].is_some())
    }

    fn made(&self, at: usize) -> Option<LastRun> {
        let (step, before) = (&self.graph.steps[at], self.graph.made(&self.graph.steps[at]));
        let (signature, began, ended) = match step.note {
            Some(note) => (note.signature.with_source(&note.source), note.began, note.succeeded),
            None => (before?.signature, before?.began, before?.ended),
        };
        Some(LastRun {
            signature,
            began,
            ended: ended.filter(|_| step.kind != StepKind::Compile),
            traced: step.traced.clone(),
            is_declared: step.kind == StepKind::Custom && !step.has_depfile,
            stale: self.causes[at].clone(),
        })
    }

    /// Whether a build may replace this output. With no record to say otherwise it may, since
    /// configure found the name free.
    fn is_ours(&self, output: FileId) -> bool {
        let file = &self.graph[output];
        let Some(step) = file.maker.map(|maker| &self.graph.steps[maker]) else { return false };
        let was_made = |then: &Entry| then.role == Role::Output && then.stamp.is_some();
        step.kind != StepKind::Other
            || step.note.is_some()
            || self.before.is_none()
            || file.recorded.is_some_and(was_made)
            // A CMake project may send the results of several build directories to one place.
            || self.graph.name(output).starts_with('/')
    }

    /// The outputs of our own steps, other than objects.
    fn products(&self) -> impl Iterator<Item = FileId> {
        let steps = self.graph.steps.iter().filter(|step| step.kind == StepKind::Other);
        steps.flat_map(|step| &step.outputs).copied()
    }

    fn cause_of(&self, file: FileId) -> Option<&Cause> {
        self.causes[self.waits_for[file.0]?].as_ref()
    }
}

/// For each file, one of the marked steps that it is made from, however remotely.
fn spread(graph: &FileGraph, is_marked: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let mut waits_for = vec![None; graph.files.len()];
    if !(0..graph.steps.len()).any(&is_marked) {
        return waits_for;
    }
    let mut users: Vec<Vec<FileId>> = vec![Vec::new(); graph.files.len()];
    for (at, file) in graph.files.values().enumerate() {
        for member in file.members.iter().flatten() {
            users[member.0].push(FileId(at));
        }
    }
    for step in &graph.steps {
        let made = step.inputs().filter(|file| graph[*file].maker.is_some());
        for needed in made.chain(step.after.iter().copied()) {
            users[needed.0].push(step.outputs[0]);
        }
        users[step.outputs[0].0].extend(&step.outputs[1..]);
    }
    for (at, step) in graph.steps.iter().enumerate().filter(|(at, _)| is_marked(*at)) {
        let mut pending = vec![step.outputs[0]];
        while let Some(file) = pending.pop() {
            if waits_for[file.0].is_none() {
                waits_for[file.0] = Some(at);
                pending.extend(&users[file.0]);
            }
        }
    }
    waits_for
}
