//! Manifests with Fortran, CUDA, HIP and OpenMP offload, and the dependencies of such programs.

#[path = "../support/mod.rs"]
mod support;

mod dependencies;
mod examples;
mod fortran;
mod offload;
mod separable;

use support::{Run, Sandbox, tool};

fn cuda_root() -> String {
    format!("-Dcuda-root={}", tool("conda-cuda-12.4"))
}

/// A project called `demo` with this manifest and these files.
fn project(manifest: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    write_manifest(&sandbox, manifest);
    sandbox
}

fn write_manifest(sandbox: &Sandbox, manifest: &str) {
    sandbox.write("offload.toml", format!("[project]\nname = 'demo'\nversion = '1.0'\n{manifest}"));
}

/// Configures and builds, and checks that a second build does nothing.
#[track_caller]
fn build(sandbox: &Sandbox, options: &[&str]) {
    sandbox.configure(options);
    sandbox.offconf(&["build"]).ok();
    sandbox.ninja(&["-d", "explain"]).ok().says("no work to do");
}

#[track_caller]
fn run(sandbox: &Sandbox, program: &str) -> Run {
    sandbox.run(sandbox.path("build/bin").join(program), &[])
}

/// The command that makes a file of the build directory.
#[track_caller]
fn command_for(sandbox: &Sandbox, file: &str) -> Run {
    sandbox.ninja(&["-t", "commands", "-s", file]).ok()
}
