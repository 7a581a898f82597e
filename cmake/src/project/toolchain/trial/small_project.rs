//! Building small projects. Every trial and every check comes through [`build_all`].

use std::hash::BuildHasher;

use super::plan::{SmallProject, Source, plan};
use crate::project::toolchain::machine::{Outcome, Trial};
use crate::project::toolchain::state;
use crate::{Error, Interpreter, Result, Value, disk, paths};

pub struct Built {
    pub outcome: Outcome,
    /// Where the program or archive is, if it was wanted. It goes when this does.
    pub product: Value,
    _folder: Scratch,
}

/// A folder that is removed with all in it.
struct Scratch(Value);

impl Drop for Scratch {
    fn drop(&mut self) {
        // What is left here is cleared before the folder is used again.
        let _ = disk::remove_tree(self.0.path());
    }
}

pub fn build(cx: &mut Interpreter, project: SmallProject) -> Result<Built> {
    Ok(build_all(cx, &[project])?.remove(0))
}

/// Builds them side by side. It changes no variable, and an outcome that is known costs no process.
pub fn build_all(cx: &mut Interpreter, projects: &[SmallProject]) -> Result<Vec<Built>> {
    let (mut trials, mut places) = (Vec::new(), Vec::new());
    for project in projects {
        let folder = scratch_for(cx, project)?;
        let sources = project.sources.iter().map(|source| put(cx, source, &folder.0));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let plan = plan(cx, project, &folder.0, &sources)?;
        trials.push(Trial {
            folder: folder.0.to_string(),
            sources: sources.iter().map(Value::to_string).collect(),
            steps: plan.steps,
            product: plan.product,
            wanted: project.wanted,
            environment: state::environment(cx),
        });
        places.push(folder);
    }
    cx.flush();
    let outcomes = state::machine(cx)?.build(&trials)?;
    let built = |((outcome, trial), folder): ((Outcome, &Trial), Scratch)| {
        let product = paths::absolute(trial.product.as_bytes(), &folder.0);
        Built { outcome, product, _folder: folder }
    };
    Ok(outcomes.into_iter().zip(&trials).zip(places).map(built).collect())
}

/// The same project gets the same folder in each run, and so the same commands.
fn scratch_for(cx: &Interpreter, project: &SmallProject) -> Result<Scratch> {
    let digest = rustc_hash::FxBuildHasher.hash_one(format!("{project:?}"));
    let name = format!("CMakeFiles/CMakeScratch/TryCompile-{digest:016x}");
    let folder = paths::absolute(name.as_bytes(), &cx.directory(Default::default()).binary_dir);
    let _ = disk::remove_tree(folder.path());
    std::fs::create_dir_all(folder.path())
        .map_err(|cause| Error::io("make", folder.path(), cause))?;
    Ok(Scratch(folder))
}

/// Where the source lies, once it is written.
fn put(cx: &Interpreter, source: &Source, folder: &Value) -> Result<Value> {
    match source {
        Source::File(path) => {
            cx.consult(path.path());
            if !path.path().is_file() {
                return Err(Error::new(format!("there is no source file {path} to try")));
            }
            Ok(path.clone())
        }
        Source::Text(name, text) => {
            let path = paths::absolute(name, folder);
            std::fs::write(path.path(), text)
                .map_err(|cause| Error::io("write", path.path(), cause))?;
            Ok(path)
        }
    }
}

/// CMake's spelling of the result of a trial.
pub fn truth(succeeded: bool) -> &'static str {
    if succeeded { "TRUE" } else { "FALSE" }
}
