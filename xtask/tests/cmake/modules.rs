//! Our own modules.

use serde_json::Value;

use crate::support::{Sandbox, checkout, tool};

/// With the libraries and the repository that the project in `modules/` looks for.
fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("sh", &[checkout().join("xtask/tests/cmake/modules/inputs.sh").as_str()]).ok();
    sandbox
}

/// What the project wrote down and the tests that real `ctest` sees. No build directory is left.
fn take_results(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run("ninja", &["-C", "build"]).ok();
    let listing =
        sandbox.run(tool("cmake/bin/ctest"), &["--test-dir", "build", "--show-only=json-v1"]).ok();
    let listing: Value = serde_json::from_str(&listing.stdout).unwrap();
    let tests = listing["tests"].as_array().unwrap().iter();
    let tests =
        tests.map(|test| format!("{} {} {}", test["name"], test["command"], test["properties"]));
    let results =
        sandbox.read("build/results.txt").lines().map(str::to_owned).chain(tests).collect();
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    results
}

#[test]
fn modules_give_what_those_of_cmake_give() {
    let sandbox = with_inputs();
    let (source, inputs) = (checkout().join("xtask/tests/cmake/modules"), sandbox.path("tree"));
    let inputs = format!("-DINPUTS={}", inputs.parent().unwrap());
    let args = ["-G", "Ninja", "-S", source.as_str(), "-B", "build", &inputs, "-DTAG=first"];
    sandbox.run(tool("cmake/bin/cmake"), &args).ok();
    let theirs = take_results(&sandbox);
    sandbox.offconf(&[&["configure"], &args[..]].concat()).ok().says("no packages are made");
    let ours = take_results(&sandbox);
    let differences: Vec<_> =
        theirs.iter().zip(&ours).filter(|(theirs, ours)| theirs != ours).collect();
    assert!(differences.is_empty(), "{differences:#?}");
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().any(|line| line == "MPI_C_VERSION=3.1"));
}

fn write_project(sandbox: &Sandbox, text: &str) {
    let start = "cmake_minimum_required(VERSION 3.30)\nproject(P NONE)\ninclude(FetchContent)";
    sandbox.write("CMakeLists.txt", format!("{start}\n{text}\n"));
}

#[test]
fn fetching_loses_no_files() {
    let sandbox = with_inputs();
    let fetch = |details: &str| {
        let declaration =
            format!("FetchContent_Declare(it SOURCE_DIR ${{CMAKE_SOURCE_DIR}}/it {details})");
        write_project(&sandbox, &format!("{declaration}\nFetchContent_MakeAvailable(it)"));
        sandbox.offconf(&["configure", "-B", "build"])
    };
    let repository = "GIT_REPOSITORY ${CMAKE_SOURCE_DIR}/tree GIT_TAG";
    sandbox.write("it/mine.txt", "mine");
    fetch(&format!("{repository} first")).ok().says("it.old1");
    assert_eq!(sandbox.read("it.old1/mine.txt"), "mine");

    sandbox.write("it/CMakeLists.txt", "# edited\n");
    fetch(&format!("{repository} second")).ok();
    fetch("URL ${CMAKE_SOURCE_DIR}/tree.tar URL_HASH MD5=00").exits(1).says("expects 00");
    fetch("SVN_REPOSITORY tree").exits(1).says("SVN_REPOSITORY");
    assert_eq!(sandbox.read("it/note.txt"), "second\n");
    assert_eq!(sandbox.read("it/CMakeLists.txt"), "# edited\n");
}

#[test]
fn what_only_cmake_offers_is_refused_by_name() {
    let mut sandbox = Sandbox::new();
    write_project(&sandbox, "find_package(Python3 COMPONENTS Interpreter NumPy)");
    sandbox.link("bin/ninja", "/usr/bin/ninja");
    sandbox.set("PATH", sandbox.path("bin"));
    let run = sandbox.offconf(&["configure", "-B", "build"]);
    run.exits(1).says("the component NumPy of Python3");
}
