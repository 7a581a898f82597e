//! Running every writer over a plan.

use std::io::Write;

use crate::build_dir::{Commit, State, watch};
use crate::error::Result;
use crate::facts::side_by_side;
use crate::graph::Content;
use crate::plan::Plan;
use crate::write::{cmake_cache, compile_commands, environment, ninja};

pub fn stage(commit: &Commit, plan: &Plan, state: &State, host_name: &str) -> Result<()> {
    let (program, machine) = (&state.program.0, &state.machine);
    let (rest, database) = side_by_side(
        || {
            let setting = ninja::Setting { program: program.as_str(), host_name, machine };
            commit.stream("build.ninja", |out| ninja::write(plan, &setting, out))?;
            commit.stream("plan.json", |out| {
                serde_json::to_writer_pretty(&mut *out, plan)?;
                out.write_all(b"\n")
            })?;
            let mut watched = watch::paths(&state.project, machine, &plan.build);
            watched.insert(program.clone());
            let small = [
                (environment::PATH, environment::script(plan, machine, host_name)),
                (
                    cmake_cache::PATH,
                    cmake_cache::script(&plan.decisions, &plan.toolchain, &plan.options),
                ),
                (environment::notes::STEPS, String::new()),
                (ninja::WATCHED, ninja::watched(&watched)),
                (ninja::NEEDS_HERE, ninja::needs(plan, " | all")),
                (ninja::NEEDS_AWAY, ninja::needs(plan, "")),
            ];
            small
                .into_iter()
                .try_for_each(|(name, text)| commit.add(name, &Content::Text(text)))?;
            plan.graph.files.iter().try_for_each(|(name, content)| commit.add(name, content))
        },
        || commit.stream("compile_commands.json", |out| compile_commands::write(plan, out)),
    );
    rest.and(database)
}
