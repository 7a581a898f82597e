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
    let request = &facts.nodes.request;
    let option = options.origin(opt::ARCH).to_string();
    let of_nvidia = request.nvidia_origin.as_ref().unwrap_or(&option);
    let mut wanted = BTreeMap::new();
    for (arch, forms) in &request.named {
        let origin = if arch.vendor() == Vendor::Nvidia { of_nvidia } else { &option }.clone();
        wanted.insert(arch.clone(), Wanted { origin, standing: Standing::Required, forms: *forms });
    }
    let mut add = |archs: Vec<Arch>, origin: &str, standing| {
        for arch in archs.into_iter().filter(|arch| is_served(facts, options, arch.vendor())) {
            let new = || Wanted { origin: origin.to_owned(), standing, forms: Forms::BOTH };
            wanted.entry(arch).or_insert_with(new);
        }
    };
    let meant = |mut archs: Vec<Arch>| {
        archs.retain(|arch| request.nvidia_origin.is_none() || arch.vendor() == Vendor::Nvidia);
        archs
    };
    let left_open = |mut archs: Vec<Arch>| {
        archs.retain(|arch| request.leaves_open(arch.vendor()));
        archs
    };
    if request.native {
        add(meant(native(facts, options)?), "this machine", Standing::Required);
    }
    if let Some(every) = request.every {
        add(meant(all(solver, every)), of_nvidia, Standing::OneOfAll);
    }
    for run in nodes {
        add(left_open(run.archs().collect()), run.label(), Standing::Required);
    }
    add(left_open(usual(nodes, solver)), "the default list", Standing::Usual);
    Ok(wanted)
}

fn all(solver: &Solver, every: Every) -> Vec<Arch> {
    let mut all = solver.candidates();
    // Those before sm_35 and gfx8 lack shuffles or calls that device runtimes take for granted.
    all.retain(|arch| match arch.vendor() {
        _ if !arch.is_plain() => false,
        Vendor::Nvidia => arch.number() >= Some(35),
        Vendor::Amd => arch.generation().0 >= 8 && every == Every::Gpu,
    });
    if every == Every::Generation {
        let oldest = solver.oldest_from(35);
        all.retain(|arch| arch.generation().1 == 0 || Some(arch) == oldest.as_ref());
    }
    all
}

/// The default list of each vendor, unless the node files settle which of its GPUs there are.
fn usual(nodes: &[RunNode], solver: &Solver) -> Vec<Arch> {
    let no_gpus = nodes.iter().all(|run| !Vendor::ALL.iter().any(|vendor| run.has_gpu(*vendor)));
    let is_in_doubt = |vendor| {
        let mut answers = nodes.iter().filter_map(|run| run.answer(vendor));
        no_gpus || answers.any(|answer| answer.state != State::None && answer.archs().count() == 0)
    };
    let backends = Backend::ALL.iter().filter(|backend| backend.vendor.is_some_and(is_in_doubt));
    let names = backends.flat_map(|backend| backend.default_archs);
    let mut archs: Vec<Arch> = names.flat_map(|name| name.parse()).collect();
    // A toolkit that dropped the oldest of them may still have GPUs that its code ran on.
    let oldest = archs.iter().filter_map(Arch::number).min();
    archs.extend(oldest.and_then(|number| solver.oldest_from(number)));
    archs
}

/// Whether a compiler that was found has code of the project to build for this vendor.
pub fn is_compiled(facts: &Facts, options: &Options, vendor: Vendor) -> bool {
    facts.needs.clang_for(vendor, options) && facts.gpu.clang.found().is_some()
        || facts.programs(vendor).is_some()
}

/// Whether this vendor gets architectures that the user did not name: it has code, and a project
/// that drives GPUs through plugins has one for it that is not turned off.
pub fn is_served(facts: &Facts, options: &Options, vendor: Vendor) -> bool {
    let serves = |backend: Backend| backend.vendor == Some(vendor) && has_runtime(facts, backend);
    let has_plugin = facts.needs.backends(options).into_iter().any(serves);
    let is_left_to_flags = vendor == Vendor::Nvidia && facts.nodes.request.is_left_to_flags;
    let has_clang_code =
        facts.needs.clang_for(vendor, options) && facts.gpu.clang.found().is_some();
    let has_programs = facts.programs(vendor).is_some() && !is_left_to_flags;
    let is_driven = has_plugin || !facts.needs.has_gpu_plugins() || !facts.needs.offload.is_empty();
    has_programs || has_clang_code && is_driven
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
