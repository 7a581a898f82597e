//! The PTX version of each architecture.

use crate::assert_that::assert_that;
use crate::fixtures::*;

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
fn ptxas_bounds_it_whatever_the_header_says() {
    let sandbox = project(DEVICE_LIBRARY);
    let mixed = toolkit(&sandbox, "12.1");
    sandbox.write("toolkit-12010/include/cuda.h", "#define CUDA_VERSION 12050\n");
    assert_ptx(&plan(&sandbox, &[&mixed]), "sm_90", "8.1", "ptxas");
}

#[test]
fn malformed_versions_are_bad_usage() {
    let sandbox = project(DEVICE_LIBRARY);
    for option in ["-Dptx=8", "-Ddriver=12.4"] {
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
    assert_that(&plan["tools"]["clang"], |it| it.is_null());
    assert_ptx(&plan, "sm_80", "8.4", "CUDA 12.4");
    let forms = |arch: &str| ["real", "virtual"].map(|key| plan["devices"][arch][key] == true);
    assert_eq!([forms("sm_80"), forms("sm_90")], [[true, false], [false, true]]);
}

#[test]
fn a_toolkit_whose_files_state_no_release_is_asked() {
    let sandbox = crate::support::Sandbox::starter();
    sandbox.script("cuda/bin/nvcc", "echo 'Cuda compilation tools, release 12.4, V12.4.131'");
    assert_eq!(sandbox.configure(&["-Dcuda-root=cuda"])["cuda"]["version"], "12.4");
}
