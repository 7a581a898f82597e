//! The same flow for a project that has a `CMakeLists.txt` and no manifest.

use offconf_probes::host::Trail;

use super::{Inputs, machine};
use crate::decide;
use crate::error::Result;
use crate::facts::Prober;
use crate::facts::needs::Needs;
use crate::from_cmake::{self, Resolved, Setting};
use crate::options::{self, Choices};
use crate::plan::Plan;

pub fn make_plan(inputs: Inputs, choices: &mut Choices) -> Result<(Plan, Trail)> {
    let Inputs { project, listing, request, source, build, program } = inputs;
    let (ours, request) = &request.split_for_cmake()?;
    let host = project.fork();
    let mut options = options::resolve_for_cmake(project, ours, choices, &source.folder)?;
    let prober = Prober::new(host, &options, build)?;
    let setting = Setting {
        project,
        listing,
        source: &source.folder,
        build,
        program,
        options: &options,
        request,
    };
    let Resolved { name, project: resolved, mut evidence, compilers, notes, warnings } =
        from_cmake::resolve(setting, &prober)?;
    let (graph, refused) = machine::tried_graph(&prober.host, resolved)?;
    for tool in graph.tools() {
        prober.host.metadata(tool.into());
    }
    let facts = prober.facts(Needs::default())?;
    let mut decisions = decide::decide(&facts, &options)?;
    decisions.warnings.extend(warnings);
    // As under CMake, the project's other targets can still be built.
    decisions.warnings.extend(refused.sentences());
    compilers.enter_in(&mut decisions);
    evidence.merge(&prober.host.trail());
    drop(prober);
    options.add_notes(notes);
    Ok((inputs.plan(name, options, facts, decisions, graph), evidence))
}
