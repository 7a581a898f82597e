//! Trying the compilers with the whole list of architectures, once that is decided.

use std::collections::BTreeMap;

use offconf_probes::compiler::gpu::{Fault, Reach};
use offconf_probes::compiler::trial::Trial;
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::{Host, Result, each};

use crate::decide::{Decisions, tests};
use crate::error::{self, Error};
use crate::facts::Facts;
use crate::facts::needs::Model;
use crate::options::{Options, opt};

const TARGET_REGION: &str = "#include <omp.h>
int main(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return on_host;
}
";

/// SYCL's header takes many seconds to read, and comes with its compiler.
const EMPTY_PROGRAM: &str = "int main() {}\n";

enum Outcome {
    Works,
    /// With the reason for each.
    FailsFor(BTreeMap<Arch, String>),
    Fails(String),
}

/// Adds to `facts` what does not work after all, and says whether there was any such thing.
pub fn refute(host: &Host, facts: &mut Facts, decisions: &Decisions) -> Result<bool> {
    let mut vendors = Vendor::ALL.to_vec();
    vendors.retain(|vendor| facts.programs(*vendor).is_some());
    let outcomes = each(&vendors, |vendor| try_list(host, facts, decisions, *vendor))?;
    let mut is_refuted = false;
    for (vendor, outcome) in vendors.into_iter().zip(outcomes) {
        match (outcome, vendor) {
            (Outcome::Works, _) => continue,
            (Outcome::FailsFor(archs), _) => facts.gpu.refuted.extend(archs),
            (Outcome::Fails(reason), Vendor::Nvidia) => facts.cuda = Err(reason),
            (Outcome::Fails(reason), Vendor::Amd) => facts.hip = Err(reason),
        }
        is_refuted = true;
    }
    Ok(is_refuted)
}

fn try_list(host: &Host, facts: &Facts, decisions: &Decisions, vendor: Vendor) -> Result<Outcome> {
    let Some(programs) = facts.programs(vendor) else { return Ok(Outcome::Works) };
    let Ok(list) = decisions.arch_flags(&programs.compiler, false) else {
        return Ok(Outcome::Works);
    };
    let prove = |flags: &[String], reach| {
        programs.compiler.prove(host, facts.gpu.toolkit.found(), flags, reach)
    };
    let whole = [&programs.trial_flags[..], &list].concat();
    if prove(&whole, Reach::Tools)?.is_ok() {
        return Ok(Outcome::Works);
    }
    let Err(fault) = prove(&list, Reach::Tools)? else {
        // The user's flags are at fault, unless they merely need the headers.
        return Ok(match prove(&whole, Reach::Headers)? {
            Ok(()) => Outcome::Works,
            Err(fault) => Outcome::Fails(programs.refusal("build for these architectures", &fault)),
        });
    };
    let archs = decisions.archs_of(vendor);
    let alone = each(&archs, |arch| {
        let flags = decisions.flags_for(&programs.compiler, std::slice::from_ref(arch), false);
        let refusal =
            |fault| (arch.clone(), programs.refusal(&format!("build for {arch}"), &fault));
        Ok(prove(&flags, Reach::Tools)?.err().map(refusal))
    })?;
    let failing: BTreeMap<_, _> = alone.into_iter().flatten().collect();
    Ok(match failing.is_empty() || failing.len() == archs.len() {
        true => Outcome::Fails(programs.refusal("make device code", &fault)),
        false => Outcome::FailsFor(failing),
    })
}

/// Builds a small program with each model that the project's own targets offload with.
pub fn try_offloading(
    host: &Host,
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
) -> error::Result<()> {
    for model in &facts.needs.offload {
        // The targets themselves report a missing compiler or runtime.
        let Ok(offload) = tests::offload(facts, options, decisions, *model) else { continue };
        let (title, source, suffix, flags, choice) = match model {
            Model::Sycl => ("SYCL", EMPTY_PROGRAM, "cpp", opt::CXXFLAGS, opt::SYCL_CXX),
            _ => ("OpenMP offload", TARGET_REGION, "c", opt::CFLAGS, opt::CLANG),
        };
        // These two may link files that the build directory does not hold yet.
        let cannot_link = facts.needs.own_libomptarget.is_some() || facts.toolchain.target.cross;
        let mut command = [offload.cc, options.get(flags), vec!["-w".to_owned()]].concat();
        let sysroot = facts.toolchain.target.sysroot.iter();
        command.extend(sysroot.map(|root| format!("--sysroot={root}")));
        match cannot_link {
            true => command.extend(offload.compile_flags.into_iter().chain(["-c".to_owned()])),
            false => command.extend(offload.link_flags),
        }
        let (toolkit, mut tools) = (facts.gpu.toolkit.found(), offload.tools);
        let parts = toolkit.iter().flat_map(|it| [&it.ptxas, &it.nvlink, &it.libdevice]).flatten();
        tools.extend(parts.map(ToString::to_string));
        let tools = &tools;
        let trial = Trial { command: &command, suffix, source, tools, toolkit, is_nvcc: false };
        if let Err(said) = trial.run(host)? {
            let message =
                format!("{} cannot build a program with {title}: {}", command[0], Fault::of(&said));
            return Err(Error::new(message).help(format!(
                "check -D{flags}, or choose with -D{choice}, -Darch and -Dcuda-root"
            )));
        }
    }
    Ok(())
}
