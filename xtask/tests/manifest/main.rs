//! The manifest language and the host build graph, with real compilers, Ninja and CMake.

mod conditions;
mod documents;
mod generators;
mod linking;
mod mistakes;
mod rebuilding;
mod runtime;
mod scale;
#[path = "../support/mod.rs"]
mod support;
mod templates;

use serde_json::Value;
use support::{Run, Sandbox};

const MAIN: &str = "int main(void) { return 0; }\n";

/// A project called `demo`, whose `[project]` table takes the first lines of `manifest`.
fn project(manifest: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.write("offload.toml", format!("[project]\nname = \"demo\"\n{manifest}"));
    sandbox
}

/// Configures and builds, and checks that a second build does nothing.
#[track_caller]
fn build(sandbox: &Sandbox, args: &[&str]) -> Value {
    let plan = sandbox.configure(args);
    sandbox.ninja(&[]).ok();
    sandbox.ninja(&["-d", "explain"]).ok().says("no work to do");
    plan
}

#[track_caller]
fn run(sandbox: &Sandbox, program: &str) -> Run {
    sandbox.run(sandbox.path("build/bin").join(program), &[]).ok()
}

#[track_caller]
fn assert_built(sandbox: &Sandbox, file: &str, expected: bool) {
    assert_eq!(sandbox.path("build").join(file).exists(), expected, "whether {file} is there");
}

/// The words of the command that compiles the source whose path ends in `source`.
#[track_caller]
fn command(plan: &Value, source: &str) -> Vec<String> {
    let has_source = |group: &&Value| {
        let sources = group["sources"].as_array().unwrap();
        sources.iter().any(|path| path.as_str().unwrap().ends_with(source))
    };
    let group = plan["graph"]["compiles"].as_array().unwrap().iter().find(has_source);
    let group = group.unwrap_or_else(|| panic!("{source} is not compiled"));
    serde_json::from_value(group["command"].clone()).unwrap()
}

/// Those of its words that start with `prefix`, without it.
#[track_caller]
fn flags(plan: &Value, source: &str, prefix: &str) -> Vec<String> {
    let words = command(plan, source);
    words.iter().filter_map(|word| word.strip_prefix(prefix)).map(String::from).collect()
}
