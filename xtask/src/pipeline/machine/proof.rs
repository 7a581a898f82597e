//! Trying the compilers with the whole list of architectures, once that is decided.

use std::collections::BTreeMap;

use offconf_probes::compiler::gpu::Reach;
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::{Host, Result, each};

use crate::decide::Decisions;
use crate::facts::Facts;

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
