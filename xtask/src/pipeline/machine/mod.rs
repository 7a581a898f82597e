//! Answers what a manifest asks of the machine, by asking the prober.

mod proof;

use std::cell::RefCell;
use std::thread::Scope;

use super::{needs, values};
use crate::decide::{self, Decisions};
use crate::error::Result;
use crate::facts::dependencies::Found;
use crate::facts::needs::{Check, Dependency};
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
    let mut facts = prober.facts(needs::of(manifest, options))?;
    let mut decisions = decide::decide(&facts, options)?;
    if proof::refute(&prober.host, &mut facts, &decisions)? {
        decisions = decide::decide(&facts, options)?;
    }
    proof::try_offloading(&prober.host, &facts, options, &decisions)?;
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
