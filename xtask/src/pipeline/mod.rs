//! The one-way flow from manifest and options to facts, decisions and a plan. It writes nothing.

mod learn;

use std::time::Duration;

use camino::Utf8Path;
use offconf_probes::Host;
use offconf_probes::host::Trail;

use crate::decide::{self, Decisions, Grounds};
use crate::error::{Error, Result};
use crate::facts::{self, Facts, Inquiry, side_by_side};
use crate::graph::{self, Context};
use crate::manifest::{MOST_ROUNDS, Manifest, Project};
use crate::options::{self, Choices, Options, Request, Source};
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
    let mut files = match source.bare_suite {
        true => Project::of_suite(project, &source.folder, build),
        false => Project::open(project, listing, &source.folder, build)?,
    };
    let host = project.fork();
    let options = options::resolve(project, &host, request, choices, &files.manifest)?;
    let seconds = options.text("probe-timeout").and_then(|text| text.parse().ok());
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let host = &host
        .with_root(options.path("root"))
        .with_timeout(timeout.unwrap_or(Duration::from_secs(60)));

    let settled = settle(&mut files, host, &options, build);
    let (facts, mut decisions) = settled.map_err(|error| files.explain(error))?;
    let whole = files.finish()?;
    let manifest = &whole;
    refuse_switched_off(manifest, &options)?;
    let warnings = manifest.templates.iter().filter_map(|one| one.warning(&manifest.values));
    decisions.warnings.extend(warnings);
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
        toolchain: facts.toolchain,
        graph,
    };
    // The process ends soon, and freeing a large manifest piece by piece takes milliseconds.
    std::mem::forget(whole);
    Ok((plan, host.trail()))
}

/// Probes and decides, and reads the manifest again whenever its conditions meet a new value.
/// With no such condition, each happens once.
fn settle(
    project: &mut Project,
    host: &Host,
    options: &Options,
    build: &Utf8Path,
) -> Result<(Facts, Decisions)> {
    learn::options(project, options)?;
    project.refresh()?;
    let mut probed: Option<(String, Facts)> = None;
    for _ in 0..MOST_ROUNDS {
        let questions = project.questions();
        let manifest = &project.manifest;
        let facts = match probed.take() {
            Some((asked, facts)) if asked == questions => facts,
            _ => {
                let inquiry = Inquiry { host, manifest, options, build };
                let (sources, facts) = side_by_side(|| project.verify(), || facts::gather(inquiry));
                sources.and(facts)?
            }
        };
        learn::facts(project, &facts);
        if !project.refresh()? {
            let manifest = &project.manifest;
            let decisions = decide::decide(Grounds { manifest, options, facts: &facts, build })?;
            learn::decisions(project, &decisions);
            if !project.refresh()? {
                return Ok((facts, decisions));
            }
        }
        probed = Some((questions, facts));
    }
    Err(project.restless())
}

/// `on` is met or is an error, also when the manifest itself stands in the way.
fn refuse_switched_off(manifest: &Manifest, options: &Options) -> Result<()> {
    let (plugins, mut problems) = (manifest.plugins(), Error::default());
    let absent_plugins = (manifest.outline.names("plugins"))
        .filter(|name| plugins.iter().all(|(other, ..)| other != name))
        .flat_map(|name| [("plugin", name), ("tests", name)]);
    let absent_dependencies = (manifest.outline.names("dependencies"))
        .filter(|name| !manifest.dependencies.has(name))
        .map(|name| ("dependency", name));
    for (family, name) in absent_plugins.chain(absent_dependencies) {
        if options.is_on(&format!("{family}.{name}")) {
            let message = format!("-D{family}.{name}=on, but the manifest switches `{name}` off");
            problems.add(Error::new(message).help("see its `when`, or that of its subfolder"));
        }
    }
    problems.or(())
}
