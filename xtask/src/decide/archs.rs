//! Which architectures are wanted: the `arch` option, else the node files, else a default list.

use std::collections::BTreeMap;

use offconf_probes::devices::{Answer, State};
use offconf_probes::gpu::{Arch, Vendor};

use super::plugins::has_runtime;
use super::solver::Solver;
use crate::backends::Backend;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::nodes::{Every, Forms, RunNode};
use crate::options::{Options, opt};

#[derive(Debug)]
pub struct Wanted {
    pub origin: String,
    pub standing: Standing,
    pub forms: Forms,
}

/// What becomes of an architecture that cannot be built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It is an error.
    Required,
    /// It is left out, and the summary says so.
    Usual,
    /// It is left out, and only `explain` says so.
    OneOfAll,
}

pub fn wanted(facts: &Facts, options: &Options, solver: &Solver) -> Result<BTreeMap<Arch, Wanted>> {
    let nodes = &facts.nodes.nodes;
    let (request, option) = (&facts.nodes.request, &options.origin(opt::ARCH).to_string());
    let mut wanted = BTreeMap::new();
    for (arch, forms) in &request.named {
        let (origin, standing) = (option.to_owned(), Standing::Required);
        wanted.insert(arch.clone(), Wanted { origin, standing, forms: *forms });
    }
    let mut add = |archs: Vec<Arch>, origin: &str, standing| {
        for arch in archs.into_iter().filter(|arch| is_served(facts, options, arch.vendor())) {
            let new = || Wanted { origin: origin.to_owned(), standing, forms: Forms::BOTH };
            wanted.entry(arch).or_insert_with(new);
        }
    };
    if request.native {
        add(native(facts, options)?, "this machine", Standing::Required);
    }
    if let Some(every) = request.every {
        add(all(solver, every), option, Standing::OneOfAll);
    }
    if request.is_empty() {
        for run in nodes {
            add(run.archs().collect(), run.label(), Standing::Required);
        }
        add(usual(nodes), "the default list", Standing::Usual);
    }
    Ok(wanted)
}

fn all(solver: &Solver, every: Every) -> Vec<Arch> {
    let mut all = solver.candidates();
    // Those before sm_35 and gfx8 lack shuffles or calls that device runtimes take for granted.
    all.retain(|arch| match (arch.vendor(), arch.generation()) {
        _ if !arch.is_plain() => false,
        (Vendor::Nvidia, (3, minor, _)) => minor == 5 || minor > 5 && every == Every::Gpu,
        (Vendor::Nvidia, (major, minor, _)) => major > 3 && (minor == 0 || every == Every::Gpu),
        (Vendor::Amd, (major, ..)) => major >= 8 && every == Every::Gpu,
    });
    all
}

/// The default list of each vendor, unless the node files settle which of its GPUs there are.
fn usual(nodes: &[RunNode]) -> Vec<Arch> {
    let no_gpus = nodes.iter().all(|run| !Vendor::ALL.iter().any(|vendor| run.has_gpu(*vendor)));
    let is_in_doubt = |vendor| {
        let mut answers = nodes.iter().filter_map(|run| run.answer(vendor));
        no_gpus || answers.any(|answer| answer.state != State::None && answer.archs().count() == 0)
    };
    let backends = Backend::ALL.iter().filter(|backend| backend.vendor.is_some_and(is_in_doubt));
    backends.flat_map(|backend| backend.default_archs).flat_map(|name| name.parse()).collect()
}

/// Whether a compiler that was found has code of the project to build for this vendor.
pub fn is_compiled(facts: &Facts, options: &Options, vendor: Vendor) -> bool {
    facts.needs.clang_for(vendor, options) && facts.gpu.clang.found().is_some()
        || has_nvcc_code(facts, vendor)
}

fn has_nvcc_code(facts: &Facts, vendor: Vendor) -> bool {
    vendor == Vendor::Nvidia && facts.nvcc.is_ok()
}

/// Whether this vendor gets architectures that the user did not name: it has code, and a project
/// that drives GPUs through plugins has one for it that is not turned off.
pub fn is_served(facts: &Facts, options: &Options, vendor: Vendor) -> bool {
    let serves = |backend: Backend| backend.vendor == Some(vendor) && has_runtime(facts, backend);
    let has_plugin = facts.needs.backends(options).into_iter().any(serves);
    has_nvcc_code(facts, vendor)
        || is_compiled(facts, options, vendor) && (has_plugin || !facts.needs.has_gpu_plugins())
}

fn native(facts: &Facts, options: &Options) -> Result<Vec<Arch>> {
    let answers = &facts.nodes.native;
    let archs: Vec<Arch> = answers.values().flat_map(Answer::archs).collect();
    let is_unknown = |vendor: &Vendor| {
        is_served(facts, options, *vendor)
            && answers.get(&(*vendor).into()).is_some_and(|answer| answer.state == State::Unknown)
    };
    let mut message = match Vendor::ALL.into_iter().find(is_unknown) {
        Some(vendor) => {
            format!("-Darch=native, but it is unknown which {vendor} GPUs this machine has")
        }
        None if archs.is_empty() => {
            "-Darch=native, but no usable GPU was found on this machine".to_owned()
        }
        None => return Ok(archs),
    };
    message.extend(
        answers.iter().map(|(platform, answer)| format!("\n{platform}: {}", answer.reason)),
    );
    Err(Error::new(message)
        .help("name the architectures, as in -Darch=sm_90,gfx90a, or set -Darch=all")
        .help("or run `offconf probe -o FILE` on the GPU node, and give --node FILE here"))
}
