//! Test targets, lit configs and `offconf test`, with real lit.

#[path = "../support/mod.rs"]
mod support;

mod devices;
mod existing;
mod green;
mod openmp;
mod portable;
mod running;
mod targets;

use support::{Run, Sandbox};

const HOST: &str = "x86_64-pc-linux-gnu";
const NVIDIA: &str = "nvptx64-nvidia-cuda";
const AMD: &str = "amdgcn-amd-amdhsa";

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
