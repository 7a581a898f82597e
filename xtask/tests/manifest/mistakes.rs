//! Each mistake is reported with its place, all together, and before anything is written.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Sandbox, checkout, tool};
use crate::{MAIN, project};

#[test]
fn mistakes_of_every_kind_are_reported_together() {
    let manifest = r#"[libraries.a]
sources = ["a.c", "mian.c"]
links = ["b", { when = "target.cross", then = "nowhere" }]
[libraries.b]
links = ["a"]
defnes = ["X"]
flags = "-O2"
[libraries.c]
output-name = "a"
flags = [{ when = "target.cross", then = "-g" }]
[templates]
"config.h" = "a.c"
"./config.h" = "a.c"
"#;
    for manifest in [manifest, &manifest.replace("\"target.cross\"", "false")] {
        let sandbox = project(manifest, &[("a.c", ""), ("main.c", "")]);
        let mut run = sandbox.offconf(&["configure"]).exits(1).never_says("nowhere`");
        let expected = [
            ("did you mean `main.c`", "4:19"),
            ("cycle: a -> b -> a", "7:10"),
            ("did you mean `defines`", "8:1"),
            ("`flags` has the wrong type", "9:9"),
            ("`config.h` is made twice", "15:1"),
        ];
        for (message, place) in expected {
            run = run.says(message).says(&format!("offload.toml:{place}"));
        }
        assert!(!sandbox.path("build").exists());
    }
}

#[test]
fn each_mistake_has_its_message_and_place() {
    let library = |keys: &str| format!("[libraries.a]\nsources = ['main.c']\n{keys}");
    let generator = |keys: &str| format!("[generators.g]\nscript = 'run.sh'\n{keys}");
    let template = |path: &str| format!("[templates]\n{path:?} = 'main.c'");
    let cases = [
        (library("when = false\nflags = ['${cuda.verison}']"), "did you mean `cuda.version`"),
        (library("when = 'false && biuld-type'"), "no option, check or variable `biuld-type`"),
        (library("when = 'build-type'"), "is written `options.build-type`"),
        (library("when = 'options.bild-type'"), "did you mean `options.build-type`"),
        (library("when = \"options.build-type == 'Relaese'\""), "did you mean `Release`"),
        (library("when = false\nkind = 'dynamic'"), "not a choice for `kind`"),
        (library("link-flags = ['-Wl,-rpath,${ORIGIN}']"), "write `$${`"),
        (library("flags = [{ then = '-g' }]"), "`when` is missing"),
        (library("flags = [{ when = true, then = [], els = [] }]"), "did you mean `else`"),
        (library("if = { when = true }"), "write `[[NAME.if]]`"),
        (library("defines = [\"A\\nB\"]"), "line break"),
        (library("includes = ['a|b']"), "vertical bar"),
        (library("cxx-standard = 18"), "choose from"),
        (library("links = ['m']"), "`system-libraries`"),
        (library("links = ['a']"), "cycle: a -> a"),
        (
            library("links = ['t']\n[executables.t]\nsources = ['main.c']"),
            "one of the `executables`",
        ),
        (library("[executables.a]\nsources = ['main.c']"), "defined twice"),
        (library("[libraries.b]\nfile-name = 'liba.a'"), "`lib/liba.a` is made twice"),
        (library("kind = 'interface'"), "compiles nothing"),
        (library("file-name = '../x'"), "holds a slash"),
        (library("dir = '..'"), "outside the build directory"),
        (library("dir = '.'\nfile-name = 'build.ninja'"), "for itself"),
        (library("version-script = 'gone.map'"), "there is no file"),
        ("[libraries.a]\nsources = ['notes.txt']".into(), "is not C, C++"),
        ("[libraries.a]\nsources = ['folder.c']".into(), "there is no file"),
        ("[libraries.a]\nsources = ['a;b.c']".into(), "semicolon"),
        ("[libraries.a]\nsources = ['gone[1].c']".into(), "matches no file"),
        ("[libraries.a]\nsources = ['*.cpp']".into(), "matches no file"),
        ("[libraries.a]\nsources = ['${build}/made.c']".into(), "nothing makes `made.c`"),
        ("[executables.a]".into(), "nothing to compile"),
        ("[executables.install]\nsources = ['main.c']".into(), "already a Ninja target"),
        ("[libraries.'a/b']".into(), "cannot be a file name"),
        ("[plugins.a]\nsources = ['main.c']".into(), "`backend` is missing"),
        (template("../outside.h"), "outside the build directory"),
        (template("/outside.h"), "outside the build directory"),
        (template("plan.json"), "for itself"),
        (template("x/../.offconf/stamp"), "for itself"),
        (template("bin"), "a folder of the build"),
        (template("x") + "\n'x/y' = 'main.c'", "both a folder and a file"),
        ("[templates]\na = 'gone.in'".into(), "there is no file"),
        ("[templates]\na = {}".into(), "either an `input` or a `text`"),
        (generator(""), "makes nothing"),
        (generator("outputs = ['../main.c']"), "outside the build directory"),
        (generator("outputs = ['x']\ninputs = ['${build}/x']"), "cycle: g -> g"),
        (generator("outputs = ['x']\nprogram = 'perl'"), "under [dependencies]"),
        ("[generators.g]\nscript = 'main.c'\nstdout = 'x'".into(), "not executable"),
        ("[variables]\nA = '${B}'\nB = '${A}'".into(), "circular"),
        ("[variables]\nbuild = 'x'".into(), "built-in name"),
        ("[variables]\nA = 1\n[options]\nA.type = 'bool'".into(), "defined twice"),
        ("[options]\na = { type = 'bool', default = 'yes' }".into(), "is not a bool"),
        ("[options]\na = { type = 'string', default = '${target.cpu}' }".into(), "read first"),
        ("[device-libraries.k]\nsources = ['main.c']\nneeds = ['kk']".into(), "did you mean `k`"),
        ("subfolders = ['.']".into(), "already part of the project"),
        ("subfolders = ['folder.c']".into(), "cannot read"),
    ];
    let files = [("main.c", MAIN), ("notes.txt", ""), ("folder.c/x", ""), ("a;b.c", "")];
    let sandbox = project("", &files);
    sandbox.script("run.sh", "");
    let mut wrong = Vec::new();
    for (manifest, message) in cases {
        sandbox.write("offload.toml", format!("[project]\nname = 'demo'\n{manifest}"));
        let run = sandbox.offconf(&["configure"]);
        if run.code != 1 || !run.stderr.contains(message) || !run.stderr.contains("offload.toml:") {
            wrong.push(format!("{manifest}\nshould say {message}, but:\n{}", run.text()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(!sandbox.path("build/build.ninja").exists());
}

#[test]
fn no_output_lands_in_sources_that_lie_inside_the_build_directory() {
    let manifest = "[project]\nname = 'demo'\n[generators.g]\nscript = 'g.sh'\nstdout = 'src/g.sh'";
    let sandbox = Sandbox::with(&[("src/offload.toml", manifest)]);
    sandbox.script("src/g.sh", "");
    sandbox.offconf(&["configure", "-S", "src", "-B", "."]).exits(1).says("among the sources");
}

#[test]
fn no_output_lands_behind_a_link_to_the_toolkit() {
    let manifest = "[plugins.cuda]\nbackend = 'cuda'\nsources = ['a.c']\n\
                    [templates]\n'cuda/include/ours.h' = 'a.c'";
    let sandbox = project(manifest, &[("a.c", "")]);
    let root = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
    sandbox.offconf(&["configure", &root]).exits(1).says("is no folder").says("offload.toml:7");
}

#[test]
fn a_decision_that_undoes_itself_is_an_error() {
    let manifest = "[plugins.a]\nbackend = 'host'\nwhen = '!plugins.a'\nsources = ['a.c']";
    project(manifest, &[("a.c", "")]).offconf(&["configure"]).exits(1).says("plugins.a");
}

#[test]
fn variables_cannot_double_without_end() {
    let doubling = (1..64).map(|n| format!("V{n} = '${{V{0}}}${{V{0}}}'\n", n - 1));
    let manifest = format!("[variables]\nV0 = 'x'\n{}", doubling.collect::<String>());
    project(&manifest, &[]).offconf(&["configure"]).exits(1).says("past the limit");
}

#[test]
fn a_damaged_manifest_never_causes_a_panic() {
    let whole = checkout().join("xtask/tests/manifest/runtime/offload.toml");
    let whole = std::fs::read_to_string(whole).unwrap();
    let lines: Vec<&str> = whole.lines().collect();
    let values = [
        "[]",
        "{}",
        "7",
        "''",
        "'..'",
        "'${'",
        "['${build}']",
        "[[]]",
        "[{}]",
        "true",
        "'/'",
        "['/']",
        "['!']",
        "['**']",
        "{ when = true, then = {} }",
        "{ when = 'cuda.found', then = [1] }",
    ];
    let edits =
        prop::collection::vec((0..lines.len(), prop::sample::select(values.to_vec())), 1..9);
    let (sandbox, mut runner) = (project("", &[]), TestRunner::deterministic());
    for _ in 0..150 {
        let mut damaged: Vec<String> = lines.iter().map(ToString::to_string).collect();
        for (at, value) in edits.new_tree(&mut runner).unwrap().current() {
            if let Some((key, _)) =
                lines[at].split_once(" = ").filter(|_| !lines[at].ends_with('['))
            {
                damaged[at] = format!("{key} = {value}");
            }
        }
        // The sources are absent, so each run ends in the reader.
        sandbox.write("offload.toml", damaged.join("\n") + "\n[unknown]");
        sandbox.offconf(&["configure"]).exits(1).never_says("panicked");
    }
}
