//! Tests that hang, flood, or leave processes, and runs that are interrupted.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{OFFCONF, Sandbox};
use crate::{listed, project, test};

/// Leaves one child in its own process group, and one in a session of its own.
const LEAVE: &str = "sleep 600 >/dev/null 2>&1 & echo $! >>pids
setsid sh -c 'echo $$ >>pids; touch \"$0.ready\"; exec sleep 600' \"$1\" >/dev/null 2>&1 &
until test -e \"$1.ready\"; do sleep 0.01; done";

#[track_caller]
fn assert_all_gone(sandbox: &Sandbox, count: usize) {
    let pids = sandbox.read("build/pids");
    assert_eq!(pids.lines().count(), count);
    for pid in pids.lines() {
        assert!(!std::path::Path::new("/proc").join(pid).exists(), "{pid} is still there");
    }
}

#[test]
fn each_is_ended_and_reported_and_the_run_goes_on() {
    let lines = r#"
        t(hangs "sh ../leave.sh a && echo left && sleep 600")
        set_property(TEST hangs PROPERTY TIMEOUT_AFTER_MATCH 0.1 left)
        t(deaf "exec >&- 2>&- && sleep 600" TIMEOUT 0.1)
        t(warned "trap 'echo tidied && exit' USR1 && echo set && while true\ndo sleep 0.01\ndone"
          TIMEOUT_SIGNAL_NAME SIGUSR1 TIMEOUT_SIGNAL_GRACE_PERIOD 60)
        set_property(TEST warned PROPERTY TIMEOUT_AFTER_MATCH 0.1 set)
        t(floods "yes 'a line that is long enough to be quick to count, over and over again'")
        t(leaves "sh ../leave.sh b")
        t(server "sleep 600 >/dev/null 2>&1 & echo $! | tee -a pids >server" FIXTURES_SETUP s)
        t(client "kill $(cat server) && while kill -0 $(cat server)\ndo sleep 0.01\ndone" FIXTURES_REQUIRED s)
    "#;
    let sandbox = project(lines, &[("leave.sh", LEAVE)]);
    let run = test(&sandbox, &["--junit=junit.xml"]).exits(1).says("tidied");
    let run = run.says("it printed more than 128 MiB").says("it left processes running");
    assert!(run.stdout.len() < 1 << 20 && sandbox.read("junit.xml").len() < 1 << 20);
    let expected =
        "client=PASS deaf=TIMEOUT floods=FAIL hangs=TIMEOUT leaves=PASS server=PASS warned=TIMEOUT";
    assert_eq!(listed(&sandbox), expected);
    assert_all_gone(&sandbox, 5);
}

#[test]
fn ctrl_c_leaves_no_process_and_no_green_report() {
    let lines = "t(a true)\nt(b \"sh ../leave.sh b && sleep 600\")\nt(c true)";
    let sandbox = project(lines, &[("leave.sh", LEAVE)]);
    let mut command = sandbox.command(OFFCONF, &["test", "-j1", "--results=results.json"]);
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !sandbox.path("build/b.ready").exists() {
        assert!(run.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(listed(&sandbox), "a=PASS b=UNRESOLVED c=UNRESOLVED");
    assert_all_gone(&sandbox, 2);
}
