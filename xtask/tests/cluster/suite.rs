//! Small projects with one suite, and reading what their runs report.

use std::collections::BTreeMap;

use crate::support::{Run, Sandbox};

pub const MANIFEST: &str = r#"
[project]
name = "demo"

[libraries.core]
kind = "shared"
sources = ["core.c"]
public-includes = ["include"]

[plugins.host]
backend = "host"
sources = ["core.c"]
includes = ["include"]

[suites.unit]
dir = "test"
model = "native"
links = ["core"]
canary = "test/canary.c"
"#;

pub const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";
pub const PASSES: &str = "%compile && %run | FileCheck %s\n// CHECK: hello";
pub const FAILS: &str = "%compile && %run | FileCheck %s\n// CHECK: goodbye";

/// A configured project. Each test is its run lines, then its C code. The compiler logs its
/// calls in `compiles`.
pub fn project(tests: &[(&str, &str, &str)], configure: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("offload.toml", MANIFEST),
        ("core.c", "#include \"core.h\"\nint core(void) { return 7; }\n"),
        ("include/core.h", "int core(void);\n"),
    ]);
    write_test(&sandbox, "canary.c", "%compile && %run", HELLO);
    tests.iter().for_each(|(name, lines, code)| write_test(&sandbox, name, lines, code));
    let log = sandbox.path("compiles");
    let compiler = sandbox.script("bin/cc", &format!("echo \"$*\" >>'{log}'\nexec gcc \"$@\""));
    sandbox.configure(&[&[format!("-Dcc={compiler}").as_str()], configure].concat());
    sandbox
}

pub const ARM_FILECHECK: &str = "root/lib/llvm-19/bin/FileCheck";

/// A [`project`] for aarch64. Its bundles cannot run here, and are small and quick to write.
pub fn arm_project(tests: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = project(tests, &[]);
    sandbox.link("root/usr/include", "/usr/aarch64-linux-gnu/include");
    sandbox.run("cp", &["-r", "/usr/aarch64-linux-gnu/lib", "root/lib"]).ok();
    sandbox.link("root/usr/aarch64-linux-gnu", "..");
    sandbox.link("root/usr/lib", "../lib");
    let source = sandbox.write(&format!("{ARM_FILECHECK}.c"), HELLO);
    sandbox.run("aarch64-linux-gnu-gcc", &[source.as_str(), "-o", ARM_FILECHECK]).ok();
    sandbox.configure(&["--fresh", "--target", "aarch64-linux-gnu", "--sysroot", "root"]);
    sandbox
}

pub fn write_test(sandbox: &Sandbox, name: &str, lines: &str, code: &str) {
    let comment = |line: &str| match line.starts_with("//") {
        true => format!("{line}\n"),
        false => format!("// RUN: {line}\n"),
    };
    let head: String = lines.lines().map(comment).collect();
    sandbox.write(&format!("test/{name}"), head + code);
}

/// The compiler's calls since this was last asked, less configure's questions.
pub fn take_compiles(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.read("compiles");
    sandbox.write("compiles", "");
    log.lines().filter(|line| line.contains("/test/")).map(str::to_owned).collect()
}

/// Runs `offconf test`, with its report in `results.json`.
pub fn test(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.offconf(&[&["test", "--results", "results.json"], args].concat())
}

/// Each test's verdict in `results.json`, which must list it once.
pub fn verdicts(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let results = sandbox.json("results.json");
    let tests = results["tests"].as_array().unwrap();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let found: BTreeMap<_, _> =
        tests.iter().map(|t| (text(&t["name"]), text(&t["code"]))).collect();
    assert_eq!(found.len(), tests.len(), "a test is listed twice: {results}");
    found
}

/// The names of the tests with this verdict.
pub fn with_verdict(sandbox: &Sandbox, code: &str) -> Vec<String> {
    verdicts(sandbox).into_iter().filter(|(_, found)| found == code).map(|(name, _)| name).collect()
}
