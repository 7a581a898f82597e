//! The same flow for a project that has a `CMakeLists.txt` and no manifest.

use offconf_probes::host::Trail;

use super::Inputs;
use crate::decide;
use crate::error::Result;
use crate::facts::Prober;
use crate::facts::needs::Needs;
use crate::from_cmake::{self, Setting};
use crate::graph;
use crate::options::{self, Choices, Declarations, Request};
use crate::plan::{self, Plan};

pub fn make_plan(inputs: Inputs, choices: &mut Choices) -> Result<(Plan, Trail)> {
    let Inputs { project, request, source, build, program, .. } = inputs;
    let host = project.fork();
    let declarations = Declarations { folder: source.folder.clone(), ..Declarations::default() };
    let options =
        options::resolve(project, &host, &Request::unchanged(build), choices, &declarations)?;
    let prober = Prober::new(host, &options, build)?;
    let definitions = &request.definitions();
    let setting = Setting { host: project, source: &source.folder, build, program, definitions };
    let (name, resolved) = from_cmake::resolve(&setting, &prober, &options)?;
    let graph = graph::build(resolved)?;
    let facts = prober.facts(Needs::default())?;
    let decisions = decide::decide(&facts, &options)?;
    let trail = prober.host.trail();
    drop(prober);
    let plan = Plan {
        format: plan::FORMAT,
        project: name,
        source: source.folder.clone(),
        build: build.to_owned(),
        decisions,
        options,
        checks: facts.checks,
        dependencies: facts.dependencies,
        toolchain: facts.toolchain,
        graph,
    };
    Ok((plan, trail))
}
