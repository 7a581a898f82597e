//! The commands that build a CMake project, held against those of real CMake.

#[path = "../support/mod.rs"]
mod support;

mod graphs;

use std::collections::BTreeMap;

use offconf_cmake::words::split_unix;
use support::{Sandbox, tool};

const RELEASE: &str = "-DCMAKE_BUILD_TYPE=Release";

fn project(text: &str) -> Sandbox {
    Sandbox::with(&[("CMakeLists.txt", text), ("a.c", ""), ("b.cpp", "")])
}

/// What `look` sees after real CMake, and then after offconf at the same path.
fn after_both<T>(sandbox: &Sandbox, look: impl Fn(&Sandbox) -> T) -> (T, T) {
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-S.", "-Bbuild", RELEASE]).ok();
    let theirs = look(sandbox);
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    sandbox.offconf(&["configure", "-B", "build", RELEASE]).ok();
    (theirs, look(sandbox))
}

/// The compile or link command of each output, without what only keeps it up to date.
fn commands(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    sandbox.run("sh", &["-c", "ninja -C build -t compdb -x > steps.json"]).ok();
    let steps: Vec<serde_json::Value> = serde_json::from_str(&sandbox.read("steps.json")).unwrap();
    let build = format!("{}/", sandbox.path("build"));
    let mut all = BTreeMap::new();
    for step in steps {
        let line = step["command"].as_str().unwrap().replace(&build, "");
        let Some(line) = line.split(" && ").find(|line| line.contains(" -o ")) else { continue };
        let line = line.split(" -Xlinker --trace").next().unwrap();
        let mut words = split_unix(line.as_bytes()).into_iter().map(|word| word.to_string());
        let (mut output, mut kept) = (String::new(), Vec::new());
        while let Some(word) = words.next() {
            match word.as_str() {
                "-o" => output = words.next().unwrap(),
                "-MT" | "-MF" => drop(words.next()),
                _ if word.contains("--dependency-file") || word.contains("diagnostics-color") => {}
                _ => kept.push(word),
            }
        }
        // Where the rpath stands on the line has no effect.
        kept.sort_by_key(|word| word.starts_with("-Wl,-rpath,"));
        all.insert(output, kept);
    }
    all
}

#[track_caller]
fn assert_same_commands(sandbox: &Sandbox, least: usize) {
    let (theirs, ours) = after_both(sandbox, commands);
    assert!(theirs.len() >= least);
    assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
    for (output, command) in theirs {
        assert_eq!(ours[&output].join(" "), command.join(" "), "{output}");
    }
}

/// `GRAPH_SEEDS` asks for more than the three that always run.
#[test]
fn graphs_of_targets_compile_and_link_as_under_cmake() {
    let count = std::env::var("GRAPH_SEEDS").map_or(3, |count| count.parse().unwrap());
    for (seed, version) in (0..count).zip(["3.10", "3.25", "4.5"].into_iter().cycle()) {
        assert_same_commands(&project(&graphs::project(seed, version)), 150);
    }
}

#[test]
fn expressions_give_what_they_give_under_cmake() {
    let sandbox = project(include_str!("expressions.cmake"));
    let (theirs, ours) = after_both(&sandbox, |sandbox| sandbox.read("build/values.gen"));
    assert_eq!(ours, theirs.replace(".dir/./", ".dir/"));
}

#[test]
fn custom_commands_headers_and_link_features_build() {
    let sandbox = project(include_str!("features.cmake"));
    assert_same_commands(&sandbox, 12);
    sandbox.run("ninja", &["-C", "build"]).ok();
    assert_eq!(sandbox.read("build/copied"), "42 it's $5\n");
    assert!(!sandbox.path("build/left-out").exists());
    sandbox.run("ninja", &["-C", "build", "left-out"]).ok();
    assert!(sandbox.path("build/left-out").exists());
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    let cases = [
        ("target_compile_options(a PRIVATE $<WRONG:x>)", "no generator expression `WRONG`"),
        ("target_link_libraries(a PRIVATE No::such)", "there is no target `No::such`"),
        ("target_sources(a PRIVATE absent.c)", "absent.c of `a` does not exist"),
        ("set_property(TARGET a PROPERTY OUTPUT_NAME $<TARGET_FILE_NAME:a>)", "depends on itself"),
        ("set_property(TARGET a PROPERTY AUTOMOC ON)", "AUTOMOC, which `a` has, is not supported"),
    ];
    for (line, message) in cases {
        let start = "cmake_minimum_required(VERSION 4.0)\nproject(p C)\nadd_executable(a a.c)";
        let sandbox = project(&format!("{start}\n{line}\n"));
        sandbox
            .offconf(&["configure", "-B", "build"])
            .exits(1)
            .says(message)
            .says("CMakeLists.txt:4");
    }
}
