//! Our own config for OpenMP suites, and the command lines that it makes.

use serde_json::Value;

use crate::support::{Sandbox, tool};
use crate::{AMD, HOST, NVIDIA, REGION, configure_host, cuda_root};

/// The command that builds `test/a.c` for a target.
fn command(sandbox: &Sandbox, suite: &str, target: &str) -> Vec<String> {
    let described = sandbox.json(&format!("build/test/{suite}/{target}/suite.json"));
    let words = |key: &str| described[key].as_array().unwrap().clone();
    let parts = ["cc", "openmp_flags", "target_flags", "flags"].into_iter().flat_map(words);
    let all = parts.chain([Value::from("test/a.c")]).chain(words("link_flags"));
    all.map(|word| word.as_str().unwrap().to_owned()).collect()
}

fn compile(sandbox: &Sandbox, suite: &str, target: &str, more: &[&str]) -> crate::Run {
    let command = command(sandbox, suite, target);
    let args = command[1..].iter().map(String::as_str).chain(more.iter().copied());
    sandbox.run(&command[0], &args.collect::<Vec<_>>())
}

#[test]
fn libomptargets_test_files_work_as_they_are() {
    let file = |lines: &str| format!("{lines}\n{REGION}");
    let sandbox = Sandbox::with(&[
        ("test/opt.cpp", &file("// RUN: %libomptarget-compileoptxx-and-run-generic")),
        (
            "test/named.c",
            &file(&format!(
                "// RUN: %libomptarget-compile-and-run-{NVIDIA}-LTO | %fcheck-{NVIDIA}-LTO\n\
             // RUN: %libomptarget-compile-x86_64-unknown-linux-gnu\n\
             // RUN: env OMP_TARGET_OFFLOAD=disabled %libomptarget-run-{HOST}"
            )),
        ),
        (
            "test/crash.c",
            "// RUN: cc %s -o %t && %libomptarget-run-fail-generic\nint main(void) { __builtin_trap(); }",
        ),
        ("test/elsewhere.c", &format!("// RUN: rm -f %t\n// RUN: %libomptarget-compile-{AMD}")),
        (
            "test/features.c",
            "// REQUIRES: clang-19, host, unified_shared_memory, !gpu\n// RUN: true",
        ),
        ("test/Inputs/helper.c", "no test"),
    ]);
    configure_host(&sandbox, &["--suite", "test", "-Dvariants=none"]);
    let run = sandbox.offconf(&["test", "-v"]).ok().says("Passed     : 4").says("Unsupported: 1");
    run.says("it has no command for").says("-O3");
}

#[test]
fn variants_multiply_a_suite_and_xfail_marks_one_alone() {
    let manifest = r#"
        project.name = "p"
        suites.s.dir = "test"
        variants.noisy.environment = { NOISY = "1" }
    "#;
    let sandbox = Sandbox::with(&[
        ("offload.toml", manifest),
        (
            "test/lto.c",
            &format!("// RUN: echo %flags | not grep -e -foffload-lto\n// XFAIL: {HOST}-LTO"),
        ),
        ("test/noisy.c", "// RUN: sh -c env | not grep NOISY\n// XFAIL: noisy"),
        ("test/base.c", &format!("// RUN: test %target != {HOST}\n// XFAIL: {HOST}")),
        ("test/all.c", "// RUN: false\n// XFAIL: host"),
    ]);
    configure_host(&sandbox, &[]);
    let run = sandbox.offconf(&["test"]).ok().says("Expectedly Failed: 6");
    run.says(&format!("XFAIL: s/{HOST}-LTO :: lto.c"))
        .says(&format!("PASS: s/{HOST}-noisy :: lto.c"));
}

#[test]
fn gpu_programs_link_on_a_machine_with_no_gpu() {
    let sandbox = Sandbox::with(&[("test/a.c", REGION)]);
    let plan =
        sandbox.configure(&["--suite", "test", &cuda_root(), "-Darch=sm_80,gfx90a", "-Dptx=7.5"]);
    assert_eq!(plan["devices"]["sm_80"]["ptx"], "7.5");
    for target in [NVIDIA, &format!("{NVIDIA}-LTO"), AMD] {
        compile(&sandbox, "test", target, &["-O1"]).ok();
        sandbox.run("readelf", &["-d", "a.out"]).ok().says("libomptarget").never_says("stubs");
    }
    compile(&sandbox, "test", NVIDIA, &["--offload-device-only", "-S", "-o", "-"])
        .ok()
        .says(".version 7.5");
}

#[test]
fn each_architecture_gets_its_own_ptx() {
    let sandbox = Sandbox::with(&[("test/a.c", REGION)]);
    for (name, arch, driver) in [("old", "sm_80", "525.60.13"), ("new", "sm_90", "550.54.14")] {
        sandbox.offconf(&["probe", "-o", name]).ok();
        let mut node = sandbox.json(name);
        let gpu = serde_json::json!({ "name": "GPU", "kind": "gpu", "arch": arch });
        node["gpus"]["nvidia"] = serde_json::json!({ "state": "devices", "reason": "", "driver": driver, "devices": [gpu] });
        sandbox.write(name, node.to_string());
    }
    sandbox.configure(&["--suite", "test", &cuda_root(), "--node", "old", "--node", "new"]);
    compile(&sandbox, "test", NVIDIA, &["--offload-device-only", "-S"]).ok();
    let headers = sandbox.run("sh", &["-c", "grep -hE '^.(version|target)' a-*.s"]).ok().stdout;
    assert_eq!(headers, ".version 8.0\n.target sm_80\n.version 8.4\n.target sm_90\n");
}

#[test]
fn on_clang_14_the_base_target_and_newrtl_select_different_device_runtimes() {
    let sandbox = Sandbox::with(&[("test/a.c", REGION)]);
    let packaged = tool("openmp-14/usr/lib/llvm-14/lib");
    for name in [
        "libomptarget.so",
        "libomptarget.rtl.x86_64.so",
        "libomp.so",
        "clang",
        "libomptarget-new-nvptx-sm_80.bc",
    ] {
        sandbox.link(&format!("runtime/{name}"), packaged.join(name));
    }
    let args = ["--suite", "test", "-Dclang=clang-14", "-Druntime-dir=runtime", "-Darch=sm_80"];
    let targets = sandbox.configure(&[&args[..], &[&cuda_root()]].concat())["test_targets"].clone();
    // Debian packages the new runtime only.
    assert_eq!(targets[format!("{NVIDIA}-newRTL")]["enabled"], true);
    assert!(
        targets[NVIDIA]["reason"]
            .as_str()
            .unwrap()
            .contains("libomptarget-nvptx-sm_80.bc is missing")
    );
    assert_eq!(targets[format!("{HOST}-LTO")]["enabled"], false);

    sandbox.link(
        "runtime/libomptarget-nvptx-sm_80.bc",
        packaged.join("libomptarget-new-nvptx-sm_80.bc"),
    );
    sandbox.configure(&[]);
    for (target, file) in [(NVIDIA.to_owned(), "nvptx"), (format!("{NVIDIA}-newRTL"), "new-nvptx")]
    {
        compile(&sandbox, "test", &target, &["-###"])
            .ok()
            .says(&format!("/libomptarget-{file}-sm_80.bc"));
    }
    sandbox.write("test/a.c", format!("// RUN: %compile-and-run\n{REGION}"));
    sandbox.offconf(&["test", "host"]).ok().says("Passed: 1");
}

#[test]
fn a_variant_can_bring_its_own_device_runtime() {
    let manifest = r#"
        project.name = "p"
        suites.s.dir = "test"
        device-libraries.mine.sources = ["mine.c"]
        variants.own.device-library = "mine"
    "#;
    let mut sandbox =
        Sandbox::with(&[("offload.toml", manifest), ("test/a.c", REGION), ("mine.c", "int mine;")]);
    let rocm = tool("rocm-device-libs/usr/lib/x86_64-linux-gnu/amdgcn/bitcode");
    sandbox.set("HIP_DEVICE_LIB_PATH", rocm);
    let plan = sandbox.configure(&[&cuda_root(), "-Darch=sm_80,gfx90a", "-Dlink.amdgpu=dlopen"]);
    assert_eq!(plan["test_targets"][format!("{HOST}-own")]["enabled"], false);
    sandbox.offconf(&["build"]).ok();
    let run = compile(&sandbox, "s", &format!("{NVIDIA}-own"), &["-###"]).ok();
    let file = run.stderr.split('"').find(|word| word.contains("libomptarget-nvptx")).unwrap();
    assert_eq!(std::fs::canonicalize(file).unwrap(), sandbox.path("build/lib/libmine-sm_80.bc"));
    let for_amd = compile(&sandbox, "s", &format!("{AMD}-own"), &["-###"]).ok();
    for_amd.says(&format!("-bitcode\" \"{}", sandbox.path("build/lib/libmine-gfx90a.bc")));
}
