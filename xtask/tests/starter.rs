//! The starter project, end to end with real tools.

mod support;

use support::{Sandbox, tool};

#[test]
fn a_second_build_does_nothing() {
    let sandbox = Sandbox::starter();
    let cuda = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
    sandbox.configure(&[&cuda, "-Dclang=clang-19", "-Darch=sm_80;gfx90a"]);
    sandbox.offconf(&["build"]).ok();
    sandbox.run(sandbox.path("build/bin/offload-info"), &[]).ok().says("host 0: CPU");
    sandbox.ninja(&[]).ok().says("no work to do");
}
