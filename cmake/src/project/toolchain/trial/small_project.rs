//! Building small projects. Every trial and every check comes through [`build_all`].

use std::hash::BuildHasher;

use super::plan::{SmallProject, plan};
use crate::project::toolchain::machine::{Outcome, Trial, Wanted};
use crate::project::toolchain::state;
use crate::{Interpreter, Result, Value, disk, paths};

/// The name of a trial's folder until its commands are known.
const UNNAMED: &str = "TryCompile-0000000000000000";

pub struct Built {
    pub outcome: Outcome,
    /// Where the program or archive is, if it was wanted. It goes when this does.
    pub product: Value,
    folder: Option<String>,
}

impl Drop for Built {
    fn drop(&mut self) {
        // What is left here is cleared before the folder is used again.
        self.folder.iter().for_each(|folder| drop(disk::remove_tree(folder.as_ref())));
    }
}

pub fn build(cx: &mut Interpreter, project: SmallProject) -> Result<Built> {
    Ok(build_all(cx, &[project])?.remove(0))
}

/// Builds them side by side. It changes no variable, and an outcome that is known costs no process.
pub fn build_all(cx: &mut Interpreter, projects: &[SmallProject]) -> Result<Vec<Built>> {
    let name = format!("CMakeFiles/CMakeScratch/{UNNAMED}");
    let folder = paths::absolute(name.as_bytes(), &cx.directory(Default::default()).binary_dir);
    let trials = projects.iter().map(|project| plan(cx, project, &folder).map(with_own_folder));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    cx.flush();
    let outcomes = state::machine(cx)?.build(&trials)?;
    let built = |(outcome, trial): (Outcome, Trial)| Built {
        outcome,
        product: paths::absolute(trial.product.as_bytes(), trial.folder.as_bytes()),
        folder: (trial.wanted == Wanted::Product).then_some(trial.folder),
    };
    Ok(outcomes.into_iter().zip(trials).map(built).collect())
}

/// The same trial gets the same folder in each run, and so the same commands.
fn with_own_folder(mut trial: Trial) -> Trial {
    let name = format!("TryCompile-{:016x}", rustc_hash::FxBuildHasher.hash_one(&trial));
    let words = trial.steps.iter_mut().flat_map(|step| &mut step.command);
    for word in words.chain([&mut trial.folder]).filter(|word| word.contains(UNNAMED)) {
        *word = word.replace(UNNAMED, &name);
    }
    trial
}

/// CMake's spelling of the result of a trial.
pub fn truth(succeeded: bool) -> &'static str {
    if succeeded { "TRUE" } else { "FALSE" }
}
