//! Reports, odd files and paths, and runs that go wrong. Nothing is lost, and no traceback shows.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::{OFFCONF, Sandbox, tool};
use crate::{HOST, configure_host, shell_project, verdicts, wait_until};

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let sandbox = shell_project("", &[("a.test", "RUN: true")]);
    configure_host(&sandbox, &[]);
    sandbox.write("data.json", r#"{"format": 1, "mine": []}"#);
    sandbox.link("link.xml", "offload.toml");
    for name in ["offload.toml", "data.json", "link.xml", "build/plan.json"] {
        let before = sandbox.read(name);
        for flag in ["--results", "--junit"] {
            sandbox.offconf(&["test", flag, name]).exits(2).says("not an earlier test report");
        }
        assert_eq!(sandbox.read(name), before);
    }
    sandbox.offconf(&["test", "--junit", "test"]).exits(1).says("cannot write a report to test");
    sandbox.offconf(&["test", "--junit", "r", "--results", "./r"]).exits(2).says("both name");

    // An empty file, and a report as the first release wrote it.
    sandbox.write("r.xml", "");
    sandbox.write("r.json", "{\n \"format\": 1,\n \"tests\": [],\n \"targets\": {}\n}\n");
    let reports = ["test", "--junit", "r.xml", "--results", "r.json"];
    sandbox.offconf(&reports).ok();
    sandbox.offconf(&["test", "--results", "/dev/stdout"]).ok().says("\"code\": \"PASS\"");
    sandbox.offconf(&[&reports[..], &["hots"]].concat()).exits(2);
    assert!(sandbox.read("r.xml").contains("<error message=\"there is no plugin"));
    assert_eq!(sandbox.json("r.json")["tests"], serde_json::json!([]));
}

#[test]
fn lits_own_options_change_neither_the_verdict_nor_the_report() {
    let mut sandbox = shell_project("", &[("a.test", "RUN: true"), ("b.test", "RUN: true")]);
    configure_host(&sandbox, &[&format!("-Dlit={}", tool("lit-23/bin/lit"))]);
    sandbox.set("LIT_OPTS", "-o own.json");
    for option in ["--use-unique-output-file-name", "--report-failures-only"] {
        let found = verdicts(&sandbox, &["--", option]);
        assert_eq!(Vec::from_iter(found.values()), ["PASS", "PASS"], "{option}");
    }
    sandbox.offconf(&["test"]).ok();
    assert_eq!(sandbox.json("own.json")["tests"].as_array().unwrap().len(), 2);
    sandbox.offconf(&["test", "--", "--no-execute"]).exits(1).says("no test ran");
    sandbox.offconf(&["test", "--filter", "("]).exits(2).never_says("Traceback");

    sandbox.write("test/b.test", "RUN: sleep 100");
    sandbox.offconf(&["test", "--", "--max-time=1"]).exits(1).says("lit stopped before");
    sandbox.write("test/b.test", "RUN: false");
    sandbox.offconf(&["test", "--", "--ignore-fail"]).exits(1);
}

#[test]
fn values_of_variables_lie_only_where_others_cannot_read_them() {
    let local = "config.environment['OWN'] = os.environ['NVIDIA_NOTE']";
    let mut sandbox = shell_project("", &[("a.test", "RUN: false"), ("lit.local.cfg", local)]);
    configure_host(&sandbox, &[]);
    sandbox.set("NVIDIA_NOTE", "hunter2");
    sandbox.set("NVIDIA_NGC_PAT", "hunter3");
    sandbox.offconf(&["test"]).exits(1);
    sandbox.offconf(&["test", "--launcher", "env"]).exits(1).says("the shards' files are in");
    let holders = sandbox.run("grep", &["-rl", "hunter2", "build"]).ok().stdout;
    assert_eq!(holders.lines().count(), 2, "{holders}");
    for path in holders.lines() {
        assert_eq!(sandbox.path(path).metadata().unwrap().permissions().mode() & 0o77, 0, "{path}");
    }
    sandbox.run("grep", &["-r", "hunter3", "build"]).exits(1);
}

#[test]
fn a_file_that_lit_would_misread_is_named_with_the_cause() {
    let sandbox = shell_project("", &[("cr.test", "RUN: true\rRUN: false\r")]);
    sandbox.write("test/latin.test", b"RUN: echo \xe9\n");
    let wide = "\u{feff}RUN: true\n".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("test/wide.test", wide.collect::<Vec<_>>());
    configure_host(&sandbox, &[]);
    let run = sandbox.offconf(&["test"]).exits(1).never_says("Traceback").says("Unresolved: 3");
    run.says("has CR line ends").says("is not UTF-8").says("is in UTF-16");

    sandbox.write("test/lit.cfg", "\nprint(config.first, config.second)");
    sandbox.offconf(&["test"]).exits(1).says("lit.cfg:2: ").says("'first=VALUE;second=VALUE'");
    sandbox.write("test/lit.cfg", "1 / 0");
    sandbox.offconf(&["test"]).exits(1).says("lit.cfg:1: ZeroDivision").never_says("Traceback");
}

#[test]
fn paths_may_hold_what_looks_like_a_substitution() {
    let mut sandbox = Sandbox::new();
    sandbox.root = sandbox.write("100%test %s/.keep", "").parent().unwrap().to_owned();
    sandbox.write("offload.toml", crate::SHELL_SUITE);
    sandbox.write("test/canary.test", "RUN: true");
    sandbox
        .write("test/lit.cfg", "config.substitutions.append(('%home', config.test_source_root))");
    sandbox.write("test/a.h", "#include <stdio.h>\n");
    let test = "// RUN: %compile && %run | %check\n// RUN: cmp %home/a.h \"%S/a.h\" && ls %t\n\
        // CHECK: ran\n#include <a.h>\nint main(void) { puts(\"ran\"); }";
    sandbox.write("test/50%t.c", test);
    for lit in [tool("venv/bin/lit"), tool("lit-23/bin/lit")] {
        configure_host(&sandbox, &[&format!("-Dlit={lit}")]);
        sandbox.offconf(&["test"]).ok().says("Passed: 1");
    }
}

#[test]
fn a_full_disk_is_named() {
    let sandbox = shell_project("", &[("a.test", "RUN: true")]);
    sandbox.write("small/.keep", "");
    let script = format!(
        "mount -t tmpfs -o size=4m none small && $0 configure -B small/b && $0 test -B small/b || exit 9
         echo 1.0e-0 >small/b/test/s/{HOST}/.lit_test_times.txt && $0 test -B small/b || exit 9
         cat /dev/zero >small/fill 2>/dev/null; exec $0 test -B small/b --no-build"
    );
    let run = sandbox.run_on_node("n1", "sh", &["-c", &script, OFFCONF]);
    run.exits(1).says("No space left on device").never_says("Traceback");
}

#[test]
fn ctrl_c_is_quiet_and_never_green() {
    let sandbox = shell_project("", &[("a.test", "RUN: touch %S/started && sleep 100")]);
    configure_host(&sandbox, &[]);
    sandbox.offconf(&["build"]).ok();
    let interrupt = |program: &str, args: &[&str]| {
        // A shell starts its background jobs with Ctrl-C ignored.
        let mut command = sandbox.command("env", &[&["--default-signal", program], args].concat());
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        wait_until(|| std::fs::remove_file(sandbox.path("test/started")).is_ok());
        kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && !said.contains("Traceback"), "{args:?}: {said}");
    };
    interrupt(OFFCONF, &["test"]);
    interrupt(OFFCONF, &["test", "--launcher", "env"]);
    interrupt("lit", &["build/test"]);
    let slow = "import time\nopen(config.test_source_root + '/started', 'w')\ntime.sleep(100)";
    sandbox.write("test/lit.cfg", slow);
    interrupt(OFFCONF, &["test", "--build-only"]);
    interrupt("lit", &["build/test"]);
}

#[test]
fn each_case_of_a_googletest_program_has_a_result() {
    let config = "import lit.formats\nconfig.test_format = lit.formats.GoogleTest('.', 'Tests')";
    let sandbox = shell_project("", &[("lit.cfg", config)]);
    let case =
        |name, result| format!(r#"{{"name": "{name}", "result": "{result}", "time": "0s"}}"#);
    let (ran, skipped) = (case("ran", "COMPLETED"), case("left", "SKIPPED"));
    let report = format!(r#"{{"testsuites": [{{"name": "A", "testsuite": [{ran}, {skipped}]}}]}}"#);
    let program = format!(
        "[ $# = 0 ] || exec printf 'A.\\n  ran\\n'\necho '{report}' >${{GTEST_OUTPUT#json:}}"
    );
    sandbox.script("test/myTests", &program);
    configure_host(&sandbox, &[]);
    for args in [&[][..], &["--launcher", "env"]] {
        let found = verdicts(&sandbox, args);
        assert_eq!(Vec::from_iter(found.values()), ["UNSUPPORTED", "PASS"], "{found:?}");
    }
}
