//! What was built from what, so that a node with no Ninja can refuse to test a stale build.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::graph::{Command, Content, Context, Graph, Step};

/// Made last. It is older than `build.ninja` if a command has changed since.
const GOAL: &str = "test/built";

#[derive(Serialize)]
struct Record<'a> {
    format: u32,
    manifests: BTreeSet<&'a str>,
    /// The programs and libraries of the machine that the tests' flags were decided for.
    tools: BTreeSet<&'a Utf8PathBuf>,
    /// A file that every run of `configure` writes.
    configured: &'a str,
    goal: Option<&'a str>,
    /// The inputs of each output. Those of objects are in Ninja's own log of depfiles.
    steps: BTreeMap<&'a str, Vec<&'a str>>,
}

pub fn add(context: Context, graph: &mut Graph) {
    let goal = (!graph.defaults.is_empty()).then_some(GOAL);
    if goal.is_some() {
        graph.steps.push(Step {
            action: "Marking",
            commands: vec![Command::new(["touch", GOAL])],
            inputs: vec!["build.ninja".to_owned()],
            depends: graph.defaults.clone(),
            outputs: vec![GOAL.to_owned()],
            ..Step::default()
        });
        graph.defaults.push(GOAL.to_owned());
    }
    let mut steps = BTreeMap::new();
    for step in &graph.steps {
        let mut inputs = Vec::new();
        step.inputs
            .iter()
            .chain(&step.depends)
            .for_each(|name| add_files(graph, name, &mut inputs));
        steps.extend(step.outputs.iter().map(|output| (output.as_str(), inputs.clone())));
    }
    let manifest = context.manifest;
    let of_suites = manifest.tests.suites.iter().filter_map(|suite| suite.place.as_ref());
    let places = manifest.targets.iter().map(|target| &target.name.place).chain(of_suites);
    let manifests = places.map(|place| place.file.path.as_str()).collect();
    let facts = context.facts;
    let of_openmp =
        facts.tests.offloading.iter().flat_map(|found| [&found.clang.path, &found.clang.binary]);
    let of_cuda = facts.gpu.toolkit.found().and_then(|toolkit| toolkit.ptxas.as_ref());
    let tools =
        of_openmp.chain(of_cuda).chain(facts.toolchain.cc.iter().map(|cc| &cc.driver)).collect();
    let configured = ".offconf/state.json";
    let record = Record { format: 1, manifests, tools, configured, goal, steps };
    let text = serde_json::to_string(&record).unwrap_or_default();
    graph.files.insert("test/built.json".to_owned(), Content::Text(text));
}

fn add_files<'a>(graph: &'a Graph, name: &'a str, files: &mut Vec<&'a str>) {
    match graph.aliases.get(name) {
        Some(members) => members.iter().for_each(|member| add_files(graph, member, files)),
        None => files.push(name),
    }
}
