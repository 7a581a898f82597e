//! A bundle takes the place of an earlier one, and of nothing else.

use std::fs;
use std::process::Stdio;

use crate::suite::{HELLO, PASSES, arm_project, project};
use crate::support::{LLVM, OFFCONF, checkout};

#[test]
fn compressed_archives_unpack_and_replace_themselves() {
    let sandbox = arm_project(&[("plain.c", PASSES, HELLO)]);
    sandbox.offconf(&["bundle", "-o", "folder"]).ok();
    for name in ["b.tar.gz", "b.tar.xz"] {
        sandbox.offconf(&["bundle", "-o", name]).ok();
        let first = fs::read(sandbox.path(name)).unwrap();
        sandbox.offconf(&["bundle", "-o", name]).ok();
        assert!(first == fs::read(sandbox.path(name)).unwrap());
        sandbox.run("sh", &["-c", "rm -rf b && tar -xf $0 && diff -r b folder", name]).ok();
    }
}

#[test]
fn only_a_bundle_is_replaced() {
    let sandbox = project(&[("plain.c", PASSES, HELLO)], &[]);
    for name in ["notes.tar", "notes.tar.gz", "notes.tar.xz", "notes", "folder/notes"] {
        sandbox.write(name, "mine");
        let out = name.split('/').next().unwrap();
        sandbox.offconf(&["bundle", "-o", out]).exits(1).says("is in the way");
        assert_eq!(sandbox.read(name), "mine");
    }
    sandbox.offconf(&["bundle", "-o", "b.zip"]).exits(2).says(".tar.gz");

    sandbox.offconf(&["bundle", "-o", "test/b"]).ok();
    sandbox.run(sandbox.path("test/b/run"), &[]).ok();
    sandbox.offconf(&["bundle", "-o", "test/b", "--", "absent"]).exits(2);
    let notes = sandbox.write("test/b/build/test/unit/x86_64-pc-linux-gnu/notes", "mine");
    sandbox.offconf(&["bundle", "-o", "test/b"]).exits(1).says("linux-gnu/notes");
    fs::remove_file(notes).unwrap();
    sandbox.write("test/b/report.xml", "mine");
    sandbox.offconf(&["bundle", "-o", "test/b"]).exits(1).says("report.xml");
}

#[test]
fn an_edited_bundle_is_not_replaced() {
    let sandbox = arm_project(&[("plain.c", PASSES, HELLO)]);
    sandbox.offconf(&["bundle", "-o", "b.tar"]).ok();
    // The edit keeps the size and the date.
    let edit = "tar -xf b.tar && cd b/source/test && sed -i s/hello/howdy/ plain.c \
        && touch -r canary.c plain.c && cd ../../.. && tar -rf b.tar b/source/test/plain.c";
    sandbox.run("sh", &["-c", edit]).ok();
    for name in ["b", "b.tar"] {
        sandbox.offconf(&["bundle", "-o", name]).exits(1).says("plain.c has been changed");
    }
    assert!(sandbox.read("b/source/test/plain.c").contains("howdy"));
}

/// The sample is as offconf 0.1.0 wrote it, less lit and all binaries.
#[test]
fn a_bundle_of_the_first_release_runs_and_is_known() {
    let mut sandbox = project(&[("plain.c", PASSES, HELLO)], &[]);
    sandbox.prepend_path(format!("{LLVM}/bin"));
    let sample = checkout().join("xtask/tests/cluster/first-release.tar.xz");
    fs::copy(sample, sandbox.path("old.tar.xz")).unwrap();
    sandbox.run("sh", &["-c", "tar -xf old.tar.xz && cp -a first-release edited"]).ok();
    sandbox.run(sandbox.path("first-release/run"), &[]).ok().says("Passed: 1");
    sandbox.offconf(&["bundle", "-o", "first-release"]).ok();
    sandbox.run(sandbox.path("first-release/run"), &[]).ok();

    sandbox.run("sed", &["-i", "s/hello/howdy/", "edited/source/test/word.c"]).ok();
    sandbox.offconf(&["bundle", "-o", "edited"]).exits(1).says("word.c has been changed");
    // It gets as far as the names, so the archive was taken for ours.
    sandbox.offconf(&["bundle", "-o", "old.tar.xz", "absent"]).exits(2).says("`absent`");
}

#[test]
fn an_interrupt_leaves_no_litter() {
    let mut sandbox = arm_project(&[("plain.c", PASSES, HELLO)]);
    // It signals offconf when the first bytes come.
    let signal = "[ $1 = --version ] && exit\nhead -c1 && kill -$SIGNAL $PPID && cat";
    sandbox.script("stand-in/xz", signal);
    sandbox.prepend_path(sandbox.path("stand-in"));
    let left = |signal: &str| {
        let mut command = sandbox.command(OFFCONF, &["bundle", "-o", "out/b.tar.xz"]);
        command.env("SIGNAL", signal).stdout(Stdio::null()).stderr(Stdio::null());
        assert!(!command.status().unwrap().success());
        fs::read_dir(sandbox.path("out")).unwrap().count()
    };
    assert_eq!(left("KILL"), 1);
    assert_eq!(left("INT"), 0);
}
