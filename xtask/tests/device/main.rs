//! Device code, nvcc, installing, and the library for build scripts, all with real tools.

#[path = "../support/mod.rs"]
mod support;

mod build_script;
mod libraries;

use support::{Sandbox, tool};

const TOOLKIT: &str = "conda-cuda-12.4";

fn cuda_root() -> String {
    format!("-Dcuda-root={}", tool(TOOLKIT))
}

/// A project called `demo` with this manifest and these files.
fn project(manifest: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    let head = "[project]\nname = \"demo\"\nversion = \"1.2.3\"\n";
    sandbox.write("offload.toml", format!("{head}{manifest}"));
    sandbox
}

/// The rpath of an ELF file, or nothing.
fn rpath(sandbox: &Sandbox, file: &str) -> String {
    let dynamic = sandbox.run("readelf", &["-d", file]).ok().stdout;
    let value = dynamic.lines().find_map(|line| line.split_once("path: ["));
    value.map_or("", |(_, rest)| rest.trim_end_matches(']')).to_owned()
}
