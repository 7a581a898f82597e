//! The OpenMP runtime that `-Druntime-dir` names.

use crate::fixtures::*;
use crate::support::Sandbox;

const NVIDIA: &str = "nvptx64-nvidia-cuda";

/// An LLVM 22 runtime in `folder`, whose libraries are empty.
fn host_runtime(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/omp.h"), "int omp_is_initial_device(void);\n");
    for name in ["libomptarget", "libomp"] {
        let (soname, file) = (format!("-Wl,-soname,{name}.so.22.1"), format!("{folder}/{name}.so"));
        sandbox.run("gcc", &["-shared", "-fPIC", "a.c", &soname, "-o", &file]).ok();
    }
}

#[test]
fn llvm_22_compiles_with_the_device_runtime_of_that_folder() {
    // Without and with a folder for the host's triple.
    for folder in ["llvm/lib", "llvm/lib/x86_64-unknown-linux-gnu"] {
        let mut sandbox = project(OPENMP_SUITE);
        // It is packaged apart from clang, and no compile here gets as far as a link.
        sandbox.script("tools/clang-linker-wrapper-22", "exit 1");
        sandbox.prepend_path(sandbox.path("tools"));
        sandbox.write("test/a.c", "// RUN: %libomptarget-compile-generic\nint main(void) {}\n");
        host_runtime(&sandbox, folder);
        let (cuda, runtime) = (real_toolkit("conda-cuda-12.4"), format!("-Druntime-dir={folder}"));
        let args = ["-Dclang=clang-22", "-Darch=sm_80", "-Dvariants=none", &cuda, &runtime];

        sandbox.write(&format!("llvm/lib/{NVIDIA}/libompdevice.a"), "!<arch>\n");
        let target = plan(&sandbox, &args)["test_targets"][NVIDIA].take();
        let reason = "the device runtime libomptarget-nvptx.bc is missing; set -Druntime-dir";
        assert_eq!(target["reason"], reason);

        let bitcode = sandbox.write(&format!("llvm/lib/{NVIDIA}/libomptarget-nvptx.bc"), "garbage");
        configure(&sandbox, &args).ok();
        sandbox.offconf(&["test", "--build-only", NVIDIA]).exits(1).says(bitcode.as_str());
    }
}

#[test]
fn the_compilers_own_device_runtime_is_not_mixed_in() {
    let sandbox = project(OPENMP_SUITE);
    host_runtime(&sandbox, "runtime");
    let cuda = real_toolkit("conda-cuda-12.4");
    let args = ["-Darch=sm_80,gfx90a", "-Dtests.amdgpu=on", "-Druntime-dir=runtime", &cuda];
    configure(&sandbox, &args)
        .ok()
        .says("holds no device runtime, so GPU tests use the compiler's");

    sandbox.write("runtime/libomptarget-nvptx-sm_80.bc", "");
    configure(&sandbox, &args).ok().never_says("holds no device runtime");
    let targets = sandbox.json("build/plan.json")["test_targets"].take();
    assert_eq!(targets[NVIDIA]["enabled"], true, "{targets}");
    assert_eq!(targets["amdgcn-amd-amdhsa"]["enabled"], false, "{targets}");
}
