//! Which architectures are wanted: the `arch` option, else the node files, else a default list.

use std::collections::BTreeMap;

use offconf_probes::devices::{Answer, State};
use offconf_probes::gpu::{Arch, Vendor};

use super::Grounds;
use super::solver::Solver;
use crate::backends;
use crate::error::{Error, Result};
use crate::facts::nodes::{Every, Forms};
use crate::options::Switch;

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

pub fn wanted(grounds: Grounds, solver: &Solver) -> Result<BTreeMap<Arch, Wanted>> {
    let facts = &grounds.facts.nodes;
    let (request, option) = (&facts.request, grounds.options.origin("arch"));
    let mut wanted = BTreeMap::new();
    for (arch, forms) in &request.named {
        let (origin, standing) = (option.to_owned(), Standing::Required);
        wanted.insert(arch.clone(), Wanted { origin, standing, forms: *forms });
    }
    let mut add = |archs: &mut dyn Iterator<Item = Arch>, origin: &str, standing| {
        for arch in archs.filter(|arch| is_served(grounds, arch.vendor())) {
            let new = || Wanted { origin: origin.to_owned(), standing, forms: Forms::BOTH };
            wanted.entry(arch).or_insert_with(new);
        }
    };
    if request.native {
        add(&mut native(grounds)?.into_iter(), "this machine", Standing::Required);
    }
    if let Some(every) = request.every {
        let is_first =
            |arch: &Arch| arch.number().is_some_and(|number| number % 10 == 0 || number == 35);
        let all =
            solver.candidates().into_iter().filter(|arch| arch.is_plain() && !is_obsolete(arch));
        add(
            &mut all.filter(|arch| every == Every::Gpu || is_first(arch)),
            option,
            Standing::OneOfAll,
        );
    }
    if !request.is_empty() {
        return Ok(wanted);
    }
    let no_gpus =
        Vendor::ALL.iter().all(|vendor| facts.nodes.iter().all(|run| !run.has_gpu(*vendor)));
    for backend in backends::ALL {
        let Some(vendor) = backend.vendor else { continue };
        let mut in_doubt = no_gpus;
        for run in &facts.nodes {
            let Some(answer) = run.answer(vendor) else { continue };
            add(&mut answer.archs(), run.label(), Standing::Required);
            in_doubt |= answer.state != State::None && answer.archs().next().is_none();
        }
        if in_doubt {
            let usual = backend.default_archs.iter();
            add(
                &mut usual.filter_map(|name| name.parse().ok()),
                "the default list",
                Standing::Usual,
            );
        }
    }
    Ok(wanted)
}

/// Whether a compiler that was found has code of the project to build for this vendor.
pub fn is_compiled(grounds: Grounds, vendor: Vendor) -> bool {
    let Grounds { manifest, facts, .. } = grounds;
    let for_clang = manifest.tests.need_clang()
        || grounds.wants_bitcode()
            && manifest.device_libraries.iter().any(|library| library.builds_for(vendor));
    for_clang && facts.gpu.clang.found().is_some() || has_nvcc_code(grounds, vendor)
}

pub fn has_nvcc_code(grounds: Grounds, vendor: Vendor) -> bool {
    vendor == Vendor::Nvidia && grounds.facts.nvcc.is_ok()
}

/// Whether this vendor gets architectures that the user did not name: it has code, and a project
/// that drives GPUs through plugins has one for it that is not turned off.
pub fn is_served(grounds: Grounds, vendor: Vendor) -> bool {
    let mut plugins = grounds.manifest.plugins();
    plugins.retain(|(_, backend, _)| backend.vendor.is_some());
    let has_plugin = plugins.iter().any(|(name, backend, _)| {
        backend.vendor == Some(vendor)
            && grounds.options.switch(&format!("plugin.{name}")) != Switch::Off
            && super::plugins::has_runtime(grounds, backend)
    });
    has_nvcc_code(grounds, vendor)
        || is_compiled(grounds, vendor) && (plugins.is_empty() || has_plugin)
}

/// Those before sm_35 and gfx8 lack shuffles or calls that device runtimes take for granted.
fn is_obsolete(arch: &Arch) -> bool {
    arch.number().map_or(arch.generation().0 < 8, |number| number < 35)
}

fn native(grounds: Grounds) -> Result<Vec<Arch>> {
    let answers = &grounds.facts.nodes.native;
    let archs: Vec<Arch> = answers.values().flat_map(Answer::archs).collect();
    let is_unknown = |vendor: &Vendor| {
        is_served(grounds, *vendor)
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
        .help("name the architectures, as in -Darch=sm_90,gfx90a, or take every one with -Darch=all")
        .help("or run `offconf probe -o gpu.json` on the GPU node, and configure with --node gpu.json"))
}
