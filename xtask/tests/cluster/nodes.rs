//! Nodes that share the build directory.

use std::thread;

use crate::suite::{FAILS, HELLO, PASSES, project, take_compiles, test, verdicts, with_verdict};
use crate::support::{LLVM, OFFCONF, Run, Sandbox};

/// Runs offconf as a node that has no compilers, headers or FileCheck.
fn on_bare_node(sandbox: &Sandbox, node: &str, args: &[&str]) -> Run {
    let hide = format!(
        "for tool in /usr/bin/gcc /usr/bin/ld /usr/bin/ninja; do
           mount --bind /dev/null $tool || exit; done
         mount -t tmpfs none {LLVM}/bin && mount -t tmpfs none /usr/include && exec \"$@\""
    );
    sandbox.run_on_node(node, "sh", &[&["-c", &hide, "sh", OFFCONF], args].concat())
}

#[test]
fn two_nodes_without_compilers_test_different_targets_at_once() {
    let sandbox = Sandbox::starter();
    let gpus_off = ["-Dplugin.cuda=off", "-Dplugin.amdgpu=off", "-Dbitcode=off"];
    sandbox.configure(&[&["-Dclang=clang-19"][..], &gpus_off].concat());
    let targets = ["x86_64-pc-linux-gnu", "x86_64-pc-linux-gnu-LTO"];
    test(&sandbox, &[&targets[..], &["--build-only"]].concat()).ok();
    let listing = "find build -path build/test -prune -o -name __pycache__ -prune -o -type f -printf '%p %T@\\n'";
    let before = sandbox.run("sh", &["-c", listing]).ok().stdout;

    thread::scope(|scope| {
        for (node, target) in ["gpu1", "gpu2"].into_iter().zip(targets) {
            let sandbox = &sandbox;
            scope.spawn(move || {
                let report = format!("{node}.json");
                on_bare_node(sandbox, node, &["test", target, "--run-only", "--results", &report])
                    .ok();
                let tests = sandbox.json(&report)["tests"].as_array().unwrap().clone();
                assert!(
                    tests.iter().all(|test| test["code"] == "PASS" && test["target"] == target)
                );
            });
        }
    });
    on_bare_node(&sandbox, "gpu1", &["test", targets[0]]).exits(1);
    assert_eq!(sandbox.run("sh", &["-c", listing]).ok().stdout, before);
}

#[test]
fn a_launcher_runs_the_tests_and_only_its_result_file_counts() {
    let sandbox = project(&[("good.c", PASSES, HELLO), ("bad.c", FAILS, HELLO)], &[]);
    // Like the real one, it hands its words to a shell in another folder.
    let ssh = sandbox.script("bin/ssh", "shift; cd /; exec env -i PATH=$PATH sh -c \"$*\"");
    let build = "the build";
    sandbox.offconf(&["configure", "-B", build, "-Dcc=bin/cc"]).ok();
    let launcher = format!("host={ssh} gpu1");
    test(&sandbox, &["-B", build, "--launcher", "false", "--launcher", &launcher]).exits(1);
    assert_eq!(Vec::from_iter(verdicts(&sandbox).values()), ["FAIL", "PASS"]);
    assert!(!sandbox.path("the").exists(), "a path was cut at its space");

    take_compiles(&sandbox);
    let again = ["-B", build, "--run-only", "--filter", "good", "--launcher"];
    test(&sandbox, &[&again[..], &["nice -n 1"]].concat()).ok();
    test(&sandbox, &[&again[..], &["true"]].concat()).exits(1).says("`true` left no result");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED"), ["good.c"]);
    test(&sandbox, &[&again[..], &["hots=nice"]].concat()).exits(2).says("`hots`");
    assert_eq!(take_compiles(&sandbox), [""; 0]);
}
