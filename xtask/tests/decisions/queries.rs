//! Asking drivers for their devices.

use serde_json::{Value, json};

use crate::fixtures::{STUB, kernel_module, mock_drivers, project};
use crate::support::{Sandbox, tool};

fn query(sandbox: &Sandbox, platform: &str, args: &[&str]) -> Value {
    let run = sandbox.offconf(&[&["query-devices", platform], args].concat()).ok();
    serde_json::from_str::<Value>(&run.stdout).unwrap()[platform].take()
}

#[track_caller]
fn assert_state(answer: &Value, state: &str, cause: &str) {
    assert_eq!(answer["state"], state, "{answer}");
    assert!(answer["reason"].as_str().unwrap().contains(cause), "no `{cause}` in {answer}");
}

fn with_mocks() -> Sandbox {
    let mut sandbox = project("");
    sandbox.set("LD_LIBRARY_PATH", mock_drivers());
    sandbox
}

#[test]
fn nvidia_devices_come_with_what_runs_on_them() {
    let mut sandbox = with_mocks();
    sandbox.set("MOCK_COUNT", 2);
    let answer =
        query(&sandbox, "nvidia", &["--built-for=80", "--built-for=90a", "--built-for=100"]);
    let device = json!({
        "name": "Mock GPU", "kind": "gpu", "arch": "sm_90", "features": [],
        "runs_binary": ["sm_90a"], "runs_ptx": ["sm_80", "sm_90a"],
    });
    assert_eq!(answer["devices"], json!([device, device]));
    assert_eq!([&answer["state"], &answer["cuda"]], ["devices", "12.4"]);
}

#[test]
fn amd_gpus_are_told_from_cpus_and_keep_their_features() {
    let mut sandbox = with_mocks();
    sandbox.set("MOCK_GFX", "gfx90a");
    let answer = query(&sandbox, "amd", &["--built-for=gfx90a:xnack+", "--built-for=gfx90a"]);
    let [device] = &answer["devices"].as_array().unwrap()[..] else { panic!("{answer}") };
    assert_eq!(device["features"], json!(["sramecc+", "xnack-"]));
    assert_eq!(device["runs_binary"], json!(["gfx90a"]));
}

#[test]
fn real_pocl_offers_a_cpu() {
    let answer = query(&project(""), "opencl", &[]);
    let mut devices = answer["devices"].as_array().unwrap().iter();
    assert!(devices.any(|device| device["kind"] == "cpu"), "{answer}");
}

#[test]
fn a_query_that_hangs_crashes_or_says_nothing_is_unknown() {
    let mut sandbox = with_mocks();
    for (fault, limit, cause) in [
        ("hang", "0.3", "within 0.3 s"),
        ("crash", "60", "signal 6"),
        ("silent", "60", "no answer"),
    ] {
        sandbox.set("MOCK_FAULT", fault);
        assert_state(&query(&sandbox, "nvidia", &["--timeout", limit]), "unknown", cause);
    }
}

#[test]
fn a_failing_driver_is_unusable_only_where_the_kernel_shows_a_gpu() {
    let mut sandbox = with_mocks();
    sandbox.set("MOCK_STATUS", 100);
    assert_state(&query(&sandbox, "nvidia", &["--root", "image"]), "none", "no device");
    kernel_module(&sandbox, "550.54.14");
    sandbox.set("CUDA_VISIBLE_DEVICES", "");
    let answer = query(&sandbox, "nvidia", &["--root", "image"]);
    assert_state(&answer, "unusable", "NVIDIA H100");
    assert_state(&answer, "unusable", "CUDA_VISIBLE_DEVICES");
    assert_eq!(answer["driver"], "550.54.14");
}

#[test]
fn every_sign_of_a_gpu_counts_and_nothing_else_does() {
    let card = |vendor, class| {
        [
            ("sys/bus/pci/devices/0000:03:00.0/vendor", vendor),
            ("sys/bus/pci/devices/0000:03:00.0/class", class),
        ]
    };
    let topology =
        |text| [("sys/class/kfd/kfd/topology/nodes/1/properties", text), ("dev/kfd", "")];
    let cases = [
        ("nvidia", [("dev/nvidia0", ""), ("dev/null", "")], "unusable"),
        ("nvidia", [("dev/nvidiactl", ""), ("dev/dxg", "")], "none"),
        ("nvidia", card("0x10de\n", "0x030200\n"), "unusable"),
        ("nvidia", card("0x10de\n", "0x040300\n"), "none"),
        ("amd", card("0x1002\n", "0x120000\n"), "unusable"),
        ("amd", topology("gfx_target_version 0\n"), "none"),
        ("amd", topology("simd_count 416\ngfx_target_version 90010\n"), "unusable"),
    ];
    for (platform, files, state) in cases {
        let sandbox = project("");
        files.iter().for_each(|(name, text)| drop(sandbox.write(&format!("image/{name}"), text)));
        assert_state(&query(&sandbox, platform, &["--root", "image"]), state, "is not installed");
    }
}

#[test]
fn the_real_stub_is_no_driver() {
    let mut sandbox = project("");
    sandbox.link("stubs/libcuda.so.1", tool(STUB));
    sandbox.set("LD_LIBRARY_PATH", sandbox.path("stubs"));
    let answer = query(&sandbox, "nvidia", &["--root", "image"]);
    assert_state(&answer, "none", "stub");
    assert_eq!([&answer["driver"], &answer["cuda"]], [&Value::Null; 2]);
}

#[test]
fn a_library_off_the_loader_path_is_found_where_the_caller_says() {
    let mut sandbox = project("");
    sandbox.set("MOCK_GFX", "gfx1100");
    let answer =
        query(&sandbox, "amd", &["--root", "image", "--library-dir", mock_drivers().as_str()]);
    assert_eq!(answer["devices"][0]["arch"], "gfx1100");
}
