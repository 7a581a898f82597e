//! The one-way flow from manifest and options to facts, decisions and a plan. It writes nothing.

use std::time::Duration;

use camino::Utf8Path;
use offconf_probes::Host;
use offconf_probes::host::Trail;

use crate::decide::{self, Grounds};
use crate::error::Result;
use crate::facts::{self, Inquiry};
use crate::graph::{self, Context};
use crate::manifest::{self, Manifest};
use crate::options::{self, Choices, Request, Source};
use crate::plan::{self, Plan};

pub struct Inputs<'a> {
    /// Its trail takes the project's files, which Ninja watches.
    pub project: &'a Host,
    /// Its trail takes folders that only show that a listed source exists.
    pub listing: &'a Host,
    pub request: &'a Request,
    pub source: &'a Source,
    pub build: &'a Utf8Path,
    pub program: &'a Utf8Path,
}

/// The plan, and what it rests on outside the project. The request is added to `choices`.
pub fn make_plan(inputs: Inputs, choices: &mut Choices) -> Result<(Plan, Trail)> {
    let Inputs { project, listing, request, source, build, program } = inputs;
    let manifest = &match source.bare_suite {
        true => Manifest::of_suite(&source.folder),
        false => manifest::load(project, listing, &source.folder)?,
    };
    let host = project.fork();
    let options = options::resolve(project, &host, request, choices, manifest)?;
    let seconds = options.text("probe-timeout").and_then(|text| text.parse().ok());
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let host = &host
        .with_root(options.path("root"))
        .with_timeout(timeout.unwrap_or(Duration::from_secs(60)));

    let facts = facts::gather(Inquiry { host, manifest, options: &options, build })?;
    let decisions = decide::decide(Grounds { manifest, options: &options, facts: &facts, build })?;
    let graph = graph::build(Context {
        manifest,
        options: &options,
        facts: &facts,
        decisions: &decisions,
        build,
        program,
    })?;
    for tool in graph.tools() {
        host.metadata(tool.into());
    }
    let plan = Plan {
        format: plan::FORMAT,
        project: manifest.name.clone(),
        source: source.folder.clone(),
        build: build.to_owned(),
        decisions,
        options,
        checks: facts.checks,
        dependencies: facts.dependencies,
        graph,
    };
    Ok((plan, host.trail()))
}
