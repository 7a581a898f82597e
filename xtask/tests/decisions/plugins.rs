//! The table of plugins, and whether bitcode is built.

use serde_json::{Value, json};

use crate::assert_that::assert_that;
use crate::fixtures::*;
use crate::support::Sandbox;

/// For each vendor: a plugin with both forms, one that can only link, and a static one.
fn plugins() -> Sandbox {
    let forms = [
        ("", "dlopen-sources = []"),
        ("-plain", ""),
        ("-static", "dlopen-sources = []\nkind = 'static'"),
    ];
    let tables = ["cuda", "amdgpu"].into_iter().flat_map(|backend| {
        forms.map(|(suffix, keys)| {
            format!(
                "[plugins.{backend}{suffix}]\nbackend = '{backend}'\nsources = ['a.c']\n{keys}\n"
            )
        })
    });
    project(&tables.collect::<String>())
}

fn row(plan: &Value, name: &str) -> Value {
    let plugin = &plan["plugins"][name];
    assert_eq!(plugin["library"].is_string(), plugin["linkage"] == "link", "{plugin}");
    json!([plugin["build"], plugin["linkage"], plugin["tests"]])
}

#[test]
fn the_form_of_a_plugin_and_its_library_reach_the_decision() {
    let sandbox = plugins();
    let (link, dlopen) = (json!([true, "link", true]), json!([true, "dlopen", true]));
    let (untested, off) = (json!([true, "dlopen", false]), json!([false, null, false]));
    let without = plan(&sandbox, &[]);
    let with = plan(&sandbox, &[&real_toolkit("conda-cuda-12.4"), "-Dhsa-root=/usr"]);
    for backend in ["cuda", "amdgpu"] {
        let rows = |plan| ["", "-plain", "-static"].map(|it| row(plan, &format!("{backend}{it}")));
        assert_eq!(rows(&without).each_ref(), [&untested, &off, &untested], "{backend}");
        assert_eq!(rows(&with).each_ref(), [&link, &link, &dlopen], "{backend}");
    }
}

#[test]
fn a_machine_with_no_gpu_still_gets_gpu_test_targets() {
    let sandbox = Sandbox::starter();
    sandbox.write("image/.keep", "");
    let plan = plan(&sandbox, &[&real_toolkit("conda-cuda-12.4"), "-Dhsa-root=/usr"]);
    for target in ["nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"] {
        assert_eq!(plan["test_targets"][target]["enabled"], true, "{}", plan["test_targets"]);
    }
}

#[test]
fn with_gcc_alone_each_skipped_part_says_what_would_enable_it() {
    let mut sandbox = Sandbox::starter();
    sandbox.write("image/.keep", "");
    for name in ["cc", "ar", "as", "ld"] {
        sandbox.link(&format!("tools/{name}"), format!("/usr/bin/{name}"));
    }
    sandbox.set("PATH", sandbox.path("tools"));
    configure(&sandbox, &["-Dclang="]).ok().says("-Dclang").says("-Dcuda-root").says("-Dhsa-root");
    let plan = sandbox.json("build/plan.json");
    assert_eq!(
        [&plan["tools"]["clang"], &plan["tools"]["llvm_link"], &plan["cuda"]],
        [&Value::Null; 3]
    );
    assert_that(archs(&plan), |it| it.is_empty());
    configure(&sandbox, &["-Dclang=", "-Dbitcode=on"]).exits(1).says("set -Dclang=PROGRAM");
}

#[test]
fn llvm_link_must_suit_clang() {
    let sandbox = project(DEVICE_LIBRARY);
    let run = configure(&sandbox, &["-Dllvm-link=llvm-link-14"]).exits(1);
    run.says("llvm-link 14.").says("is older than clang 19.");
    configure(&sandbox, &["-Dllvm-link=llvm-link-22"]).ok().says("warning: clang 19.");
    configure(&sandbox, &["-Dllvm-link=/nowhere"]).exits(1).says("-Dllvm-link names /nowhere");

    let lowered = project(&format!("{DEVICE_LIBRARY}emit = ['ptx']\n"));
    configure(&lowered, &["-Dllvm-link=llvm-link-22"]).exits(1).says("is older than llvm-link 22.");
}
