//! `offconf probe`.

use serde_json::Value;

use crate::assert_that::assert_that;
use crate::fixtures::*;
use crate::support::Sandbox;

#[test]
fn it_needs_no_project_and_fits_a_screen() {
    let run = Sandbox::new().offconf(&["probe", &real_toolkit("conda-cuda-12.4")]).ok();
    assert!(run.stdout.lines().count() <= 24, "{}", run.stdout);
    run.says("glibc 2.").says("12.4").says("sm_50 to sm_90").says("PTX 8.4");
}

#[test]
fn it_says_what_cannot_work_and_how_to_mend_it() {
    let mut sandbox = project("");
    kernel_module(&sandbox, "535.54.03");
    sandbox.set("LD_LIBRARY_PATH", mock_drivers());
    sandbox.set("MOCK_SM", 70);
    sandbox.set("MOCK_CUDA", 12020);
    let args = [
        "probe",
        "--json",
        "--root",
        "image",
        "-Dllvm-link=llvm-link-14",
        &toolkit(&sandbox, "13.0"),
    ];
    let report: Value = serde_json::from_str(&sandbox.offconf(&args).ok().stdout).unwrap();
    assert_eq!(report["gpus"]["nvidia"]["driver"], "535.54.03");
    let problems = report["problems"].as_array().unwrap();
    for (cause, cure) in [
        ("dropped sm_70", "-Dcuda-root"),
        ("cannot load cubins", "CUDA 12.9 or older"),
        ("llvm-link 14", "LLVM 19"),
    ] {
        let says = |problem: &Value| {
            problem["problem"].to_string().contains(cause)
                && problem["remedies"].to_string().contains(cure)
        };
        assert!(problems.iter().any(says), "no `{cause}` with `{cure}` in {problems:#?}");
    }
}

#[test]
fn a_tool_or_driver_that_hangs_costs_only_its_own_line() {
    let mut sandbox = project("");
    sandbox.set("LD_LIBRARY_PATH", mock_drivers());
    sandbox.set("MOCK_FAULT", "hang");
    let clang = format!("-Dclang={}", sandbox.script("clang", "sleep 600"));
    let run = sandbox.offconf(&[
        "probe",
        "--root",
        "image",
        "-Dprobe-timeout=0.5",
        &clang,
        "-o",
        "n.json",
    ]);
    run.ok().says("broken").says("did not finish within 0.5 s");
    assert_eq!(sandbox.json("n.json")["gpus"]["nvidia"]["state"], "unknown");
}

#[test]
fn a_node_file_holds_no_variable_and_is_the_same_each_time() {
    let sandbox = project("");
    let vars =
        [("API_TOKEN", "hunter2"), ("CUDA_VISIBLE_DEVICES", "GPU-hunter2"), ("MOCK_STATUS", "100")];
    node(&sandbox, "n.json", Some("550.54.14"), &vars);
    let first = sandbox.read("n.json");
    node(&sandbox, "n.json", Some("550.54.14"), &vars);
    assert_eq!(sandbox.read("n.json"), first);
    assert!(!first.contains("hunter2") && !first.contains(mock_drivers().as_str()), "{first}");
}

#[test]
fn an_image_gives_its_own_cpu_glibc_and_gpus() {
    let mut sandbox = project("");
    sandbox.set("PATH", "/nowhere");
    let libc = std::fs::read("/usr/aarch64-linux-gnu/lib/libc.so.6").unwrap();
    sandbox.write("image/usr/lib/aarch64-linux-gnu/libc.so.6", libc);
    sandbox
        .write("image/sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 90402\n");
    sandbox.offconf(&["probe", "--root", "image", "-o", "n.json"]).ok().says("unusable");
    let node = sandbox.json("n.json");
    assert_eq!(node["target"], "aarch64-unknown-linux-gnu");
    assert_that(node["glibc"].as_str().unwrap(), |it| it.starts_with("2."));
    assert_eq!(node["gpus"]["amd"]["devices"][0]["arch"], "gfx942");
}

#[test]
fn only_a_node_file_is_overwritten() {
    let sandbox = project("");
    sandbox.write("plan.json", "{\"format\": 1}");
    sandbox.link("link.json", "plan.json");
    for name in ["offload.toml", "plan.json", "link.json", "test", "/dev/null"] {
        sandbox.offconf(&["probe", "-o", name]).exits(1).says("is not a node file");
    }
    assert_eq!(sandbox.read("plan.json"), "{\"format\": 1}");
}

#[test]
fn bad_arguments_are_refused() {
    let sandbox = project("");
    sandbox.offconf(&["probe", "-Dcuda-rot=x"]).exits(2).says("cuda-root");
    sandbox.offconf(&["probe", "-Dprobe-timeout=inf"]).exits(2).says("not a number");
    sandbox.offconf(&["probe", "--root", "a.c"]).exits(1).says("cannot open the root");
}
