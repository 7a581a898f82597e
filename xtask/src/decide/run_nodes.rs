//! Whether what is about to be built could run on the run nodes. What surely could not is an
//! error, and what might not is a warning.

use itertools::Itertools;
use offconf_probes::Version;
use offconf_probes::devices::State;
use offconf_probes::gpu::{Arch, Form, Vendor};

use super::drivers::{self, Driver};
use super::ptx_range::Refusal;
use super::solver::Solver;
use super::{Decisions, archs};
use crate::error::{Error, Result};
use crate::facts::nodes::RunNode;
use crate::facts::{Facts, needs};
use crate::options::{Options, opt};

/// Every program linked against this glibc or a later one needs its `__libc_start_main`.
const GLIBC_START_MAIN: (u64, u64) = (2, 34);

/// Gives the warnings.
pub fn check(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    drivers: &[Driver],
) -> Result<Vec<String>> {
    let (mut warnings, mut problems) = (Vec::new(), Error::default());
    for run in &facts.nodes.nodes {
        warnings.extend(problems.keep(check_glibc(facts, run)).flatten());
        for vendor in Vendor::ALL {
            warnings.extend(check_gpus(facts, options, decisions, run, vendor));
        }
    }
    for driver in drivers {
        problems.keep(check_driver(facts, decisions, driver).map_err(|refusal| refusal.to_error()));
    }
    // This machine may be a mere build node, so its driver stops nothing.
    if let Some(driver) = drivers::of_workstation(facts, options) {
        let refusal = check_driver(facts, decisions, &driver).err();
        warnings.extend(refusal.as_ref().map(Refusal::to_warning));
    }
    problems.or(warnings)
}

/// The node's CPU needs no check, since it is what the target was taken from.
fn check_glibc(facts: &Facts, run: &RunNode) -> Result<Option<String>> {
    let name = run.label();
    let versions = facts.nodes.glibc.as_ref().zip(run.node.glibc.as_ref());
    let Some((here, there)) = versions.filter(|(here, there)| here > there) else {
        return Ok(None);
    };
    let difference = format!("{name} has glibc {there}, and the build is against glibc {here}");
    let remedy = "build against that node's libraries with --sysroot DIR, or on an older system";
    let step = Version::new(GLIBC_START_MAIN.0, GLIBC_START_MAIN.1);
    if *there < step && step <= *here {
        return Err(Error::new(format!("{difference}: no program would start there")).help(remedy));
    }
    Ok(Some(format!(
        "{difference}: a program that uses a newer function will not start there; {remedy}"
    )))
}

fn check_gpus(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    run: &RunNode,
    vendor: Vendor,
) -> Vec<String> {
    let name = run.label();
    let plugins: Vec<_> = decisions
        .plugins
        .iter()
        .filter(|(_, plugin)| plugin.backend.vendor == Some(vendor))
        .collect();
    let is_served = archs::is_served(facts, options, vendor);
    let Some(answer) = run.answer(vendor).filter(|_| is_served || !plugins.is_empty()) else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    if matches!(answer.state, State::Unknown | State::Unusable) {
        let reason = &answer.reason;
        warnings.push(format!(
            "{name} shows no usable {vendor} GPU: {reason}; mend that and probe it again"
        ));
    }
    for (plugin, decision) in
        plugins.iter().filter(|(_, plugin)| !plugin.build && run.has_gpu(vendor))
    {
        if !options.is_chosen(opt::PLUGIN.of(plugin)) {
            warnings.push(format!(
                "{name} has an {vendor} GPU, but plugin {plugin} is not built: {}",
                decision.reason
            ));
        }
    }
    let list = decisions.devices.keys().join(", ");
    for gpu in
        answer.devices.iter().filter_map(|device| device.target_id()).unique().filter(|_| is_served)
    {
        let runs = |form| decisions.devices.keys().any(|arch| arch.runs_on(&gpu, form));
        let what = match (runs(Form::Binary), runs(Form::Ptx)) {
            (true, _) => continue,
            (_, true) if !makes_cubins(facts, decisions) => continue,
            (_, true) => "only its PTX will run there, and no cubin or OpenMP program",
            _ => "its device code will not run there",
        };
        let processor = gpu.processor();
        warnings.push(format!(
            "{name} has {gpu}, and the build is for {list}: {what}; add {processor} to -Darch"
        ));
    }
    warnings
}

fn check_driver(facts: &Facts, decisions: &Decisions, driver: &Driver) -> Result<(), Refusal> {
    let built: Vec<Arch> = decisions.archs_of(Vendor::Nvidia);
    let loaded: Vec<Arch> =
        built.iter().filter(|arch| driver.loads(arch, &built)).cloned().collect();
    let solver = Solver::of(facts);
    let Some(cuda) = solver.assembler_version().filter(|_| !loaded.is_empty()) else {
        return Ok(());
    };
    if makes_cubins(facts, decisions) {
        driver.check_cubins(cuda)?;
    }
    // nvcc cannot lower its PTX, which matters to a GPU that gets no cubin.
    let limit = driver.ceiling();
    let written = solver.assembler_ceiling().filter(|_| facts.has_nvcc());
    let Some(written) = written.filter(|written| written.ptx > limit.ptx) else { return Ok(()) };
    let has_cubin = |gpu: &Arch| {
        decisions
            .devices
            .values()
            .any(|device| device.real && device.arch.runs_on(gpu, Form::Binary))
    };
    let gpus = if driver.gpus.is_empty() { &loaded } else { &driver.gpus };
    match gpus.iter().find(|gpu| !has_cubin(gpu)) {
        Some(gpu) => Err(Refusal {
            reason: format!(
                "nvcc embeds only PTX {} for {gpu}, and {} is {}",
                written.ptx, limit.cause, limit.ptx
            ),
            remedies: vec![format!(
                "put {gpu} in -Darch, without `-virtual`, so that it gets a cubin"
            )],
            by_demand: true,
        }),
        None => Ok(()),
    }
}

/// Whether ptxas runs: under nvcc, for a device library, or for tests such as OpenMP's.
fn makes_cubins(facts: &Facts, decisions: &Decisions) -> bool {
    let mut steps = decisions.device_libraries.values().flat_map(|by_arch| by_arch.values());
    let mut runs = decisions.tests.runs.iter();
    facts.cuda.is_ok()
        || steps.any(|steps| steps.files.contains_key(&needs::Form::Cubin))
        || runs.any(|run| run.device.vendor == Some(Vendor::Nvidia) && run.recipe.exact_arch)
}
