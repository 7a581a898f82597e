//! Variables, time limits, reruns and reports.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{OFFCONF, Run, Sandbox};
use crate::{HOST, configure_host, every_lit, shell_project, wait_until};

fn is_alive(pid: &str) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    status.is_ok_and(|status| !status.contains(") Z "))
}

#[test]
fn variables_are_forwarded_as_they_are_when_tests_run() {
    let test = "RUN: sh -c env | sort | FileCheck %s --implicit-check-not=hunter2
        CHECK: CUDA_VISIBLE_DEVICES=3
        CHECK: HSA_XNACK=1
        CHECK: MINE_TOO=yes
        CHECK: SLURM_JOB_ID=7
        RUN: env CUDA_VISIBLE_DEVICES=own %{run} sh -c env | grep CUDA_VISIBLE_DEVICES=own";
    let mut sandbox = shell_project("", &[("a.test", test)]);
    sandbox.set("CUDA_VISIBLE_DEVICES", "0");
    configure_host(&sandbox, &["-Dtest-forward=MINE_*"]);
    let now = "CUDA_VISIBLE_DEVICES=3 HSA_XNACK=1 MINE_TOO=yes SLURM_JOB_ID=7 SLURM_JWT=hunter2 OTHER=hunter2";
    now.split(' ')
        .filter_map(|it| it.split_once('='))
        .for_each(|(name, value)| sandbox.set(name, value));
    sandbox.offconf(&["test"]).ok();
    sandbox.run("grep", &["-r", "hunter2", "build"]).exits(1);
}

#[test]
fn a_failure_prints_a_command_that_reproduces_it_from_a_clean_shell() {
    let test = "RUN: %{run} sh -c 'echo $HSA_XNACK $CUDA_VISIBLE_DEVICES $OWN > %t.seen; exit 7'";
    let mut sandbox = shell_project("environment = { OWN = \"a b\" }", &[("a.test", test)]);
    configure_host(&sandbox, &[]);
    sandbox.set("HSA_XNACK", "1");
    sandbox.set("CUDA_VISIBLE_DEVICES", "2");
    let run = sandbox
        .offconf(&["test"])
        .exits(1)
        .says("env CUDA_VISIBLE_DEVICES=2 OFFCONF_PLUGIN=host sh");
    let command = run.stdout.lines().find_map(|line| line.strip_prefix("To rerun it: ")).unwrap();
    let seen = format!("build/test/s/{HOST}/Output/a.test.tmp.seen");
    std::fs::remove_file(sandbox.path(&seen)).unwrap();
    Run::of(sandbox.command("/bin/sh", &["-c", command]).env_clear().current_dir("/")).exits(7);
    assert_eq!(sandbox.read(&seen), "1 2 a b\n");
}

#[test]
fn every_release_of_lit_gives_the_same_verdicts() {
    let hang =
        "RUN: sh -c 'echo started; timeout 100 sleep 100 & echo $! > %S/pid; wait'\nXFAIL: *";
    let tests = [
        ("pass.test", "RUN: echo hello | FileCheck %s\nCHECK: hello"),
        ("crlf é.test", "\u{feff}RUN: cat %s > %t\r\nRUN: grep -q RUN \"%t\"\r\n"),
        ("fail.test", "RUN: not true"),
        ("crash.test", "RUN: not --crash sh -c 'kill -ABRT $$'"),
        ("xfail.test", "RUN: false\nXFAIL: host"),
        ("xpass.test", "RUN: true\nXFAIL: host"),
        ("idle.test", "RUN: %if gpu %{ true %}"),
        ("hang.test", hang),
    ];
    let sandbox = shell_project("", &tests);
    for lit in every_lit() {
        configure_host(&sandbox, &[&format!("-Dlit={lit}"), "-B", "build"]);
        let run =
            sandbox.offconf(&["test", "--timeout=3", "-j8", "--results=results.json"]).exits(1);
        let results = sandbox.json("results.json");
        let tests = results["tests"].as_array().unwrap().iter();
        let mut codes: Vec<_> = tests.map(|it| format!("{} {}", it["name"], it["code"])).collect();
        codes.sort();
        let expected = "crash.test PASS, crlf é.test PASS, fail.test FAIL, hang.test TIMEOUT, \
            idle.test UNSUPPORTED, pass.test PASS, xfail.test XFAIL, xpass.test XPASS";
        assert_eq!(codes.join(", ").replace('"', ""), expected, "{lit}: {}", run.text());
        run.says("stopped after 3 s").says("| started");
        assert!(!is_alive(&sandbox.read("test/pid")), "{lit} left a process behind");
    }
}

#[test]
fn stopping_a_run_ends_its_tests_and_leaves_no_green_report() {
    let sandbox =
        shell_project("", &[("a.test", "RUN: sh -c 'echo $$ > %t; mv %t %S/pid; exec sleep 100'")]);
    configure_host(&sandbox, &[]);
    let mut command = sandbox.command(OFFCONF, &["test", "--junit", "report.xml"]);
    let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_until(|| sandbox.path("test/pid").exists());
    sandbox.run("sh", &["-c", &format!("kill {}", child.id())]).ok();
    assert!(!child.wait().unwrap().success());
    wait_until(|| !is_alive(&sandbox.read("test/pid")));
    assert!(sandbox.read("report.xml").contains("the run was interrupted"));
}

#[test]
fn two_nodes_can_run_the_same_test_at_once() {
    let test = "RUN: sh -c 'echo $$ > %t; sleep 1; test $(cat %t) = $$'";
    let sandbox = shell_project("", &[("a.test", test)]);
    configure_host(&sandbox, &[]);
    let sandbox = &sandbox;
    std::thread::scope(|scope| {
        for node in ["n1", "n2"] {
            scope.spawn(move || sandbox.run_on_node(node, OFFCONF, &["test"]).ok());
        }
    });
}

#[test]
fn the_junit_report_says_what_the_table_says() {
    let tests =
        [("good.test", "RUN: true"), ("bad&.test", "RUN: printf '<\\033[1m]]>'\nRUN: false")];
    let sandbox = shell_project("", &tests);
    sandbox.configure(&["-Dlink.cuda=dlopen", "-Dplugin.amdgpu=off"]);
    let read = "import xml.etree.ElementTree as E\n\
        for c in E.parse('out/r.xml').iter('testcase'): print(c.get('classname')[:5], c.get('name'), *[x.tag for x in c])";
    let report = || sandbox.run("python3", &["-c", read]).ok().stdout;

    let run = sandbox.offconf(&["test", "--junit", "out/r.xml"]).exits(1);
    let row = run.stdout.lines().last().unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(row, ["s", HOST, "1", "1", "0", "0", "FAILED"]);
    let expected = "s/nvp bad&.test skipped\ns/nvp good.test skipped\ns/x86 bad&.test failure\ns/x86 good.test\n";
    assert_eq!(report(), expected);
    sandbox.offconf(&["test", "host", "cuda", "--filter=good", "--junit", "out/r.xml"]).exits(1);
    assert_eq!(report(), "s/nvp good.test error\ns/x86 good.test\n");
}

#[test]
fn odd_text_reaches_the_compiler_and_the_tests_as_it_was_written() {
    let pieces = [
        "%t", "%s", "%%", "\\", "\\n", "\\1", "\"", "'", " ", "$x", ";", "|", "&", "é", "#", "@A@",
        "*",
    ];
    let text = prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..6);
    let mut runner = TestRunner::deterministic();
    let mut random = || format!("-DX={}", text.new_tree(&mut runner).unwrap().current().concat());
    let flags: Vec<_> = std::iter::repeat_with(&mut random).take(40).collect();
    let (list, value) = (serde_json::json!(flags), serde_json::json!(flags.concat()));
    let more = format!("flags = {list}\nenvironment = {{ ODD = {value} }}");
    let test = "RUN: %S/show %flags > %S/seen";
    let ours = shell_project(&more, &[("a.test", test)]);
    let theirs = shell_project(&more, &[("a.test", test)]);
    let template = "config.extra = \"@OPENMP_TEST_FLAGS@\"\nconfig.substitutions.append(('%flags', config.extra))";
    theirs.write("test/lit.site.cfg.in", template);
    let expected = format!("{}\n{}\n", flags.join("\n"), flags.concat());
    for sandbox in [ours, theirs] {
        sandbox.script(
            "test/show",
            r#"for a; do case $a in -DX*) printf '%s\n' "$a";; esac; done; printenv ODD"#,
        );
        for lit in every_lit() {
            configure_host(&sandbox, &[&format!("-Dlit={lit}")]);
            sandbox.offconf(&["test"]).ok();
            assert_eq!(sandbox.read("test/seen"), expected, "{lit}");
        }
    }
}

#[test]
fn a_suite_may_hold_its_build_directory_and_pip_lacks_not() {
    let mut sandbox: Sandbox = shell_project(
        "",
        &[("a.test", "RUN: not --crash sh -c 'kill -ABRT $$'\nRUN: not not --crash false")],
    );
    let not = sandbox.link("tools/not", format!("{}/bin/not", crate::support::LLVM));
    sandbox.offconf(&["configure", "-B", "test/out", "-Dnot=tools/not"]).ok();
    std::fs::remove_file(not).unwrap();
    sandbox.set("LIT_OPTS", "--filter=x86");
    sandbox.run_on_node("n1", "lit", &["test/out/test"]).ok().says("PASS").never_says("canary");
}
