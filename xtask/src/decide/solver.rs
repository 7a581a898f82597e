//! Whether the tools can build for an architecture, and with which PTX version.

use std::collections::BTreeMap;

use offconf_probes::Version;
use offconf_probes::cuda::Toolkit;
use offconf_probes::gpu::{Arch, Form, Ptx, Release, Vendor};
use offconf_probes::llvm::Clang;

use crate::error::Error;

#[derive(Clone, Copy)]
pub struct Solver<'a> {
    /// With none, nvcc writes the PTX, and it writes only its toolkit's version.
    pub clang: Option<&'a Clang>,
    pub toolkit: Option<&'a Toolkit>,
    /// The minimum of architectures that the tables lack.
    pub min_ptx: &'a BTreeMap<Arch, Ptx>,
}

/// One end of the range of PTX versions.
#[derive(Debug, Clone)]
pub struct Bound {
    pub ptx: Ptx,
    /// Such as "the minimum of sm_90".
    pub cause: String,
    /// What would move it.
    pub remedy: String,
}

/// The bounds that do not come from the tools.
#[derive(Debug, Clone, Default)]
pub struct Demands {
    pub floors: Vec<Bound>,
    pub ceilings: Vec<Bound>,
    /// Lowers the version as far as the floor, and never fails.
    pub wish: Option<Bound>,
}

#[derive(Debug, Default)]
pub struct Solution {
    pub ptx: Option<Ptx>,
    pub reason: String,
    /// Every bound, a line for each.
    pub evidence: Vec<String>,
}

#[derive(Debug)]
pub struct Refusal {
    pub reason: String,
    pub remedies: Vec<String>,
    /// The tools have the architecture, and the demands rule it out.
    pub by_demand: bool,
}

impl Refusal {
    pub fn to_error(&self) -> Error {
        self.remedies.iter().fold(Error::new(&self.reason), Error::help)
    }

    pub fn to_warning(&self) -> String {
        format!("{}; {}", self.reason, self.remedies.join("; "))
    }
}

impl Solver<'_> {
    pub fn solve(&self, arch: &Arch, demands: &Demands) -> Result<Solution, Refusal> {
        self.check_clang(arch)?;
        if arch.vendor() == Vendor::Amd {
            return Ok(Solution::default());
        }
        self.check_toolkit(arch)?;
        let mut floors = Vec::from_iter(self.minimum(arch));
        let mut ceilings = self.tool_ceilings();
        check_range(arch, &floors, &ceilings, false)?;
        floors.extend_from_slice(&demands.floors);
        ceilings.extend_from_slice(&demands.ceilings);
        check_range(arch, &floors, &ceilings, true)?;

        let Some(clang) = self.clang else {
            let fixed = self.assembler_ceiling();
            let reason = fixed.as_ref().map_or("no tool says which PTX", |bound| &bound.cause);
            let reason = reason.to_owned();
            return Ok(Solution {
                ptx: fixed.map(|bound| bound.ptx),
                reason,
                evidence: Vec::new(),
            });
        };
        let floor = floors.iter().map(|bound| bound.ptx).max();
        let ceiling = ceilings.iter().map(|bound| bound.ptx).min();
        let fits = |ptx: &Ptx| floor <= Some(*ptx) && ceiling.is_none_or(|ceiling| *ptx <= ceiling);
        let range = || clang.ptx_versions.iter().copied().filter(fits);
        let (Some(lowest), Some(highest)) = (range().min(), range().max()) else {
            return Err(unknown_version(clang, &floors));
        };
        let at_most = |limit: Ptx| range().filter(|ptx| *ptx <= limit).max().unwrap_or(lowest);

        let (start, origin) =
            self.start(clang, arch).unwrap_or((lowest, "the lowest that fits".into()));
        let (mut ptx, mut reason) = (at_most(start), origin.clone());
        if start < lowest {
            reason = format!("raised from {start}: {}", causes(&floors, floor));
        } else if start > highest {
            reason = format!("lowered from {start}: {}", causes(&ceilings, ceiling));
        }
        if let Some(wish) = demands.wish.as_ref().filter(|wish| at_most(wish.ptx) < ptx) {
            reason = match at_most(wish.ptx) <= wish.ptx {
                true => format!("lowered from {ptx}: {}", wish.cause),
                false => {
                    format!("{}, since {} is {}", causes(&floors, floor), wish.cause, wish.ptx)
                }
            };
            ptx = at_most(wish.ptx);
        }
        let line = |word: &str, bound: &Bound| format!("{word} {}: {}", bound.ptx, bound.cause);
        let mut evidence = vec![format!("start at {start}: {origin}")];
        evidence.extend(floors.iter().map(|bound| line("at least", bound)));
        evidence.extend(ceilings.iter().map(|bound| line("at most", bound)));
        evidence.extend(demands.wish.iter().map(|bound| line("if possible, at most", bound)));
        Ok(Solution { ptx: Some(ptx), reason, evidence })
    }

    /// Every architecture that the tables or a tool name, whether or not it can be built.
    pub fn candidates(&self) -> Vec<Arch> {
        let of_clang = self.clang.into_iter().flat_map(|clang| &clang.processors);
        let named = of_clang.chain(self.assembler_targets()).filter_map(|name| name.parse().ok());
        let mut all: Vec<Arch> = Arch::known().chain(named).collect();
        all.sort();
        all.dedup();
        all
    }

    /// Adds to a refusal the architecture to take instead, and what it is good for.
    pub fn offer_nearest(&self, arch: &Arch, demands: &Demands, mut refusal: Refusal) -> Refusal {
        refusal.remedies.extend(self.nearest(arch, demands).map(|nearest| {
            let reach = match [Form::Binary, Form::Ptx].map(|form| nearest.runs_on(arch, form)) {
                [true, _] => "its code runs",
                [_, true] => "its PTX, though not its cubins, runs",
                _ => "its code does not run",
            };
            format!("the nearest that works is -Darch={nearest}; {reach} on {arch}")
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

    /// The release of ptxas, which may differ from that of the headers.
    pub fn assembler_version(&self) -> Option<&Version> {
        let toolkit = self.toolkit?;
        let own = toolkit.assembler.as_ref().and_then(|assembler| assembler.version.as_ref());
        own.or(toolkit.version.as_ref())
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

    fn check_clang(&self, arch: &Arch) -> Result<(), Refusal> {
        let Some(clang) = self.clang else { return Ok(()) };
        if clang.processors.iter().any(|name| name == arch.processor()) {
            return Ok(());
        }
        let reason = match clang.vendors.contains(&arch.vendor()) {
            true => format!("clang {} does not know {}", clang.version, arch.processor()),
            false => format!("clang {} was built without {} support", clang.version, arch.vendor()),
        };
        let remedy = match arch.clang_release() {
            Some(release) => format!("name another clang with -Dclang; clang {release} has it"),
            None => "name a clang that has it with -Dclang".to_owned(),
        };
        Err(Refusal { reason, remedies: vec![remedy], by_demand: false })
    }

    fn check_toolkit(&self, arch: &Arch) -> Result<(), Refusal> {
        let (targets, version) = (self.assembler_targets(), self.assembler_version());
        let has = match version {
            _ if !targets.is_empty() => targets.iter().any(|name| name == arch.as_str()),
            Some(cuda) if arch.min_ptx().is_none() => cuda.release() > Release::NEWEST.version(),
            Some(cuda) => Release::of(cuda).has(arch),
            None => true,
        };
        if has {
            return Ok(());
        }
        let (name, release) = (self.toolkit_name(), version.map(Release::of));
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
        let of_clang = self.clang.and_then(|clang| {
            Some(Bound {
                ptx: clang.ptx_versions.iter().copied().max()?,
                cause: format!("the newest that clang {} knows", clang.version),
                remedy: "name a newer clang with -Dclang".to_owned(),
            })
        });
        of_clang.into_iter().chain(self.assembler_ceiling()).collect()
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

/// A warning for a toolkit that the tables do not reach.
pub fn beyond_the_tables(toolkit: &Toolkit) -> Option<String> {
    let newest = Release::NEWEST.version();
    let version = toolkit.version.as_ref().filter(|version| version.release() > newest)?;
    Some(format!(
        "CUDA {version} is newer than this offconf knows; it goes by what ptxas and clang say, and \
         otherwise by CUDA {newest}"
    ))
}

fn check_range(
    arch: &Arch,
    floors: &[Bound],
    ceilings: &[Bound],
    by_demand: bool,
) -> Result<(), Refusal> {
    let floor = floors.iter().max_by_key(|bound| bound.ptx);
    let ceiling = ceilings.iter().min_by_key(|bound| bound.ptx);
    let Some((floor, ceiling)) = floor.zip(ceiling).filter(|(low, high)| low.ptx > high.ptx) else {
        return Ok(());
    };
    let reason = format!(
        "no PTX version suits {arch}: it must be at least {} ({}) and at most {} ({})",
        floor.ptx, floor.cause, ceiling.ptx, ceiling.cause
    );
    let remedies = [floor, ceiling].into_iter().map(|bound| bound.remedy.clone());
    Err(Refusal { reason, remedies: remedies.filter(|text| !text.is_empty()).collect(), by_demand })
}

/// The range holds only versions that do not exist, such as 7.9, or that this clang skipped.
fn unknown_version(clang: &Clang, floors: &[Bound]) -> Refusal {
    let wanted = floors.iter().max_by_key(|bound| bound.ptx);
    let wanted = wanted.map_or(String::new(), |bound| format!(" {} ({})", bound.ptx, bound.cause));
    let known: Vec<_> = clang.ptx_versions.iter().map(Ptx::to_string).collect();
    Refusal {
        reason: format!("clang {} cannot write PTX{wanted}", clang.version),
        remedies: vec![format!("it knows {}", known.join(", "))],
        by_demand: true,
    }
}

/// The causes of the bounds that stand at `limit`.
fn causes(bounds: &[Bound], limit: Option<Ptx>) -> String {
    let binding = bounds.iter().filter(|bound| Some(bound.ptx) == limit);
    binding.map(|bound| bound.cause.as_str()).collect::<Vec<_>>().join(", and ")
}
