//! Host compilers, checks, dependencies and cross builds.

#[path = "../support/mod.rs"]
mod support;

#[path = "../decisions/assert_that.rs"]
mod assert_that;
mod checks;
mod compilers;
mod dependencies;
mod odd_text;
mod same_as_cmake;
mod targets;

use support::Sandbox;

const PROGRAM: &str = "[executables.main]\nsources = [\"main.c\"]\n";

/// A project with this manifest, and a `main.c` and `main.cpp` for it to use.
fn project(manifest: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("main.c", "int main(void) { return 0; }\n"),
        ("main.cpp", "#include <string>\nint main() { return std::string().size(); }\n"),
    ]);
    set_manifest(&sandbox, manifest);
    sandbox
}

fn set_manifest(sandbox: &Sandbox, manifest: &str) {
    sandbox.write("offload.toml", format!("[project]\nname = \"p\"\n\n{manifest}\n"));
}

/// Every command of the build.
fn commands(sandbox: &Sandbox) -> String {
    sandbox.ninja(&["-t", "commands"]).ok().stdout
}

/// Builds a shared library that defines `int NAME(void)`.
fn library(sandbox: &Sandbox, compiler: &str, path: &str, function: &str) {
    sandbox.write("library.c", format!("int {function}(void) {{ return 0; }}\n"));
    sandbox.write(path, "");
    sandbox.run(compiler, &["-shared", "-fPIC", "library.c", "-o", path]).ok();
}

/// Configures, and gives each program that was started.
fn programs_started(sandbox: &Sandbox) -> Vec<String> {
    let trace = sandbox.root.with_file_name("trace");
    let strace =
        ["-fqz", "-e", "trace=execve", "-o", trace.as_str(), support::OFFCONF, "configure"];
    sandbox.run("strace", &strace).ok();
    let calls = std::fs::read_to_string(trace).unwrap();
    let paths = calls.lines().filter_map(|line| line.split_once("execve(\"")?.1.split('"').next());
    paths.skip(1).map(|path| path.rsplit('/').next().unwrap().to_owned()).collect()
}
