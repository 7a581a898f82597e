//! Options, CMake's habits and scripts, and importing from CMake.

mod cache_script;
mod command_line;
mod import;
mod presets;
mod scripts;
#[path = "../support/mod.rs"]
mod support;

use camino::Utf8PathBuf;
use support::Sandbox;

/// Debian's CMake 3.25, and the newest.
fn cmakes() -> [Utf8PathBuf; 2] {
    ["/usr/bin/cmake".into(), support::tool("cmake/bin/cmake")]
}

const MANIFEST: &str = r#"
[project]
name = "demo"

[options]
fast = { type = "bool", aliases = ["DEMO_FAST"], help = "Goes faster." }
mode = { type = "choice", choices = ["small", "large"] }
title = { type = "string", aliases = ["DEMO_TITLE"] }
data = { type = "path", aliases = ["DEMO_DATA"] }
parts = { type = "list", aliases = ["DEMO_PARTS"] }
"#;

/// A project with options of each type and nothing to build.
fn project() -> Sandbox {
    Sandbox::with(&[("offload.toml", MANIFEST)])
}

/// The value and origin of an option in `build`.
#[track_caller]
fn option(sandbox: &Sandbox, name: &str) -> (String, String) {
    let setting = &sandbox.json("build/plan.json")["options"][name];
    let text = |key: &str| setting[key].as_str().unwrap_or_else(|| panic!("no {name}")).to_owned();
    (text("value"), text("origin"))
}

#[track_caller]
fn value(sandbox: &Sandbox, name: &str) -> String {
    option(sandbox, name).0
}
