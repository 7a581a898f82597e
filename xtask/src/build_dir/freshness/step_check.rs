//! Whether one step's outputs were made by today's command from today's inputs.
//!
//! A step that has not run since the record is current if no stamp of its files has changed. One
//! that has run is current if it succeeded, and each input was already as it is when it began.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Stamp;
use rustc_hash::FxHashMap;

use super::comparer::{Comparer, Purpose};
use super::file_graph::{FileGraph, FileId, Step, StepKind};
use super::notes::Note;
use super::record::Cause;

const SECOND: i64 = 1_000_000_000;
/// Linux gives up on a chain of symlinks at this length.
const MOST_LINKS: usize = 40;

pub struct StepCheck<'a> {
    graph: &'a FileGraph<'a>,
    comparer: &'a Comparer<'a>,
    host: String,
    /// When the record was written.
    written: i64,
    /// The runs of a project's own commands, which may touch any file.
    custom_runs: Vec<&'a Note>,
    /// See [`StepCheck::redirected`].
    redirected: FxHashMap<Utf8PathBuf, i64>,
}

impl<'a> StepCheck<'a> {
    pub fn new(
        graph: &'a FileGraph<'a>,
        comparer: &'a Comparer<'a>,
        written: i64,
    ) -> StepCheck<'a> {
        let others = graph.steps.iter().filter(|step| step.kind == StepKind::Custom);
        let custom_runs = others.filter_map(|step| step.note).collect();
        let redirected = FxHashMap::default();
        StepCheck { graph, comparer, host: Host::name(), written, custom_runs, redirected }
    }

    /// Why `step` must run, if it must.
    pub fn cause(&mut self, step: &Step) -> Option<Cause> {
        let graph = self.graph;
        let made = graph.made(step);
        for output in &step.outputs {
            let file = &graph[*output];
            let was_never_written = step.note.is_some() || made.is_some() && file.is_same;
            if file.now.is_none() && !(step.kind == StepKind::Custom && was_never_written) {
                return Some(Cause::NotBuilt(graph.name(*output).to_owned()));
            }
        }
        let output = || graph.name(step.outputs[0]).to_owned();
        let cause = match (step.note, made) {
            (Some(note), _) => self.cause_after_run(step, note),
            (None, None) => Some(Cause::Unrecorded(output())),
            (None, Some(made)) if made.signature != step.signature => {
                Some(Cause::Command(output()))
            }
            (None, Some(made)) => made.stale.clone().or_else(|| {
                let mut files = step.inputs().chain(step.outputs.iter().copied());
                files.find(|file| !graph[*file].is_same).map(|file| self.changed(file))
            }),
        };
        let lacks_list = step.has_depfile && step.listed_for.is_none();
        match cause {
            None | Some(Cause::NoHeaderList(_)) if lacks_list => {
                Some(Cause::NoHeaderList(output()))
            }
            // It was missing at the last look, and no run of the step has brought it back.
            Some(Cause::NotBuilt(_) | Cause::NoHeaderList(_)) if step.note.is_none() => {
                Some(Cause::Unrecorded(output()))
            }
            cause => cause,
        }
    }

    fn cause_after_run(&mut self, step: &Step, note: &Note) -> Option<Cause> {
        let graph = self.graph;
        let output = || graph.name(step.outputs[0]).to_owned();
        let Some(ended) = note.succeeded else { return Some(Cause::Unfinished(output())) };
        // In a moved tree, Ninja still builds from the old one.
        if note.signature.with_source(&note.source) != step.signature || self.comparer.has_moved() {
            return Some(Cause::Command(output()));
        }
        let modified = graph[step.outputs[0]].now.map(|stamp| stamp.modified);
        if step.kind == StepKind::Compile && step.has_depfile && step.listed_for < modified {
            return Some(Cause::NoHeaderList(output()));
        }
        for output in &step.outputs {
            let Some(Stamp { changed, .. }) = graph[*output].now else { continue };
            if changed > ended && !self.custom_runs.iter().any(|run| run.spans(changed)) {
                return Some(self.changed(*output));
            }
        }
        // Ninja has seen to it that a declared input may be missing.
        let declared = step.declared.iter().filter(|file| graph[**file].now.is_some());
        let mut inputs = declared.chain(&step.discovered).copied();
        let changed = inputs.find(|file| !self.was_read_as_it_is(*file, step, note));
        changed.map(|file| self.changed(file))
    }

    fn was_read_as_it_is(&mut self, id: FileId, step: &Step, note: &Note) -> bool {
        let (file, name) = (&self.graph[id], self.graph.name(id));
        let is_outside_build = name.starts_with('/');
        if note.host != self.host && self.comparer.is_this_nodes(&self.comparer.locate(name)) {
            return self.comparer.purpose == Purpose::Using;
        }
        // This needs no second clock, so it also holds for a file server whose clock is ahead.
        let is_as_recorded = file.is_same && self.written <= note.began;
        let Some(now) = file.now else { return is_as_recorded };
        // A second write within the same second would leave no trace.
        let is_same_second = (now.changed..now.changed + SECOND).contains(&note.began);
        if is_outside_build && now.has_whole_seconds() && is_same_second {
            return false;
        }
        if is_as_recorded {
            return true;
        }
        if now.changed <= note.began {
            return !is_outside_build || self.redirected(name.as_ref(), MOST_LINKS) <= note.began;
        }
        // A command may link to its input, fill a folder that it depends on, or mend a built file.
        let is_same_file = |then: Stamp| then.inode == now.inode && then.is_copy_of(&now);
        let may_be_own_doing = file.recorded.and_then(|then| then.stamp).is_some_and(is_same_file)
            || !is_outside_build && (step.kind == StepKind::Custom || file.maker.is_none())
            || self.comparer.locate(name).is_dir();
        step.kind != StepKind::Compile && note.spans(now.changed) && may_be_own_doing
    }

    /// The last time at which `path` may have come to lead to another file, with that file itself
    /// untouched: a symlink on the way was made, or a folder was renamed.
    fn redirected(&mut self, path: &Utf8Path, links_left: usize) -> i64 {
        if let Some(time) = self.redirected.get(path) {
            return *time;
        }
        let (Some(folder), Ok(metadata)) = (path.parent(), path.symlink_metadata()) else {
            return i64::MIN;
        };
        let (stamp, mut time) = (Stamp::of(&metadata), self.redirected(folder, links_left));
        if metadata.is_symlink() && links_left > 0 {
            let target = folder.join(path.read_link_utf8().unwrap_or_default());
            time = time.max(stamp.changed).max(self.redirected(&target, links_left - 1));
        } else if metadata.is_dir() && stamp.changed != stamp.modified {
            // A new entry sets both times, and a rename only the first.
            time = time.max(stamp.changed);
        }
        self.redirected.insert(path.to_owned(), time);
        time
    }

    fn changed(&self, file: FileId) -> Cause {
        let name = self.graph.name(file);
        let name =
            if name.starts_with('/') { self.comparer.locate(name).into() } else { name.into() };
        if self.graph[file].now.is_some() { Cause::Changed(name) } else { Cause::Gone(name) }
    }
}
