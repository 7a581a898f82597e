//! The starter project, end to end with real tools.

use crate::support::{OFFCONF, Run, Sandbox, checkout, tool};

fn needed(sandbox: &Sandbox, library: &str) -> Run {
    sandbox.run("readelf", &["-d", &format!("build/lib/{library}")]).ok()
}

#[test]
fn a_bare_configure_in_the_checkout_takes_the_starter() {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command(OFFCONF, &["configure", "-B", sandbox.path("build").as_str()]);
    Run::of(command.current_dir(checkout())).ok();
    assert_eq!(sandbox.json("build/plan.json")["project"], "starter");
}

#[test]
fn elsewhere_a_missing_manifest_names_the_ways_to_start() {
    let sandbox = Sandbox::new();
    sandbox.offconf(&["configure"]).exits(1).says("init").says("CMakeLists.txt").says("--suite");
    assert!(!sandbox.path("build").exists());
}

#[test]
fn plugins_link_the_real_stub_and_the_real_hsa() {
    let sandbox = Sandbox::starter();
    let cuda = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
    sandbox.configure(&[
        &cuda,
        "-Dclang=clang-19",
        "-Darch=sm_80;gfx90a",
        "-Dcflags=-Wall -Wextra -Werror",
    ]);
    sandbox.offconf(&["build"]).ok();
    needed(&sandbox, "libstarter_cuda.so").says("[libcuda.so.1]").never_says("stubs");
    needed(&sandbox, "libstarter_amdgpu.so").says("[libhsa-runtime64.so.1]");
    sandbox.run(sandbox.path("build/bin/offload-info"), &[]).ok().says("host 0: CPU");
    sandbox.ninja(&["-n"]).ok().says("no work to do");
}

#[test]
fn with_gcc_alone_the_plugins_build_in_dlopen_form() {
    let mut sandbox = Sandbox::starter();
    for name in ["cc", "as", "ld", "ar", "ninja"] {
        sandbox.link(&format!("only/{name}"), format!("/usr/bin/{name}"));
    }
    sandbox.write("empty/.keep", "");
    sandbox.set("PATH", sandbox.path("only"));
    let plan = sandbox.configure(&["--root", "empty", "-Dcflags=-Wall -Wextra -Werror"]);
    assert!(plan["tools"]["clang"].is_null() && plan["cuda"].is_null());
    sandbox.offconf(&["build"]).ok();
    sandbox.set("PATH", "/usr/bin");
    for plugin in ["cuda", "amdgpu"] {
        assert_eq!(plan["plugins"][plugin]["linkage"], "dlopen");
        needed(&sandbox, &format!("libstarter_{plugin}.so"))
            .never_says("[libcuda")
            .never_says("[libhsa");
    }
    sandbox
        .run(sandbox.path("build/bin/offload-info"), &[])
        .ok()
        .says("host 0: CPU")
        .never_says("cannot load");
}

/// The dlopen form declares HSA by itself, and no AMD GPU is at hand to show a wrong number.
#[test]
fn the_starters_own_hsa_declarations_agree_with_the_real_header() {
    let sandbox = Sandbox::starter();
    let own = sandbox.read("plugins/amdgpu/api.h");
    let constants =
        own.lines().filter_map(|line| Some(line.trim().split_once(" = ")?.0.to_owned()));
    let packet = [
        "setup",
        "workgroup_size_z",
        "grid_size_x",
        "group_segment_size",
        "kernel_object",
        "kernarg_address",
        "completion_signal",
    ];
    let offsets =
        (packet.iter().map(|field| format!("offsetof(hsa_kernel_dispatch_packet_t, {field})")))
            .chain(
                ["base_address", "doorbell_signal", "size"]
                    .map(|field| format!("offsetof(hsa_queue_t, {field})")),
            );
    let lines: String = constants
        .chain(offsets)
        .map(|value| format!("printf(\"{value} %d\\n\", (int){value});\n"))
        .collect();
    sandbox.write("print.c", format!("#include <stdio.h>\nint main(void) {{\n{lines}}}\n"));
    let printed = |header| {
        sandbox.run("cc", &["-include", header, "print.c", "-o", "print"]).ok();
        sandbox.run(sandbox.path("print"), &[]).ok().says("HSA_AGENT_INFO_DEVICE 17").stdout
    };
    assert_eq!(printed("plugins/amdgpu/api.h"), printed("hsa/hsa.h"));
}
