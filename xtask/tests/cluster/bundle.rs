//! `offconf bundle` and its `./run`.

use std::fs;

use crate::suite::{
    ARM_FILECHECK, FAILS, HELLO, PASSES, arm_project, project, test, verdicts, with_verdict,
    write_test,
};
use crate::support::{LLVM, Run, Sandbox, tool};

const USES_CORE: &str = "#include \"core.h\"\nint main(void) { return core() != 7; }\n";

/// Runs a bundle on a node that lacks the project, the compilers, LLVM's libraries and lit.
fn run_far_away(node: &Sandbox, built_in: &Sandbox, run: &str, args: &[&str]) -> Run {
    let hide = format!(
        "for folder in '{}' '{}' {LLVM} /usr/lib/gcc /usr/include; do
           mount -t tmpfs none \"$folder\" || exit; done
         for file in /usr/bin/gcc /usr/lib/*/libLLVM.so.19.1 /usr/lib/*/libz3.so.4; do
           mount --bind /dev/null $file || exit; done
         exec \"$@\" --results results.json",
        built_in.root,
        tool("venv"),
    );
    node.run_on_node("far", "sh", &[&["-c", &hide, "sh", run], args].concat())
}

fn names_in(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.run("find", &[folder, "-printf", "%P\\n"]).ok().stdout
}

#[test]
fn the_starter_has_the_same_verdicts_in_full_split_and_where_only_python_is() {
    let mut sandbox = Sandbox::starter();
    sandbox.set("OMP_PRIVATE_NOTE", "for-my-eyes-only");
    let cuda = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
    sandbox.configure(&["-Dclang=clang-19", "-Darch=sm_90", "-Dplugin.amdgpu=off", &cuda]);
    let node = Sandbox::new();
    test(&sandbox, &["x86_64-pc-linux-gnu"]).ok();
    let full = verdicts(&sandbox);
    let out = node.path("packed");
    let targets = ["x86_64-pc-linux-gnu", "plugins/nvptx64-nvidia-cuda"];
    sandbox.offconf(&[&["bundle", "-o", out.as_str()][..], &targets].concat()).ok();
    test(&sandbox, &["x86_64-pc-linux-gnu", "--run-only"]).ok();
    assert_eq!(verdicts(&sandbox), full);

    let (packed, out) = (out, node.path("another placé"));
    fs::rename(packed, &out).unwrap();
    let names = names_in(&node, out.as_str());
    for wanted in ["lib/libLLVM.so.19.1", "libstarter_cuda.so", "sm_90", "bin/FileCheck"] {
        assert!(names.contains(wanted), "{wanted} is not in:\n{names}");
    }
    for unwanted in ["libcuda.so", "libc.so", "libm.so", "ld-linux", "runtime.c"] {
        assert!(!names.contains(unwanted), "{unwanted} is in:\n{names}");
    }
    node.run("grep", &["-rl", "for-my-eyes-only", out.join("build").as_str()]).exits(1);

    let run = out.join("run");
    run_far_away(&node, &sandbox, run.as_str(), &["host"]).ok().says("libcuda.so.1 is missing");
    assert_eq!(verdicts(&node), full);
    let passed = with_verdict(&node, "PASS");
    assert!(["on_device.c", "sum.c"].iter().all(|name| passed.iter().any(|one| one == name)));
    run_far_away(&node, &sandbox, run.as_str(), &["cuda"]).exits(1).says("not run");
    // The node's own OpenMP runtime must not be loaded beside the bundle's. As on another CPU,
    // offconf cannot start.
    node.run("chmod", &["-x", out.join("bin/offconf").as_str()]).ok();
    node.run(&run, &["host", "--results", "results.json"]).ok();
    assert_eq!(verdicts(&node), full);
}

#[test]
fn archives_are_equal_for_equal_tests_and_run_from_any_path() {
    let shared = "%cc -shared -fPIC -DLIB %s -o %t.d/libown.so\n\
        %cc %s -L%t.d -lown -Wl,-rpath,%t.d -o %t && %t";
    let own = "int own(void)\n#ifdef LIB\n{ return 0; }\n#else\n; int main(void) { return own(); }\n#endif\n";
    let sandbox = project(
        &[
            ("core.c", "%compile && %run", USES_CORE),
            ("own-library.c", &format!("mkdir -p %t.d\n{shared}"), own),
            ("data.c", "%compile && %run | diff - %S/../data/expected", HELLO),
            ("path.c", "%compile -DPATH=%S && %run", HELLO),
            ("wrong.c", FAILS, HELLO),
        ],
        &[],
    );
    sandbox.write("data/expected", "hello\n");
    sandbox.write("test/.env", "TOKEN=1\n");
    sandbox.offconf(&["bundle", "-o", "one/b.tar"]).ok();
    sandbox.offconf(&["test"]).exits(1);
    sandbox.run("touch", &["test/core.c"]).ok();
    sandbox.offconf(&["bundle", "-o", "two/b.tar"]).ok();
    sandbox.run("cmp", &["one/b.tar", "two/b.tar"]).ok();

    let node = Sandbox::new();
    let place = node.write("it's: 100%/note", "").with_file_name("");
    node.run("tar", &["-xf", sandbox.path("one/b.tar").as_str(), "-C", place.as_str()]).ok();
    assert!(!names_in(&node, ".").contains(".env"));
    let run = run_far_away(&node, &sandbox, place.join("b/run").as_str(), &[]);
    let said = run.exits(1).says("compiled in").text();
    let codes = Vec::from_iter(verdicts(&node).into_values());
    assert_eq!(codes, ["PASS", "PASS", "PASS", "UNRESOLVED", "FAIL"], "{said}");
}

#[test]
fn run_names_what_is_missing_changed_or_too_old() {
    let sandbox = project(&[("plain.c", PASSES, HELLO)], &[]);
    sandbox.offconf(&["bundle", "-o", "b"]).ok();
    let run = || sandbox.run(sandbox.path("b/run"), &[]);
    run().ok();
    sandbox.offconf(&["bundle", "-o", "b"]).ok();

    sandbox.write("b/source/test/plain.c", sandbox.read("test/plain.c") + "int more;\n");
    run().exits(1).says("plain.c has changed");
    fs::remove_file(sandbox.path("b/build/lib/libcore.so")).unwrap();
    run().exits(1).says("build/lib/libcore.so is missing");
    sandbox.write("b/offconf-bundle.json", r#"{"format": 99}"#);
    run().exits(1).says("format 99");
    sandbox.offconf(&["bundle", "-o", "b"]).exits(1).says("format 99");
    let mut bare = sandbox.command(sandbox.path("b/run"), &[]);
    Run::of(bare.env("PATH", "/nowhere")).exits(1).says("python3 is missing");

    // A program from a build node with a later C library.
    sandbox.write("later/map", "GLIBC_9.9 { global: core; };");
    let later = "-shared -Iinclude core.c -o later/libm.so -Wl,-soname,libm.so.6,--version-script=later/map";
    sandbox.run("gcc", &later.split(' ').collect::<Vec<_>>()).ok();
    let lines = "%cc -I%S/../include %s %S/../later/libm.so -o %t && not %t";
    write_test(&sandbox, "later.c", lines, USES_CORE);
    sandbox.offconf(&["bundle", "-o", "c"]).ok();
    sandbox
        .run(sandbox.path("c/run"), &[])
        .exits(1)
        .says("need GLIBC_9.9, and this node has glibc");
}

#[test]
fn a_bundle_for_another_cpu_holds_that_cpus_tools() {
    let sandbox = arm_project(&[("core.c", "%compile && %run", USES_CORE)]);
    let tool = sandbox.path(ARM_FILECHECK);
    fs::rename(&tool, sandbox.path("aside")).unwrap();
    sandbox.offconf(&["bundle", "-o", "b"]).exits(1).says("FileCheck as a binary for aarch64");
    assert!(!sandbox.path("b").exists());

    fs::rename(sandbox.path("aside"), &tool).unwrap();
    sandbox.offconf(&["bundle", "-o", "b"]).ok();
    let machines = "find b -type f -exec readelf -h {} + 2>/dev/null | grep Machine: | sort -u";
    let machines = sandbox.run("sh", &["-c", machines]).ok().stdout;
    assert_eq!(machines.split_whitespace().collect::<Vec<_>>(), ["Machine:", "AArch64"]);
    sandbox.run(sandbox.path("b/run"), &[]).exits(1).says("built for aarch64, and this node is");
}
