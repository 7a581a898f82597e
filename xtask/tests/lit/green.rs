//! Green means it ran.

use crate::support::{OFFCONF, Sandbox};
use crate::{HOST, configure_host, every_way, shell_project};

const LIBRARY: &str = r#"links = ["core"]

[libraries.core]
kind = "shared"
sources = ["core.c"]
public-includes = ["include"]
"#;

fn library_project() -> Sandbox {
    let test =
        "// RUN: %compile && %run\nint answer(void);\nint main(void) { return answer() != 42; }";
    let sandbox = shell_project(LIBRARY, &[("answer.c", test)]);
    sandbox.write("include/core.h", "#define ANSWER 42\n");
    sandbox.write("core.c", "#include \"core.h\"\nint answer(void) { return ANSWER; }\n");
    configure_host(&sandbox, &[]);
    sandbox
}

#[test]
fn a_config_that_ends_lit_is_no_pass() {
    let files = [("a.test", "RUN: false"), ("lit.local.cfg", "raise SystemExit(0)")];
    let sandbox = shell_project("", &files);
    configure_host(&sandbox, &[]);
    for run in every_way(&sandbox) {
        run.exits(1).says("lit.local.cfg ends lit with status 0");
    }
}

#[test]
fn the_starter_passes_and_a_broken_device_path_is_red_in_every_way() {
    let sandbox = Sandbox::starter();
    configure_host(&sandbox, &["-Dvariants=none"]);
    let run = sandbox.offconf(&["test"]).ok().says("Passed: 4");
    run.says(&format!("PASS: openmp/{HOST} :: on_device.c")).says("sum.c");
    sandbox.ninja(&[&format!("check-plugins-{HOST}")]).ok().says("Passed: 2");
    sandbox.run("lit", &["build/test/plugins"]).ok().says("Passed: 2");

    // The runtime may not offload, and the plugin launches nothing and says that it did.
    let disabled = "environment = { OMP_TARGET_OFFLOAD = \"disabled\" }\n";
    sandbox.write("offload.toml", sandbox.read("offload.toml") + disabled);
    let runtime = sandbox.read("runtime/runtime.c");
    sandbox.write("runtime/runtime.c", runtime.replace("report(kernel, ", "0 && report(kernel, "));
    for run in every_way(&sandbox) {
        run.exits(1).says("fell back to the host").says("Unresolved : 2").never_says("PASS");
    }
}

#[test]
fn a_failed_canary_is_told_once_and_no_test_runs() {
    let tests = [("a.test", "RUN: touch %S/ran"), ("b.test", "RUN: false\nXFAIL: *")];
    let sandbox = shell_project("", &tests);
    sandbox.write("test/canary.test", "RUN: sh -c 'echo error: no plugin; exit 3'");
    configure_host(&sandbox, &[]);
    for run in every_way(&sandbox) {
        let run = run.exits(1).says("not run: the canary failed: error: no plugin");
        assert_eq!(run.text().matches("UNRESOLVED:").count(), 1, "{}", run.text());
    }
    assert!(!sandbox.path("test/ran").exists());
}

#[test]
fn a_run_in_which_nothing_ran_fails() {
    let sandbox = shell_project("", &[("a.test", "REQUIRES: gpu\nRUN: true")]);
    configure_host(&sandbox, &[]);
    for run in every_way(&sandbox) {
        run.exits(1).says("no test ran");
    }
    sandbox.offconf(&["test", "--filter", "nothing-is-called-this"]).exits(1);
    sandbox.run("lit", &["--show-tests", "build/test"]).ok().says("a.test");

    sandbox.configure(&["-Dtests.host=off"]);
    sandbox.offconf(&["test"]).exits(1).says("no test target is enabled").says("-Dtests.host=off");
    assert_ne!(sandbox.run("lit", &["build/test"]).code, 0);
    sandbox.offconf(&["test", "host"]).exits(1).says("`host` is not enabled");
    sandbox.offconf(&["test", "hots"]).exits(2).says("did you mean `host`?");

    sandbox.write("offload.toml", "[project]\nname = \"p\"\n");
    sandbox.configure(&["--fresh"]);
    sandbox.ninja(&["check"]).exits(1).says("no test suites");
}

#[test]
fn a_missing_lit_or_filecheck_is_never_a_pass() {
    let mut sandbox = shell_project("", &[("a.test", "RUN: FileCheck %s\nXFAIL: *")]);
    sandbox.set("PATH", "/usr/bin:/bin");
    // Debian keeps both off PATH.
    let plan = configure_host(&sandbox, &[]);
    assert!(plan["test_tools"]["lit"].as_str().unwrap().starts_with("/usr/lib/llvm-"));
    sandbox.offconf(&["test"]).ok();
    sandbox.offconf(&["configure", "-Dlit=/no/lit"]).exits(1).says("which is not a program");

    // As on a run node that lacks them.
    let filecheck =
        sandbox.link("tools/FileCheck", plan["test_tools"]["filecheck"].as_str().unwrap());
    let lit = sandbox.link("tools/lit", plan["test_tools"]["lit"].as_str().unwrap());
    sandbox.configure(&["-Dllvm-tools-dir=tools"]);
    std::fs::remove_file(filecheck).unwrap();
    sandbox.run_on_node("n1", OFFCONF, &["test"]).exits(1).says("FileCheck was not found");
    std::fs::remove_file(lit).unwrap();
    sandbox.run_on_node("n1", OFFCONF, &["test"]).exits(1).says("lit was not found");
}

#[test]
fn a_stale_build_is_rebuilt_at_home_and_refused_elsewhere() {
    let sandbox = library_project();
    let refused = |why: &str| {
        sandbox.run_on_node("n1", OFFCONF, &["test"]).exits(1).says(why);
        sandbox.run("lit", &["build/test"]).exits(1).says(why);
    };
    refused("not built");
    sandbox.offconf(&["build"]).ok();
    sandbox.run_on_node("n1", "ninja", &["-C", "build", "check"]).ok().says("Passed: 1");

    sandbox.write("include/core.h", "#define ANSWER 41\n");
    refused("core.h has changed");
    sandbox.offconf(&["test"]).exits(1).says("FAIL:");

    sandbox.write("include/core.h", "#define ANSWER 42\n");
    sandbox.offconf(&["build"]).ok();
    sandbox.configure(&["-Dcflags=-O1"]);
    refused("core.c.o has changed");
    sandbox.offconf(&["build"]).ok();
    sandbox.write("offload.toml", sandbox.read("offload.toml") + "defines = [\"X\"]\n");
    refused("offload.toml has changed");
}

#[test]
fn a_source_dated_in_the_future_does_not_stop_a_run_that_builds() {
    let sandbox = library_project();
    sandbox.run("touch", &["-d", "+1 hour", "core.c"]).ok();
    sandbox.offconf(&["test"]).ok();
    sandbox.ninja(&["check"]).ok();
}

#[test]
fn plain_lit_refuses_after_the_compiler_is_replaced() {
    let sandbox = shell_project("", &[("a.test", "RUN: true")]);
    std::fs::copy("/usr/bin/gcc", sandbox.write("bin/gcc", "")).unwrap();
    let programs = sandbox.run("sh", &["-c", "dirname $(gcc -print-prog-name=cc1)"]).ok().stdout;
    configure_host(&sandbox, &["-Dcc=bin/gcc", &format!("-Dcflags=-B{}", programs.trim())]);
    sandbox.run("lit", &["build/test"]).ok();
    std::fs::copy("/usr/bin/gcc", sandbox.path("bin/gcc")).unwrap();
    sandbox.run("lit", &["build/test"]).exits(1).says("bin/gcc has changed");
    sandbox.offconf(&["test"]).ok();
    sandbox.run("lit", &["build/test"]).ok();
}

#[test]
fn tests_load_the_library_just_built_even_after_a_move() {
    let mut sandbox = library_project();
    sandbox.write("old.c", "int answer(void) { return 0; }");
    sandbox.write("installed/.keep", "");
    sandbox.run("cc", &["-shared", "-fPIC", "old.c", "-o", "installed/libcore.so"]).ok();
    let elsewhere = sandbox.root.with_file_name("installed");
    std::fs::rename(sandbox.path("installed"), &elsewhere).unwrap();
    sandbox.set("LD_LIBRARY_PATH", elsewhere);
    sandbox.offconf(&["test"]).ok();

    let moved = sandbox.root.with_file_name("moved here é");
    std::fs::rename(&sandbox.root, &moved).unwrap();
    sandbox.root = moved;
    sandbox.run("lit", &["build/test"]).ok().says("Passed: 1");
    sandbox.run_on_node("n1", OFFCONF, &["test"]).ok().says("Passed: 1");
    sandbox.offconf(&["test"]).ok().says("Passed: 1");
}
