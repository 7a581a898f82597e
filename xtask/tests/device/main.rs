//! Device code, nvcc, installing, and the library for build scripts, all with real tools.

#[path = "../support/mod.rs"]
mod support;

mod build_script;
mod exports;
mod install;
mod libraries;
mod nvcc;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use support::{Sandbox, tool};

const TOOLKIT: &str = "conda-cuda-12.4";

fn cuda_root() -> String {
    format!("-Dcuda-root={}", tool(TOOLKIT))
}

/// A project called `demo` with this manifest and these files.
fn project(manifest: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    let head = "[project]\nname = \"demo\"\nversion = \"1.2.3\"\n";
    sandbox.write("offload.toml", format!("{head}{manifest}"));
    sandbox
}

/// The rpath of an ELF file, or nothing.
fn rpath(sandbox: &Sandbox, file: &str) -> String {
    let dynamic = sandbox.run("readelf", &["-d", file]).ok().stdout;
    let value = dynamic.lines().find_map(|line| line.split_once("path: ["));
    value.map_or("", |(_, rest)| rest.trim_end_matches(']')).to_owned()
}

/// Seeded strings of the characters that shells, CMake, pkg-config and nvcc treat specially.
fn odd_strings(count: usize) -> Vec<String> {
    let pieces = r#"([a-c ,;:#$@%&|*?!~=<>(){}\[\]"'`\\é日]|\$\{x\}|\$<1:a>|@x@|\\\\|\\;){1,8}"#;
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| pieces.new_tree(&mut runner).unwrap().current()).collect()
}

/// A manifest's list of macros `ODD0`, `ODD1`, … whose values are `texts` as C strings, and a C
/// statement that prints each on a line.
fn odd_defines(texts: &[String]) -> (String, String) {
    let literal = |text: &str| serde_json::to_string(text).unwrap();
    let define = |(at, text): (usize, &String)| format!("ODD{at}={}", literal(text));
    let defines: Vec<_> = texts.iter().enumerate().map(define).collect();
    let list = serde_json::to_string(&defines).unwrap().replace("${", "$${");
    (list, (0..texts.len()).map(|at| format!("puts(ODD{at});")).collect())
}
