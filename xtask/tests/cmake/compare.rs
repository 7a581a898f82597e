//! Running real CMake beside offconf, and what can be seen of a build directory.

use std::fmt::Debug;

use offconf_cmake::words::split_unix;
use serde_json::Value;

use crate::support::{OFFCONF, Sandbox, tool};

/// Runs `story` with real CMake's program, and again with offconf's at the same paths. Both must
/// see the same, which is returned.
#[track_caller]
pub fn same_story<T: PartialEq + Debug>(
    sandbox: &Sandbox,
    story: impl Fn(&str) -> Vec<T>,
) -> Vec<T> {
    let theirs = story(tool("cmake/bin/cmake").as_str());
    sandbox.run("rm", &["-rf", "build", "prefix"]).ok();
    let ours = story(sandbox.link("../links/cmake", OFFCONF).as_str());
    let differences: Vec<_> = theirs.iter().zip(&ours).filter(|(a, b)| a != b).collect();
    assert!(differences.is_empty(), "CMake's come first: {differences:#?}");
    assert_eq!(ours.len(), theirs.len());
    ours
}

/// Makes offconf run as on a machine with no CMake. To real CMake it is an unused entry.
pub fn without_cmake(sandbox: &Sandbox) -> String {
    sandbox.write("../no-modules/empty", "");
    format!("-Dcmake-modules={}", sandbox.path("../no-modules"))
}

/// The flags of each command in the compilation database, with its source.
pub fn compiles(sandbox: &Sandbox) -> Vec<String> {
    let mut all = Vec::new();
    for entry in sandbox.json("build/compile_commands.json").as_array().unwrap() {
        let words: Vec<String> = match entry["command"].as_str() {
            Some(line) => split_unix(line.as_bytes()).iter().map(ToString::to_string).collect(),
            None => serde_json::from_value(entry["arguments"].clone()).unwrap(),
        };
        let is_flag = |word: &&String| !["-o", "-c", "-MD"].contains(&word.as_str());
        let flags: Vec<_> = words.iter().take_while(is_flag).map(String::as_str).collect();
        all.push(format!("{} {}", entry["file"], flags.join(" ")));
    }
    all.sort();
    all
}

/// The tests that real `ctest` sees.
pub fn listed_tests(sandbox: &Sandbox) -> Vec<String> {
    let args = ["--test-dir", "build", "--show-only=json-v1"];
    let listing = sandbox.run(tool("cmake/bin/ctest"), &args).ok();
    let listing: Value = serde_json::from_str(&listing.stdout).unwrap();
    let tests = listing["tests"].as_array().unwrap().iter();
    tests
        .map(|test| format!("{} {} {}", test["name"], test["command"], test["properties"]))
        .collect()
}

/// The files and links below a folder.
pub fn tree(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let found = sandbox.run("find", &[folder, "!", "-type", "d", "-printf", "%P %l\\n"]).ok();
    let mut lines: Vec<_> = found.stdout.lines().map(|line| line.trim().to_owned()).collect();
    lines.sort();
    lines
}
