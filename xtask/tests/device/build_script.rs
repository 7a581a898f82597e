//! The example crate, under real Cargo.

use camino::{Utf8Path, Utf8PathBuf};

use crate::support::{OFFCONF, Run, Sandbox, checkout, tool};
use crate::{TOOLKIT, rpath};

fn example() -> Utf8PathBuf {
    checkout().join("probes/examples/gpu-info")
}

/// A copy of the example that takes the probes from this build, to save compiling them again.
fn prebuilt() -> Sandbox {
    let mut sandbox = with_rust();
    for name in ["Cargo.toml", "build.rs", "src/main.rs"] {
        let text = std::fs::read_to_string(example().join(name)).unwrap();
        sandbox.write(name, text.split("[build-dependencies]").next().unwrap());
    }
    let deps = Utf8Path::new(OFFCONF).with_file_name("deps");
    let files = deps.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let probes = files
        .filter(|file| {
            file.extension() == Some("rlib") && file.as_str().contains("liboffconf_probes-")
        })
        .max_by_key(|file| file.metadata().unwrap().modified().unwrap())
        .unwrap();
    let flags = [format!("--extern=offconf_probes={probes}"), format!("-Ldependency={deps}")];
    sandbox.set("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    sandbox
}

fn with_rust() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("RUSTC", Utf8Path::new(env!("CARGO")).with_file_name("rustc"));
    sandbox.set("CLANG_PATH", "clang-19");
    sandbox
}

fn build(sandbox: &Sandbox) -> Run {
    sandbox.run(env!("CARGO"), &["build", "--offline", "-vv"])
}

#[test]
fn the_example_links_what_is_there_and_reruns_only_for_a_change() {
    let mut sandbox = prebuilt();
    sandbox.set("CUDA_HOME", tool(TOOLKIT));
    build(&sandbox).ok().says("stubs").says("rerun-if-env-changed=CUDA_HOME");
    build(&sandbox).ok().says("Fresh gpu-info");
    let program = sandbox.path("target/debug/gpu-info");
    assert_eq!(rpath(&sandbox, program.as_str()), "");

    // Only a folder that the user names makes the stub stand in for a driver.
    sandbox.link(
        "driver/libcuda.so.1",
        tool(TOOLKIT).join("targets/x86_64-linux/lib/stubs/libcuda.so"),
    );
    let run =
        Run::of(sandbox.command(&program, &[]).env("LD_LIBRARY_PATH", sandbox.path("driver")));
    run.ok().says("cuInit: 34").says("hsa_init: ").says("LLVMIsMultithreaded: 1");

    sandbox.set("CLANG_PATH", "/bin/true");
    build(&sandbox).exits(101).says("CLANG_PATH names /bin/true, but it is not clang");

    // Cargo runs the same script for any target, so no Rust library for that target is needed.
    let outputs = sandbox.path("target/debug/build").read_dir_utf8().unwrap();
    let mut scripts = outputs.map(|entry| entry.unwrap().path().join("build-script-build"));
    let script = scripts.find(|script| script.exists()).unwrap();
    sandbox.set("CLANG_PATH", "clang-19");
    sandbox.set("TARGET", "aarch64-unknown-linux-gnu");
    sandbox.set("HOST", "x86_64-unknown-linux-gnu");
    sandbox.set("OPT_LEVEL", "0");
    sandbox.run(&script, &[]).ok().never_says("rustc-link-lib");
    sandbox.write("cuda.c", "int cuInit(unsigned flags) { return 34; }");
    sandbox.write("arm/targets/sbsa-linux/include/cuda.h", "#define CUDA_VERSION 12040\n");
    let stub = sandbox.write("arm/targets/sbsa-linux/lib/stubs/libcuda.so", "");
    sandbox.run("aarch64-linux-gnu-gcc", &["-shared", "cuda.c", "-o", stub.as_str()]).ok();
    sandbox.set("CUDA_HOME", sandbox.path("arm"));
    let search = format!("rustc-link-search=native={}", stub.parent().unwrap());
    sandbox.run(&script, &[]).ok().says(&search).never_says("rpath").never_says("rustc-cfg=hsa");
}

#[test]
fn the_example_builds_from_its_own_manifest() {
    let mut sandbox = with_rust();
    let home = || format!("{}/.cargo", std::env::var("HOME").unwrap());
    sandbox.set("CARGO_HOME", std::env::var("CARGO_HOME").unwrap_or_else(|_| home()));
    sandbox.set("CARGO_TARGET_DIR", sandbox.path("target"));
    let manifest = example().join("Cargo.toml");
    let args = ["run", "--offline", "--manifest-path", manifest.as_str()];
    sandbox.run(env!("CARGO"), &args).ok().says("hsa_init: ");
}
