//! Nodes where offconf itself cannot run, as with another CPU.

use crate::support::{OFFCONF, Sandbox};
use crate::{configure_host, shell_project};

/// The exit code of a bundle's run, and each test's verdict.
fn outcome(sandbox: &Sandbox, args: &[&str]) -> (i32, Vec<String>) {
    let run = sandbox.run(sandbox.path("b/run"), &[&["--results=r.json"], args].concat());
    let tests = sandbox.json("r.json")["tests"].as_array().unwrap().clone();
    let verdict =
        |test: &serde_json::Value| format!("{} {} {}", test["target"], test["name"], test["code"]);
    let mut verdicts: Vec<_> = tests.iter().map(verdict).collect();
    verdicts.sort();
    (run.never_says("Traceback").code, verdicts)
}

#[test]
fn a_bundle_gives_the_same_verdicts_and_exit_codes_with_only_python() {
    let tests = [
        ("good.test", "RUN: true"),
        ("expected.test", "RUN: false\nXFAIL: *"),
        ("bad.test", "RUN: false"),
        ("idle.test", "REQUIRES: never\nRUN: true"),
    ];
    let sandbox = shell_project("", &tests);
    sandbox.write("test/canary.test", "RUN: %if gpu %{ false %} %else %{ true %}");
    sandbox.configure(&["-Dlink.cuda=dlopen", "-Dplugin.amdgpu=off"]);
    sandbox.offconf(&["bundle", "-o", "b"]).ok();
    let runs: [&[&str]; 4] =
        [&[], &["--filter=good|exp"], &["host", "cuda", "--filter=good"], &["--filter=idle"]];
    let with_offconf = runs.map(|args| outcome(&sandbox, args));
    assert_eq!(with_offconf.each_ref().map(|(code, _)| *code), [1, 0, 1, 1]);

    // The same size, so that the bundle does not look damaged.
    let size = sandbox.path("b/bin/offconf").metadata().unwrap().len();
    let program = std::fs::File::create(sandbox.path("b/bin/offconf")).unwrap();
    program.set_len(size).unwrap();
    drop(program);
    assert_eq!(runs.map(|args| outcome(&sandbox, args)), with_offconf);

    let run = |args: &[&str]| sandbox.run(sandbox.path("b/run"), args);
    run(&["--junit", "offload.toml"]).exits(2).says("not an earlier test report");
    run(&["hots"]).exits(2).says("choose from");
    run(&["--filter=good", "--junit", "out/r.xml"]).ok();
    assert!(sandbox.read("out/r.xml").contains("good.test"));
}

#[test]
fn plain_lit_does_not_pass_where_nothing_can_say_that_the_build_is_current() {
    let sandbox = shell_project("", &[("a.test", "RUN: true")]);
    configure_host(&sandbox, &[]);
    sandbox.offconf(&["build"]).ok();
    let hidden = r#"mount --bind /dev/null "$0" && exec lit build/test"#;
    sandbox.run_on_node("n1", "sh", &["-c", hidden, OFFCONF]).exits(1).says("set OFFCONF");
}
