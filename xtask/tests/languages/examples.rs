//! `offconf init --example`.

use crate::support::Sandbox;
use crate::{build, cuda_root, run};

fn example(name: &str, options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.offconf(&["init", ".", "--example", name]).ok();
    build(&sandbox, options);
    sandbox
}

#[test]
fn fortran_passes_its_test() {
    example("fortran", &[]).offconf(&["test"]).ok();
}

#[test]
fn cuda_builds_and_does_not_pass_without_a_gpu() {
    let mut sandbox = example("cuda", &[&cuda_root(), "-Darch=sm_80"]);
    sandbox.set("CUDA_VISIBLE_DEVICES", "");
    run(&sandbox, "saxpy").exits(1).says("error: ");
    sandbox.offconf(&["test"]).exits(1);
}

#[test]
fn hip_holds_code_for_its_architecture() {
    let sandbox = example("hip", &["-Darch=gfx90a"]);
    sandbox.run("strings", &["build/bin/saxpy"]).ok().says("amdgcn-amd-amdhsa--gfx90a");
    sandbox.run("readelf", &["-d", "build/bin/saxpy"]).ok().says("libamdhip64");
}

#[test]
fn openmp_holds_code_for_both_vendors_and_runs_on_the_host() {
    let mut sandbox = example("openmp", &[&cuda_root(), "-Dclang=clang-19", "-Darch=sm_80,gfx90a"]);
    sandbox.run("strings", &["build/bin/sum"]).ok().says("sm_80").says("gfx90a");
    sandbox.set("OMP_TARGET_OFFLOAD", "disabled");
    run(&sandbox, "sum").ok().says("500000500000, computed on the host");
}

#[test]
fn an_unknown_name_lists_the_known() {
    let run = Sandbox::new().offconf(&["init", ".", "--example", "opencl"]);
    run.exits(2).says("cuda, fortran, hip, openmp");
}
