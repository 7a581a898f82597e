//! Plain tests: CTest's properties, `offconf ctest`, devices and bundles.

#[path = "../support/mod.rs"]
mod support;

mod bundles;
mod ctest;
mod devices;
mod manifest;
mod mishaps;
mod verdicts;

use std::collections::BTreeMap;

use support::{Run, Sandbox, tool};

/// `t(NAME SCRIPT [PROPERTY VALUE]...)` adds a test that runs a line of shell.
const PRELUDE: &str = r#"
cmake_minimum_required(VERSION 4.5)
project(demo LANGUAGES)
enable_testing()
function(t name script)
  add_test(NAME ${name} COMMAND sh -c "${script}")
  set_tests_properties(${name} PROPERTIES LABELS all ${ARGN})
endfunction()
"#;

/// A configured CMake project with these lines, and these further files.
fn project(lines: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    let language = if files.iter().any(|(name, _)| name.ends_with(".c")) { "C" } else { "NONE" };
    sandbox.write("CMakeLists.txt", PRELUDE.replace("LANGUAGES", language) + lines);
    sandbox.configure(&[]);
    sandbox
}

/// Runs `offconf test`, with its report in `results.json`.
fn test(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.offconf(&[&["test", "--results", "results.json"], args].concat())
}

fn ctest(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.offconf(&[&["ctest", "--test-dir", "build"], args].concat())
}

fn real_ctest(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run(tool("cmake/bin/ctest"), &[&["--test-dir", "build"], args].concat())
}

/// Each test's verdict in `results.json`.
fn verdicts(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let results = sandbox.json("results.json");
    let tests = results["tests"].as_array().unwrap().iter();
    tests.map(|test| (text(&test["name"]), text(&test["code"]))).collect()
}

/// The verdicts as `name=VERDICT`, in the order of the names.
fn listed(sandbox: &Sandbox) -> String {
    let pairs: Vec<_> =
        verdicts(sandbox).iter().map(|(name, code)| format!("{name}={code}")).collect();
    pairs.join(" ")
}

/// The name and the verdict in each line by which a `ctest` tells of a test's end.
fn ended(run: &Run) -> Vec<(String, &'static str)> {
    let words = ["Passed", "Failed", "Skipped", "Disabled", "Not Run", "Timeout", "Exception"];
    let parse = |line: &str| {
        let (name, rest) = line.split_once(" Test ")?.1.split_once(": ")?.1.split_once(" .")?;
        Some((name.to_owned(), words.into_iter().find(|word| rest.contains(word))?))
    };
    run.stdout.lines().filter_map(parse).collect()
}
