//! `--build-only` and `--run-only`.

use std::fs;

use crate::suite::{
    FAILS, HELLO, PASSES, project, take_compiles, test, verdicts, with_verdict, write_test,
};
use crate::support::{LLVM, Sandbox, tool};

const WORD: &str = "#include <stdio.h>\nint main(void) { puts(WORD); }\n";
const BROKEN: &str = "int main(void) { return undeclared; }\n";

/// Ways of writing run lines, each of which must survive the split.
const KINDS: &[(&str, &str, &str)] = &[
    ("plain.c", PASSES, HELLO),
    ("wrong.c", FAILS, HELLO),
    ("expected.c", "%compile && %run | grep goodbye\n// XFAIL: *", HELLO),
    ("unexpected.c", "%compile && %run\n// XFAIL: *", HELLO),
    ("unsupported.c", "%compile && %run\n// REQUIRES: absent", HELLO),
    (
        "twice.c",
        "%compile '-DWORD=\"one\"' && %run | grep one\n%compile '-DWORD=\"two\"' && %run | grep two",
        WORD,
    ),
    ("rejected.c", "not %compile 2>&1 | FileCheck %s\n// CHECK: undeclared", BROKEN),
    ("broken.c", "%compile && %run", BROKEN),
    ("either.c", "%compile || %compile '-DWORD=\"two\"'\n%run | grep two", WORD),
    ("archive.c", "%cc -c %s -o %t.o\nar rcs %t.a %t.o\n%cc %t.a -o %t\n%t | grep hello", HELLO),
    ("stdin.c", "sed s/hello/piped/ %s | %cc -x c - -o %t\n%t | grep piped", HELLO),
    ("generated.c", "sed s/hello/made/ %s > %t.c\n%cc %t.c -o %t\n%t | grep made", HELLO),
    ("nested.c", "sh -c '%cc %s -o %t'\n%t | grep hello", HELLO),
    ("by-name.c", "sh -c 'gcc %s -o %t'\n%t | grep hello", HELLO),
    ("folder.c", "mkdir -p %t.d && cd %t.d && %cc %s\n./a.out | grep hello", HELLO),
    ("inspected.c", "%compile\nnm %t | grep main", HELLO),
    ("stripped.c", "%compile && strip %t && %t | grep hello", HELLO),
    (
        "shared-folder.c",
        "%cc -c %s\nrm -f own.a\nar q own.a shared-folder.o\n%cc own.a -o %t && %t",
        HELLO,
    ),
    ("side.c", "%cc -c -fstack-usage %s -o %t\ngrep main Output/side.c.su", HELLO),
    ("scripted.c", "sh %S/build.sh %s %t\n%t | grep hello", HELLO),
    ("crash.c", "%compile && not --crash %t", "int main(void) { __builtin_trap(); }"),
];

#[test]
fn run_only_gives_the_verdicts_of_a_full_run_with_every_lit() {
    let sandbox = project(KINDS, &[]);
    sandbox.write("test/build.sh", "gcc \"$1\" -o \"$2\"\n");
    test(&sandbox, &[]).exits(1);
    let full = verdicts(&sandbox);
    assert_eq!(with_verdict(&sandbox, "FAIL"), ["broken.c", "wrong.c"]);
    assert_eq!(with_verdict(&sandbox, "PASS").len(), KINDS.len() - 5);

    let lits = [
        tool("venv/bin/lit").into_string(),
        format!("{LLVM}/build/utils/lit/lit.py"),
        "/usr/bin/lit-22".to_owned(),
        tool("lit-23/bin/lit").into_string(),
    ];
    for lit in lits {
        sandbox.configure(&[&format!("-Dlit={lit}")]);
        let said = test(&sandbox, &["--build-only"]).exits(1).text();
        assert_eq!(with_verdict(&sandbox, "FAIL"), ["broken.c"], "{lit}: {said}");
        assert_eq!(with_verdict(&sandbox, "BUILT").len(), KINDS.len() - 2, "{lit}: {said}");
        take_compiles(&sandbox);
        test(&sandbox, &["--run-only"]).exits(1);
        assert_eq!(verdicts(&sandbox), full, "{lit}");
        assert_eq!(take_compiles(&sandbox), [""; 0], "{lit}");
    }
}

#[test]
fn build_only_runs_no_test() {
    let marks = "#include <stdio.h>\nint main(int n, char **a) { return !fopen(a[1], \"w\"); }\n";
    let lines = "%compile && %t %S/direct\nsh -c '%t %S/indirect'\n%compile -O1\ntouch %S/last";
    let sandbox = project(&[("marks.c", lines, marks)], &[]);
    let count = || fs::read_dir(sandbox.path("test")).unwrap().count() - 2;
    test(&sandbox, &["--build-only"]).ok();
    assert_eq!(count(), 0);
    test(&sandbox, &["--run-only"]).ok();
    assert_eq!(count(), 3);
}

#[test]
fn a_change_is_unresolved_until_just_that_is_compiled_again() {
    let including = |name| format!("#include \"{name}\"\n{HELLO}");
    let outside = tempfile::tempdir().unwrap();
    let far = outside.path().join("far.h");
    fs::write(&far, "").unwrap();
    let searching = "%compile -I%S/first -I%S/second && %run";
    let sandbox = project(
        &[
            ("untouched.c", PASSES, HELLO),
            ("rejected-before.c", "not %compile", BROKEN),
            ("source.c", PASSES, HELLO),
            ("header.c", PASSES, &including("edited.h")),
            ("far-header.c", PASSES, &including(far.to_str().unwrap())),
            ("hidden-header.c", searching, &including("hidden.h")),
            (
                "optional-header.c",
                PASSES,
                &format!("#if __has_include(\"new.h\")\n#endif\n{HELLO}"),
            ),
            ("negated.c", "not %compile", &including("absent.h")),
            ("expected.c", "%compile && not %run\n// XFAIL: *", &including("edited.h")),
        ],
        &[],
    );
    sandbox.write("test/edited.h", "#define A 1\n");
    sandbox.write("test/second/hidden.h", "");
    test(&sandbox, &["--build-only"]).ok();
    test(&sandbox, &["--run-only"]).ok();

    write_test(&sandbox, "source.c", PASSES, &format!("{HELLO}int more;\n"));
    write_test(&sandbox, "never.c", "not %compile", BROKEN);
    // Of the same size and date.
    let date = fs::metadata(sandbox.path("test/edited.h")).unwrap().modified().unwrap();
    let edited = sandbox.write("test/edited.h", "#define A 2\n");
    fs::File::open(edited).unwrap().set_modified(date).unwrap();
    fs::write(&far, "#define B\n").unwrap();
    sandbox.write("test/first/hidden.h", "");
    sandbox.write("test/new.h", "");
    sandbox.write("test/absent.h", "#error\n");
    test(&sandbox, &["--run-only"])
        .exits(1)
        .says("test/edited.h has changed")
        .says("test/first is new")
        .says("never recorded");
    assert_eq!(with_verdict(&sandbox, "PASS"), ["rejected-before.c", "untouched.c"]);
    let unresolved = with_verdict(&sandbox, "UNRESOLVED");
    assert_eq!(unresolved.len(), 8);

    take_compiles(&sandbox);
    test(&sandbox, &["--build-only"]).ok();
    let compiles = take_compiles(&sandbox);
    assert_eq!(compiles.len(), unresolved.len(), "{compiles:#?}");
    test(&sandbox, &["--run-only"]).ok();
}

#[test]
fn a_failure_can_be_rerun_by_hand_with_no_compiler() {
    let sandbox = project(&[("wrong.c", FAILS, HELLO)], &[]);
    test(&sandbox, &["--build-only"]).ok();
    take_compiles(&sandbox);
    let said = test(&sandbox, &["--run-only"]).exits(1).stdout;
    let command = said.lines().find_map(|line| line.strip_prefix("To rerun it: ")).unwrap();
    sandbox.run("sh", &["-c", command]).exits(1).says("CHECK: goodbye");
    assert_eq!(take_compiles(&sandbox), [""; 0]);
}

#[test]
fn trees_that_were_moved_together_still_run() {
    let uses = "#include \"core.h\"\nint main(void) { return core() != 7; }\n";
    let sandbox = project(&[("uses.c", "%compile && %run", uses)], &[]);
    test(&sandbox, &["--build-only"]).ok();
    let elsewhere = Sandbox::new();
    fs::rename(&sandbox.root, &elsewhere.root).unwrap();
    test(&elsewhere, &["--run-only"]).ok();
    assert_eq!(with_verdict(&elsewhere, "PASS"), ["uses.c"]);
}

#[test]
fn a_changed_library_never_passes() {
    let uses = "#include \"core.h\"\nint main(void) { return core() != 7; }\n";
    let sandbox = project(&[("uses.c", "%compile && %run", uses)], &[]);
    test(&sandbox, &["--build-only"]).ok();
    sandbox.write("core.c", "int core(void) { return 7; }\nint more;\n");
    test(&sandbox, &["--run-only"]).exits(1).says("core.c has changed");
    sandbox.offconf(&["build"]).ok();
    test(&sandbox, &["--run-only"]).exits(1).says("libcore.so has changed");
}

#[test]
fn what_cannot_be_split_is_unresolved() {
    let generator = "#include <stdio.h>\nint main(void) { puts(\"int main(void) {}\"); }\n";
    let sandbox = project(
        &[
            ("generator.c", "%compile && %t > %t.c\n%cc %t.c -o %t.2 && %t.2", generator),
            ("script.c", "not sh %S/build.sh %s", BROKEN),
            ("tool.c", "no-such-tool\n// XFAIL: *", HELLO),
        ],
        &[],
    );
    sandbox.write("test/build.sh", ". ${0%.sh}.steps\n");
    sandbox.write("test/build.steps", "gcc -fsyntax-only \"$1\"\n");
    test(&sandbox, &["--build-only"]).ok();
    test(&sandbox, &["--run-only"]).exits(1).says("no-such-tool");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED").len(), 3);
}

#[test]
fn a_killed_compiler_and_a_damaged_record_satisfy_nothing() {
    let sandbox = project(&[("negated.c", "not %compile", HELLO), ("plain.c", PASSES, HELLO)], &[]);
    sandbox.script("bin/cc", "case $* in *negated.c*) kill -KILL $$;; esac\nexec gcc \"$@\"");
    test(&sandbox, &["--build-only"]).exits(1).says("was killed");
    let record = "$(grep -l plain.c build/test/unit/*/recorded/*/*/record.json)";
    sandbox.run("sh", &["-c", &format!("truncate -s 100 $(dirname {record})/0")]).ok();
    test(&sandbox, &["--run-only"]).exits(1).says("is damaged");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED"), ["negated.c", "plain.c"]);
    test(&sandbox, &["--build-only", "--filter", "plain"]).ok();
    test(&sandbox, &["--run-only", "--filter", "plain"]).ok();
}

#[test]
fn a_suite_with_its_own_config_and_bash_splits_too() {
    let config = "import lit.formats\nconfig.suffixes = ['.c']\n\
        config.test_format = lit.formats.ShTest(True)\n\
        config.substitutions.append(('%build', config.test_c_compiler))\n";
    let lines = "for n in 1 2; do %build -O$n %s -o %t.$n; done\n%t.1 && %t.2 | grep hello && %build -c %s -o %t.o\n\
        %build -E %s | grep -c puts";
    let sandbox = project(&[("loop.c", lines, HELLO), ("no.c", "! %build %s", BROKEN)], &[]);
    sandbox.write("test/lit.cfg", config);
    test(&sandbox, &["--build-only"]).ok();
    take_compiles(&sandbox);
    test(&sandbox, &["--run-only"]).ok();
    assert_eq!(take_compiles(&sandbox), [""; 0]);
    write_test(&sandbox, "no.c", "! %build %s", HELLO);
    test(&sandbox, &["--run-only"]).exits(1);
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED"), ["no.c"]);
}

#[test]
fn a_header_that_only_device_code_reads_counts() {
    let code = "#ifdef __NVPTX__\n#include \"device.h\"\n#endif\n\
        int main(void) {\n#pragma omp target\n{}\n}\n";
    let sandbox = Sandbox::with(&[("test/device.h", "")]);
    write_test(&sandbox, "old.c", "%compile -c\n// UNSUPPORTED: sm_90", code);
    let cuda = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
    sandbox.configure(&["--suite", "test", "-Dclang=clang-19", "-Darch=sm_80;sm_90", &cuda]);
    let build = || test(&sandbox, &["nvptx64-nvidia-cuda", "--build-only"]);
    // It is compiled, since the nodes with sm_80 will want it.
    build().ok();
    assert_eq!(with_verdict(&sandbox, "BUILT"), ["old.c"]);
    sandbox.write("test/device.h", "#error edited\n");
    build().exits(1).says("edited");
}
