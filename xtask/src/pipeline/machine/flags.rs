//! Trying the flags that targets really get, for GPU code and Fortran.

use itertools::Itertools;
use offconf_probes::compiler::gpu::{Cause, Fault};
use offconf_probes::compiler::{flags, names};
use offconf_probes::{Host, each};

use crate::error::{Error, Result};
use crate::graph::{self, Graph, device_command};
use crate::languages::Language;
use crate::project::device::DeviceLibrary;
use crate::project::{Compiles, Named, Project, Target};

/// The starts of the flags that make C or C++ a source for GPUs.
const OFFLOADING: &[&str] = &["-fopenmp-targets=", "--offload-arch=", "-fsycl"];

/// Sources that share a command.
struct Case {
    owner: Option<Named>,
    language: Language,
    command: Vec<String>,
    /// The first source, and its object unless that is always built.
    source: String,
    object: Option<String>,
}

/// The graph, and each flag or architecture at which a plain build of it would stop.
pub fn tried_graph(host: &Host, project: Project) -> Result<(Graph, Error)> {
    let mut cases: Vec<_> = project.targets.iter().flat_map(of_target).collect();
    cases.extend(project.device_libraries.iter().flat_map(of_device_library));
    let graph = graph::build(project)?;
    let alike = cases.iter().into_group_map_by(|case| (case.language, essence(&case.command)));
    let alike: Vec<_> = alike.into_values().sorted_by_key(|cases| &cases[0].source).collect();
    let faults =
        each(&alike, |cases| flags::refusal(host, &cases[0].command, suffix(cases[0].language)))?;
    if faults.iter().all(Option::is_none) {
        return Ok((graph, Error::default()));
    }

    let built = graph.in_plain_build();
    let is_built = |case: &&&Case| case.object.as_ref().is_none_or(|it| built.contains(it));
    let refused = alike.iter().zip(faults);
    let refused = refused.filter_map(|(cases, fault)| Some((cases.iter().find(is_built)?, fault?)));
    let mut problems = Error::default();
    for (case, fault) in refused.unique_by(|(_, fault)| fault.said.clone()) {
        problems.add(case.error(&fault));
    }
    Ok((graph, problems))
}

impl Case {
    fn error(&self, fault: &Fault) -> Error {
        let program = &self.command[names::position(&self.command)];
        let help = match fault.cause {
            Cause::Architecture => "leave that architecture out of the target's list",
            _ => "change that flag where the project or your options set it",
        };
        let error = Error::new(format!("{program} cannot compile {}: {fault}", self.source))
            .help(format!("{help}, or choose a compiler that has it"));
        match &self.owner {
            Some(owner) => owner.locate(error),
            None => error,
        }
    }
}

fn of_target(target: &Target) -> impl Iterator<Item = Case> {
    target.compiles.iter().filter(|group| is_tried(group)).filter_map(|group| {
        Some(Case {
            owner: target.name.clone(),
            language: group.language,
            command: group.command.clone(),
            source: group.sources.first()?.clone(),
            object: group.objects().next(),
        })
    })
}

fn is_tried(group: &Compiles) -> bool {
    let offloads = |flag: &String| OFFLOADING.iter().any(|start| flag.starts_with(start));
    // A launcher of the project's own may rewrite the command.
    group.launcher.first().is_none_or(|program| names::is_launcher(program))
        && match group.language {
            Language::Cuda | Language::Hip | Language::Fortran => true,
            Language::C | Language::Cxx => group.command.iter().any(offloads),
            Language::Assembly => false,
        }
}

/// One architecture of each vendor, if the project gives it flags. Clang was asked about the rest.
fn of_device_library(library: &DeviceLibrary) -> Vec<Case> {
    let mut cases = Vec::new();
    let builds = library.builds.iter().filter(|build| !essence(&build.flags).is_empty());
    for build in builds.unique_by(|build| build.arch.vendor()) {
        let sources = build.sources.iter().filter_map(|it| Some((Language::of(it)?, it.clone())));
        for (language, source) in sources.unique_by(|(language, _)| *language) {
            let (owner, command) =
                (Some(library.name.clone()), device_command(library, build, language));
            cases.push(Case { owner, language, command, source, object: None });
        }
    }
    cases
}

/// Commands that differ only in macros and paths need one run between them.
fn essence(command: &[String]) -> Vec<&String> {
    let is_macro = |word: &str| word.starts_with("-D") || word.starts_with("-U");
    let is_path = |word: &str| word.contains('/') || word.starts_with("-I") || word == "-isystem";
    command.iter().filter(|word| !is_macro(word) && !is_path(word)).collect()
}

fn suffix(language: Language) -> &'static str {
    match language {
        Language::C => "c",
        Language::Cxx => "cpp",
        Language::Assembly => "S",
        Language::Cuda => "cu",
        Language::Hip => "hip",
        Language::Fortran => "f90",
    }
}
