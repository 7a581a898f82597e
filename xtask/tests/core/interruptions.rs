//! Whatever stops a configure, the directory holds the old configuration or the new one, or the
//! next command mends it.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::support::{OFFCONF, Sandbox};
use crate::{Seeded, printed, small_project, tick};

const OUTPUTS: [&str; 3] = ["build/plan.json", "build/build.ninja", "build/compile_commands.json"];

/// The round that every output agrees on. The option set before the first round must be there too.
#[track_caller]
fn configured_round(sandbox: &Sandbox) -> usize {
    let round = |name| {
        let text = sandbox.read(name);
        assert!(text.contains("-DKEPT"), "{name} lost an option");
        let after = text.split_once("-DROUND=").unwrap().1;
        after[..after.find(|c: char| !c.is_ascii_digit()).unwrap()].parse().unwrap()
    };
    let rounds = BTreeSet::from(OUTPUTS.map(round));
    assert_eq!(rounds.len(), 1, "the outputs disagree: {rounds:?}");
    sandbox.json("build/compile_commands.json");
    *rounds.first().unwrap()
}

/// Configures while strace does `fault` at the chosen call, then lets Ninja look at the result.
fn interrupt(rounds: usize, calls: &[(&str, usize)], fault: &str) {
    let sandbox = small_project();
    tick();
    // A failed write may be the one that tells of a child's end, which is then seen at the time limit.
    sandbox.configure(&["-Dcppflags=-DKEPT", "-Dcflags=-DROUND=0", "-Dprobe-timeout=8"]);
    let mut random = Seeded(9);
    let (mut current, mut stopped, mut unfinished) = (0, 0, 0);
    for round in 1.. {
        let (call, most) = calls[random.below(calls.len())];
        let inject = format!("inject={call}:{fault}:when={}", 1 + random.below(most));
        let option = format!("-Dcflags=-DROUND={round}");
        let trace = ["-o", "/dev/null", "-e", &format!("trace={call}"), "-e", &inject];
        let run = sandbox.run("strace", &[&trace[..], &[OFFCONF, "configure", &option]].concat());
        assert!(!run.text().contains("panicked"), "{inject}: {}", run.text());
        unfinished += usize::from(!sandbox.path("build/.offconf/state.json").exists());
        sandbox.ninja(&["build.ninja"]).ok();

        let now = configured_round(&sandbox);
        assert!(now == round || (now == current && run.code != 0), "{inject} left round {now}");
        current = now;
        stopped += usize::from(run.code != 0);
        if stopped == rounds {
            break;
        }
        assert!(round < rounds * 4, "too few faults struck");
    }
    assert!(unfinished > 0, "no fault struck while the files were being replaced");
    sandbox.offconf(&["build"]).ok();
}

#[test]
fn kill_9_at_200_moments() {
    let calls = [("rename", 7), ("unlink", 3), ("write", 14), ("openat", 40), ("statx", 100)];
    interrupt(200, &calls, "signal=KILL");
}

#[test]
fn a_disk_that_fills_at_any_moment() {
    interrupt(30, &[("write", 14), ("rename", 7), ("mkdir", 1)], "error=ENOSPC");
}

#[test]
fn a_really_full_disk_keeps_the_old_configuration() {
    let sandbox = small_project();
    let script = r#"mkdir build && mount -t tmpfs -o size=512k none build || exit 9
        "$0" configure -Dcflags=-DOLD || exit 9
        cat /dev/zero > build/filler
        "$0" configure -Dcflags=-DNEW && exit 9
        rm build/filler
        ninja -v -C build"#;
    let run = sandbox.run_on_node("node", "sh", &["-c", script, OFFCONF]).ok();
    run.says("No space left").says("-DOLD").never_says("-DNEW");
}

#[test]
fn a_failed_configure_changes_nothing() {
    let sandbox = small_project();
    sandbox.configure(&["-Dcppflags=-DKEPT", "-Dcflags=-DROUND=1"]);
    let before = OUTPUTS.map(|name| sandbox.read(name));
    for bad in ["-Dcc=/bin/false", "-Dno-such-option=1", "-Dbuild-type"] {
        for fresh in [&[][..], &["--fresh"]] {
            let run = sandbox.offconf(&[&["configure", "-Dcflags=-DROUND=2", bad], fresh].concat());
            assert_ne!(run.code, 0, "{bad}");
        }
    }
    assert_eq!(OUTPUTS.map(|name| sandbox.read(name)), before);
    sandbox.configure(&[]);
    assert_eq!(configured_round(&sandbox), 1);
}

#[test]
fn concurrent_configures_lose_no_option() {
    configure_at_once(&small_project(), &[]);
}

#[test]
fn commands_wait_for_each_other_where_there_is_no_flock() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    let node = sandbox.run("uname", &["-n"]).stdout;
    // No process has a number this high, so this holder has died.
    sandbox
        .write(&format!("build/.offconf/holders/build.lock,Exclusive,9999999,{}", node.trim()), "");
    configure_at_once(
        &sandbox,
        &["strace", "-o/dev/null", "-etrace=flock", "-einject=flock:error=ENOSYS"],
    );
    assert_eq!(sandbox.run("ls", &["build/.offconf/holders"]).ok().stdout, "");
}

fn configure_at_once(sandbox: &Sandbox, launcher: &[&str]) {
    let options =
        ["-Dcflags=-DFROM_0", "-Dcppflags=-DFROM_1", "-Dldflags=-DFROM_2", "-Dcxxflags=-DFROM_3"];
    let start = |option| {
        sandbox
            .command("env", &[launcher, &[OFFCONF, "configure", option]].concat())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    for child in options.map(start) {
        assert!(child.unwrap().wait().unwrap().success());
    }
    let plan = sandbox.read("build/plan.json");
    (0..4).for_each(|number| {
        assert!(plan.contains(&format!("-DFROM_{number}")), "option {number} is lost")
    });
}

#[test]
fn damaged_caches_only_cost_time() {
    let sandbox = small_project();
    sandbox.configure(&["-Dcppflags=-DKEPT", "-Dcflags=-DROUND=1"]);
    let mut random = Seeded(4);
    let caches = sandbox
        .path("build/.offconf")
        .read_dir_utf8()
        .unwrap()
        .map(|entry| entry.unwrap().into_path());
    let is_cache = |name: &str| name == "state.json" || name.starts_with("facts-");
    for cache in caches.filter(|path| is_cache(path.file_name().unwrap())) {
        for _ in 0..8 {
            let mut bytes = std::fs::read(&cache).unwrap();
            bytes.truncate(random.below(bytes.len()));
            std::fs::write(&cache, bytes).unwrap();
            sandbox.configure(&["-Dcflags=-DROUND=2"]);
            sandbox.configure(&["-Dcflags=-DROUND=1"]);
            assert_eq!(configured_round(&sandbox), 1);
        }
    }
}

#[test]
fn saved_options_that_cannot_be_read_are_kept_and_named() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    let saved = "build/.offconf/options.json";
    let newer = sandbox.read(saved).replace("\"format\": 1", "\"format\": 99");
    for (text, message) in [(newer.as_str(), "newer offconf"), ("{\"form", "--fresh")] {
        sandbox.write(saved, text);
        sandbox.offconf(&["configure"]).exits(1).says("options.json").says(message);
        sandbox.offconf(&["build"]).exits(1).says(message);
        assert_eq!(sandbox.read(saved), text);
    }
    sandbox.configure(&["--fresh"]);
}

#[test]
fn fresh_mends_whatever_is_lost() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    let damages = [
        ": >.offconf/options.json",
        "rm .offconf/options.json .offconf/state.json",
        "for file in .offconf/*.* .ninja_* build.ninja; do echo x >$file; done",
        "rm -r .offconf",
        "rm -r .offconf .ninja_log",
        "cp -p bin/main old; truncate -s0 bin/main; truncate -r old bin/main; touch -r old bin/main",
    ];
    sandbox.offconf(&["build"]).ok();
    for damage in damages {
        sandbox.run("sh", &["-ec", &format!("cd build; {damage}")]).ok();
        sandbox.configure(&["--fresh"]);
        sandbox.offconf(&["build"]).ok();
        assert_eq!(printed(&sandbox), "42", "after {damage}");
    }
}
