//! Which architectures are built.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::assert_that::assert_that;
use crate::fixtures::*;
use offconf_probes::gpu::{Arch, Ptx};

#[test]
fn every_spelling_and_separator_is_understood() {
    let sandbox = project(DEVICE_LIBRARY);
    let list = "-Darch=sm_90a,sm_120; gfx90a:xnack- 80 8.0,80-real;SM_80";
    let plan = plan(&sandbox, &["-Dclang=clang-22", list]);
    assert_eq!(archs(&plan), ["gfx90a:xnack-", "sm_120", "sm_80", "sm_90a"]);

    let run = configure(&sandbox, &["-Dclang=clang-22", "-Darch=sm_100f"]).exits(1);
    run.says("does not know sm_100f").says("-Darch=sm_100; its code runs");
    configure(&sandbox, &["-Darch=ampere"]).exits(2).says("`ampere` is not an architecture");
}

#[test]
fn masks_and_wavefronts_follow_the_vendor_and_the_generation() {
    let plan = plan(&project(DEVICE_LIBRARY), &["-Darch=sm_50,gfx90a,gfx1100"]);
    let keys = ["lane_mask_bits", "wavefront", "syncwarp_mask_bits"];
    let widths = |arch: &str| keys.map(|key| plan["devices"][arch][key].as_u64().unwrap());
    assert_eq!(
        ["sm_50", "gfx90a", "gfx1100"].map(widths),
        [[32, 32, 64], [64, 64, 64], [64, 32, 64]]
    );
    assert_that(&plan["devices"]["gfx90a"]["ptx"], |it| it.is_null());
}

#[test]
fn cuda_13_thins_the_default_list_and_refuses_an_old_name() {
    let sandbox = project(DEVICE_LIBRARY);
    let cuda = real_toolkit("ptxas-13.0");
    configure(&sandbox, &[&cuda]).ok().says("dropped sm_70");
    assert_eq!(
        archs(&sandbox.json("build/plan.json")),
        ["gfx1100", "gfx90a", "gfx942", "sm_75", "sm_80", "sm_90"]
    );
    let run = configure(&sandbox, &[&cuda, "-Darch=sm_60"]).exits(1);
    run.says("the last toolkit that had it is 12.9").says("-Darch=sm_75");
}

#[test]
fn all_is_whatever_both_tools_can_build() {
    let sandbox = project(DEVICE_LIBRARY);
    let cuda = real_toolkit("conda-cuda-12.4");
    let run = configure(&sandbox, &[&cuda, "-Darch=all"]).ok();
    assert!(run.stdout.lines().count() <= 24, "{}", run.stdout);
    let all = sandbox.json("build/plan.json");
    let has = |arch| archs(&all).contains(&arch);
    assert_eq!(
        ["sm_37", "sm_50", "sm_90", "sm_100", "gfx1201"].map(has),
        [false, true, true, false, true]
    );
    let bare = configure(&sandbox, &["-Darch=all"]).ok().says("sm_35 to sm_90").says("gfx801 to");
    assert!(bare.stdout.lines().count() <= 24, "{}", bare.stdout);
    let majors = plan(&sandbox, &[&cuda, "-Darch=all-major"]);
    assert_eq!(archs(&majors), ["sm_50", "sm_60", "sm_70", "sm_80", "sm_90"]);
}

#[test]
fn only_native_needs_a_gpu() {
    let mut sandbox = project(DEVICE_LIBRARY);
    configure(&sandbox, &["-Darch=native"]).exits(1).says("-Darch=sm_90").says("--node");

    sandbox.set("LD_LIBRARY_PATH", mock_drivers());
    sandbox.set("MOCK_GFX", "gfx1100");
    assert_eq!(archs(&plan(&sandbox, &["-Darch=native"])), ["gfx1100", "sm_90"]);
    sandbox.set("MOCK_SM", 86);
    assert_eq!(archs(&plan(&sandbox, &["-Darch=native"])), ["gfx1100", "sm_86"]);

    sandbox.set("MOCK_FAULT", "crash");
    configure(&sandbox, &["-Darch=native"]).exits(1).says("unknown which NVIDIA GPUs");
    configure(&sandbox, &[]).ok();
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Config::default() })]

    #[test]
    fn any_name_is_refused_or_reads_back_and_is_safe_in_a_path(
        text in "(sm_|gfx|compute_|ptx)?[0-9afé.+-]{0,12}(-real|-generic|:xnack[+-]|:\\PC{0,3})?",
    ) {
        if let Ok(arch) = text.parse::<Arch>() {
            prop_assert_eq!(arch.as_str().parse(), Ok(arch.clone()));
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_:+-".contains(c);
            prop_assert!(arch.as_str().chars().all(is_plain));
        }
        if let Ok(ptx) = text.parse::<Ptx>() {
            prop_assert_eq!(ptx.to_string().parse(), Ok(ptx));
        }
    }
}
