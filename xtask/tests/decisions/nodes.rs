//! Building for the nodes that node files describe.

use crate::fixtures::*;

const A100: &[(&str, &str)] = &[("MOCK_SM", "80"), ("MOCK_CUDA", "12020")];
const H100: &[(&str, &str)] = &[("MOCK_SM", "90"), ("MOCK_CUDA", "13000")];

#[test]
fn each_architecture_is_bound_by_the_drivers_of_its_own_nodes() {
    let sandbox = project(DEVICE_LIBRARY);
    let cuda = toolkit(&sandbox, "12.4");
    node(&sandbox, "a100.json", Some("535.54.03"), A100);
    node(&sandbox, "h100.json", Some("580.178.04"), H100);
    node(&sandbox, "old h100.json", Some("525.60.13"), &[("MOCK_CUDA", "12000")]);
    node(&sandbox, "mi250.json", None, &[("MOCK_GFX", "gfx90a")]);

    let three = plan(
        &sandbox,
        &[&cuda, "--node", "a100.json", "--node", "h100.json", "--node", "mi250.json"],
    );
    assert_eq!(archs(&three), ["gfx90a", "sm_80", "sm_90"]);
    assert_ptx(&three, "sm_80", "8.2", "driver 535.54.03 of a100.json");
    assert_ptx(&three, "sm_90", "8.4", "choice");

    let two = plan(&sandbox, &[&cuda, "--node", "a100.json", "--node", "old h100.json"]);
    assert_ptx(&two, "sm_80", "8.2", "a100.json");
    assert_ptx(&two, "sm_90", "8.0", "old h100.json");

    // With nothing closer, this is the PTX that the H100's driver compiles.
    let reused = plan(&sandbox, &[&cuda, "--node", "old h100.json", "-Darch=sm_70,sm_80"]);
    assert_ptx(&reused, "sm_80", "8.0", "old h100.json");
    assert_ptx(&reused, "sm_70", "8.4", "choice");
}

#[test]
fn a_forward_compatibility_library_counts_over_the_kernel_module() {
    let sandbox = project(&format!("{DEVICE_LIBRARY}{OPENMP_SUITE}"));
    node(&sandbox, "n.json", Some("470.42.01"), A100);
    assert_ptx(
        &plan(&sandbox, &[&toolkit(&sandbox, "12.4"), "--node", "n.json"]),
        "sm_80",
        "8.2",
        "CUDA 12.2 driver",
    );
}

#[test]
fn what_could_not_run_there_is_said_before_any_compile() {
    let sandbox = project(OPENMP_SUITE);
    node(&sandbox, "n.json", Some("535.54.03"), A100);
    let with =
        |cuda, arch| configure(&sandbox, &[&toolkit(&sandbox, cuda), "--node", "n.json", arch]);
    with("13.0", "-Darch=").exits(1).says("535.54.03 of n.json cannot load cubins from CUDA 13.0");
    with("12.4", "-Darch=sm_90").ok().says("n.json has sm_80, and the build is for sm_90");
    with("12.4", "-Darch=sm_70").ok().says("only its PTX will run there");
    with("12.4", "-Darch=").ok().never_says("n.json has sm");

    node(&sandbox, "n.json", Some("580.178.04"), &[("MOCK_SM", "120"), H100[1]]);
    with("12.8", "-Darch=").exits(1).says("n.json asks for sm_120").says("-Dclang");
}

#[test]
fn an_older_glibc_or_another_cpu_is_noticed() {
    let sandbox = project("[libraries.a]\nsources = ['a.c']\n");
    sandbox.offconf(&["probe", "-Dclang=/nowhere", "-o", "n.json"]).ok();
    let with = |args: &[&str]| configure(&sandbox, &[&["--node", "n.json"], args].concat());
    with(&[]).ok().never_says("will not start");
    edit_node(&sandbox, "n.json", "glibc", "2.35");
    with(&[]).ok().says("warning: n.json has glibc 2.35");
    edit_node(&sandbox, "n.json", "glibc", "2.28");
    with(&[]).exits(1).says("no program would start there").says("--sysroot");
    edit_node(&sandbox, "n.json", "target", "aarch64-unknown-linux-gnu");
    with(&["--target", "x86_64-linux-gnu"]).exits(1).says("n.json").says("aarch64");
}

#[test]
fn a_node_whose_query_failed_is_not_a_node_without_gpus() {
    let sandbox = project(DEVICE_LIBRARY);
    node(&sandbox, "n.json", Some("550.54.14"), &[("MOCK_FAULT", "crash"), ("MOCK_GFX", "gfx90a")]);
    configure(&sandbox, &["--node", "n.json"])
        .ok()
        .says("warning: n.json shows no usable NVIDIA GPU");
    assert_eq!(archs(&sandbox.json("build/plan.json")), ["gfx90a", "sm_70", "sm_80", "sm_90"]);
}

#[test]
fn a_node_file_that_changes_is_read_again() {
    let sandbox = project(DEVICE_LIBRARY);
    node(&sandbox, "n.json", Some("535.54.03"), A100);
    assert_eq!(archs(&plan(&sandbox, &["--node", "n.json"])), ["sm_80"]);
    node(&sandbox, "n.json", Some("580.178.04"), H100);
    assert_eq!(archs(&sandbox.configure(&[])), ["sm_90"]);
}

#[test]
fn a_node_file_of_the_first_release_is_taken_whole() {
    let sandbox = project(DEVICE_LIBRARY);
    sandbox.write("old.json", include_str!("node-0.1.0.json"));
    let plan = plan(&sandbox, &[&toolkit(&sandbox, "12.4"), "--node", "old.json"]);
    assert_eq!(archs(&plan), ["gfx90a", "sm_80"]);
    assert_ptx(&plan, "sm_80", "8.2", "driver 535.54.03 of old.json");

    let vars = [A100, &[("MOCK_GFX", "gfx90a")]].concat();
    node(&sandbox, "new.json", Some("535.54.03"), &vars);
    assert_eq!(sandbox.json("new.json")["gpus"], sandbox.json("old.json")["gpus"]);
}

#[test]
fn bad_node_files_get_clear_errors() {
    let sandbox = project("");
    node(&sandbox, "n.json", Some("535.54.03"), A100);
    let good = sandbox.read("n.json");
    let gpu = r#"{"name": "", "kind": "gpu", "arch": "sm_80"},"#;
    let crowd = format!("\"devices\": [{}", gpu.repeat(1024));
    let cases = [
        (good[..good.len() / 2].to_owned(), "is not a whole node file"),
        (String::new(), "is not a whole node file"),
        ("[".repeat(100_000), "is not a whole node file"),
        ("[1]".to_owned(), "is not a node file"),
        (good.replace("\"format\": 1", "\"format\": 2"), "from a newer offconf"),
        (good.replacen("\"devices\": [", &crowd, 1), "lists more than 1024 devices"),
        (good.replace("sm_80", "../x"), "is a damaged node file"),
        (good.replace("\"gpus\"", "\"gpu\""), "missing field `gpus`"),
    ];
    for (text, cause) in cases {
        sandbox.write("n.json", text);
        configure(&sandbox, &["--node", "n.json"]).exits(1).says("n.json").says(cause);
    }
    configure(&sandbox, &["--node", "gone.json"]).exits(1).says("offconf probe -o");
    sandbox.write("n.json", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    configure(&sandbox, &["--node", "n.json"]).ok();
}
