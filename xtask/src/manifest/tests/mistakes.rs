//! Each mistake has its message and its place.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::Project;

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
        ("[device-libraries.k]\nsources = ['notes.txt']".into(), "cannot be compiled"),
        (library("kind = '${project.name}'"), "`demo` is not a choice for `kind`"),
        (library("flags = '${project.name}'"), "`flags` has the wrong type"),
        ("[suites.s]\ndir = '.'\ntimeout = '${project.name}'".into(), "a whole number"),
        ("version =\u{a0}'1'".into(), "holds U+00A0"),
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
    let files =
        [("main.c", ""), ("notes.txt", ""), ("folder.c/x", ""), ("a;b.c", ""), ("run.sh", "")];
    let project = Project::with(&files);
    std::fs::set_permissions(project.path().join("run.sh"), Permissions::from_mode(0o755)).unwrap();
    for (manifest, message) in cases {
        project.refuses(&manifest, message);
        project.refuses(&manifest, "offload.toml:");
    }
}

#[test]
fn a_damaged_manifest_never_causes_a_panic() {
    let whole = include_str!("../../../tests/manifest/runtime/offload.toml");
    let lines: Vec<&str> = whole.lines().skip_while(|line| !line.starts_with("version")).collect();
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
    let (project, mut runner) = (Project::with(&[]), TestRunner::deterministic());
    for _ in 0..150 {
        let mut damaged: Vec<String> = lines.iter().map(ToString::to_string).collect();
        for (at, value) in edits.new_tree(&mut runner).unwrap().current() {
            if let Some((key, _)) =
                lines[at].split_once(" = ").filter(|_| !lines[at].ends_with('['))
            {
                damaged[at] = format!("{key} = {value}");
            }
        }
        // The sources are absent.
        project.refuses(&damaged.join("\n"), "error");
    }
}
