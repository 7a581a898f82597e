//! Build, test and workflow presets, against what CMake makes of the same file.

use crate::{real_cmake, standing_in};

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.25)
project(p NONE)
get_property(kind CACHE WHERE PROPERTY TYPE)
message(STATUS "seen: ${kind} ${CMAKE_INSTALL_PREFIX}")
message(AUTHOR_WARNING "seen: not silenced")
foreach(name one two)
  add_custom_target(${name} COMMAND sh -c "echo seen: ${name} $A $B $C" VERBATIM)
endforeach()
enable_testing()
foreach(name fast-1 fast-2 slow)
  add_test(NAME ${name} COMMAND sh -c "echo seen: ${name} $A >> ${PROJECT_SOURCE_DIR}/log")
endforeach()
"#;

const PRESETS: &str = r#"{ "version": 6,
  "configurePresets": [
    { "name": "dev", "displayName": "For work", "generator": "Ninja", "binaryDir": "b", "installDir": "${sourceDir}/stage",
      "warnings": { "dev": false }, "environment": { "A": "${presetName}", "B": "configure", "C": "configure" },
      "cacheVariables": { "WHERE": { "type": "PATH", "value": "/x" } } },
    { "name": "elsewhere", "generator": "Xcode" }, { "name": "plain-and-long" } ],
  "buildPresets": [
    { "name": "base", "hidden": true, "configurePreset": "dev", "environment": { "B": "parent" }, "jobs": 1 },
    { "name": "one", "inherits": "base", "targets": ["${presetName}"], "environment": { "C": "own" } },
    { "name": "bare", "configurePreset": "dev", "targets": "two", "inheritConfigureEnvironment": false },
    { "name": "elsewhere", "configurePreset": "elsewhere" } ],
  "testPresets": [
    { "name": "base", "hidden": true, "configurePreset": "dev", "filter": { "include": { "name": "fast" } } },
    { "name": "some", "inherits": "base", "filter": { "exclude": { "name": "2" } },
      "execution": { "repeat": { "mode": "until-fail", "count": 2 } } } ],
  "packagePresets": [ { "name": "pack", "configurePreset": "dev" } ],
  "workflowPresets": [
    { "name": "all", "steps": [ { "type": "configure", "name": "dev" }, { "type": "build", "name": "one" }, { "type": "test", "name": "some" } ] },
    { "name": "ship", "steps": [ { "type": "configure", "name": "dev" }, { "type": "package", "name": "pack" } ] } ]
}"#;

#[test]
fn presets_of_every_kind_do_what_they_do_under_cmake() {
    let mut sandbox = standing_in(&[("CMakeLists.txt", LISTS), ("CMakePresets.json", PRESETS)]);
    sandbox.sh("cmake --workflow ship").exits(1).says("no CPack");
    assert!(!sandbox.has("b"));
    let script = "rm -rf b log; cmake --list-presets=all; ctest --list-presets; cmake --workflow --preset all
        cmake --build --preset bare; cmake --build --preset=one --target two
        ctest --preset some -R slow; cat log";
    let seen = |sandbox: &crate::Sandbox| {
        let starts = ["seen:", "-- seen:", "  seen:", "Executing", "Available", "  \""];
        let text = sandbox.sh(script).ok().text();
        let lines = text.lines().filter(|line| starts.iter().any(|start| line.starts_with(start)));
        lines.map(|line| format!("{line}\n")).collect::<String>()
    };
    let ours = seen(&sandbox);
    assert!(
        ours.contains("seen: one one parent own\n") && ours.contains("seen: slow some"),
        "{ours}"
    );
    sandbox.prepend_path(real_cmake().parent().unwrap());
    assert_eq!(ours, seen(&sandbox));
}
