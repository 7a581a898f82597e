//! One run of a CMake project, in a scratch folder.

mod calls;
mod declared;
mod installs;
mod needs;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_cmake::Interpreter;
use offconf_cmake::output::Capture;
use offconf_cmake::project::model::TargetKind;

use self::calls::Calls;
pub use self::calls::{Check, Template};
pub use self::declared::{Declared, Linked, Target};
pub use self::installs::{Install, What};
pub use self::needs::{is_executable, walk};
use super::effects::Effects;
use super::workbench::Workbench;
use crate::error::{Error, Result, say};
use crate::graph::{self, Graph};

pub struct Run {
    pub source: Utf8PathBuf,
    pub build: Utf8PathBuf,
    pub declared: Declared,
    pub effects: Effects,
    /// Whether something may count on where the libraries and programs are.
    pub keeps_places: bool,
    /// Each custom target that only stands for others, with those targets and the first outputs of
    /// those commands.
    pub groups: BTreeMap<String, Vec<String>>,
    /// The custom targets that run commands of their own.
    pub jobs: Vec<String>,
    /// Those that it made in the build directory.
    pub symlinks: Vec<String>,
}

/// How a run differs from the one that the user asked for.
#[derive(Default)]
pub struct Trial<'a> {
    /// Further `NAME=VALUE`.
    pub defines: Vec<String>,
    pub markers: &'a [String],
    pub keeps_places: bool,
}

/// With no trial, what the project printed is shown if it fails.
pub fn run(bench: &Workbench, trial: Option<Trial>) -> Result<Run> {
    let (is_trial, output) = (trial.is_some(), Capture::default());
    let Trial { defines, markers, keeps_places } = trial.unwrap_or_default();
    let prepare = |cx: &mut Interpreter| {
        cx.set_output(Box::new(output.clone()));
        *cx.state() = Calls::new(bench.source.clone(), is_trial, markers.to_vec());
        cx.observe(calls::record);
        if is_trial {
            cx.set("FETCHCONTENT_FULLY_DISCONNECTED", "ON");
        }
    };
    let (project, mut declared) =
        bench.run_cmake(&defines, prepare, Declared::read).inspect_err(|_| {
            if !is_trial {
                say(String::from_utf8_lossy(&output.take()).trim_end());
            }
        })?;
    let graph = graph::build(project)?;
    let names = declared.compiled().map(|it| (&*it.cmake_name, &*it.name)).collect();
    let mut effects = Effects::of(&graph, &bench.build, &names)?;
    let (groups, jobs) = custom_targets(&graph, &declared, &mut effects);
    declared.installs.retain(|rule| match &rule.what {
        What::File { from, .. } if rule.is_optional => {
            camino::Utf8Path::new(from).exists() || effects.generates(from)
        }
        _ => true,
    });
    effects.installed = needs::installed(&declared, &effects, &bench.build);
    let symlinks = needs::settle_files(&mut effects, &declared, &bench.build)
        .map_err(|error| Error::io("read", &bench.build, error))?;
    let keeps_places = keeps_places || needs::counts_on_places(&effects, &declared, &bench.build);
    let (source, build) = (bench.source.clone(), bench.build.clone());
    Ok(Run { source, build, declared, effects, keeps_places, groups, jobs, symlinks })
}

/// Takes the commands that make no file out of `effects`, and gives [`Run::groups`] and [`Run::jobs`].
fn custom_targets(
    graph: &Graph,
    declared: &Declared,
    effects: &mut Effects,
) -> (BTreeMap<String, Vec<String>>, Vec<String>) {
    let (mut groups, mut jobs) = (BTreeMap::new(), Vec::new());
    let custom =
        declared.targets.iter().filter(|it| it.kind == TargetKind::Utility && it.line.is_some());
    for target in custom {
        if target.has_commands {
            jobs.push(target.name.clone());
        } else {
            groups.insert(target.name.clone(), effects.makers(graph, &target.cmake_name));
        }
    }
    // What a custom target is known to write is still worth a generator.
    let is_file = |path: &String| !path.contains("/CMakeFiles/") || path.contains(".dir/");
    effects.commands.values_mut().for_each(|step| step.outputs.retain(is_file));
    effects.commands.retain(|_, step| !step.outputs.is_empty());
    for members in groups.values_mut() {
        members.retain(|it| effects.commands.contains_key(it) || effects.targets.contains_key(it));
    }
    (groups, jobs)
}
