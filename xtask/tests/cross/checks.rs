//! Checks share runs, stay fresh, and never take a fault for an answer.

use crate::assert_that::assert_that;
use crate::support::Sandbox;
use crate::{library, programs_started, project, set_manifest};

fn answer(sandbox: &Sandbox, name: &str) -> String {
    sandbox.configure(&[])["checks"][name].as_str().unwrap().to_owned()
}

fn count(programs: &[String], name: &str) -> usize {
    programs.iter().filter(|program| *program == name).count()
}

#[test]
fn many_checks_share_few_runs_and_are_not_asked_twice() {
    let headers =
        "stdio.h stdlib.h signal.h sys/mman.h poll.h windows.h io.h mach/mach.h".split(' ');
    let symbols = "getenv abort kqueue EXIT_FAILURE".split(' ');
    let flags = "-Wall -Wextra -Wthread-safety -fno-common -fdata-sections".split(' ');
    let checks = (headers.map(|name| format!("header = {name:?}")))
        .chain(symbols.map(|name| format!("symbol = {name:?}, headers = [\"stdlib.h\"]")))
        .chain(flags.map(|name| format!("flag = {name:?}")))
        .chain(
            ["mmap", "getpid"].map(|name| format!("symbol = {name:?}, headers = [\"unistd.h\"]")),
        )
        .chain(["long", "short"].map(|name| format!("sizeof = {name:?}")));
    let lines: String =
        checks.enumerate().map(|(at, check)| format!("C{at} = {{ {check} }}\n")).collect();
    let sandbox = project(&format!("[checks]\n{lines}"));
    let cold = programs_started(&sandbox);
    assert_eq!(["cc1", "as", "ld"].map(|name| count(&cold, name)), [6, 2, 1], "{cold:?}");

    assert_eq!(programs_started(&sandbox), [""; 0]);
    set_manifest(&sandbox, &format!("# edited\n[checks]\n{lines}"));
    assert_eq!(programs_started(&sandbox), [""; 0]);
    set_manifest(&sandbox, &format!("[checks]\n{lines}NEW = {{ header = \"elf.h\" }}"));
    assert_eq!(count(&programs_started(&sandbox), "cc1"), 1);
}

#[test]
fn a_symbol_counts_only_under_its_own_headers_when_many_are_read_together() {
    let cases = [
        ("getenv", "stdlib.h", "1"),
        ("getenv", "stdio.h", ""),
        ("O_CLOEXEC", "fcntl.h", "1"),
        ("O_CLOEXEC", "unistd.h", ""),
        // stdio.h declares it, and unistd.h only for X/Open.
        ("ctermid", "stdio.h", "1"),
        ("ctermid", "unistd.h", ""),
        // The second gets them from files that the first has read already.
        ("kill", "signal.h", "1"),
        ("kill", "sys/wait.h", "1"),
        ("stdout", "stdio.h", "1"),
        ("size_t", "stdlib.h", ""),
        ("kqueue", "unistd.h", ""),
        ("__GNUC__", "stdlib.h", "1"),
    ];
    let line = |(at, (symbol, header, _))| {
        format!("C{at} = {{ symbol = '{symbol}', headers = ['{header}'] }}\n")
    };
    let lines: String = cases.into_iter().enumerate().map(line).collect();
    let plan = project(&format!("[checks]\n{lines}")).configure(&[]);
    for (at, (symbol, header, answer)) in cases.into_iter().enumerate() {
        assert_eq!(plan["checks"][format!("C{at}")], answer, "{symbol} in {header}");
    }
}

#[test]
fn a_header_that_hides_a_standard_one_is_tried_alone() {
    let mut sandbox =
        project("[checks]\nA = { header = \"inttypes.h\" }\nB = { header = \"poll.h\" }");
    sandbox.write("first/poll.h", "uint8_t poll_byte(void);\n");
    sandbox.set("CPATH", sandbox.path("first"));
    assert_eq!([answer(&sandbox, "A"), answer(&sandbox, "B")], ["1", ""]);
}

#[test]
fn headers_that_come_change_and_go_are_noticed() {
    let mut sandbox = project("[checks]\nS = { symbol = \"FEATURE\", headers = [\"a/top.h\"] }");
    sandbox.set("CFLAGS", format!("-I{0}/early -isystem '{0}/late é'", sandbox.root));
    let install = |name: &str, text: &str| {
        sandbox.run("touch", &["-d", "2001-01-01", sandbox.write(name, text).as_str()]).ok();
    };
    assert_eq!(answer(&sandbox, "S"), "");
    install("late é/b/other.h", "");
    install("late é/c/other.h", "");
    install(
        "late é/a/top.h",
        "#include <b/inner.h>\n#if __has_include(<c/extra.h>)\n#define FEATURE\n#endif\n",
    );
    assert_eq!(answer(&sandbox, "S"), "");
    install("late é/b/inner.h", "#define FEATURE\n");
    assert_eq!(answer(&sandbox, "S"), "1");
    install("late é/b/inner.h", "#define NOTHING\n");
    assert_eq!(answer(&sandbox, "S"), "");
    install("late é/c/extra.h", "");
    assert_eq!(answer(&sandbox, "S"), "1");
    install("early/b/other.h", "");
    assert_eq!(answer(&sandbox, "S"), "1");
    install("early/b/inner.h", "#error hidden\n");
    assert_eq!(answer(&sandbox, "S"), "");
}

#[test]
fn libraries_that_come_and_change_are_noticed() {
    let mut sandbox = project("[checks]\nF = { function = \"newer\", libraries = [\"thing\"] }");
    sandbox.write("lib/other", "");
    sandbox.set("LIBRARY_PATH", sandbox.path("lib"));
    assert_eq!(answer(&sandbox, "F"), "");
    library(&sandbox, "gcc", "lib/libthing.so", "newer");
    assert_eq!(answer(&sandbox, "F"), "1");
    library(&sandbox, "gcc", "lib/libthing.so", "older");
    assert_eq!(answer(&sandbox, "F"), "");
}

#[test]
fn a_fault_behind_the_driver_is_an_error_and_is_not_remembered() {
    let faults = [
        ("cc1", "kill -9 $$", "Killed signal terminated program cc1"),
        ("cc1", "kill -SEGV $$", "Segmentation fault"),
        ("as", "echo 'as: Fatal error: x.o: No space left on device' >&2; exit 1", "No space left"),
        ("as", "exit 1", "gave no reason"),
        ("cc1", "echo 'no licence is free' >&2; exit 1", "said: no licence is free"),
        ("ld", "kill -9 $$", "terminated with signal 9"),
        ("cc1", "sleep 30", "did not finish"),
    ];
    for (tool, fault, said) in faults {
        let sandbox = project("[checks]\nH = { header = \"stdio.h\" }");
        let real = sandbox.run("gcc", &[&format!("-print-prog-name={tool}")]).ok().stdout;
        let (real, marker) = (real.trim(), sandbox.write("faulty", ""));
        let body = format!(
            "case \"$*\" in *check[0-9]*) if [ -e {marker} ]; then {fault}; fi;; esac\nexec {real} \"$@\""
        );
        sandbox.script(&format!("tools/{tool}"), &body);
        let flags = format!("-Dcflags=-B{}/", sandbox.path("tools"));
        let limit =
            if fault.starts_with("sleep") { "-Dprobe-timeout=2" } else { "-Dprobe-timeout=60" };
        sandbox.offconf(&["configure", &flags, limit]).exits(1).says(said);
        std::fs::remove_file(marker).unwrap();
        assert_eq!(sandbox.configure(&[&flags, "-Dprobe-timeout=60"])["checks"]["H"], "1");
    }
}

#[test]
fn a_warning_about_the_users_flag_turns_no_other_flag_down() {
    let sandbox = project("[checks]\nA = { flag = \"-Wall\" }\nB = { flag = \"-Wbogus\" }");
    let checks = &sandbox.configure(&["-Dcc=clang-19", "-Dcflags=-Wlogical-op"])["checks"];
    assert_eq!([&checks["A"], &checks["B"]], ["1", ""]);
    assert_that(sandbox.read("build/.offconf/configure.log"), |it| {
        it.contains("check B: no: warning: unknown")
    });
}

#[test]
fn a_cross_check_does_not_see_the_headers_of_this_machine() {
    let sandbox = project(
        r##"[checks]
        HEADER = { header = "zlib.h" }
        FLAGGED = { header = "zlib.h", flags = ["-O1"], libraries = ["m"] }
        SYMBOL = { symbol = "Z_OK", headers = ["zlib.h"] }
        SIZE = { sizeof = "uLong", headers = ["zlib.h"] }
        SOURCE = { compiles = "#include <zlib.h>" }
        ASKED = { compiles = "#if !__has_include(<zlib.h>)\n#error\n#endif" }
        CXX = { header = "zlib.h", language = "c++" }
        OWN = { symbol = "mmap", headers = ["sys/mman.h", "stddef.h"] }
        OWN_CXX = { header = "vector", language = "c++" }"##,
    );
    let passed = |args: &[&str]| {
        let plan = sandbox.configure(&[args, &["--fresh"]].concat());
        let checks = plan["checks"].as_object().unwrap().iter();
        checks.filter(|(_, value)| *value != "").map(|(name, _)| name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(passed(&[]).len(), 9);
    for compiler in ["-Dcc=aarch64-linux-gnu-gcc", "-Dcc=clang-19"] {
        assert_eq!(passed(&["--target", "aarch64", compiler]), ["OWN", "OWN_CXX"], "{compiler}");
    }
}

#[test]
fn mistakes_in_checks_are_reported_together() {
    let sandbox = project(
        "[checks]\nA = {}\nB = { header = \"<a.h>\" }\nC = { symbol = \"a b\" }\n\
         D = { flag = \"-x\", sizeof = \"int\" }\nE = { function = \"f\", headers = [\"a.h\"] }\n\
         F = { flag = \"'\" }\nG = { header = \"a.h\", dependencies = [\"nobody\"] }",
    );
    (sandbox.offconf(&["configure"]).exits(1))
        .says("check `A` asks 0 questions")
        .says("`<a.h>` is not a header's name")
        .says("`a b` is not the name of a symbol")
        .says("check `D` asks 2 questions")
        .says("a `function` check includes no headers")
        .says("quote that is not closed")
        .says("no dependency `nobody`");
}
