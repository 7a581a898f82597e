//! Running every writer over a plan.

use std::io::Write;

use offconf_cmake::cache_file;

use crate::build_dir::freshness::Steps;
use crate::build_dir::{Commit, Ownership, State, watch};
use crate::error::Result;
use crate::facts::side_by_side;
use crate::plan::Plan;
use crate::project::Content;
use crate::write::{cmake_cache, compile_commands, environment, ninja};

pub fn stage(
    commit: &Commit,
    plan: &Plan,
    state: &State,
    host_name: &str,
    owned: &mut Ownership,
) -> Result<()> {
    let (program, machine) = (&state.program.path, &state.machine);
    let (rest, (steps, database)) = side_by_side(
        || {
            let setting = ninja::Setting { program: program.as_str(), host_name, machine };
            commit.stream("build.ninja", |out| ninja::write(&plan.graph, &setting, out))?;
            commit.stream("plan.json", |out| {
                serde_json::to_writer_pretty(&mut *out, plan)?;
                out.write_all(b"\n")
            })?;
            let mut watched = watch::paths(&state.project, machine, &plan.source, &plan.build);
            watched.insert(program.clone());
            // People edit it.
            if plan.graph.files.contains_key(cache_file::NAME) {
                watched.insert(plan.build.join(cache_file::NAME));
            }
            let small = [
                (environment::PATH, environment::script(plan, machine, host_name)),
                (
                    cmake_cache::PATH,
                    cmake_cache::script(&plan.decisions, &plan.toolchain, &plan.options),
                ),
                (ninja::WATCHED, ninja::watched(&watched)),
                (ninja::NEEDS_HERE, ninja::needs(plan, &tested(plan))),
                (ninja::NEEDS_AWAY, ninja::needs(plan, "")),
            ];
            small
                .into_iter()
                .try_for_each(|(name, text)| commit.add(name, &Content::Text(text)))?;
            plan.graph.files.iter().try_for_each(|(name, content)| commit.add(name, content))
        },
        || {
            side_by_side(
                || {
                    let steps = Steps::of(&plan.graph, machine);
                    owned.change_steps(&steps)?;
                    commit.stream(Steps::PATH, |out| Ok(serde_json::to_writer(out, &steps)?))
                },
                || commit.stream("compile_commands.json", |out| compile_commands::write(plan, out)),
            )
        },
    );
    rest.and(steps).and(database)
}

/// Ninja's list of what `check` builds first. A test may run any output.
fn tested(plan: &Plan) -> String {
    let mut text = " | all".to_owned();
    let has_plain_tests = plan.graph.files.contains_key("CTestTestfile.cmake");
    if has_plain_tests || !plan.decisions.tests.runs.is_empty() {
        let ours = plan.graph.steps.iter().filter(|step| !step.is_custom);
        for output in ours.filter_map(|step| step.outputs.first()) {
            text.extend([" ", &ninja::path(output)]);
        }
    }
    text
}
