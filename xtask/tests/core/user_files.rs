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

#[test]
fn a_file_put_in_the_build_directory_later_is_not_overwritten_either() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    sandbox.write("build/bin/main", "mine");
    sandbox.offconf(&["build"]).exits(1).says("bin/main is in the way");
    sandbox.run("mv", &["build/bin/main", "build/bin/second"]).ok();
    sandbox.offconf(&["build"]).ok();

    sandbox.write("offload.toml", MANIFEST.replace("executables.main", "executables.second"));
    for command in [&["build"][..], &["configure"], &["configure", "--fresh"]] {
        sandbox.offconf(command).exits(1).says("bin/second is in the way");
    }
    sandbox.ninja(&[]).exits(1).says("bin/second is in the way");
    assert_eq!(sandbox.read("build/bin/second"), "mine");
}

#[test]
fn the_folders_of_sources_and_suites_are_no_build_directories() {
    let sandbox = small_project();
    let suite = "[suites.s]\ndir = 't'\nmodel = 'native'\ncanary = 't/canary.test'\n";
    sandbox.write("offload.toml", MANIFEST.replace("main.c", "app/main.c") + suite);
    sandbox.write("app/main.c", "");
    sandbox.write("t/canary.test", "RUN: true");
    let before = listing(&sandbox);
    for folder in ["t", "app", "core"] {
        sandbox.offconf(&["configure", "-B", folder]).exits(1).says("holds sources or tests");
    }
    assert_eq!(listing(&sandbox), before);
}

#[test]
fn a_tilde_that_the_shell_left_alone_is_the_home_folder() {
    let mut sandbox = small_project();
    sandbox.set("HOME", sandbox.root.with_file_name("home"));
    sandbox.offconf(&["configure", "-B~/build"]).ok();
    sandbox.offconf(&["install", "-B~/build", "--prefix=~/x"]).ok();
    sandbox.offconf(&["install", "-B~/build", "--prefix=/x", "--destdir=~/stage"]).ok();
    sandbox.offconf(&["install", "-B~/build", "--prefix=~someone/x"]).exits(2).says("full path");
    sandbox.run("ls", &["../home/x/bin/main", "../home/stage/x/bin/main"]).ok();
    sandbox.run("ls", &[]).never_says("~");
}

#[test]
fn an_install_into_the_sources_replaces_only_its_own_files() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    sandbox.write("bin/main", "mine");
    sandbox.offconf(&["install", "--prefix=."]).exits(1).says("among the sources");
    assert_eq!(sandbox.read("bin/main"), "mine");
    std::fs::remove_file(sandbox.path("bin/main")).unwrap();
    sandbox.offconf(&["install", "--prefix=."]).ok();
    sandbox.write("core/core.c", "int answer(void) { return 1; }");
    sandbox.offconf(&["install", "--prefix=."]).ok();
}
