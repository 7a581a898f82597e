//! We delete and overwrite only what we made, and store nothing that we were not meant to.

use crate::support::{Sandbox, checkout};
use crate::{MANIFEST, small_project};

fn listing(sandbox: &Sandbox) -> String {
    sandbox.run("sh", &["-c", "find . -type f -exec cksum {} + -o -print | sort"]).ok().stdout
}

#[test]
fn source_folders_and_other_tools_build_directories_are_refused_untouched() {
    let sandbox = small_project();
    sandbox.write("cmake/CMakeCache.txt", "mine");
    sandbox.write("gn/build.ninja", "mine");
    sandbox.write("other/offload.toml", "mine");
    sandbox.write("notes/plan.json", "mine");
    sandbox.write("file", "mine");
    let before = listing(&sandbox);
    for folder in [".", "cmake", "gn", "other", "notes", "file"] {
        sandbox.offconf(&["configure", "--fresh", "-B", folder]).exits(1);
    }
    assert_eq!(listing(&sandbox), before);
}

#[test]
fn a_build_does_not_overwrite_a_file_that_was_there_first() {
    let sandbox = small_project();
    sandbox.write("home/bin/main", "mine");
    sandbox.offconf(&["configure", "-B", "home"]).exits(1).says("bin/main");
    assert_eq!(sandbox.read("home/bin/main"), "mine");
}

#[test]
fn fresh_forgets_options_and_keeps_the_users_files() {
    let sandbox = small_project();
    sandbox.write("build/before.txt", "mine");
    sandbox.configure(&["-Dcflags=-DOLD"]);
    sandbox.write("build/after.txt", "mine");
    sandbox.configure(&["--fresh"]);
    assert!(!sandbox.read("build/build.ninja").contains("-DOLD"));
    assert_eq!(sandbox.read("build/before.txt") + &sandbox.read("build/after.txt"), "minemine");
}

#[test]
fn a_root_that_does_not_exist_is_an_error_and_not_an_empty_machine() {
    Sandbox::starter()
        .offconf(&["configure", "--root", "nope"])
        .exits(1)
        .says("nope, which is not a folder");
}

#[test]
fn a_build_directory_keeps_to_its_project() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    sandbox.write("second/offload.toml", "[project]\nname = \"second\"\n");
    sandbox.offconf(&["configure", "-S", "second"]).exits(1).says("--fresh");
    assert_eq!(sandbox.configure(&["-S", "second", "--fresh"])["project"], "second");
}

#[test]
fn init_writes_nothing_if_a_file_is_in_the_way() {
    let sandbox = Sandbox::with(&[("tools/info.c", "mine")]);
    let before = listing(&sandbox);
    sandbox.offconf(&["init", "."]).exits(1).says("tools/info.c");
    assert_eq!(listing(&sandbox), before);
}

#[test]
fn a_token_in_the_environment_is_stored_nowhere() {
    let mut sandbox = Sandbox::starter();
    sandbox.set("DEPLOY_TOKEN", "hunter2hunter2");
    sandbox.configure(&["-Darch=gfx90a"]);
    sandbox.offconf(&["probe", "-o", "build/node.json"]).ok();
    sandbox.offconf(&["test", "host"]).ok();
    sandbox.run("grep", &["-r", "-l", "-e", "hunter2", "-e", "DEPLOY_TOKEN", "build"]).exits(1);

    let page = |name| std::fs::read_to_string(checkout().join("docs").join(name)).unwrap();
    let documented = page("safety.md") + &page("options.md");
    for name in sandbox.json("build/.offconf/options.json")["variables"].as_object().unwrap().keys()
    {
        assert!(documented.contains(&format!("{name}`")), "{name} is stored but not documented");
    }
}

#[test]
fn files_beyond_the_limits_are_refused_under_a_memory_cap() {
    let sandbox = small_project();
    let capped = || {
        let script = "ulimit -v 1000000; exec \"$0\" configure";
        sandbox.run("sh", &["-c", script, crate::support::OFFCONF]).exits(1)
    };
    sandbox.write("offload.toml", format!("{MANIFEST}flags = {}", "[".repeat(200_000)));
    capped().says("offload.toml");
    sandbox.run("truncate", &["-s", "20G", "offload.toml"]).ok();
    capped().says("32 MiB");
    sandbox.run("sh", &["-c", "rm offload.toml && mkfifo offload.toml"]).ok();
    capped().says("not a regular file");
}
