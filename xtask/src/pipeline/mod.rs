//! The one-way flow from manifest and options to facts, decisions and a plan. It writes nothing.

mod cmake_project;
mod learn;
pub mod needs;

use camino::Utf8Path;
use offconf_probes::Host;
use offconf_probes::host::Trail;

use crate::decide::{self, Decisions};
use crate::error::{Error, Result};
use crate::facts::{Facts, Prober, side_by_side};
use crate::from_manifest::{self, Context};
use crate::graph;
use crate::manifest::{FILE_NAME, MOST_ROUNDS, Manifest, Project};
use crate::options::{self, Choices, Options, Request, Source};
use crate::plan::{self, Plan};

/// Reading a manifest of this many bytes takes about as long as asking a compiler what it is.
const LARGE_MANIFEST: u64 = 128 << 10;

#[derive(Clone, Copy)]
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
    if !source.bare_suite && !source.folder.join(FILE_NAME).exists() {
        return cmake_project::make_plan(inputs, choices);
    }
    let open = || match source.bare_suite {
        true => Ok(Project::of_suite(project, &source.folder, build)),
        false => Project::open(project, listing, &source.folder, build),
    };
    let size = project.metadata(&source.folder.join(FILE_NAME)).map_or(0, |file| file.len());
    let mut files = match size < LARGE_MANIFEST {
        true => open()?,
        false => side_by_side(open, || ask_compiler_early(inputs, choices.clone())).0?,
    };
    let host = project.fork();
    let options =
        options::resolve(project, &host, request, choices, &needs::declarations(&files.manifest))?;
    let prober = Prober::new(host, &options, build)?;

    let settled = settle(&mut files, &prober, &options);
    let (facts, mut decisions) = settled.map_err(|error| files.explain(error))?;
    let (whole, sources) = files.finish()?;
    let manifest = &whole;
    let warnings = manifest.templates.iter().filter_map(|one| one.warning(&manifest.values));
    decisions.warnings.extend(warnings);
    let host = prober.host;
    let context = Context {
        manifest,
        options: &options,
        facts: &facts,
        decisions: &decisions,
        build,
        program,
    };
    // Listing the source folders takes as long as building the graph.
    let make_graph = || graph::build(from_manifest::resolve(context)?);
    let (graph, mut problems) = side_by_side(make_graph, || sources.missing_of(manifest));
    problems.keep(refuse_switched_off(manifest, &options));
    let graph = problems.keep(graph);
    let graph = problems.or(graph.unwrap_or_default())?;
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

/// Finds the toolchain as for an empty project, only to leave its answers in the memo. A fault
/// here comes up again, and is reported, when the real project asks.
fn ask_compiler_early(inputs: Inputs, mut choices: Choices) -> Result<()> {
    let (host, manifest) = (inputs.project.fork(), &Manifest::default());
    let options = &options::resolve(
        &host,
        &host,
        inputs.request,
        &mut choices,
        &needs::declarations(manifest),
    )?;
    Prober::new(host, options, inputs.build)?.target().map(drop)
}

/// Probes and decides, and reads the manifest again whenever its conditions meet a new value.
/// With no such condition, each happens once.
fn settle(project: &mut Project, prober: &Prober, options: &Options) -> Result<(Facts, Decisions)> {
    learn::options(project, options)?;
    project.refresh()?;
    let mut probed: Option<(String, Facts)> = None;
    for _ in 0..MOST_ROUNDS {
        let questions = project.questions();
        let manifest = &project.manifest;
        let facts = match probed.take() {
            Some((asked, facts)) if asked == questions => facts,
            _ => prober.facts(needs::of(manifest, options)?)?,
        };
        learn::facts(project, &facts);
        if !project.refresh()? {
            let facts = prober.facts(needs::of(&project.manifest, options)?)?;
            let decisions = decide::decide(&facts, options)?;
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
