//! Which test targets the plan enables, and why not the others.

use serde_json::Value;

use crate::support::{LLVM, Sandbox, tool};
use crate::{AMD, HOST, NVIDIA, SHELL_SUITE, cuda_root};

fn enabled(plan: &Value) -> Vec<&str> {
    let targets = plan["test_targets"].as_object().unwrap().iter();
    targets.filter(|(_, target)| target["enabled"] == true).map(|(name, _)| name.as_str()).collect()
}

#[track_caller]
fn assert_off(plan: &Value, target: &str, reason: &str) {
    let target = &plan["test_targets"][target];
    assert_eq!(target["enabled"], false, "{target}");
    assert!(target["reason"].as_str().unwrap().contains(reason), "{target}");
}

#[test]
fn a_machine_with_no_gpu_still_gets_gpu_targets_times_variants() {
    let sandbox = Sandbox::starter();
    let plan = sandbox.configure(&[&cuda_root()]);
    let expected = [AMD, NVIDIA, HOST].map(|triple| [triple.to_owned(), format!("{triple}-LTO")]);
    assert_eq!(enabled(&plan), expected.concat());
    assert_off(&plan, &format!("{NVIDIA}-newRTL"), "changes nothing on clang 19");

    let plan = sandbox.configure(&["-Dvariants=JIT-LTO", "-Dtests.amdgpu=off"]);
    assert_eq!(enabled(&plan), [NVIDIA, &format!("{NVIDIA}-JIT-LTO"), HOST]);
    assert_off(&plan, AMD, "-Dtests.amdgpu=off");
    sandbox.offconf(&["configure", "-Dvariants=LT0"]).exits(2).says("did you mean `LTO`?");
}

#[test]
fn a_suite_that_cannot_compile_is_off_with_the_missing_piece_named() {
    let sandbox = Sandbox::with(&[("test/a.c", "")]);
    let real = tool("conda-cuda-12.4");
    sandbox.link("cuda/include", real.join("targets/x86_64-linux/include"));
    sandbox.link("cuda/lib64", real.join("targets/x86_64-linux/lib"));
    sandbox.script("cuda/bin/ptxas", &format!("exec {real}/bin/ptxas \"$@\""));
    let plan = sandbox.configure(&["--suite", "test", "-Dcuda-root=cuda"]);
    assert_eq!(plan["plugins"]["cuda"]["tests"], true);
    assert_off(&plan, NVIDIA, "has no libdevice");
    sandbox
        .offconf(&["configure", "-Dtests.cuda=on"])
        .ok()
        .says("warning: -Dtests.cuda=on, but")
        .says("libdevice");

    assert_off(&sandbox.configure(&["-Dtest-cc=gcc"]), HOST, "is not a clang");
    assert_off(&sandbox.configure(&["-Dtest-cc=clang-22"]), HOST, "clang 22 has no libomptarget");
}

#[test]
fn with_gcc_alone_the_starter_runs_its_native_host_suite() {
    let mut sandbox = Sandbox::starter();
    for name in "cc ar as ld ninja sh env touch rm cp mv uname python3".split(' ') {
        sandbox.link(&format!("only/{name}"), format!("/usr/bin/{name}"));
    }
    sandbox.set("PATH", sandbox.path("only"));
    let plan = sandbox.configure(&[]);
    assert_eq!(enabled(&plan), [HOST]);
    assert!(
        plan["test_targets"][HOST]["reason"].as_str().unwrap().contains("openmp is off: no clang")
    );
    sandbox.offconf(&["test"]).ok().says("Passed: 2").says("off: no clang was found");
}

#[test]
fn a_manifests_variant_is_on_only_where_it_changes_what_clang_does() {
    let manifest = r#"
        project.name = "p"
        suites.s = { dir = "test", variants = ["fast", "old", "bad", "amd"] }
        [variants]
        fast.flags = ["-O3"]
        old.flags = ["-fopenmp-target-new-runtime"]
        bad.flags = ["-fno-such-flag"]
        amd = { flags = ["-DAMD"], backends = ["amdgpu"] }
    "#;
    let sandbox = Sandbox::with(&[("offload.toml", manifest), ("test/a.c", "")]);
    let plan = sandbox.configure(&[&format!("-Dclang={LLVM}/bin/clang")]);
    let on = [AMD, &format!("{AMD}-amd"), &format!("{AMD}-fast"), HOST, &format!("{HOST}-fast")];
    assert_eq!(enabled(&plan), on);
    assert_off(&plan, &format!("{AMD}-old"), "change nothing on clang 19");
    assert_off(&plan, &format!("{HOST}-bad"), "refuses its flags");
}

#[test]
fn a_suite_is_off_without_a_library_that_it_links() {
    let more = "links = [\"core\"]\n[libraries.core]\nkind = \"interface\"\nwhen = \"WITH_CORE\"\n\
        [options.WITH_CORE]\ntype = \"bool\"\ndefault = true";
    let sandbox = crate::shell_project(more, &[]);
    assert_eq!(enabled(&crate::configure_host(&sandbox, &[])), [HOST]);
    assert_off(&sandbox.configure(&["-DWITH_CORE=off"]), HOST, "it links `core`, which is off");
}

#[test]
fn a_project_that_builds_the_runtime_tests_that_one() {
    let manifest = r#"
        project.name = "p"
        suites.s.dir = "test"
        libraries.rt = { kind = "shared", sources = ["rt.c"], output-name = "omptarget", soversion = "1" }
    "#;
    let sandbox = Sandbox::with(&[
        ("offload.toml", manifest),
        ("rt.c", "int x;"),
        ("test/a.c", "// RUN: true"),
    ]);
    crate::configure_host(&sandbox, &["-Dvariants=none"]);
    sandbox
        .offconf(&["test"])
        .exits(1)
        .says("the canary failed")
        .says("undefined reference to `__tgt_");
}

#[test]
fn mistakes_in_a_suite_point_at_their_place() {
    let sandbox = Sandbox::with(&[("test/canary.test", "")]);
    let changed = |old: &str, new: &str| SHELL_SUITE.replace(old, new);
    let added = |line: &str| format!("{SHELL_SUITE}{line}");
    for (manifest, message) in [
        (changed("\"test\"", "\"tset\""), "is not a folder"),
        (changed("canary.test", "gone.test"), "there is no file"),
        (changed("canary =", "#"), "has no `canary`"),
        (changed("suites.s", "suites.\"a/b\""), "cannot name a suite"),
        (added("links = [\"core\"]"), "there is no library `core`"),
        (added("device-library = \"k\""), "there is no device library `k`"),
        (added("variants = [\"lto\"]"), "did you mean `LTO`?"),
        (added("environment = { \"A B\" = \"1\" }"), "cannot be a key"),
        (added("[variants.LTO]"), "is built in"),
        (changed("native", "sycl") + "devices = [\"opencl:tpu\"]", "is not a device"),
    ] {
        sandbox.write("offload.toml", manifest);
        sandbox.offconf(&["configure"]).exits(1).says(message).says("offload.toml:");
    }
}

#[test]
fn the_starter_lists_only_the_plugins_that_were_built() {
    let sandbox = Sandbox::starter();
    sandbox.configure(&["-Dplugin.cuda=off", "-Dplugin.amdgpu=off", "-Dvariants=none"]);
    sandbox.ninja(&["offload-info"]).ok();
    let run = sandbox.run(sandbox.path("build/bin/offload-info"), &[]);
    run.ok().says("host").never_says("cuda").never_says("amdgpu");
}
