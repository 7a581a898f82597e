//! What a bundle holds, and that its tests give the verdicts of a full run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::suite::{HELLO, PASSES, project, test, verdicts, with_verdict, write_test};
use crate::support::Sandbox;

const OWN: &str = "#ifdef V\nint own(void) { return V; }\n#else\nint own(void);\nint main(void) { return own(); }\n#endif\n";

/// Holds a library with an rpath among its data, as clang embeds code for host offloading.
const EMBEDS: &str = "#ifndef V\n\
    __asm__(\".section .rodata; .incbin \\\"Output/embeds.c.tmp.so\\\"; .text\");\n\
    int main(void) {}\n#endif\n";

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777
}

fn run(sandbox: &Sandbox, bundle: &str) -> crate::support::Run {
    sandbox.run(sandbox.path(bundle).join("run"), &["--results", "results.json"])
}

#[test]
fn files_travel_however_a_test_names_them() {
    let lines = [
        ("hidden.c", "not grep hello %S/Inputs/.rc"),
        ("quoted.c", "not grep hello \"%S\"/../data/quoted"),
        ("space.c", "grep hello \"%S/../data/a b\""),
        ("through.c", "grep hello %S/../way/../data/through"),
        ("empty.c", "test -d %S/Inputs/empty"),
        ("link.c", "test -L %S/Inputs/link && grep hello %S/Inputs/link"),
        ("redirect.c", "grep hello < %S/../data/redirect"),
        ("glob.c", "grep hello %S/../data/glob*"),
        ("nested.c", "sh -c 'grep hello %S/../data/nest*'"),
        ("relative.c", "cd %S && grep hello ../data/relative"),
        ("variable.c", "sh -c 'grep hello $DATA'"),
        ("beside.c", "grep hello %S/../../beside"),
        ("imported.c", "grep hello %imported"),
        ("script.c", "sh %S/reads.sh"),
        ("absent.c", "not cat %S/absent"),
    ];
    let sandbox = project(&lines.map(|(name, line)| (name, line, "")), &[]);
    let data = ["quoted", "a b", "through", "linked", "redirect", "glob1", "nested", "relative"];
    for name in data.iter().chain(&["script", "variable", "imported", "spelt", "unused"]) {
        sandbox.write(&format!("data/{name}"), "hello\n");
    }
    for name in ["test/Inputs/.rc", "../beside", "way/unused"] {
        sandbox.write(name, "hello\n");
    }
    sandbox.link("test/Inputs/link", "../../data/linked");
    fs::create_dir(sandbox.path("test/Inputs/empty")).unwrap();
    write_test(&sandbox, "spelt.c", &format!("grep hello {}", sandbox.path("data/spelt")), "");
    sandbox.write("test/reads.sh", "grep hello \"$(dirname \"$0\")/../data/script\"\n");
    sandbox.write("python/helper.py", "NAME = 'imported'\n");
    let config = "import os, sys\ntop = os.path.dirname(config.test_source_root)\n\
        sys.path.append(top + '/python')\nimport helper\n\
        config.environment['DATA'] = top + '/data/variable'\n\
        config.substitutions.append(('%imported', top + '/data/' + helper.NAME))\n";
    sandbox.write("test/lit.cfg", config);
    test(&sandbox, &[]).exits(1);
    let full = verdicts(&sandbox);
    assert_eq!(with_verdict(&sandbox, "FAIL"), ["hidden.c", "quoted.c"]);

    sandbox.offconf(&["bundle", "-o", "b"]).ok().never_says("warning");
    sandbox.run("rm", &["-r", "data", "test", "python", "../beside"]).ok();
    run(&sandbox, "b").exits(1);
    assert_eq!(verdicts(&sandbox), full);
    assert_eq!(sandbox.run("find", &["b", "-name", "unused"]).ok().stdout, "");
}

#[test]
fn a_config_may_point_the_compiler_beside_the_suite() {
    let config = "import os\nconfig.substitutions.append(('%inc', \
        os.path.dirname(config.test_source_root) + '/inc'))\n";
    let sandbox = Sandbox::with(&[("inc/h.h", "#define R 0\n"), ("test/lit.cfg", config)]);
    write_test(
        &sandbox,
        "a.c",
        "gcc -I%inc %s -o %t && %t",
        "#include \"h.h\"\nint main() { return R; }\n",
    );
    sandbox.configure(&["--suite", "test", "-Dvariants=none", "-Dclang=clang-19"]);
    sandbox.offconf(&["bundle", "host", "-o", "b"]).ok();
    run(&sandbox, "b").ok();
}

#[test]
fn private_files_travel_only_if_a_test_names_them() {
    let mut sandbox = project(
        &[
            ("named.c", "grep x %S/Inputs/named.key %S/Inputs/fetched %S/out/named", ""),
            ("folder.c", "not grep -r SECRET %S/Inputs/keys", ""),
            ("unnamed.c", "not sh %S/reads.sh", ""),
            ("glob.c", "not sh -c 'cat %S/*.pem'", ""),
            ("off/on.c", "true", ""),
            ("compiled.c", "%compile && %run", &format!("#include \"local.h\"\n{HELLO}")),
        ],
        &[],
    );
    sandbox.set("CUDA_HOME", "/SECRET");
    sandbox.set("LD_LIBRARY_PATH", "/SECRET");
    let secrets =
        ["test/own", "test/Inputs/keys/own", "test/closed/open", "test/a.pem", "test/.env"];
    for name in secrets.iter().chain(&["test/ignored/file", "../home/key", "private/key"]) {
        sandbox.write(name, "SECRET\n");
    }
    for name in ["test/Inputs/named.key", "test/Inputs/fetched", "../home/named", "test/.style"] {
        sandbox.write(name, "x\n");
    }
    sandbox.write("test/reads.sh", "cd \"$(dirname \"$0\")\" && test -e a.pem\n");
    let config =
        "import os\nconfig.unsupported = not os.path.exists(config.test_source_root + '/own')\n";
    sandbox.write("test/off/lit.local.cfg", config);
    sandbox.write("test/local.h", "// SECRET\n");
    sandbox.write(".gitignore", "build\n*.pem\nignored/\nfetched\nlocal.h\n");
    sandbox.link("test/out", "../../home");
    sandbox.link("test/in", "../private/key");
    let prepare = "git init -q && git add test/.style && chmod 640 test/.style && chmod 700 test/closed private \
        && chmod 600 test/own test/Inputs/keys/own test/Inputs/named.key";
    sandbox.run("sh", &["-c", prepare]).ok();

    sandbox
        .offconf(&["bundle", "-o", "b"])
        .ok()
        .says("test/Inputs/named.key: only its owner can read it")
        .says("test/Inputs/fetched: git ignores it")
        .says("test/out/named: a link leads out of the project")
        .says("folder.c will be unresolved");
    let found = sandbox.run("grep", &["-rl", "SECRET", "b/source", "b/build/test"]).ok().stdout;
    assert_eq!(found, "b/source/test/folder.c\n");
    assert_eq!(mode(&sandbox, "b/source/test/Inputs/named.key"), 0o600);
    assert_eq!(mode(&sandbox, "b/source/test/.style"), 0o640);
    run(&sandbox, "b").exits(1).says("keys/own is not in the bundle");
    assert_eq!(with_verdict(&sandbox, "PASS"), ["compiled.c", "named.c"]);
    assert_eq!(
        with_verdict(&sandbox, "UNRESOLVED"),
        ["folder.c", "glob.c", "off/on.c", "unnamed.c"]
    );

    sandbox.offconf(&["bundle", "-o", "b.tar"]).ok();
    assert_eq!(mode(&sandbox, "b.tar"), 0o600);
}

#[test]
fn a_tests_own_libraries_come_from_the_bundle() {
    let library = "%cc -shared -fPIC -DV=0 %s -o";
    let searched = |folder: &str, v: u8, tags: &str| {
        format!(
            "mkdir -p {folder} && %cc -shared -fPIC -DV={v} %s -o {folder}/libown.so\n\
             %cc %s -L{folder} -lown -Wl,-rpath,{folder},--{tags}-new-dtags -o {folder}.run\n"
        )
    };
    let twins = searched("%t.a", 0, "enable") + &searched("%t.b", 1, "disable");
    let opens =
        "#include <stdio.h>\n#include \"path.h\"\nint main(void) { return !fopen(PATH, \"r\"); }\n";
    let sandbox = project(
        &[
            ("whole.c", &format!("{library} %t.so\n%cc %s %t.so -o %t && nm %t && %t"), OWN),
            ("twins.c", &format!("{twins}%t.a.run && not %t.b.run"), OWN),
            ("prebuilt.c", "%cc %s %S/../given/libown.so -o %t && %t", OWN),
            ("closed.c", "%cc %s -L%S/../closed -lclosed -Wl,-rpath,%S/../closed -o %t && %t", OWN),
            ("embeds.c", &format!("{library} %t.so -Wl,-rpath,%S\n%compile && %run"), EMBEDS),
            ("compiled-in.c", "%compile && %run", opens),
        ],
        &[],
    );
    sandbox.write("test/path.h", format!("#define PATH \"{}\"\n", sandbox.path("offload.toml")));
    let source = sandbox.write("given/own.c", OWN);
    let build = |v: &str, to: &str| {
        sandbox.run("gcc", &["-shared", "-fPIC", v, source.as_str(), "-o", to]).ok();
    };
    build("-DV=0", "given/libown.so");
    sandbox.run("install", &["-Dm700", "given/libown.so", "closed/libclosed.so"]).ok();
    test(&sandbox, &[]).ok();
    sandbox
        .offconf(&["bundle", "-o", "b"])
        .ok()
        .says("compiled-in.c will be unresolved")
        .says("closed/libclosed.so: only its owner");

    // The build machine's copies now give the other answer.
    let output = "build/test/unit/x86_64-pc-linux-gnu/Output";
    fs::create_dir_all(sandbox.path(&format!("{output}/twins.c.tmp.b"))).unwrap();
    build("-DV=1", "given/libown.so");
    build("-DV=1", "closed/libclosed.so");
    build("-DV=1", &format!("{output}/whole.c.tmp.so"));
    build("-DV=0", &format!("{output}/twins.c.tmp.b/libown.so"));
    run(&sandbox, "b").exits(1).says("offload.toml is compiled in");
    assert_eq!(
        with_verdict(&sandbox, "PASS"),
        ["closed.c", "embeds.c", "prebuilt.c", "twins.c", "whole.c"]
    );
}

#[test]
fn a_bundle_inside_a_suite_is_neither_packed_nor_run() {
    let sandbox = project(&[("plain.c", PASSES, HELLO)], &[]);
    for name in ["test/one.tar", "test/folder", "test/two.tar"] {
        sandbox.offconf(&["bundle", "-o", name]).ok();
    }
    let names = sandbox.run("tar", &["-tf", "test/two.tar"]).ok();
    names.never_says("one.tar").never_says("test/folder");
    test(&sandbox, &[]).ok();
    assert_eq!(Vec::from_iter(verdicts(&sandbox).keys()), ["plain.c"]);
}
