//! Test targets, lit configs and `offconf test`, with real lit.

#[path = "../support/mod.rs"]
mod support;

mod alone;
mod any_folder;
mod cmake;
mod devices;
mod evidence;
mod existing;
mod green;
mod level_zero;
mod mishaps;
mod openmp;
mod portable;
mod queue;
mod releases;
mod running;
mod targets;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use support::{Run, Sandbox};

const HOST: &str = "x86_64-pc-linux-gnu";
const NVIDIA: &str = "nvptx64-nvidia-cuda";
const AMD: &str = "amdgcn-amd-amdhsa";

const REGION: &str =
    "int main(void) {\n  int x = 1;\n#pragma omp target map(x)\n  x = 0;\n  return x;\n}\n";

/// A native suite whose tests are shell commands, so that nothing is compiled.
const SHELL_SUITE: &str = r#"
[project]
name = "p"

[suites.s]
dir = "test"
model = "native"
canary = "test/canary.test"
"#;

/// `more` goes on in the suite's table.
fn shell_project(more: &str, tests: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&[("test/canary.test", "RUN: true")]);
    sandbox.write("offload.toml", format!("{SHELL_SUITE}{more}\n"));
    tests.iter().for_each(|(name, text)| drop(sandbox.write(&format!("test/{name}"), text)));
    sandbox
}

/// Configures with the host as the only test target.
#[track_caller]
fn configure_host(sandbox: &Sandbox, args: &[&str]) -> serde_json::Value {
    sandbox.configure(&[&["-Dplugin.cuda=off", "-Dplugin.amdgpu=off"], args].concat())
}

/// The three ways to run the tests.
fn every_way(sandbox: &Sandbox) -> [Run; 3] {
    [
        sandbox.offconf(&["test"]),
        sandbox.ninja(&["check"]),
        sandbox.run("lit", &["-v", "build/test"]),
    ]
}

#[track_caller]
fn wait_until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs `offconf test`, and gives each test's verdict by its name.
fn verdicts(sandbox: &Sandbox, args: &[&str]) -> BTreeMap<String, String> {
    let run = sandbox.offconf(&[&["test", "--results=verdicts.json"], args].concat());
    println!("{}", run.text());
    let results = sandbox.json("verdicts.json");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let tests = results["tests"].as_array().unwrap().iter();
    tests.map(|test| (text(&test["name"]), text(&test["code"]))).collect()
}

/// Each supported release of lit.
fn every_lit() -> [String; 4] {
    [
        support::tool("venv/bin/lit").into(),
        format!("{}/build/utils/lit/lit.py", support::LLVM),
        "/usr/lib/llvm-22/bin/lit".into(),
        support::tool("lit-23/bin/lit").into(),
    ]
}

fn cuda_root() -> String {
    format!("-Dcuda-root={}", support::tool("conda-cuda-12.4"))
}
