//! `.cu` sources in libraries and programs.

use crate::support::{Sandbox, tool};
use crate::{TOOLKIT, cuda_root, odd_defines, odd_strings, project, rpath};

const MANIFEST: &str = r#"
    [libraries.scale]
    sources = ["scale.cu"]
    public-includes = ["my include"]
    cuda-separable = true
    [executables.app]
    sources = ["main.c", "kernel.cu"]
    links = ["scale"]
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-fvisibility=hidden"]
    cuda-flags = ["--use_fast_math"]
    cuda-separable = true
"#;
const KERNEL: &str = r#"
    #include "scale.h"
    #include <cstdio>
    __global__ void kernel(int *value) { *value = scale(*value); }
    extern "C" int run(void) {
      int value = 14, *device = nullptr;
      cudaError_t status = cudaMalloc(&device, sizeof value);
      if (status == cudaSuccess) {
        cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice);
        kernel<<<1, 1>>>(device);
        status = cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
      }
      std::printf("%s %d\n", cudaGetErrorName(status), value);
      return 0;
    }
"#;
const FILES: &[(&str, &str)] = &[
    ("my include/scale.h", "__device__ int scale(int value);"),
    (
        "scale.cu",
        "#include \"scale.h\"\n__device__ int scale(int value) { return FACTOR * value; }",
    ),
    ("kernel.cu", KERNEL),
    ("main.c", "int run(void);\nint main(void) { return run(); }\n"),
];

#[test]
fn device_code_links_across_a_static_library() {
    let mut sandbox = project(MANIFEST, FILES);
    sandbox.set("CUDAFLAGS", "-DFACTOR=3");
    sandbox.configure(&[&cuda_root(), "-DCMAKE_CUDA_ARCHITECTURES=80-real;90"]);
    sandbox.ninja(&[]).ok().never_says("warning");
    // The runtime answers even where there is no driver.
    sandbox.run(sandbox.path("build/bin/app"), &[]).ok().says("cuda");
    let commands = sandbox.read("build/compile_commands.json");
    assert!(commands.contains("code=compute_90") && !commands.contains("code=compute_80"));
    assert_eq!(rpath(&sandbox, "build/bin/app"), "");

    sandbox.ninja(&[]).ok().says("no work to do");
    sandbox.write("my include/scale.h", "__device__ int scale(int);");
    sandbox.ninja(&[]).ok().says("scale.cu.o").says("kernel.cu.o").never_says("main.c.o");
}

#[test]
fn odd_macros_pass_through_nvcc_and_the_shared_runtime_is_found() {
    let texts = odd_strings(60);
    let (defines, print) = odd_defines(&texts);
    let manifest = format!("[executables.app]\nsources = ['app.cu']\ndefines = {defines}\n");
    let source = format!("#include <stdio.h>\nint main() {{ {print} cudaFree(0); }}");
    let sandbox = project(&manifest, &[("app.cu", &source)]);
    let nvcc = format!("-DCMAKE_CUDA_COMPILER={}", tool(TOOLKIT).join("bin/nvcc"));
    sandbox.configure(&[&nvcc, "-Darch=sm_80", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"]);
    sandbox.ninja(&[]).ok();
    let printed = sandbox.run(sandbox.path("build/bin/app"), &[]).ok().stdout;
    assert_eq!(printed.lines().collect::<Vec<_>>(), texts);
    assert!(rpath(&sandbox, "build/bin/app").ends_with("targets/x86_64-linux/lib"));
}

#[test]
fn what_nvcc_cannot_do_is_named_at_configure_time() {
    let mut sandbox = project(MANIFEST, FILES);
    let root = format!("--root={}", sandbox.path("my include"));
    let run = sandbox.offconf(&["configure", &root]).exits(1);
    run.says("`scale` has CUDA sources").says("-Dcuda-root");
    let configure =
        |sandbox: &Sandbox, option| sandbox.offconf(&["configure", &cuda_root(), option]);
    configure(&sandbox, "-Darch=gfx90a").exits(1).says("no NVIDIA architecture");

    sandbox.set("CUDAHOSTCXX", "clang++-19");
    let run = configure(&sandbox, "-Darch=sm_80").exits(1);
    run.says("refuses the host compiler /usr/bin/clang++-19").says("must be less than 18");
    configure(&sandbox, "-Dcudaflags=-allow-unsupported-compiler").ok();
}

#[test]
fn nvcc_from_wheels_builds_in_folders_with_odd_names() {
    let mut sandbox = Sandbox::new();
    let manifest = format!("[project]\nname = 'demo'\n{MANIFEST}");
    for (name, text) in [("offload.toml", manifest.as_str())].iter().chain(FILES) {
        sandbox.write(&format!("sources (é)/{name}"), text);
    }
    sandbox.set("VIRTUAL_ENV", tool("pip-cuda-13.0"));
    let options = ["-Darch=sm_90", "-Dcudaflags=-DFACTOR=3", "-Dcuda-runtime=shared"];
    sandbox.offconf(&[&["configure", "-Ssources (é)", "-Bmy büild"], &options[..]].concat()).ok();
    sandbox.offconf(&["install", "-Bmy büild", "--prefix=out"]).ok().never_says("warning");
    sandbox.run(sandbox.path("out/bin/app"), &[]).ok().says("cuda");
    sandbox.offconf(&["build", "-Bmy büild"]).ok().says("no work to do");
}
