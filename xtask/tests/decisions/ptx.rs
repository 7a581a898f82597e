//! The PTX version of each architecture.

use crate::fixtures::*;

#[test]
fn the_start_is_clangs_own_choice_for_the_toolkit() {
    let sandbox = project(DEVICE_LIBRARY);
    for clang in ["-Dclang=clang-14", "-Dclang=clang-19"] {
        for (cuda, ptx) in [("8.0", "4.2"), ("9.0", "6.0"), ("9.2", "6.1"), ("11.3", "7.3")] {
            let plan = plan(&sandbox, &[clang, &toolkit(&sandbox, cuda), "-Darch=sm_35"]);
            assert_ptx(&plan, "sm_35", ptx, &format!("choice for CUDA {cuda}"));
        }
    }
}

#[test]
fn with_no_toolkit_each_architecture_gets_its_minimum() {
    let plan = plan(&project(DEVICE_LIBRARY), &[]);
    for (arch, ptx) in [("sm_70", "6.0"), ("sm_80", "7.0"), ("sm_90", "7.8")] {
        assert_ptx(&plan, arch, ptx, "minimum");
    }
}

#[test]
fn the_floor_raises_it() {
    let sandbox = project(DEVICE_LIBRARY);
    let plan_of = |clang, cuda, arch| plan(&sandbox, &[clang, &toolkit(&sandbox, cuda), arch]);
    assert_ptx(
        &plan_of("-Dclang=clang-19", "8.0", "-Darch=60"),
        "sm_60",
        "5.0",
        "minimum of sm_60",
    );
    let newest = plan_of("-Dclang=clang-22", "13.0", "-Darch=90,110");
    assert_ptx(&newest, "sm_90", "8.8", "choice");
    assert_ptx(&newest, "sm_110", "9.0", "minimum of sm_110");
}

#[test]
fn min_ptx_is_a_floor() {
    let sandbox = project(&format!("{DEVICE_LIBRARY}min-ptx = '6.0'\n"));
    assert_ptx(
        &plan(&sandbox, &["-Darch=sm_35"]),
        "sm_35",
        "6.0",
        "`min-ptx` of device library `rt`",
    );
    let run = configure(&sandbox, &[&toolkit(&sandbox, "8.0"), "-Darch=sm_35"]).exits(1);
    run.says("at least 6.0 (`min-ptx`").says("at most 5.0").says("CUDA 8.0");
}

#[test]
fn the_reason_names_the_ceiling() {
    let sandbox = project(DEVICE_LIBRARY);
    let clang_bound = plan(&sandbox, &[&toolkit(&sandbox, "12.8"), "-Darch=sm_90"]);
    assert_ptx(&clang_bound, "sm_90", "8.5", "clang 19");
    let driver_bound = plan(&sandbox, &[&toolkit(&sandbox, "11.3"), "-Ddriver=460"]);
    assert_ptx(&driver_bound, "sm_80", "7.2", "driver 460");

    let mixed = toolkit(&sandbox, "12.1");
    sandbox.write("toolkit-12010/include/cuda.h", "#define CUDA_VERSION 12050\n");
    assert_ptx(&plan(&sandbox, &[&mixed]), "sm_90", "8.1", "ptxas");
}

#[test]
fn an_empty_range_names_both_ends() {
    let sandbox = project(DEVICE_LIBRARY);
    let run = configure(&sandbox, &["-Dptx=6.0", "-Darch=sm_90"]).exits(1);
    run.says("at least 7.8 (the minimum of sm_90)").says("at most 6.0 (-Dptx=6.0)");
    let run = configure(&sandbox, &["-Ddriver=460.27.03", "-Darch=sm_90"]).exits(1);
    run.says("at least 7.8").says("at most 7.2").says("driver 460.27.03");
    configure(&sandbox, &["-Dptx=8.7"]).exits(1).says("at most 8.5").says("clang 19");
    configure(&sandbox, &["-Dptx=7.9"]).exits(1).says("cannot write PTX 7.9");
}

#[test]
fn a_version_that_is_asked_for_is_kept_and_thins_the_default_list() {
    let sandbox = project(DEVICE_LIBRARY);
    configure(&sandbox, &[&toolkit(&sandbox, "12.4"), "-Dptx=7.0"])
        .ok()
        .says("sm_90")
        .says("left out");
    assert_ptx(&sandbox.json("build/plan.json"), "sm_80", "7.0", "-Dptx");
}

#[test]
fn malformed_versions_are_bad_usage() {
    let sandbox = project(DEVICE_LIBRARY);
    for option in ["-Dptx=8", "-Dptx=8.4.1", "-Dptx=new", "-Ddriver=12.4", "-Ddriver=535x"] {
        configure(&sandbox, &[option]).exits(2).says("such as");
    }
}

#[test]
fn this_machines_driver_lowers_as_far_as_the_floor_and_stops_nothing() {
    let sandbox = project(&format!("{DEVICE_LIBRARY}{OPENMP_SUITE}"));
    kernel_module(&sandbox, "460.27.03");
    let cuda = toolkit(&sandbox, "12.4");
    configure(&sandbox, &[&cuda])
        .ok()
        .says("warning: driver 460.27.03 of this machine cannot load");
    let local = sandbox.json("build/plan.json");
    assert_ptx(&local, "sm_80", "7.2", "this machine");
    assert_ptx(&local, "sm_90", "7.8", "this machine");
    assert_ptx(&plan(&sandbox, &[&cuda, "-Ddriver=580"]), "sm_80", "8.4", "choice");
}

#[test]
fn an_old_driver_is_an_error_only_where_cubins_are_made() {
    let bitcode_only = project(DEVICE_LIBRARY);
    let args = [&toolkit(&bitcode_only, "12.4"), "-Ddriver=470.42.01", "-Darch=sm_80"];
    assert_ptx(&plan(&bitcode_only, &args), "sm_80", "7.4", "driver");

    for tables in [OPENMP_SUITE.to_owned(), format!("{DEVICE_LIBRARY}emit = ['cubin']\n")] {
        let sandbox = project(&tables);
        let cuda = toolkit(&sandbox, "12.4");
        configure(&sandbox, &args)
            .exits(1)
            .says("need driver 525.60.13")
            .says("CUDA 11.8 or older");
        configure(&sandbox, &[&cuda, "-Ddriver=525"]).ok();
    }
}

#[test]
fn a_release_newer_than_the_tables_gets_a_warning_and_the_newest_settings() {
    let sandbox = project(DEVICE_LIBRARY);
    configure(&sandbox, &[&toolkit(&sandbox, "19.2")]).ok().says("warning: CUDA 19.2 is newer");
    assert_ptx(&sandbox.json("build/plan.json"), "sm_90", "8.5", "clang 19");
}

#[test]
fn a_toolkit_of_unknown_version_is_not_taken_for_old() {
    let sandbox = project(DEVICE_LIBRARY);
    let cuda = toolkit(&sandbox, "12.4");
    sandbox.write("toolkit-12040/include/cuda.h", "");
    sandbox.script("toolkit-12040/bin/ptxas", "");
    assert_ptx(&plan(&sandbox, &[&cuda]), "sm_90", "8.5", "clang 19");
}

/// Real clang 22, dressed up as a later one whose sm_121 is called sm_130.
#[test]
fn an_architecture_newer_than_the_tables_goes_by_what_the_tools_say() {
    let sandbox = project(DEVICE_LIBRARY);
    let wrapper = r#"for word; do shift; set -- "$@" "$(echo "$word" | sed s/sm_130/sm_121/)"; done
{ clang-22 "$@" 2>&1 >&3 | sed s/sm_121/sm_130/g >&2; } 3>&1"#;
    let clang =
        format!("-Dclang={}", sandbox.script("next/clang", &wrapper.replace("echo", "printf %s")));
    assert_ptx(&plan(&sandbox, &[&clang, "-Darch=sm_130"]), "sm_130", "8.8", "minimum");

    let cuda = toolkit(&sandbox, "14.0");
    let answers =
        r#"echo "release 14.0, V14.0.1; Allowed values for this option: 'sm_90','sm_130'.""#;
    sandbox.script("toolkit-14000/bin/ptxas", answers);
    assert_eq!(archs(&plan(&sandbox, &[&clang, &cuda, "-Darch=sm_130"])), ["sm_130"]);
    configure(&sandbox, &[&clang, &cuda, "-Darch=sm_80"])
        .exits(1)
        .says("CUDA 14.0 does not know sm_80");
}

#[test]
fn nvcc_needs_no_clang_and_writes_its_own_ptx() {
    let sandbox = project("[libraries.kernels]\nsources = ['a.cu']\n");
    let cuda = real_toolkit("conda-cuda-12.4");
    let plan = plan(&sandbox, &[&cuda, "-Darch=80-real;90-virtual"]);
    assert!(plan["tools"]["clang"].is_null());
    assert_ptx(&plan, "sm_80", "8.4", "CUDA 12.4");
    let forms = |arch: &str| ["real", "virtual"].map(|key| plan["devices"][arch][key] == true);
    assert_eq!([forms("sm_80"), forms("sm_90")], [[true, false], [false, true]]);

    configure(&sandbox, &[&cuda, "-Darch=sm_120"]).exits(1).says("came with CUDA 12.8");
    configure(&sandbox, &[&cuda, "-Dptx=8.0"]).exits(1).says("nvcc writes only PTX 8.4");
    configure(&sandbox, &[&cuda, "-Ddriver=535", "-Darch=80"]).ok();
    configure(&sandbox, &[&cuda, "-Ddriver=535", "-Darch=80-virtual"]).exits(1).says("-virtual");
    node(&sandbox, "n.json", Some("535.54.03"), &[("MOCK_CUDA", "12020")]);
    let run = configure(&sandbox, &[&cuda, "--node", "n.json", "-Darch=80"]).exits(1);
    run.says("only PTX 8.4 for sm_90");
}

#[test]
fn a_toolkit_whose_files_state_no_release_is_asked() {
    let sandbox = crate::support::Sandbox::starter();
    sandbox.script("cuda/bin/nvcc", "echo 'Cuda compilation tools, release 12.4, V12.4.131'");
    assert_eq!(sandbox.configure(&["-Dcuda-root=cuda"])["cuda"]["version"], "12.4");
}
