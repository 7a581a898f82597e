//! Touching an input rebuilds exactly what depends on it.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::support::Sandbox;
use crate::{build, project, run};

const MANIFEST: &str = r#"
    [options]
    width = { type = "string", default = "1" }
    [templates]
    "config.h" = "config.h.in"
    [executables.tool]
    sources = ["tool.c"]
    [generators.tables]
    program = "tool"
    inputs = ["tables.txt"]
    outputs = ["one.h", "two.c"]
    depfile = "deps/tables.d"
    args = ["${inputs}", "${source}/more.txt", "${outputs}", "${depfile}"]
    [libraries.core]
    kind = "shared"
    sources = ["core/*.c", "${build}/two.c"]
    version-script = "core.map"
    [executables.main]
    sources = ["main.c"]
    links = ["core"]
    link-flags = ["@${source}/main.flags"]
    link-inputs = ["main.flags"]
"#;

/// Copies two files, and lists the second in a depfile.
const TOOL: &str = r#"
    #include <stdio.h>
    int main(int count, char **args) {
        for (int i = 1; i <= 2; i++) {
            FILE *in = fopen(args[i], "r"), *out = fopen(args[i + 2], "w");
            for (int c; (c = getc(in)) != EOF;) putc(c, out);
        }
        fprintf(fopen(args[5], "w"), "one.h: %s\n", args[2]);
    }
"#;

fn sandbox() -> Sandbox {
    let files = [
        ("config.h.in", "#define WIDTH @width@"),
        ("tool.c", TOOL),
        ("tables.txt", "#define ONE 1"),
        ("more.txt", "int two = 2;"),
        ("core/a.c", "#include <config.h>\nint width = WIDTH;"),
        ("core/b.c", "#include \"b.h\""),
        ("core/b.h", ""),
        ("main.flags", "-s"),
        ("core.map", "{ global: *; };"),
        (
            "main.c",
            "#include <stdio.h>\n#include <one.h>\nextern int width, two;\n\
                    int main(void) { printf(\"%d %d %d\", width, ONE, two); }",
        ),
    ];
    let sandbox = project(MANIFEST, &files);
    build(&sandbox, &[]);
    sandbox
}

/// Writes a file and builds once. Gives the names of the outputs that got a new date.
#[track_caller]
fn rebuilt(sandbox: &Sandbox, path: &str, text: &str) -> String {
    let dates = || -> BTreeMap<String, String> {
        let format = ["-type", "f", "-printf", "%f %T@\n"];
        let places = ["build/obj", "build/lib", "build/bin", "build/one.h", "build/two.c"];
        let listing = sandbox.run("find", &[&places[..], &format].concat()).ok().stdout;
        listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(a, b)| (a.into(), b.into()))
            .collect()
    };
    let before = dates();
    // File dates tick with the kernel.
    std::thread::sleep(Duration::from_millis(20));
    sandbox.write(path, text);
    sandbox.ninja(&[]).ok();
    sandbox.ninja(&["-d", "explain"]).ok().says("no work to do");
    let changed = dates().into_iter().filter(|(name, date)| before.get(name) != Some(date));
    changed.map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_input_rebuilds_its_users_and_no_more() {
    let sandbox = sandbox();
    let cases = [
        ("core/b.h", "int b;", "b.c.o libcore.so main"),
        ("core.map", "{ global: width; two; local: *; };", "libcore.so main"),
        ("config.h.in", "#define WIDTH @width@\n", ""),
        ("config.h.in", "#define WIDTH 4", "a.c.o libcore.so main"),
        ("tables.txt", "#define ONE 1", ""),
        ("tables.txt", "#define ONE 5", "main main.c.o one.h"),
        ("more.txt", "int two = 6;", "libcore.so main two.c two.c.o"),
        ("tool.c", TOOL, "tool tool.c.o"),
        ("core/c.c", "int c;", "c.c.o libcore.so main"),
        ("main.flags", "-g", "main"),
        ("core/notes.txt", "", ""),
    ];
    for (path, text, expected) in cases {
        assert_eq!(rebuilt(&sandbox, path, text), expected, "after writing {path}");
    }
    assert_eq!(run(&sandbox, "main").stdout, "4 5 6");
}

#[test]
fn the_graph_follows_the_manifest_and_its_globs() {
    let sandbox = sandbox();
    let manifest = sandbox.read("offload.toml");
    assert_eq!(rebuilt(&sandbox, "offload.toml", &format!("{manifest}# nothing")), "");
    let with_define = format!("{manifest}defines = ['X']");
    assert_eq!(rebuilt(&sandbox, "offload.toml", &with_define), "main main.c.o");
    std::fs::remove_file(sandbox.path("core/b.c")).unwrap();
    assert_eq!(rebuilt(&sandbox, "unrelated", ""), "libcore.so main");
    sandbox.ninja(&["clean"]).ok();
    sandbox.ninja(&[]).ok();
    assert_eq!(run(&sandbox, "main").stdout, "1 1 2");
}
