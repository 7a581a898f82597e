//! What a recorded compile read and wrote, however it came to.

use std::fs;

use crate::suite::{HELLO, PASSES, project, take_compiles, test, with_verdict, write_test};
use crate::support::{OFFCONF, Sandbox};

const BY_MACRO: &str = "#define H \"h.h\"\n#include H\nint main(void) { return V; }\n";
const CALLS: &str = "int v(void);\nint main(void) { return v(); }\n";
const RETURNS: &str = "int main(void) { return V; }\n";

/// Each reads `V` from the folder `i`, by a way that no flag or depfile shows.
const READERS: &[(&str, &str, &str)] = &[
    ("depfile.c", "gcc %s -I%S/../i -MMD -MF %t.dep -o %t && %t", BY_MACRO),
    ("dash-H.c", "%compile -H -I%S/../i && %run", BY_MACRO),
    ("no-variables.c", "sh -c 'env -i PATH=/usr/bin %compile -I%S/../i' && %run", BY_MACRO),
    ("thin.c", "%compile -L%S/../i -lthin && %run", CALLS),
    ("script.c", "%compile -L%S/../i -lscript && %run", CALLS),
    ("nested.c", "%compile @%S/../i/1.rsp && %run", RETURNS),
    ("specs.c", "%compile -specs=%S/../i/outer.specs && %run", RETURNS),
    ("lto.c", "%compile -flto=2 -I%S/../i && %run", BY_MACRO),
    ("link.c", "%compile -I%S/../current && %run", BY_MACRO),
    (
        "assembler.c",
        "%compile -Wa,-I%S/../i && %run",
        "__asm__(\".include \\\"a.inc\\\"\");\nextern int V;\nint main(void) { return V; }\n",
    ),
];

fn set_v(sandbox: &Sandbox, v: u8) {
    sandbox.write("i/h.h", format!("#define V {v}\n"));
    sandbox.write("i/2.rsp", format!("-DV={v}\n"));
    sandbox.write("i/inner.specs", format!("*cpp:\n+ -DV={v}\n"));
    sandbox.write("i/a.inc", format!(".data\n.globl V\nV: .long {v}\n.text\n"));
    sandbox.write("i/v.c", format!("int v(void) {{ return {v}; }}\n"));
    sandbox.run("gcc", &["-c", "i/v.c", "-o", "i/v.o"]).ok();
    sandbox.link("current", format!("v{v}"));
}

#[test]
fn every_file_that_a_tool_read_counts() {
    let sandbox = project(READERS, &[]);
    let inputs = sandbox.path("i");
    sandbox.write("v0/h.h", "#define V 0\n");
    sandbox.write("v1/h.h", "#define V 1\n");
    sandbox.write("i/1.rsp", format!("@{inputs}/2.rsp\n"));
    sandbox.write("i/outer.specs", format!("%include <{inputs}/inner.specs>\n"));
    sandbox.write("i/libscript.so", format!("INPUT({inputs}/v.o)\n"));
    set_v(&sandbox, 0);
    sandbox.run("sh", &["-c", "cd i && ar rcT libthin.a v.o"]).ok();
    test(&sandbox, &["--build-only"]).ok();
    test(&sandbox, &["--run-only"]).ok();

    set_v(&sandbox, 1);
    test(&sandbox, &["--run-only"]).exits(1).says("i/2.rsp has changed");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED").len(), READERS.len());
    test(&sandbox, &["--build-only"]).ok();
    test(&sandbox, &["--run-only"]).exits(1);
    assert_eq!(with_verdict(&sandbox, "FAIL").len(), READERS.len());
}

#[test]
fn a_config_that_sets_a_compilers_variable_counts() {
    let sandbox = project(&[("sub/a.c", "%compile && %run", BY_MACRO)], &[]);
    let set = |v: u8| {
        let folder =
            sandbox.write(&format!("v{v}/h.h"), format!("#define V {v}\n")).with_file_name("");
        sandbox
            .write("test/sub/lit.local.cfg", format!("config.environment['CPATH'] = '{folder}'\n"));
    };
    set(0);
    test(&sandbox, &["--build-only"]).ok();
    set(1);
    test(&sandbox, &["--run-only"]).exits(1).says("lit.local.cfg has changed");
}

#[test]
fn another_node_sees_a_change_in_what_it_shares_and_may_differ_elsewhere() {
    let sandbox = project(&[("a.c", "%compile -I/opt/include && %run", BY_MACRO)], &[]);
    let header = sandbox.write("../opt/include/h.h", "#define V 0\n");
    let on_node = |node: &str, mount: &str, half: &str| {
        let script = format!("mount {mount} /opt && exec \"$@\"");
        sandbox.run_on_node(node, "sh", &["-c", &script, "sh", OFFCONF, "test", half])
    };
    sandbox.offconf(&["build"]).ok();
    on_node("login", "--bind ../opt", "--build-only").ok();
    fs::hard_link(&header, sandbox.path("../backup")).unwrap();
    on_node("gpu", "--bind ../opt", "--run-only").ok();
    // Of the same size and date.
    let date = fs::metadata(&header).unwrap().modified().unwrap();
    fs::write(&header, "#define V 1\n").unwrap();
    fs::File::open(header).unwrap().set_modified(date).unwrap();
    on_node("gpu", "--bind ../opt", "--run-only").exits(1).says("/opt/include/h.h has changed");
    on_node("gpu", "-t tmpfs none", "--run-only").ok();
}

#[test]
fn a_replay_writes_only_where_tests_run() {
    let sandbox = project(
        &[
            ("saved.c", "%compile && %run", HELLO),
            ("beside.c", "%cc -c %s -o %S/beside.o", HELLO),
            (
                "led-astray.c",
                "%compile && %t %t.d %S\nmkdir -p %t.d\n%cc -c %s -o %t.d/mine",
                LINKS,
            ),
        ],
        &[],
    );
    // An editor saves the test while it is being compiled, and the user then undoes that.
    let original = sandbox.read("test/saved.c");
    sandbox.script(
        "bin/cc",
        "gcc \"$@\" || exit\ncase $* in *saved.c*) echo >ready; read x <go;; esac",
    );
    let work = sandbox.path("build/test/unit/x86_64-pc-linux-gnu");
    sandbox.offconf(&["build"]).ok();
    sandbox.run("mkfifo", &[work.join("ready").as_str(), work.join("go").as_str()]).ok();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            fs::read(work.join("ready")).unwrap();
            sandbox.write("test/saved.c", format!("{original}// half typed\n"));
            fs::write(work.join("go"), "\n").unwrap();
        });
        test(&sandbox, &["--build-only"]).exits(1).says("changed while it ran").says("beside.o");
    });
    sandbox.write("test/saved.c", &original);
    sandbox.write("test/beside.o", "mine");
    sandbox.write("test/mine", "mine");

    test(&sandbox, &["--run-only"]).exits(1).says("a replay writes only under");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED").len(), 3);
    assert_eq!(sandbox.read("test/saved.c"), original);
    assert_eq!([sandbox.read("test/beside.o"), sandbox.read("test/mine")], ["mine"; 2]);
}

/// Makes its first argument a link to its second.
const LINKS: &str =
    "#include <unistd.h>\nint main(int n, char **a) { return symlink(a[2], a[1]); }\n";

#[test]
fn what_cannot_be_observed_is_not_guessed() {
    let sandbox = project(&[("a.c", PASSES, HELLO)], &[]);
    write_test(&sandbox, "native.c", "%compile -march=native && %run", HELLO);
    write_test(&sandbox, "piped.c", "bash -c 'gcc -x c <(echo) -fsyntax-only'", "");
    test(&sandbox, &["--build-only"]).exits(1).says("-march=native").says("is a pipe");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED"), ["native.c", "piped.c"]);

    // A process can have only one tracer, which stands in here for a node that allows none.
    write_test(&sandbox, "a.c", "not %compile", HELLO);
    take_compiles(&sandbox);
    let traced = ["-f", "-o/dev/null", "-etrace=none", OFFCONF, "test", "--build-only"];
    sandbox.run("strace", &traced).exits(1).says("forbids ptrace");
    assert_eq!(take_compiles(&sandbox), [""; 0]);
}

#[test]
fn an_interrupted_build_ends_quietly_and_records_nothing() {
    let sandbox = project(&[("a.c", "not %compile", HELLO)], &[]);
    let pid = sandbox.path("pid");
    sandbox.script(
        "bin/cc",
        &format!(
            "case $* in *test/a.c*) kill -INT $(cat '{pid}'); sleep 600;; esac\nexec gcc \"$@\""
        ),
    );
    let start = "echo $$ >pid; exec \"$0\" test --build-only";
    sandbox.run("sh", &["-c", start, OFFCONF]).exits(130).never_says("Traceback");
    test(&sandbox, &["--run-only"]).exits(1).says("never recorded");
}
