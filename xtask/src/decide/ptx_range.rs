//! A range of PTX versions whose ends remember their causes, and the choice within it.

use itertools::Itertools;
use offconf_probes::gpu::{Arch, Ptx};
use offconf_probes::llvm::Clang;

use crate::error::Error;

pub struct Range {
    pub floors: Vec<Bound>,
    pub ceilings: Vec<Bound>,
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

impl Range {
    /// Refuses an empty range, naming both ends.
    pub fn check(&self, arch: &Arch, by_demand: bool) -> Result<(), Refusal> {
        let ends = self.floor().zip(self.ceiling());
        let Some((floor, ceiling)) = ends.filter(|(low, high)| low.ptx > high.ptx) else {
            return Ok(());
        };
        let reason = format!(
            "no PTX version suits {arch}: it must be at least {} ({}) and at most {} ({})",
            floor.ptx, floor.cause, ceiling.ptx, ceiling.cause
        );
        let remedies = [floor, ceiling].into_iter().map(|bound| bound.remedy.clone());
        Err(Refusal {
            reason,
            remedies: remedies.filter(|text| !text.is_empty()).collect(),
            by_demand,
        })
    }

    /// Of the versions in the range that clang knows, the nearest to `start`, or else to `wish`.
    pub fn choose(
        &self,
        clang: &Clang,
        start: Option<(Ptx, String)>,
        wish: Option<&Bound>,
    ) -> Result<Solution, Refusal> {
        let known = || clang.ptx_versions.iter().copied().filter(|ptx| self.holds(*ptx));
        let (lowest, highest) =
            known().min().zip(known().max()).ok_or_else(|| self.unknown_to(clang))?;
        let at_most = |limit: Ptx| known().filter(|ptx| *ptx <= limit).max().unwrap_or(lowest);
        let (start, origin) = start.unwrap_or((lowest, "the lowest that fits".to_owned()));
        let floor = causes(&self.floors, self.floor());

        let chosen = at_most(start);
        let (ptx, reason) = match wish.filter(|wish| at_most(wish.ptx) < chosen) {
            Some(Bound { ptx, cause, .. }) if *ptx < lowest => {
                (lowest, format!("{floor}, since {cause} is {ptx}"))
            }
            Some(Bound { ptx, cause, .. }) => {
                (at_most(*ptx), format!("lowered from {chosen}: {cause}"))
            }
            None if start < lowest => (chosen, format!("raised from {start}: {floor}")),
            None if start > highest => (
                chosen,
                format!("lowered from {start}: {}", causes(&self.ceilings, self.ceiling())),
            ),
            None => (chosen, origin.clone()),
        };
        let line = |word: &str, bound: &Bound| format!("{word} {}: {}", bound.ptx, bound.cause);
        let mut evidence = vec![format!("start at {start}: {origin}")];
        evidence.extend(self.floors.iter().map(|bound| line("at least", bound)));
        evidence.extend(self.ceilings.iter().map(|bound| line("at most", bound)));
        evidence.extend(wish.map(|bound| line("if possible, at most", bound)));
        Ok(Solution { ptx: Some(ptx), reason, evidence })
    }

    fn floor(&self) -> Option<&Bound> {
        self.floors.iter().max_by_key(|bound| bound.ptx)
    }

    fn ceiling(&self) -> Option<&Bound> {
        self.ceilings.iter().min_by_key(|bound| bound.ptx)
    }

    fn holds(&self, ptx: Ptx) -> bool {
        self.floor().is_none_or(|floor| floor.ptx <= ptx)
            && self.ceiling().is_none_or(|ceiling| ptx <= ceiling.ptx)
    }

    /// The range holds only versions that never were, such as 7.9, or that this clang skipped.
    fn unknown_to(&self, clang: &Clang) -> Refusal {
        let wanted = self.floor().map(|bound| format!(" {} ({})", bound.ptx, bound.cause));
        let wanted = wanted.unwrap_or_default();
        Refusal {
            reason: format!("clang {} cannot write PTX{wanted}", clang.version),
            remedies: vec![format!("it knows {}", clang.ptx_versions.iter().join(", "))],
            by_demand: true,
        }
    }
}

/// The causes of every bound that is as tight as `tightest`.
fn causes(bounds: &[Bound], tightest: Option<&Bound>) -> String {
    let binding = bounds.iter().filter(|bound| tightest.is_some_and(|end| end.ptx == bound.ptx));
    binding.map(|bound| &bound.cause).join(", and ")
}
