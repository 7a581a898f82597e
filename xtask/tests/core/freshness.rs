//! No answer is stale, and nothing is redone without cause.

use std::fs;

use crate::support::{OFFCONF, Sandbox};
use crate::{MANIFEST, printed, small_project, tick};

/// A compiler that adds `offset` to the answer. It keeps an old modification time, as a package would.
fn install_compiler(sandbox: &Sandbox, offset: u32) {
    tick();
    sandbox.script("tools/new", &format!("exec /usr/bin/gcc -DOFFSET={offset} \"$@\""));
    sandbox.run("touch", &["-d", &format!("2001-01-0{offset}"), "tools/new"]).ok();
    fs::rename(sandbox.path("tools/new"), sandbox.path("tools/cc")).unwrap();
}

#[test]
fn an_unchanged_configure_starts_no_process_and_writes_nothing() {
    let sandbox = small_project();
    tick();
    let first = sandbox.offconf(&["configure"]).ok();
    let traced = [
        "-f",
        "-o",
        "../trace",
        "-e",
        "trace=execve,rename,renameat,renameat2",
        OFFCONF,
        "configure",
    ];
    let second = sandbox.run("strace", &traced).ok();
    assert_eq!(first.stdout, second.stdout);
    let trace = sandbox.read("../trace");
    assert_eq!(
        (trace.matches("execve(").count(), trace.matches("rename").count()),
        (1, 0),
        "{trace}"
    );
}

#[test]
fn ninja_follows_headers_globs_and_the_manifest() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    sandbox.ninja(&[]).ok();
    sandbox.ninja(&[]).ok().says("no work to do");

    tick();
    sandbox.write("core/core.h", "int answer(void);\nint more(void);\n#define OFFSET more()\n");
    sandbox.write("core/more.c", "int more(void) { return MORE; }\n");
    sandbox.write(
        "offload.toml",
        MANIFEST.replace("public-includes", "defines = [\"MORE=1\"]\npublic-includes"),
    );
    sandbox.ninja(&[]).ok();
    assert_eq!(printed(&sandbox), "43");

    tick();
    fs::rename(sandbox.path("core/more.c"), sandbox.path("core/other.c")).unwrap();
    sandbox.ninja(&[]).ok().says("other.c.o").never_says("main.c.o");
    sandbox.ninja(&["-n"]).ok().says("no work to do");
}

#[test]
fn a_compiler_replaced_in_place_rebuilds_what_it_made() {
    let sandbox = small_project();
    install_compiler(&sandbox, 1);
    sandbox.configure(&["-Dcc=tools/cc"]);
    sandbox.ninja(&[]).ok();
    assert_eq!(printed(&sandbox), "43");
    install_compiler(&sandbox, 2);
    sandbox.ninja(&[]).ok().says("core.c.o");
    assert_eq!(printed(&sandbox), "44");
    sandbox.ninja(&[]).ok().says("no work to do");
}

#[test]
fn a_repointed_link_is_noticed_by_ninja() {
    let sandbox = small_project();
    sandbox.link("alternatives/cc", "/usr/bin/gcc");
    sandbox.link("tools/cc", sandbox.path("alternatives/cc"));
    sandbox.configure(&["-Dcc=tools/cc"]);
    sandbox.ninja(&[]).ok();
    tick();
    sandbox.link("alternatives/cc", "/usr/bin/clang-19");
    sandbox.ninja(&[]).ok();
    sandbox.run("readelf", &["-p", ".comment", "build/bin/main"]).says("clang version 19");
}

#[test]
fn configure_follows_a_changed_variable_and_ninja_keeps_the_recorded_one() {
    let mut sandbox = small_project();
    sandbox.write("elsewhere/extra.h", "");
    sandbox.set("CPATH", sandbox.path("elsewhere"));
    sandbox.configure(&["-Dcflags=-include extra.h"]);
    sandbox.set("CC", "clang-19");
    sandbox.configure(&[]);
    assert!(sandbox.read("build/compile_commands.json").contains("clang-19"));

    sandbox.vars.retain(|name, _| name == "PATH");
    tick();
    sandbox.write("offload.toml", format!("{MANIFEST}defines = [\"EDITED\"]\n"));
    sandbox.ninja(&["-v"]).ok().says("clang-19").says("-DEDITED");
}

#[test]
fn a_deleted_or_edited_output_comes_back() {
    let sandbox = small_project();
    tick();
    sandbox.configure(&[]);
    let database = sandbox.read("build/compile_commands.json");
    sandbox.write("build/compile_commands.json", "[]");
    fs::remove_file(sandbox.path("build/plan.json")).unwrap();
    sandbox.configure(&[]);
    assert_eq!(sandbox.read("build/compile_commands.json"), database);
}

#[test]
fn a_deleted_source_is_an_error_even_after_a_good_configure() {
    let sandbox = small_project();
    tick();
    sandbox.configure(&[]);
    tick();
    sandbox.configure(&[]);
    fs::remove_file(sandbox.path("main.c")).unwrap();
    sandbox.offconf(&["configure"]).exits(1).says("main.c").says("offload.toml:");
}

#[test]
fn another_node_builds_with_the_same_tools_and_refuses_with_others() {
    let sandbox = small_project();
    install_compiler(&sandbox, 1);
    sandbox.configure(&["-Dcc=tools/cc"]);
    let plan = sandbox.read("build/plan.json");
    sandbox.run_on_node("gpu1", OFFCONF, &["build"]).ok();

    install_compiler(&sandbox, 2);
    tick();
    sandbox.write("core/core.c", "int answer(void) { return 0; }\n");
    sandbox.run_on_node("gpu1", OFFCONF, &["build"]).exits(1).says("tools/cc");
    sandbox.run_on_node("gpu1", "ninja", &["-C", "build"]).exits(1).says("tools/cc");
    sandbox.write("offload.toml", format!("{MANIFEST}defines = [\"EDITED\"]\n"));
    sandbox.run_on_node("gpu1", "ninja", &["-C", "build"]).exits(1).says("tools/cc");
    assert_eq!((sandbox.read("build/plan.json"), printed(&sandbox)), (plan, "43".to_owned()));
}

#[test]
fn a_copied_tree_builds_from_its_own_sources() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    sandbox.ninja(&[]).ok();
    sandbox.run("cp", &["-a", ".", "../copy"]).ok();
    tick();
    sandbox.write("../copy/core/core.c", "int answer(void) { return 7; }\n");
    sandbox.offconf(&["build", "-B", "../copy/build"]).ok();
    assert_eq!(sandbox.run(sandbox.path("../copy/build/bin/main"), &[]).stdout, "7");
    assert_eq!(printed(&sandbox), "42");
}

#[test]
fn a_file_from_the_future_does_not_make_ninja_loop() {
    let sandbox = small_project();
    install_compiler(&sandbox, 1);
    sandbox.run("touch", &["-d", "tomorrow", "offload.toml"]).ok();
    sandbox.configure(&["-Dcc=tools/cc"]);
    sandbox.ninja(&[]).ok();
    sandbox.ninja(&[]).ok().says("no work to do");
}

#[test]
fn a_reconfigure_lists_the_decisions_that_changed() {
    let sandbox = Sandbox::starter();
    sandbox.offconf(&["configure", "-Dclang=clang-19"]).ok().never_says("changed:");
    sandbox.offconf(&["configure", "-Dlink.amdgpu=dlopen"]).ok().says("changed: plugin amdgpu");
    let without_variants = sandbox.offconf(&["configure", "-Dvariants=none"]).ok();
    without_variants.says("on +LTO -> on").never_says("changed: variant");
}

#[test]
fn build_refuses_a_swapped_module_and_ninja_keeps_the_recorded_one() {
    let mut sandbox = Sandbox::starter();
    for (name, number) in [("old", 12040), ("new", 12060)] {
        sandbox
            .write(&format!("../{name}/include/cuda.h"), format!("#define CUDA_VERSION {number}"));
    }
    sandbox.set("CUDA_HOME", sandbox.path("../old"));
    sandbox.configure(&["-Dbitcode=off"]);
    sandbox.set("CUDA_HOME", sandbox.path("../new"));
    sandbox.offconf(&["build"]).exits(1).says("CUDA_HOME").says("/old").says("/new");
    sandbox.ninja(&["build.ninja"]).ok();
    assert_eq!(sandbox.json("build/plan.json")["cuda"]["version"], "12.4");
    assert_eq!(sandbox.configure(&[])["cuda"]["version"], "12.6");
    sandbox.vars.remove("CUDA_HOME");
    sandbox.offconf(&["build", "offload"]).ok();
}

#[test]
fn a_suite_that_the_machine_turned_off_fails_the_tests_until_configure_accepts_it() {
    let suite = "[suites.s]\ndir = \"test\"\nmodel = \"native\"\ncanary = \"test/canary.test\"\n";
    let manifest = format!("[project]\nname = \"p\"\n{suite}");
    let files = [
        ("offload.toml", &*manifest),
        ("test/canary.test", "RUN: true"),
        ("test/a.test", "RUN: true"),
    ];
    let sandbox = Sandbox::with(&files);
    let stub = crate::support::tool("conda-cuda-12.4/lib/stubs/libcuda.so");
    let libcuda = sandbox.write("image/usr/lib/libcuda.so", fs::read(stub).unwrap());
    sandbox.configure(&["--root", "image"]);
    sandbox.offconf(&["test"]).ok();
    tick();
    fs::remove_file(libcuda).unwrap();
    sandbox.ninja(&["check"]).exits(1).says("s/nvptx64-nvidia-cuda: libcuda was not found");
    sandbox.offconf(&["test"]).exits(1).says("are now off");
    sandbox.configure(&[]);
    sandbox.offconf(&["test"]).ok();
}
