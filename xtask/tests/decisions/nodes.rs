//! Building for the nodes that node files describe.

use crate::fixtures::*;

const A100: &[(&str, &str)] = &[("MOCK_SM", "80"), ("MOCK_CUDA", "12020")];
const H100: &[(&str, &str)] = &[("MOCK_SM", "90"), ("MOCK_CUDA", "13000")];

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
    for (platform, answer) in sandbox.json("old.json")["gpus"].as_object().unwrap() {
        assert_eq!(sandbox.json("new.json")["gpus"][platform], *answer);
    }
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
