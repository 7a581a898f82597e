//! A verdict needs proof that the test's own commands ran for its target, under any config.

use crate::support::Sandbox;
use crate::{HOST, NVIDIA, configure_host, cuda_root, every_way, shell_project, verdicts};

const MAIN: &str = "int main(void) { return 0; }";

/// A config with a command for each target, of which those in `config.targets` do something.
const PER_TARGET: &str = r#"
for t in ("x86_64-pc-linux-gnu", "nvptx64-nvidia-cuda"):
    value = "cc %s -o %t" if t in config.targets else config.idle
    config.substitutions.append(("%libomptarget-compile-" + t, value))
"#;

const SITE: &str = r#"
# @ONLY_IN_A_COMMENT@
config.targets = "@LIBFORK_SYSTEM_TARGETS@".split()
config.idle = """${IDLE}"""
lit_config.load_config(config, "@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg")
"#;

#[test]
fn a_template_names_all_its_unknown_names_and_a_wrong_value_is_no_pass() {
    let test = format!(
        "// RUN: %libomptarget-compile-{HOST}\n// RUN: %libomptarget-compile-{NVIDIA}\n{MAIN}"
    );
    let files = [("lit.cfg", PER_TARGET), ("lit.site.cfg.in", SITE), ("a.c", &test)];
    let sandbox = shell_project("", &files);
    configure_host(&sandbox, &[]);
    for run in every_way(&sandbox) {
        run.exits(1)
            .says("no value: LIBFORK_SYSTEM_TARGETS, IDLE\n")
            .says("write LIBFORK_SYSTEM_TARGETS=@LIBOMPTARGET_SYSTEM_TARGETS@")
            .never_says("Traceback");
    }
    for idle in ["echo ignored-command", "/bin/true", "sleep 0"] {
        sandbox.configure(&[&format!("-Dlit-attributes=LIBFORK_SYSTEM_TARGETS=;IDLE={idle}")]);
        let why = format!("makes %libomptarget-compile-{HOST} do nothing");
        sandbox.offconf(&["test"]).exits(1).says(&why);
    }
    let ours = "-Dlit-attributes=LIBFORK_SYSTEM_TARGETS=@LIBOMPTARGET_SYSTEM_TARGETS@;IDLE=:";
    sandbox.configure(&[ours]);
    sandbox.offconf(&["test"]).ok().says("Passed: 1");
}

#[test]
fn commands_that_do_nothing_prove_nothing_and_hide_no_failure() {
    let config = r#"config.substitutions += [
        ("%launch", "echo not today"), ("%gpu-only", ""), ("%say", "echo hello"),
        ("%excuse", "echo no; env true && :"), ("%write", "echo hello > %t")]"#;
    let other = format!("%libomptarget-compile-run-and-check-{NVIDIA}");
    let test =
        |lines: &str, code: &str| format!("// RUN: {}\n{code}", lines.replace('\n', "\n// RUN: "));
    let tests = [
        ("broken.c", test(&format!("{other}\n%cc %s -o %t"), "broken"), "FAIL"),
        ("chained.c", test(&format!("{other} && %cc %s -o %t"), "broken"), "FAIL"),
        ("both.c", test(&format!("{other}\n%compile && %run"), MAIN), "PASS"),
        ("other.c", test(&format!("{other} && %t | FileCheck %s"), MAIN), "UNSUPPORTED"),
        ("unrun.c", test("%compile && %launch %t", MAIN), "UNSUPPORTED"),
        ("xpass.c", test(&format!("{other}\ntrue"), "// XFAIL: *"), "UNSUPPORTED"),
        ("empty.c", test("%gpu-only", MAIN), "UNSUPPORTED"),
        ("quote.c", test("\"", MAIN), "UNRESOLVED"),
        ("several.c", test("%excuse", "broken"), "UNSUPPORTED"),
        ("written.c", test("%write\ngrep hello %t", MAIN), "PASS"),
        ("input.c", test("%say | grep hello", MAIN), "PASS"),
        ("unknown.c", test(&format!("%libomptarget-new-verb-{HOST}"), MAIN), "FAIL"),
        ("xfail.c", test("%compile && %run\ntrue", "// XFAIL: *\nbroken"), "XFAIL"),
        ("no-tool.c", test("no-such-tool %s", "// XFAIL: *"), "UNRESOLVED"),
    ];
    let sandbox = shell_project("", &[("lit.cfg", config)]);
    for (name, text, _) in &tests {
        sandbox.write(&format!("test/{name}"), text);
    }
    configure_host(&sandbox, &[]);
    let found = verdicts(&sandbox, &[]);
    for (name, _, code) in tests {
        assert_eq!(found[name], code, "{name}");
    }
}

#[test]
fn built_means_that_a_compiler_ran() {
    let tests = [
        ("good.c", &format!("// RUN: %compile && %run\n{MAIN}")[..]),
        ("lost.c", "// RUN: no-such-cc %s -o %t\n// RUN: %t"),
        ("half.c", &format!("// RUN: %compile\n// RUN: %unknown %s -o %t\n{MAIN}")),
        ("shell.test", "RUN: true"),
    ];
    let sandbox = shell_project("", &tests);
    configure_host(&sandbox, &[]);
    let found = verdicts(&sandbox, &["--build-only"]);
    assert_eq!([&found["good.c"], &found["shell.test"]], ["BUILT", "NOBUILD"]);
    for name in ["lost.c", "half.c"] {
        assert!(["FAIL", "UNRESOLVED"].contains(&found[name].as_str()), "{found:?}");
    }
}

#[test]
fn a_test_built_with_the_hosts_flags_is_not_built_for_a_gpu_and_attributes_differ_by_target() {
    let config = r#"config.substitutions.append(
        ("%build", config.test_c_compiler + " -fopenmp -fsyntax-only %s " + config.mine))"#;
    let sandbox = Sandbox::with(&[("t/lit.cfg", config), ("t/a.c", "// RUN: %build")]);
    let for_host = format!("-Dlit-attributes=mine=-fopenmp-targets={HOST}");
    sandbox.configure(&[
        "--suite",
        "t",
        &cuda_root(),
        "-Darch=sm_80",
        "-Dvariants=none",
        &for_host,
    ]);
    let build = || sandbox.offconf(&["test", "cuda", "--build-only", "-v"]);
    build().exits(1).says(&format!("it is built for {HOST}, and not for {NVIDIA}"));
    sandbox.configure(&["-Dlit-attributes=mine="]);
    build().exits(1).says(&format!("with no flags for {NVIDIA}"));
    sandbox.configure(&[&format!("{for_host};cuda:mine=@OPENMP_TEST_FLAGS@")]);
    build().ok().says("BUILT: ").says("--offload-arch=sm_80");
    sandbox.offconf(&["test", "host"]).ok();
    sandbox.offconf(&["configure", "-Dlit-attributes=cdua:mine="]).exits(1).says("mean `cuda`?");
}

#[test]
fn what_an_earlier_run_left_is_gone() {
    let first = "RUN: mkdir -p %t.d/in && touch %t %t-x %t.d/in/file && chmod 500 %t.d/in\n\
        RUN: touch a.out Output/shared .hidden my.lock";
    let sandbox = shell_project("", &[("a.test", first), ("gone.test", "RUN: touch %t")]);
    configure_host(&sandbox, &[]);
    sandbox.offconf(&["test"]).ok();
    std::fs::remove_file(sandbox.path("test/gone.test")).unwrap();
    sandbox.write(
        "test/a.test",
        "RUN: test ! -e %t -a ! -e %t-x -a ! -e %t.d -a ! -e a.out -a ! -e Output/shared\n\
         RUN: test ! -e .hidden -a ! -e my.lock -a ! -e Output/gone.test.tmp",
    );
    let mine = sandbox.write(&format!("build/test/s/{HOST}/notes"), "mine");
    sandbox.run("lit", &["build/test"]).ok();
    sandbox.offconf(&["test"]).ok();
    assert!(mine.exists());
}

#[test]
fn a_suite_inside_a_suite_is_refused_until_it_is_left_out() {
    let inner =
        "import lit.formats\nconfig.test_format, config.suffixes = lit.formats.ShTest(), ['.test']";
    let files = [("a.test", "RUN: true"), ("sub/lit.cfg", inner), ("sub/b.test", "RUN: true")];
    let sandbox = shell_project("", &files);
    configure_host(&sandbox, &[]);
    for run in every_way(&sandbox) {
        run.exits(1).says("sub/lit.cfg starts a suite inside another");
    }
    sandbox.write("offload.toml", sandbox.read("offload.toml") + "excludes = [\"sub\"]\n");
    sandbox.offconf(&["test"]).ok().says("Passed: 1");
}

#[test]
fn a_named_target_must_run_a_test_and_have_no_suite_off() {
    let more = r#"
        [plugins.one]
        backend = "host"
        sources = ["p.c"]
        [plugins.two]
        backend = "host"
        sources = ["p.c"]
    "#;
    let sandbox = shell_project(more, &[("a.test", "REQUIRES: one\nRUN: true")]);
    sandbox.write("p.c", "int p;");
    sandbox.configure(&[]);
    sandbox.offconf(&["test"]).ok();
    sandbox.offconf(&["test", "one", "two"]).exits(1).says("no test ran for `two`");
    // Only a filter that leaves a target no test excuses it.
    sandbox.offconf(&["test", "one", "two", "--", "-v"]).exits(1).says("no test ran for `two`");
    sandbox.offconf(&["test", "one", "two", "--filter=a.test"]).exits(1);
    for place in [&[][..], &["--launcher=env"]] {
        sandbox.offconf(&[&["test", "one", "two", "--filter=gnu ::"], place].concat()).ok();
    }
    sandbox.configure(&["-Dtests.two=on"]);
    for run in every_way(&sandbox) {
        run.exits(1).says("no test ran for `two`");
    }

    sandbox.write("offload.toml", sandbox.read("offload.toml") + "[suites.o]\ndir = \"test\"\n");
    sandbox.configure(&["-Dtests.two=auto", "-Dtest-cc=gcc"]);
    sandbox.offconf(&["test"]).ok().says("off: -Dtest-cc=");
    sandbox.offconf(&["test", "one"]).exits(1).says("OFF: -Dtest-cc=");
    sandbox.offconf(&["test", "o"]).exits(1).says("`o` is not enabled");
}
