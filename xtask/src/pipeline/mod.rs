//! The one-way flow from manifest and options to facts, decisions and a plan. It writes nothing.

#[cfg(test)]
mod cases;
mod cmake_packages;
mod cmake_project;
mod dependencies;
mod machine;
pub mod needs;
mod values;

use std::thread::ScopedJoinHandle;

use camino::Utf8Path;
use offconf_probes::Host;
use offconf_probes::compiler::Dialect;
use offconf_probes::host::Trail;

use self::machine::ProbedMachine;
use crate::decide::Decisions;
use crate::decide::tests::offload;
use crate::describe::{self, Asking, ManifestProject};
use crate::error::{Error, Result};
use crate::facts::dependencies::PackageRequest;
use crate::facts::{Facts, Prober, side_by_side};
use crate::from_manifest::{self, Context};
use crate::graph::Graph;
use crate::manifest::{FILE_NAME, Manifest, ManifestFiles, OptionValues};
use crate::options::{self, Choices, Options, Request, Source, Switch, opt};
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

impl Inputs<'_> {
    fn plan(
        self,
        project: String,
        options: Options,
        facts: Facts,
        decisions: Decisions,
        graph: Graph,
    ) -> Plan {
        Plan {
            format: plan::FORMAT,
            project,
            source: self.source.folder.clone(),
            build: self.build.to_owned(),
            decisions,
            options,
            checks: facts.checks,
            dependencies: facts.dependencies,
            toolchain: facts.toolchain,
            graph,
        }
    }
}

/// The plan, and what it rests on outside the project. The request is added to `choices`.
pub fn make_plan(inputs: Inputs, choices: &mut Choices) -> Result<(Plan, Trail)> {
    let manifest = inputs.source.folder.join(FILE_NAME);
    if inputs.source.is_cmake {
        return cmake_project::make_plan(inputs, choices);
    }
    let is_large = inputs.project.metadata(&manifest).is_some_and(|it| it.len() >= LARGE_MANIFEST);
    std::thread::scope(|threads| {
        let early_choices = choices.clone();
        let early =
            is_large.then(|| threads.spawn(move || ask_compiler_early(inputs, early_choices)));
        plan_manifest(inputs, choices, || drop(early.map(ScopedJoinHandle::join)))
    })
}

/// `before_probing` is called between reading the manifest and asking for all that it needs.
fn plan_manifest(
    inputs: Inputs,
    choices: &mut Choices,
    before_probing: impl FnOnce(),
) -> Result<(Plan, Trail)> {
    let Inputs { project, listing, request, source, build, program } = inputs;
    let host = project.fork();
    let files = match source.bare_suite {
        true => None,
        false => Some(ManifestFiles::open(project, listing, &source.folder, build)?),
    };
    let declared = match &files {
        Some(files) => files.declarations()?,
        None => Manifest::of_suite(project, &source.folder),
    };
    let declarations = needs::declarations(&declared);
    let options =
        options::resolve(project, &host, request, choices, &declarations).map_err(|error| {
            // A misspelt section may be why an option is unknown.
            files.as_ref().map(ManifestFiles::mistakes).filter(|it| !it.is_empty()).unwrap_or(error)
        })?;
    let find_package = |prober: &Prober, request: &PackageRequest| {
        cmake_packages::find(prober, request, build, program)
    };
    let mut prober = Prober::new(host, &options, build)?;
    prober.find_package = Some(&find_package);
    let whole = match &files {
        Some(files) => {
            read(files, &values::of_options(&declarations, &options, program)?, &options, &prober)?
        }
        None => declared,
    };
    before_probing();
    let manifest = &whole;
    let missing_sources =
        || files.as_ref().map(|it| it.missing_sources(manifest)).unwrap_or_default();
    let (mut facts, mut decisions) =
        machine::decide(&prober, manifest, &options).map_err(|error| {
            let mut problems = missing_sources();
            problems.add(error);
            problems
        })?;
    dependencies::add_languages(&prober, manifest, &mut facts)?;
    decisions.warnings.extend(dependencies::foreign_modules(&prober, &facts));
    decisions.warnings.extend_from_slice(&manifest.warnings);
    for model in &facts.needs.offload {
        let left_out = offload(&facts, &options, &decisions, *model).map(|it| it.left_out);
        decisions.warnings.extend(left_out.unwrap_or_default());
    }
    let context = Context {
        manifest,
        options: &options,
        facts: &facts,
        decisions: &decisions,
        build,
        program,
    };
    // Listing the source folders takes as long as building the graph.
    let make_graph = || {
        let mut resolved = from_manifest::resolve(context)?;
        let asking = Asking { listing, build, graphviz: request.graphviz.as_deref() };
        let (name, source, options) = (&manifest.name, &source.folder, &options);
        let whole = ManifestProject {
            name,
            source,
            resolved: &resolved,
            options,
            reader: project,
            program,
        };
        let replies = describe::manifest(asking, whole)?;
        resolved.files.extend(replies);
        let (graph, refused) = machine::tried_graph(&prober.host, resolved)?;
        refused.or(graph)
    };
    let (graph, mut problems) = side_by_side(make_graph, missing_sources);
    problems.keep(refuse_switched_off(manifest, &options));
    let graph = problems.keep(graph);
    let graph = problems.or(graph.unwrap_or_default())?;
    for tool in graph.tools() {
        prober.host.metadata(tool.into());
    }
    let trail = prober.host.trail();
    drop(prober);
    let plan = inputs.plan(manifest.name.clone(), options, facts, decisions, graph);
    // The process ends soon, and freeing a large manifest piece by piece takes milliseconds.
    std::mem::forget((whole, files));
    Ok((plan, trail))
}

fn read(
    files: &ManifestFiles,
    values: &OptionValues,
    options: &Options,
    prober: &Prober,
) -> Result<Manifest> {
    std::thread::scope(|threads| {
        files.read(values, &ProbedMachine { prober, options, threads, found: Default::default() })
    })
}

/// Tries the C compiler as for an empty project, only to leave its answers in the memo. A fault
/// here comes up again, and is reported, when the real project asks.
fn ask_compiler_early(inputs: Inputs, mut choices: Choices) -> Result<()> {
    let (host, nothing) = (inputs.project.fork(), needs::declarations(&Manifest::default()));
    let options = options::resolve(&host, &host, inputs.request, &mut choices, &nothing)?;
    Prober::new(host, &options, inputs.build)?.check(Dialect::C, &[]).map(drop)
}

/// `on` is met or is an error, also when the manifest itself stands in the way.
fn refuse_switched_off(manifest: &Manifest, options: &Options) -> Result<()> {
    let (plugins, mut problems) = (manifest.plugins(), Error::default());
    let mut refuse = |option: &dyn std::fmt::Display, name: &str| {
        let message = format!("-D{option}=on, but the manifest switches `{name}` off");
        problems.add(Error::new(message).help("see its `when`, or that of its subfolder"));
    };
    for name in manifest.outline.names("plugins") {
        for option in [opt::PLUGIN.of(name), opt::TESTS.of(name)] {
            if options.get(option) == Switch::On && plugins.iter().all(|(other, ..)| *other != name)
            {
                refuse(&option, name);
            }
        }
    }
    for name in manifest.outline.names("dependencies") {
        let option = opt::DEPENDENCY.of(name);
        if options.get(option) == Switch::On && !manifest.has_dependency(name) {
            refuse(&option, name);
        }
    }
    problems.or(())
}
