//! What was built from a file that has changed is refused, and `offconf build` mends just that.

use std::fs;

use crate::support::{OFFCONF, Run, Sandbox};
use crate::{MANIFEST, printed, small_project, tick};

const SUITE: &str = "[suites.s]\ndir = 't'\nmodel = 'native'\ncanary = 't/canary.test'\n";
const INSTALL: [&str; 3] = ["install", "--no-build", "--prefix=../prefix"];

/// The cheapest command that uses a build without making it.
fn use_build(sandbox: &Sandbox) -> Run {
    sandbox.offconf(&INSTALL)
}

fn built(sandbox: Sandbox, options: &[&str]) -> Sandbox {
    sandbox.configure(options);
    sandbox.ninja(&[]).ok();
    use_build(&sandbox).ok();
    sandbox
}

/// Writes a file with an old time, as `mv`, `cp -p` and package managers do.
fn put_old(sandbox: &Sandbox, name: &str, text: &str) {
    tick();
    sandbox.write(name, text);
    sandbox.run("touch", &["-d", "2001-01-01", name]).ok();
}

#[track_caller]
fn is_mended(sandbox: &Sandbox, reason: &str, answer: &str) -> Run {
    use_build(sandbox).exits(1).says("stale").says(reason);
    let run = sandbox.offconf(&["build"]).ok();
    assert_eq!(printed(sandbox), answer, "{}", run.text());
    sandbox.offconf(&["build"]).ok().says("no work to do");
    use_build(sandbox).ok();
    run
}

#[test]
fn an_older_file_rebuilds_its_users_and_no_more() {
    let sandbox = built(small_project(), &[]);
    put_old(&sandbox, "core/core.c", "int answer(void) { return 43; }\n");
    is_mended(&sandbox, "core.c has changed", "43").never_says("main.c.o");
    // Now the size and the time are the same too.
    put_old(&sandbox, "core/core.c", "int answer(void) { return 44; }\n");
    is_mended(&sandbox, "core.c has changed", "44");
}

#[test]
fn plain_ninja_does_not_bless_what_it_overlooked_and_mends_it_next_time() {
    let sandbox = built(small_project(), &[]);
    put_old(&sandbox, "core/core.c", "int answer(void) { return 7; }\n");
    sandbox.write("main.c", sandbox.read("main.c") + "\n");
    sandbox.ninja(&[]).ok().says("core.c has changed");
    use_build(&sandbox).exits(1).says("core.c has changed");
    sandbox.ninja(&[]).ok().never_says("stale");
    assert_eq!(printed(&sandbox), "7");
    use_build(&sandbox).ok();

    // A build of one target ends with no last step, and is judged all the same.
    sandbox.write("core/core.c", "int answer(void) { return 8; }\n");
    sandbox.ninja(&["main"]).ok();
    use_build(&sandbox).ok();
    put_old(&sandbox, "core/core.c", "int answer(void) { return 9; }\n");
    is_mended(&sandbox, "core.c has changed", "9");
}

#[test]
fn headers_libraries_and_scripts_count_wherever_they_lie() {
    let sandbox = small_project();
    let archive = |value: u32| {
        sandbox.write("../sdk/more.c", format!("int more(void) {{ return {value}; }}"));
        let script =
            "cd ../sdk && cc -c more.c && ar rcD libmore.a more.o && touch -d 2001-01-01 *.a";
        sandbox.run("sh", &["-c", script]).ok();
    };
    archive(100);
    let header = |value: u32| format!("int more(void);\n#define OFFSET more() + {value}\n");
    sandbox.write("../sdk/1/more.h", header(1));
    sandbox.write("../sdk/2/more.h", header(2));
    sandbox.link("../sdk/current", "1");
    sandbox.write("../sdk/flags", "-s");
    let sdk = sandbox.root.with_file_name("sdk");
    let flags = format!("link-flags = ['-L{sdk}', '-lmore', '@{sdk}/flags']\n");
    sandbox.write(
        "offload.toml",
        format!("{MANIFEST}{flags}flags = ['-include', '{sdk}/current/more.h']"),
    );
    sandbox.configure(&[]);
    sandbox.ninja(&[]).ok();

    put_old(&sandbox, "../sdk/1/more.h", &header(3));
    is_mended(&sandbox, "more.h has changed", "145").never_says("core.c.o");
    sandbox.link("../sdk/current", "2");
    is_mended(&sandbox, "more.h has changed", "144");
    archive(200);
    is_mended(&sandbox, "libmore.a has changed", "244").never_says("Compiling");
    put_old(&sandbox, "../sdk/flags", "-g");
    is_mended(&sandbox, "flags has changed", "244").says("Linking");
}

#[test]
fn a_new_header_that_hides_another_is_noticed_and_a_mere_namesake_is_not() {
    let sandbox = small_project();
    sandbox.write("app/main.c", sandbox.read("main.c"));
    sandbox.write("offload.toml", MANIFEST.replace("main.c", "app/main.c"));
    let sandbox = built(sandbox, &[]);
    tick();
    // The system's <bits/types.h> is never sought under this name.
    sandbox.write("app/types.h", "#error");
    sandbox.offconf(&["build"]).ok().says("no work to do");
    sandbox.write("app/core.h", "int answer(void);\n#define OFFSET 1\n");
    is_mended(&sandbox, "app/core.h is new", "43").never_says("core.c.o");
}

#[test]
fn a_header_that_a_source_tested_for_in_vain_is_noticed_when_it_comes() {
    let sandbox = small_project();
    let test = "#if __has_include(<extra/offset.h>)\n#include <extra/offset.h>\n#endif\n";
    sandbox.write("main.c", test.to_owned() + &sandbox.read("main.c"));
    sandbox.write("core/extra/other.h", "");
    let sandbox = built(sandbox, &[]);
    put_old(&sandbox, "core/extra/offset.h", "#define OFFSET 1\n");
    is_mended(&sandbox, "main.c tests for it", "43").never_says("core.c.o");
}

#[test]
fn files_that_the_assembler_embeds_count() {
    let sandbox = small_project();
    let code = r#"asm(".data; bytes: .include \"bytes.inc\"; .text");
        extern char bytes[] __attribute__((visibility("hidden")));
        int answer(void) { return bytes[0]; }"#;
    sandbox.write("core/core.c", code);
    sandbox.write("core/bytes.inc", ".incbin \"bytes.bin\"\n");
    sandbox.write("core/bytes.bin", "A");
    let sandbox = built(sandbox, &[]);
    put_old(&sandbox, "core/bytes.bin", "B");
    is_mended(&sandbox, "bytes.bin has changed", "66").never_says("main.c.o");
}

#[test]
fn an_edit_while_the_compiler_runs_is_noticed() {
    let sandbox = small_project();
    // The object is written after the edit, so to Ninja it is the newer file.
    let body = r#"gcc "$@" || exit
        case $* in *core/core.c*)
            [ -f ../next.c ] && sleep 0.05 && cat ../next.c >../core/core.c && rm ../next.c
            touch obj/core/core/core.c.o
        esac"#;
    sandbox.script("tools/cc", body);
    sandbox.configure(&["-Dcc=tools/cc"]);
    sandbox.write("next.c", "int answer(void) { return 1; }\n");
    sandbox.ninja(&[]).ok();
    assert_eq!(printed(&sandbox), "42");
    is_mended(&sandbox, "core.c has changed", "1");

    sandbox.write("core/core.c", "int answer(void) { return 2; }\n");
    sandbox.write("next.c", "int answer(void) { return 3; }\n");
    sandbox.offconf(&["build"]).ok().says("building again");
    assert_eq!(printed(&sandbox), "3");
}

#[test]
fn lost_evidence_is_stale_and_costs_one_build() {
    let sandbox = built(small_project(), &[]);
    sandbox.write("build/.offconf/built.json", "{");
    is_mended(&sandbox, "no record", "42");
    fs::remove_file(sandbox.path("build/.offconf/built.json")).unwrap();
    is_mended(&sandbox, "no record", "42");
    fs::remove_file(sandbox.path("build/.ninja_deps")).unwrap();
    put_old(&sandbox, "core/core.h", "int answer(void);\n#define OFFSET 1\n");
    is_mended(&sandbox, ".ninja_deps", "43");
    sandbox.script("build/bin/main", "printf 0");
    is_mended(&sandbox, "bin/main has changed", "43");
}

#[test]
fn a_variable_of_the_tools_rebuilds_what_they_made() {
    let mut sandbox = small_project();
    for (folder, offset) in [("one", "1"), ("two", "2")] {
        sandbox.write(&format!("../{folder}/offset.h"), format!("#define OFFSET {offset}"));
    }
    for (folder, answer) in [("../one", "43"), ("../two", "44")] {
        sandbox.set("CPATH", sandbox.path(folder));
        sandbox.configure(&["-Dcflags=-include offset.h"]);
        sandbox.ninja(&[]).ok();
        assert_eq!(printed(&sandbox), answer);
    }
}

#[test]
fn another_node_sees_changes_in_shared_folders_and_ignores_its_own() {
    let sandbox = small_project();
    sandbox.write("../sdk/offset.h", "#define OFFSET 1\n");
    let option = format!("-Dcflags=-include {}", sandbox.path("../sdk/offset.h"));
    let sandbox = built(sandbox, &[&option]);
    let on_node = |script: &str| {
        let script = format!("{script} && exec \"$0\" {}", INSTALL.join(" "));
        sandbox.run_on_node("gpu1", "sh", &["-c", &script, OFFCONF])
    };
    on_node("mount -t tmpfs none /usr/include && echo other >/usr/include/stdio.h").ok();
    put_old(&sandbox, "../sdk/offset.h", "#define OFFSET 2\n");
    on_node("mount -t tmpfs none /usr/include").exits(1).says("offset.h has changed");
}

#[test]
fn a_copy_is_judged_by_its_own_files() {
    let mut sandbox = small_project();
    put_old(&sandbox, "core/core.c", "int answer(void) { return 42; }\n");
    sandbox = built(sandbox, &[]);
    sandbox.run("cp", &["-a", ".", "../copy"]).ok();
    sandbox.write("main.c", "#error");
    sandbox.root = sandbox.root.with_file_name("copy");
    let judge = || sandbox.offconf(&["test", "--no-build"]).exits(1);
    judge().never_says("stale");
    put_old(&sandbox, "core/core.c", "int answer(void) { return 43; }\n");
    judge().says("copy/core/core.c has changed");
}

#[test]
fn tests_and_plain_lit_never_run_a_stale_program_default_or_not() {
    let sandbox = Sandbox::with(&[("t/canary.test", "RUN: true"), ("t/a.test", "RUN: tool")]);
    let programs = "[executables.tool]\nsources = ['../tool.c']\ndefault = false\n\
        [executables.unfinished]\nsources = ['unfinished.c']\ndefault = false\n";
    sandbox.write("offload.toml", format!("[project]\nname = 'p'\n{SUITE}{programs}"));
    sandbox.write("../tool.c", "int main(void) { return 0; }");
    sandbox.write("unfinished.c", "#error");
    sandbox.configure(&[]);
    sandbox.offconf(&["test"]).ok().says("could not be built: bin/unfinished");

    put_old(&sandbox, "../tool.c", "int main(void) { return 1; }");
    sandbox.offconf(&["build"]).ok();
    sandbox.run("lit", &["build/test"]).exits(1).says("tool.c has changed").says("build bin/tool");
    sandbox.offconf(&["test"]).exits(1).says("FAIL:");
}

#[test]
fn a_tool_behind_a_wrapper_or_a_targets_own_flag_counts() {
    let manifest = "[project]\nname = 'p'\n[executables.main]\nsources = ['main.c']\nflags = ['-B${source}/tools']";
    let sandbox = Sandbox::with(&[("offload.toml", manifest), ("main.c", "int main(void) {}")]);
    let tool = |name: &str, text: &str| {
        put_old(&sandbox, name, &format!("#!/bin/sh\n{text} \"$@\"\n"));
        sandbox.run("chmod", &["+x", name]).ok();
    };
    tool("tools/as", "exec /usr/bin/as");
    tool("bin/cc", &format!("exec {}", sandbox.link("inner/cc", "/usr/bin/gcc")));
    sandbox.configure(&[&format!("-Dcc={}", sandbox.path("bin/cc"))]);
    sandbox.offconf(&["build"]).ok();
    sandbox.offconf(&["build"]).ok().says("no work to do");

    tool("tools/as", "exec /usr/bin/as --defsym changed=1");
    use_build(&sandbox).exits(1).says("stale").says("tools/as");
    sandbox.offconf(&["build"]).ok().says("Compiling");

    std::fs::remove_file(sandbox.path("inner/cc")).unwrap();
    sandbox.link("inner/cc", "/usr/bin/clang-19");
    sandbox.offconf(&["build"]).ok().says("Compiling");
    sandbox.offconf(&["build"]).ok().says("no work to do");

    // The wrapper stays as it is, and the script that it starts adds a flag.
    std::fs::remove_file(sandbox.path("inner/cc")).unwrap();
    tool("inner/cc", "exec /usr/bin/clang-19 -DADDED");
    sandbox.offconf(&["build"]).ok().says("Compiling");
}
