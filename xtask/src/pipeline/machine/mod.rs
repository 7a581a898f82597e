//! Answers what a manifest asks of the machine, by asking the prober.

mod flags;
mod offloading;
mod proof;

use std::cell::RefCell;
use std::thread::Scope;

pub use self::flags::tried_graph;
use self::offloading::Outcome;
use super::{needs, values};
use crate::decide::{self, Decisions};
use crate::error::Result;
use crate::facts::dependencies::Found;
use crate::facts::needs::{Check, Dependency, Model, Needs};
use crate::facts::{Facts, Prober};
use crate::languages::Language;
use crate::manifest::values::Values;
use crate::manifest::{Decided, Machine, Manifest};
use crate::options::Options;

pub struct ProbedMachine<'scope, 'env> {
    pub prober: &'env Prober<'env>,
    pub options: &'env Options,
    pub threads: &'scope Scope<'scope, 'env>,
    /// The dependencies asked for so far, which checks may use.
    pub found: RefCell<Found>,
}

pub fn decide(
    prober: &Prober,
    manifest: &Manifest,
    options: &Options,
) -> Result<(Facts, Decisions)> {
    let (mut facts, mut decisions) = settle(prober, needs::of(manifest, options), options)?;
    for model in facts.needs.offload.clone() {
        let attempt = |facts: &Facts, decisions: &Decisions| {
            offloading::attempt(&prober.host, manifest, facts, decisions, options, model)
        };
        // The targets themselves report a missing compiler or runtime.
        let Some(Outcome { fault: Some(fault), left_out }) = attempt(&facts, &decisions)? else {
            continue;
        };
        let refusal = || offloading::refusal(model, &fault);
        if model != Model::OpenMp {
            return Err(refusal());
        }
        // Another clang will do if it leaves no more vendors out.
        loop {
            let mut needs = facts.needs.clone();
            let binary = facts.gpu.clang.found().ok_or_else(refusal)?.binary.clone();
            if needs.failed_clangs.insert(binary, fault.clone()).is_some() {
                return Err(refusal());
            }
            (facts, decisions) = settle(prober, needs, options).map_err(|_| refusal())?;
            let outcome = attempt(&facts, &decisions)?;
            if outcome.is_some_and(|it| it.fault.is_none() && it.left_out <= left_out) {
                break;
            }
        }
    }
    Ok((facts, decisions))
}

/// Decides, and does so again if the compilers refuse a part of the outcome.
fn settle(prober: &Prober, needs: Needs, options: &Options) -> Result<(Facts, Decisions)> {
    let mut facts = prober.facts(needs)?;
    let mut decisions = decide::decide(&facts, options)?;
    if proof::refute(&prober.host, &mut facts, &decisions)? {
        decisions = decide::decide(&facts, options)?;
    }
    Ok((facts, decisions))
}

impl Machine for ProbedMachine<'_, '_> {
    fn compiler(&self, language: Language) -> Result<Values> {
        Ok(values::of_compiler(
            language,
            self.prober.compiler_if_any(language)?,
            self.prober.target()?,
        ))
    }

    fn dependencies(&self, wanted: &[Dependency]) -> Result<Values> {
        let found = self.prober.dependencies(wanted)?;
        let values = values::of_dependencies(&found);
        self.found.borrow_mut().extend(found);
        Ok(values)
    }

    fn checks(&self, batch: &[Check]) -> Result<Values> {
        let answers = self.prober.answers(batch, &self.found.borrow())?;
        Ok(values::of_checks(batch, &answers))
    }

    fn decide(&self, manifest: &Manifest) -> Result<Decided> {
        let (facts, decisions) = decide(self.prober, manifest, self.options)?;
        Ok(values::of_decisions(manifest, &facts, &decisions))
    }

    fn look_ahead(&self, draft: Manifest) {
        // A fault here comes up again, and is reported, if the project does need the answer.
        let (prober, options) = (self.prober, self.options);
        self.threads.spawn(move || prober.facts(needs::of(&draft, options)).map(drop));
    }
}
