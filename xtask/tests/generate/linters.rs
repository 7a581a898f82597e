//! Linters beside the compiler. A script stands for them, to show how each is called and heeded.

use super::support::{Sandbox, tool};
use super::{after_both, project};

const LINTER: &str = r#"echo "$*" >> called; echo "$SAY" >&2; echo "out $1"; exit ${CODE:-0}"#;

const PROJECT: &str = r#"cmake_minimum_required(VERSION 4.5)
project(p C CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(run sh ${CMAKE_SOURCE_DIR}/linter)
set(CMAKE_CXX_CLANG_TIDY ${run} tidy "a b" $<$<CONFIG:Release>:--quiet>)
set(CMAKE_CXX_CLANG_TIDY_EXPORT_FIXES_DIR fixes)
add_subdirectory(sub)
add_library(all4 a.c skipped.c)
set_target_properties(all4 PROPERTIES C_CLANG_TIDY "${run};tidy;-p;." C_CPPCHECK "${run};check"
  C_CPPLINT "${run};lint" C_INCLUDE_WHAT_YOU_USE "${run};iwyu" C_COMPILER_LAUNCHER "env;A=1"
  RULE_LAUNCH_COMPILE "env SAY=launched")
target_compile_options(all4 PRIVATE -DX -Wall -Ifoo -UY)
set_source_files_properties(skipped.c PROPERTIES SKIP_LINTING ON)
add_library(most a.c wanted.c)
set_target_properties(most PROPERTIES SKIP_LINTING ON
  C_CLANG_TIDY "${run};most;--extra-arg-before=--driver-mode=cl")
set_source_files_properties(wanted.c PROPERTIES SKIP_LINTING OFF)
"#;

/// Each call of a linter, without the flags whose order or presence is the build tool's affair.
fn calls(sandbox: &Sandbox) -> Vec<String> {
    let mut all = Vec::new();
    for line in sandbox.read("build/called").lines() {
        let (mut words, mut kept) = (line.split(' '), Vec::new());
        while let Some(word) = words.next() {
            match word {
                "-MT" | "-MF" | "-o" => drop(words.next()),
                _ if word.contains("diagnostics-color") => {}
                _ => kept.push(word),
            }
        }
        all.push(kept.join(" "));
    }
    all.sort();
    all
}

#[test]
fn linters_are_called_as_under_cmake_and_stay_out_of_the_database() {
    let sandbox = project(PROJECT);
    sandbox.write("linter", LINTER);
    sandbox.write("sub/CMakeLists.txt", "add_library(sub ../b.cpp)\n");
    for file in ["skipped.c", "wanted.c"] {
        sandbox.write(file, "");
    }
    let (theirs, ours) = after_both(&sandbox, |sandbox| {
        sandbox.run("ninja", &["-C", "build"]).ok().says("launched");
        let database = sandbox.read("build/compile_commands.json");
        assert!(database.contains("wanted.c") && !database.contains("__run_co_compile"));
        assert!(sandbox.path("build/sub/fixes/sub/CMakeFiles").is_dir());
        calls(sandbox)
    });
    assert_eq!(theirs.len(), 6);
    assert_eq!(ours, theirs);
}

#[test]
fn a_linter_is_heard_and_stops_a_compile_as_under_cmake() {
    let sandbox = Sandbox::with(&[("linter", LINTER)]);
    let script = r#"for linter in iwyu=@ 'iwyu=@;-Xiwyu;--error' tidy=@ cpplint=@ cppcheck=@; do
        for CODE in 0 3; do for SAY in fine '(style) should add these lines:'; do
          export CODE SAY; option=--$(echo "$linter" | sed 's/@/sh;linter/')
          "$@" -E __run_co_compile "$option" --source=a.c -- echo compiled 2>&1; echo "$linter $?"
        done; done; done
        "$@" -E __run_co_compile --tidy=absent --source=a.c -- true; echo $?"#;
    let theirs = sandbox.run("sh", &["-c", script, "sh", tool("cmake/bin/cmake").as_str()]).ok();
    let ours = sandbox.run("sh", &["-c", script, "sh", env!("CARGO_BIN_EXE_offconf"), "cmake"]);
    assert!(theirs.stdout.contains("tidy=@ 3"));
    assert_eq!(ours.ok().says("Error running 'absent'").stdout, theirs.stdout);
}
