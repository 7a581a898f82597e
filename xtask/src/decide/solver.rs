//! Whether the tools can build for an architecture, and with which PTX version.

use std::collections::BTreeMap;

use itertools::Itertools;
use offconf_probes::Version;
use offconf_probes::cuda::Toolkit;
use offconf_probes::gpu::{Arch, Form, Ptx, Release, Vendor};
use offconf_probes::llvm::Clang;

use super::ptx_range::{Bound, Demands, Range, Refusal, Solution};
use crate::facts::Facts;
use crate::facts::gpu::{GpuFacts, Programs};
use crate::options::opt;

#[derive(Clone, Copy)]
pub struct Solver<'a> {
    /// It chooses the PTX. With none, nvcc writes it, and it writes only its toolkit's version.
    pub clang: Option<&'a Clang>,
    pub toolkit: Option<&'a Toolkit>,
    /// The minimum of architectures that the tables lack.
    pub min_ptx: &'a BTreeMap<Arch, Ptx>,
    /// What builds the project's CUDA and HIP sources.
    cuda: Option<&'a Programs>,
    hip: Option<&'a Programs>,
    gpu: &'a GpuFacts,
}

impl<'a> Solver<'a> {
    /// For the device compiler alone.
    pub fn new(gpu: &'a GpuFacts, min_ptx: &'a BTreeMap<Arch, Ptx>) -> Solver<'a> {
        let (clang, toolkit) = (gpu.clang.found(), gpu.toolkit.found());
        Solver { clang, toolkit, min_ptx, cuda: None, hip: None, gpu }
    }

    /// For every compiler of a project.
    pub fn of(facts: &'a Facts) -> Solver<'a> {
        let [cuda, hip] = Vendor::ALL.map(|vendor| facts.programs(vendor));
        let alone = Solver::new(&facts.gpu, &facts.nodes.min_ptx);
        let clang = alone.clang.or(cuda.and_then(|cuda| cuda.compiler.clang.as_ref()));
        Solver { clang, cuda, hip, ..alone }
    }

    pub fn solve(&self, arch: &Arch, demands: &Demands) -> Result<Solution, Refusal> {
        for (clang, option) in self.clangs_for(arch.vendor()) {
            check_clang(clang, option, arch)?;
        }
        self.check_trials(arch)?;
        match arch.vendor() {
            Vendor::Nvidia => self.choose_ptx(arch, demands),
            Vendor::Amd => Ok(Solution::default()),
        }
    }

    fn choose_ptx(&self, arch: &Arch, demands: &Demands) -> Result<Solution, Refusal> {
        self.check_toolkit(arch)?;
        let mut range =
            Range { floors: Vec::from_iter(self.minimum(arch)), ceilings: self.tool_ceilings() };
        range.check(arch, false)?;
        range.floors.extend_from_slice(&demands.floors);
        range.ceilings.extend_from_slice(&demands.ceilings);
        range.check(arch, true)?;
        match (self.clang, self.assembler_ceiling()) {
            (Some(clang), _) => range.choose(clang, self.start(clang, arch), demands.wish.as_ref()),
            (None, Some(Bound { ptx, cause, .. })) => {
                Ok(Solution { ptx: Some(ptx), reason: cause, evidence: Vec::new() })
            }
            (None, None) => {
                Ok(Solution { reason: "no tool says which PTX".to_owned(), ..Solution::default() })
            }
        }
    }

    /// Every architecture that the tables or a tool name, whether or not it can be built.
    pub fn candidates(&self) -> Vec<Arch> {
        let of_clang = self.clang.into_iter().flat_map(|clang| &clang.processors);
        let named = of_clang.chain(self.assembler_targets()).filter_map(|name| name.parse().ok());
        Arch::known().chain(named).sorted().dedup().collect()
    }

    /// The oldest NVIDIA GPU that the toolkit has, from this compute capability on.
    pub fn oldest_from(&self, number: u32) -> Option<Arch> {
        let is_meant =
            |arch: &Arch| arch.is_plain() && !arch.is_tegra() && arch.number() >= Some(number);
        self.candidates()
            .into_iter()
            .find(|arch| is_meant(arch) && self.check_toolkit(arch).is_ok())
    }

    /// Adds to a refusal the architecture to take instead, and what it is good for.
    pub fn offer_nearest(&self, arch: &Arch, demands: &Demands, mut refusal: Refusal) -> Refusal {
        refusal.remedies.extend(self.nearest(arch, demands).map(|nearest| {
            let reach = match [Form::Binary, Form::Ptx].map(|form| nearest.runs_on(arch, form)) {
                [true, _] => "its code runs",
                [_, true] => "its PTX, though not its cubins, runs",
                _ => "its code does not run",
            };
            let offer = format!("the nearest that works is -Darch={nearest}");
            // A name that no table holds may be a slip, and then there is no GPU to speak of.
            let exists = arch.min_ptx().is_some() || arch.clang_release().is_some();
            if exists { format!("{offer}; {reach} on {arch}") } else { offer }
        }));
        refusal
    }

    /// The best stand-in for `arch`: one whose code runs on that GPU, or else its neighbour.
    fn nearest(&self, arch: &Arch, demands: &Demands) -> Option<Arch> {
        let mut working = self.candidates();
        working
            .retain(|other| other.vendor() == arch.vendor() && self.solve(other, demands).is_ok());
        let plain = || working.iter().filter(|other| other.is_plain());
        let best = plain()
            .rfind(|other| other.runs_on(arch, Form::Ptx))
            .or_else(|| working.iter().rfind(|other| other.runs_on(arch, Form::Ptx)))
            .or_else(|| plain().rfind(|other| *other < arch))
            .or_else(|| plain().next());
        best.cloned()
    }

    pub fn assembler_version(&self) -> Option<&Version> {
        self.toolkit?.assembler_version()
    }

    /// The newest PTX that ptxas takes, by its own word if it gave one.
    pub fn assembler_ceiling(&self) -> Option<Bound> {
        let asked = self.toolkit?.assembler.as_ref().and_then(|assembler| assembler.max_ptx);
        Some(Bound {
            ptx: asked.or(self.assembler_version().map(|cuda| Release::of(cuda).ptx))?,
            cause: format!("the newest that the ptxas of {} takes", self.toolkit_name()),
            remedy: "name a newer toolkit with -Dcuda-root".to_owned(),
        })
    }

    fn toolkit_name(&self) -> String {
        self.assembler_version()
            .map_or("this CUDA toolkit".to_owned(), |cuda| format!("CUDA {}", cuda.release()))
    }

    fn assembler_targets(&self) -> &[String] {
        let assembler = self.toolkit.and_then(|toolkit| toolkit.assembler.as_ref());
        assembler.map_or(&[], |assembler| &assembler.targets)
    }

    /// Each clang that builds for a vendor, with the option that names it.
    fn clangs_for(&self, vendor: Vendor) -> impl Iterator<Item = (&'a Clang, &'static str)> {
        let (programs, option) = match vendor {
            Vendor::Nvidia => (self.cuda, opt::CUDA_COMPILER),
            Vendor::Amd => (self.hip, opt::HIPCXX),
        };
        let own = programs.and_then(|programs| programs.compiler.clang.as_ref());
        let of_devices = self.gpu.clang.found().map(|clang| (clang, opt::CLANG.spec.name));
        of_devices.into_iter().chain(own.map(|clang| (clang, option.spec.name)))
    }

    fn check_trials(&self, arch: &Arch) -> Result<(), Refusal> {
        let bitcode = self.hip.and_then(|hip| hip.bitcode.as_ref());
        let lacking = bitcode.filter(|it| arch.vendor() == Vendor::Amd && !it.covers(arch));
        let (reason, remedies) = match (lacking, self.gpu.refuted.get(arch)) {
            (Some(bitcode), _) => (
                format!("ROCm's device libraries in {} lack {}", bitcode.folder, arch.processor()),
                vec!["name a newer ROCm with -Drocm-root".to_owned()],
            ),
            (None, Some(reason)) => (reason.clone(), Vec::new()),
            (None, None) => return Ok(()),
        };
        Err(Refusal { reason, remedies, by_demand: false })
    }

    fn check_toolkit(&self, arch: &Arch) -> Result<(), Refusal> {
        if self.toolkit.is_none_or(|toolkit| toolkit.has(arch)) {
            return Ok(());
        }
        let (name, release) = (self.toolkit_name(), self.assembler_version().map(Release::of));
        let first = self.minimum(arch).and_then(|minimum| Release::first_toolkit(minimum.ptx));
        let reason = match (first, Release::last_toolkit(arch)) {
            (Some(first), _) if release.is_some_and(|release| release.ptx < first.ptx) => {
                format!("{name} is too old for {arch}, which came with CUDA {}", first.version())
            }
            (_, Some(last)) => {
                format!("{name} dropped {arch}; the last toolkit that had it is {}", last.version())
            }
            _ => format!("{name} does not know {arch}"),
        };
        let remedies = vec!["name a toolkit that has it with -Dcuda-root".to_owned()];
        Err(Refusal { reason, remedies, by_demand: false })
    }

    fn minimum(&self, arch: &Arch) -> Option<Bound> {
        Some(Bound {
            ptx: arch.min_ptx().or(self.min_ptx.get(arch).copied())?,
            cause: format!("the minimum of {arch}"),
            remedy: String::new(),
        })
    }

    fn tool_ceilings(&self) -> Vec<Bound> {
        let of_clang = self.clangs_for(Vendor::Nvidia).filter_map(|(clang, option)| {
            Some(Bound {
                ptx: clang.ptx_versions.iter().copied().max()?,
                cause: format!("the newest that clang {} knows", clang.version),
                remedy: format!("name a newer clang with -D{option}"),
            })
        });
        of_clang.chain(self.assembler_ceiling()).collect()
    }

    /// What clang would choose by itself, were its back end no limit.
    fn start(&self, clang: &Clang, arch: &Arch) -> Option<(Ptx, String)> {
        let Some(toolkit) = self.toolkit else {
            let origin = "the architecture's minimum, as there is no CUDA toolkit";
            return Some((self.minimum(arch)?.ptx, origin.to_owned()));
        };
        let (release, name) = match &toolkit.version {
            Some(cuda) => (Release::of(cuda), format!("CUDA {cuda}")),
            None => (Release::NEWEST, "a CUDA toolkit of unknown version".to_owned()),
        };
        Some((
            release.clang_pick(&clang.version),
            format!("clang {}'s choice for {name}", clang.version),
        ))
    }
}

fn check_clang(clang: &Clang, option: &str, arch: &Arch) -> Result<(), Refusal> {
    if clang.knows(arch) {
        return Ok(());
    }
    let reason = match clang.vendors.contains(&arch.vendor()) {
        true => format!("clang {} does not know {}", clang.version, arch.processor()),
        false => format!("clang {} was built without {} support", clang.version, arch.vendor()),
    };
    let remedy = match arch.clang_release() {
        Some(release) => format!("name another clang with -D{option}; clang {release} has it"),
        None => format!("name a clang that has it with -D{option}"),
    };
    Err(Refusal { reason, remedies: vec![remedy], by_demand: false })
}

/// A warning for a toolkit that the tables do not reach.
pub fn beyond_the_tables(toolkit: &Toolkit) -> Option<String> {
    let newest = Release::NEWEST.version();
    let version = toolkit.version.as_ref().filter(|version| version.release() > newest)?;
    Some(format!(
        "CUDA {version} is newer than this offconf knows; it goes by what ptxas and clang say, and \
         otherwise by CUDA {newest}"
    ))
}
