//! The build directory, from outside: freshness, faults, and the first steps of a new user.

#[path = "../support/mod.rs"]
mod support;

mod freshness;
mod interruptions;
mod leftovers;
mod manual;
mod processes;
mod random_edits;
mod random_project;
mod stale_builds;
mod starter;
mod text;
mod upgrade;
mod user_files;

use support::Sandbox;

const MANIFEST: &str = r#"
[project]
name = "small"

[libraries.core]
sources = ["core/*.c"]
public-includes = ["core"]

[executables.main]
sources = ["main.c"]
links = ["core"]
"#;

/// A library and a program that prints 42.
fn small_project() -> Sandbox {
    Sandbox::with(&[
        ("offload.toml", MANIFEST),
        ("core/core.h", "int answer(void);\n#ifndef OFFSET\n#define OFFSET 0\n#endif\n"),
        ("core/core.c", "int answer(void) { return 42; }\n"),
        (
            "main.c",
            "#include <stdio.h>\n#include \"core.h\"\nint main(void) { printf(\"%d\", answer() + OFFSET); }\n",
        ),
    ])
}

/// What the program of the small project prints.
fn printed(sandbox: &Sandbox) -> String {
    sandbox.run(sandbox.path("build/bin/main"), &[]).ok().stdout
}

/// Waits until files written from now on are plainly newer than those before.
fn tick() {
    std::thread::sleep(std::time::Duration::from_millis(25));
}

/// Numbers that are the same on every run.
struct Seeded(u64);

impl Seeded {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}
