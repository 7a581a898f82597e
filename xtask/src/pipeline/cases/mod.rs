//! The flow below the probes, which is pure: recorded facts in, and snapshots of the graph out.

mod manifests;
mod projects;

use std::fmt::Write;

use crate::graph::Graph;

/// Each command, under the files that it makes and rests on.
fn listing(graph: &Graph) -> String {
    let mut text = String::new();
    for group in &graph.compiles {
        let objects = group.objects().collect::<Vec<_>>().join(" ");
        let _ =
            writeln!(text, "{objects}: {}\n  {}", group.sources.join(" "), group.command.join(" "));
    }
    for step in &graph.steps {
        let needs = [&step.inputs[..], &step.depends].concat().join(" ");
        let _ = writeln!(text, "{}: {needs}", step.outputs.join(" "));
        for command in &step.commands {
            let mut words = command.args.clone();
            command.inputs_at.into_iter().for_each(|at| words.insert(at, "$in".to_owned()));
            let _ = writeln!(text, "  {}", words.join(" "));
        }
    }
    text + "all: " + &graph.defaults.join(" ")
}
