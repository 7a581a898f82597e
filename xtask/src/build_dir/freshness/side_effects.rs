//! Files that a generator wrote without declaring them, and did not write when it last ran.
//!
//! A clean build might not have such a file. To find out, it is removed and the generator runs again.

use offconf_probes::host::Stamp;

use super::file_graph::{FileGraph, Step, StepKind};
use super::record::{Entry, Role};

/// One that some step reads.
pub struct LeftBehind<'a> {
    pub name: &'a str,
    /// The places of the steps that were running when it was written. One of them wrote it.
    pub suspects: Vec<usize>,
}

pub fn left_behind<'a>(graph: &'a FileGraph, settings: &[Entry]) -> Vec<LeftBehind<'a>> {
    // A CMake project's commands leave such files on purpose, and may not be able to write them again.
    if graph.steps.iter().any(|step| step.kind == StepKind::Custom) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (name, file) in &graph.files {
        let Some(Stamp { changed, .. }) = file.now else { continue };
        let is_configured = |entry: &Entry| entry.role == Role::Output && entry.path == *name;
        if file.maker.is_some()
            || name.starts_with(['/', '.'])
            || settings.iter().any(is_configured)
        {
            continue;
        }
        let was_running = |step: &Step| {
            let run = graph.made(step).filter(|run| run.traced.is_empty());
            run.is_some_and(|run| {
                run.ended.is_some_and(|ended| (run.began..=ended).contains(&changed))
            })
        };
        let suspects: Vec<usize> =
            (0..graph.steps.len()).filter(|at| was_running(&graph.steps[*at])).collect();
        let has_run_since =
            |at: &usize| graph.steps[*at].note.is_some_and(|note| note.began > changed);
        if suspects.iter().any(has_run_since) {
            found.push(LeftBehind { name, suspects });
        }
    }
    found
}
