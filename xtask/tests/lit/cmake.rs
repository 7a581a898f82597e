//! The lit suites of CMake projects.

use crate::support::{LLVM, Sandbox};
use crate::{HOST, NVIDIA, REGION, verdicts};

/// One suite for each offload target in `test`, and one of a style of its own in `test/tools`.
const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(p C)
add_executable(hello EXCLUDE_FROM_ALL hello.c)
add_subdirectory(test)
"#;

const TESTS: &str = r#"
find_program(LIT lit REQUIRED)
foreach(TARGET x86_64-pc-linux-gnu nvptx64-nvidia-cuda)
  configure_file(lit.site.cfg.in ${TARGET}/lit.site.cfg @ONLY)
  add_custom_target(check-offload-${TARGET} COMMAND ${LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}/${TARGET})
  list(APPEND all ${TARGET})
endforeach()
file(GENERATE OUTPUT tools/lit.site.cfg.py CONTENT "config.hello = '$<TARGET_FILE:hello>'
lit_config.load_config(config, '${CMAKE_CURRENT_SOURCE_DIR}/tools/lit.cfg.py')")
add_custom_target(check-tools COMMAND ${LIT} --param greeting=hi -j 2 tools DEPENDS hello)
add_custom_target(check COMMAND ${LIT} ${all} tools)
"#;

const SITE: &str = r#"
config.test_c_compiler = "@CLANG@"
config.test_extra_flags = "@FLAGS@"
config.libomptarget_current_target = "@TARGET@"
lit_config.load_config(config, "@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg")
"#;

const OFFLOAD: &str = r#"
import os, lit.formats
config.suffixes, config.test_format = [".c"], lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
flags = " -fopenmp -fopenmp-targets=" + config.libomptarget_current_target + " " + config.test_extra_flags
config.substitutions.append(("%libomptarget-compile-generic", config.test_c_compiler + flags + " %s -o %t"))
config.substitutions.append(("%libomptarget-run-generic", "%t"))
"#;

const TOOLS: &str = r#"
import os, lit.formats
config.suffixes, config.test_format = [".test"], lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.substitutions += [("%hello", config.hello), ("%greeting", lit_config.params["greeting"])]
"#;

fn project() -> Sandbox {
    let test =
        format!("// RUN: %libomptarget-compile-generic && %libomptarget-run-generic\n{REGION}");
    let sandbox = Sandbox::with(&[
        ("src/CMakeLists.txt", PROJECT),
        ("src/hello.c", "#include <stdio.h>\nint main(void) { puts(\"hi\"); }"),
        ("src/test/CMakeLists.txt", TESTS),
        ("src/test/lit.site.cfg.in", SITE),
        ("src/test/lit.cfg", OFFLOAD),
        ("src/test/a.c", &test),
        ("src/test/tools/lit.cfg.py", TOOLS),
        ("src/test/tools/b.test", "RUN: %hello | grep %greeting"),
    ]);
    let flags = format!("-DFLAGS=-Wl,-rpath,{LLVM}/lib");
    sandbox.configure(&["-S", "src", &format!("-DCLANG={LLVM}/bin/clang"), &flags, "-Darch=sm_80"]);
    sandbox
}

#[test]
fn suites_are_found_and_run_whole_split_and_from_a_bundle() {
    let sandbox = project();
    let run = sandbox.offconf(&["test"]).ok().says("not run: no NVIDIA GPU");
    run.says(&format!("PASS: offload/{HOST} :: a.c"))
        .says(&format!("PASS: tools/{HOST} :: b.test"));
    let gpu = sandbox.json(&format!("build/lit-suites/offload/{NVIDIA}/suite.json"));
    assert_eq!(gpu["flags"], serde_json::json!(["--offload-arch=sm_80"]));
    sandbox.offconf(&["test", "cuda"]).exits(1);
    sandbox.ninja(&["check-tools"]).ok().says("Passed: 1");

    sandbox.offconf(&["test", "--build-only", "host"]).ok();
    assert_eq!(
        Vec::from_iter(verdicts(&sandbox, &["--run-only", "host"]).into_values()),
        ["PASS", "PASS"]
    );
    sandbox.offconf(&["bundle", "host", "-o", "bundle"]).ok();
    sandbox.run("rm", &["-r", "src", "build"]).ok();
    sandbox.run("bundle/run", &[]).ok().says("Passed: 2");
}

#[test]
fn the_canary_is_built_in_the_projects_own_way() {
    let sandbox = project();
    sandbox.write("src/test/lit.cfg", OFFLOAD.replace("-fopenmp-targets=", "-DTARGET="));
    sandbox.offconf(&["test", "offload"]).exits(1).says("fell back to the host").never_says("PASS");
}
