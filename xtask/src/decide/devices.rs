//! The GPU architectures to build for, and the PTX version of each.

use std::collections::BTreeMap;

use offconf_probes::gpu::{Arch, Ptx, Vendor};
use schemars::JsonSchema;
use serde::Serialize;

use super::archs::{self, Standing, Wanted};
use super::drivers::{self, Driver};
use super::ptx_range::{Bound, Demands, Refusal, Solution};
use super::solver::Solver;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::gpu::GpuFacts;
use crate::options::{Options, opt};

/// The first version of AMD's code objects that can be for a family of processors.
const GENERIC_CODE_OBJECT: u32 = 6;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Device {
    #[serde(skip)]
    pub arch: Arch,
    /// Null for AMD.
    #[schemars(with = "Option<String>")]
    pub ptx: Option<Ptx>,
    /// The version of AMD's code objects. Null where the compiler's own choice is kept.
    pub code_object: Option<u32>,
    pub lane_mask_bits: u32,
    pub wavefront: u32,
    /// The width of the mask that clang passes to `__kmpc_syncwarp`.
    pub syncwarp_mask_bits: u32,
    pub unified_shared_memory: bool,
    /// Whether nvcc embeds a cubin for it. CMake's `80-virtual` says no.
    pub real: bool,
    /// Whether nvcc embeds PTX for it. CMake's `80-real` says no.
    #[serde(rename = "virtual")]
    pub virtual_: bool,
    /// What asked for this architecture.
    pub origin: String,
    /// What settled its PTX version, or for AMD its origin.
    pub reason: String,
    #[serde(skip)]
    pub evidence: Vec<String>,
}

/// An architecture that was wanted and is not built.
#[derive(Debug)]
pub struct LeftOut {
    pub arch: Arch,
    pub standing: Standing,
    pub refusal: Refusal,
}

#[derive(Debug, Default)]
pub struct Decided {
    pub devices: BTreeMap<Arch, Device>,
    pub left_out: Vec<LeftOut>,
}

pub fn decide(facts: &Facts, options: &Options, drivers: &[Driver]) -> Result<Decided> {
    let (solver, common) = (Solver::of(facts), common_demands(facts, options)?);
    let wanted = archs::wanted(facts, options, &solver)?;
    // Only what the tools can build competes for a node's GPU.
    let is_buildable = |arch: &&Arch| solver.solve(arch, &common).is_ok();
    let built: Vec<Arch> = wanted.keys().filter(is_buildable).cloned().collect();
    let is_of_all = |arch: &&Arch| wanted[*arch].standing == Standing::OneOfAll;
    let of_all: Vec<Arch> = built.iter().filter(is_of_all).cloned().collect();
    let (mut decided, mut problems) = (Decided::default(), Error::default());
    for (arch, wanted) in wanted {
        let standing = wanted.standing;
        if let Some(refusal) = lack_of_compiler(facts, options, &arch) {
            decided.left_out.push(LeftOut { arch, standing, refusal });
            continue;
        }
        let mut demands = common.clone();
        let loading = drivers.iter().filter(|driver| driver.loads(&arch, &built));
        demands.ceilings.extend(loading.map(Driver::ceiling));
        match solver.solve(&arch, &demands) {
            Ok(solution) => {
                decided.devices.insert(arch.clone(), device(&facts.gpu, arch, wanted, solution));
            }
            Err(mut refusal) if standing == Standing::Required => {
                refusal.reason =
                    format!("{} asks for {arch}, but {}", wanted.origin, refusal.reason);
                problems.add_with(|| solver.offer_nearest(&arch, &demands, refusal).to_error());
            }
            Err(refusal) => decided.left_out.push(LeftOut { arch, standing, refusal }),
        }
    }
    keep_newest_ptx(&mut decided.devices, &of_all);
    // A demand may thin a list, but one that empties it is not what the user meant.
    let has_nvidia = decided.devices.keys().any(|arch| arch.vendor() == Vendor::Nvidia);
    if let Some(first) = decided.left_out.iter().find(|out| out.refusal.by_demand && !has_nvidia) {
        problems.add(first.refusal.to_error().help("or choose other architectures with -Darch"));
    }
    problems.or(decided)
}

/// As nvcc means `all` and `all-major`, only the newest generation gets PTX beside its cubin.
fn keep_newest_ptx(devices: &mut BTreeMap<Arch, Device>, of_all: &[Arch]) {
    let nvidia = of_all.iter().filter(|arch| arch.vendor() == Vendor::Nvidia);
    let newest = nvidia.clone().rfind(|arch| arch.generation().1 == 0);
    for arch in nvidia.filter(|arch| Some(*arch) != newest) {
        devices.entry(arch.clone()).and_modify(|device| device.virtual_ = false);
    }
}

/// The bounds on PTX that hold for every architecture.
fn common_demands(facts: &Facts, options: &Options) -> Result<Demands> {
    let mut demands = Demands::default();
    for library in facts.needs.bitcode(options).iter().filter(|it| it.builds_for(Vendor::Nvidia)) {
        demands.floors.extend(library.min_ptx.map(|ptx| Bound {
            ptx,
            cause: format!("`min-ptx` of device library `{}`", library.name),
            remedy: "-Dbitcode=off builds without the device libraries".to_owned(),
        }));
    }
    demands.wish = drivers::of_workstation(facts, options).as_ref().map(Driver::ceiling);
    if let Some(text) = options.get(opt::PTX) {
        let ptx: Ptx = text.parse().map_err(|reason| Error::usage(format!("-Dptx: {reason}")))?;
        let cause = format!("-Dptx={ptx}");
        let remedy = "change -Dptx, or set it empty to have a version chosen".to_owned();
        let solver = Solver::of(facts);
        let fixed = solver.assembler_ceiling().filter(|_| solver.clang.is_none());
        if let Some(fixed) = fixed.filter(|fixed| fixed.ptx != ptx && facts.has_nvcc()) {
            let message = format!("{cause}, but this toolkit's nvcc writes only PTX {}", fixed.ptx);
            return Err(Error::new(message).help(remedy));
        }
        demands.floors.push(Bound { ptx, cause: cause.clone(), remedy: remedy.clone() });
        demands.ceilings.push(Bound { ptx, cause, remedy });
    }
    Ok(demands)
}

/// Why nothing would be compiled for an architecture that the user named.
fn lack_of_compiler(facts: &Facts, options: &Options, arch: &Arch) -> Option<Refusal> {
    if archs::is_compiled(facts, options, arch.vendor()) {
        return None;
    }
    let (reason, remedies) = match facts.needs.clang(options) && facts.gpu.clang.found().is_none() {
        true => ("there is no clang to compile it".to_owned(), vec!["set -Dclang".to_owned()]),
        false => (format!("no device code is built for {}", arch.vendor()), Vec::new()),
    };
    Some(Refusal { reason, remedies, by_demand: false })
}

fn device(gpu: &GpuFacts, arch: Arch, wanted: Wanted, solution: Solution) -> Device {
    let is_before_14 = gpu.clang.found().is_some_and(|clang| clang.version.major() < 14);
    let lowered = gpu.code_object.filter(|_| arch.vendor() == Vendor::Amd && !arch.is_generic());
    let why_lowered = lowered.map(|version| format!("; code object {version}, for this ROCm"));
    Device {
        code_object: if arch.is_generic() { Some(GENERIC_CODE_OBJECT) } else { lowered },
        ptx: solution.ptx,
        lane_mask_bits: arch.lane_mask_bits(),
        wavefront: arch.wavefront(),
        syncwarp_mask_bits: if is_before_14 { arch.lane_mask_bits() } else { 64 },
        unified_shared_memory: arch.has_unified_shared_memory(),
        real: wanted.forms.cubin,
        virtual_: wanted.forms.ptx,
        reason: match arch.vendor() {
            Vendor::Nvidia => solution.reason,
            Vendor::Amd => format!("from {}{}", wanted.origin, why_lowered.unwrap_or_default()),
        },
        origin: wanted.origin,
        evidence: solution.evidence,
        arch,
    }
}
