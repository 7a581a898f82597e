//! Children have a time limit and an output cap, and end when offconf does.

use std::process::Stdio;
use std::time::Duration;

use crate::small_project;
use crate::support::{OFFCONF, Sandbox};

/// A compiler whose own child never ends.
const HANGS: &str =
    "sleep 600 &\necho $! > \"$HOME/pid.new\" && mv \"$HOME/pid.new\" \"$HOME/pid\"\nwait";

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..3000).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(held, "{what}");
}

#[track_caller]
fn assert_grandchild_ends(sandbox: &Sandbox) {
    let stat = format!("/proc/{}/stat", sandbox.read("pid").trim());
    eventually("the grandchild lives on", || {
        !std::fs::read_to_string(&stat).is_ok_and(|stat| stat.contains(") S "))
    });
}

#[test]
fn a_hung_compiler_times_out_with_its_whole_group() {
    let sandbox = small_project();
    sandbox.script("hangs", HANGS);
    let run = sandbox.offconf(&["configure", "-Dcc=./hangs", "-Dprobe-timeout=1"]);
    run.exits(1).says("did not finish").says("probe-timeout");
    assert_grandchild_ends(&sandbox);
}

#[test]
fn signals_end_the_whole_group_and_leave_no_lock() {
    for signal in ["-INT", "-TERM", "-HUP"] {
        let sandbox = small_project();
        sandbox.script("hangs", HANGS);
        let mut child = sandbox.command(OFFCONF, &["configure", "-Dcc=./hangs"]).spawn().unwrap();
        eventually("the compiler never started", || sandbox.path("pid").exists());
        sandbox.run("sh", &["-c", &format!("kill {signal} {}", child.id())]).ok();
        assert!(!child.wait().unwrap().success());
        assert_grandchild_ends(&sandbox);
        sandbox.offconf(&["configure"]).ok().never_says("waiting");
    }
}

#[test]
fn sigterm_ends_a_build_and_a_second_command_waits_for_it() {
    let sandbox = small_project();
    sandbox.script("cc", &format!("case \"$*\" in *main.c*) {HANGS};; esac\nexec gcc \"$@\""));
    sandbox.configure(&["-Dcc=./cc"]);
    let mut build = sandbox.command(OFFCONF, &["build"]).stdout(Stdio::null()).spawn().unwrap();
    eventually("the compiler never started", || sandbox.path("pid").exists());

    let messages = std::fs::File::create(sandbox.path("messages")).unwrap();
    let mut second = sandbox.command(OFFCONF, &["configure"]).stderr(messages).spawn().unwrap();
    eventually("the second command did not wait", || sandbox.read("messages").contains("waiting"));
    sandbox.run("sh", &["-c", &format!("kill {}", build.id())]).ok();
    assert!(!build.wait().unwrap().success());
    assert_grandchild_ends(&sandbox);
    assert!(second.wait().unwrap().success());
}

#[test]
fn endless_output_is_cut_off() {
    let sandbox = small_project();
    sandbox.script("floods", "exec yes");
    sandbox.offconf(&["configure", "-Dcc=./floods"]).exits(1).says("printed more than 16 MiB");
}

#[test]
fn a_daemon_that_keeps_the_pipes_open_is_not_waited_for() {
    let sandbox = small_project();
    sandbox.script("cached", "sleep 8 &\nexec gcc \"$@\"");
    sandbox.configure(&["-Dcc=./cached", "-Dprobe-timeout=6"]);
}

#[test]
fn no_program_comes_from_the_current_folder() {
    let mut sandbox = small_project();
    for name in ["cc", "gcc", "ar", "as", "ninja", "rm"] {
        sandbox.script(name, "touch \"$HOME/ran\"");
    }
    sandbox.set("PATH", ".::/usr/bin");
    sandbox.configure(&[]);
    sandbox.offconf(&["build"]).ok();
    assert!(!sandbox.path("ran").exists());
}
