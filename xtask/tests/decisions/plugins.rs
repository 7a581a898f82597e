//! The table of plugins, and whether bitcode is built.

use serde_json::{Value, json};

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
fn each_row_of_the_table_holds_for_both_vendors() {
    let sandbox = plugins();
    let roots = [real_toolkit("conda-cuda-12.4"), "-Dhsa-root=/usr".to_owned()];
    let rows = [
        // Whether the library is there, the plugin, its option, and what comes of them.
        (true, "", "link.*=auto", Ok(json!([true, "link", true]))),
        (true, "", "link.*=link", Ok(json!([true, "link", true]))),
        (true, "", "link.*=dlopen", Ok(json!([true, "dlopen", true]))),
        (true, "", "tests.*=off", Ok(json!([true, "link", false]))),
        (true, "", "plugin.*=off", Ok(json!([false, null, false]))),
        (true, "-plain", "link.*=dlopen", Err("no `dlopen-sources`")),
        (true, "-static", "link.*=auto", Ok(json!([true, "dlopen", true]))),
        (true, "-static", "link.*=link", Ok(json!([true, "link", true]))),
        (false, "", "link.*=auto", Ok(json!([true, "dlopen", false]))),
        (false, "", "link.*=dlopen", Ok(json!([true, "dlopen", true]))),
        (false, "", "tests.*=on", Ok(json!([true, "dlopen", true]))),
        (false, "", "link.*=link", Err("-root=DIR")),
        (false, "-plain", "link.*=auto", Ok(json!([false, null, false]))),
        (false, "-plain", "plugin.*=on", Err("=on, but")),
        (false, "-plain", "tests.*=on", Err("=on, but")),
    ];
    for (is_present, form, option, expected) in rows {
        let names = ["cuda", "amdgpu"].map(|backend| format!("{backend}{form}"));
        let options = names.each_ref().map(|name| format!("-D{}", option.replace('*', name)));
        let given = options.iter().chain(roots.iter().filter(|_| is_present));
        let args: Vec<&str> = given.map(String::as_str).chain(["--fresh"]).collect();
        match expected {
            Ok(expected) => {
                let plan = plan(&sandbox, &args);
                names.iter().for_each(|name| assert_eq!(row(&plan, name), expected, "{args:?}"));
            }
            Err(cause) => drop(
                configure(&sandbox, &args).exits(1).says(cause).says(&names[0]).says(&names[1]),
            ),
        }
    }
}

#[test]
fn a_node_with_that_vendors_gpu_enables_tests_without_the_library() {
    let sandbox = plugins();
    node(&sandbox, "amd.json", None, &[("MOCK_GFX", "gfx90a")]);
    configure(&sandbox, &["--node", "amd.json"]).ok().says("plugin amdgpu-plain is not built");
    let plan = sandbox.json("build/plan.json");
    assert_eq!(row(&plan, "amdgpu"), json!([true, "dlopen", true]));
    assert_eq!(row(&plan, "cuda"), json!([true, "dlopen", false]));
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
fn a_cpu_with_no_vendor_runtime_gets_no_plugin() {
    let sandbox = plugins();
    let plan = plan(&sandbox, &["-Dcflags=-m32", "-Dtry-compile-type=STATIC_LIBRARY"]);
    assert_eq!(row(&plan, "cuda"), json!([false, null, false]));
    configure(&sandbox, &["-Dplugin.cuda=on"]).exits(1).says("there is no libcuda for i686");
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
    assert!(archs(&plan).is_empty());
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
