//! The device compiler and its llvm-link, among the real releases 14, 16, 19 and 22.

use offconf_probes::gpu::Vendor;
use offconf_probes::llvm::{self, Needs};

use crate::assert_that::assert_that;
use crate::machine::{DEVICE_CODE, Machine, OPENMP_SUITE};

/// A project on a machine whose PATH has gcc and then only what a test puts there.
fn project(tables: &[&str]) -> Machine {
    let mut m = Machine::project(tables);
    for name in ["cc", "gcc", "as", "ld", "ar", "ninja", "python3", "sh", "sleep", "touch"] {
        m.link(&format!("base/{name}"), format!("/usr/bin/{name}"));
    }
    m.point("PATH", "base");
    m
}

fn offer(m: &Machine, name: &str, release: u32) {
    m.link(name, format!("/usr/bin/clang-{release}"));
}

/// The majors of the plan's clang and llvm-link.
#[track_caller]
fn chosen(m: &Machine, args: &[&str]) -> [String; 2] {
    let tools = &m.plan(args)["tools"];
    ["clang", "llvm_link"]
        .map(|tool| tools[tool]["version"].as_str().map_or("none", |it| &it[..2]).to_owned())
}

#[test]
fn with_gcc_alone_the_host_part_builds_and_each_gap_says_what_would_fill_it() {
    let m = project(&[DEVICE_CODE, OPENMP_SUITE]);
    let run = m.offconf(&["configure", "--root", "image"]).ok();
    run.says("-Dclang").says("-Dcuda-root").says("-Dhsa-root");
    let plan = m.json("build/plan.json");
    assert_that(&plan["tools"]["clang"], |it| it.is_null());
    assert_that(&plan["tools"]["llvm_link"], |it| it.is_null());
    m.ninja(&[]).ok();
}

#[test]
fn the_first_folder_wins_and_within_it_the_newest() {
    let mut m = project(&[DEVICE_CODE]);
    offer(&m, "system/clang-22", 22);
    offer(&m, "module/clang-14", 14);
    offer(&m, "module/clang", 16);
    m.script("module/clang-format-99", "exit 1");
    m.load("system");
    m.load("module");
    assert_eq!(chosen(&m, &[]), ["16", "16"]);
}

#[test]
fn the_c_compiler_is_taken_only_if_it_has_everything() {
    let mut m = project(&[DEVICE_CODE]);
    offer(&m, "bin/clang-19", 19);
    m.load("bin");
    m.set("CC", "/usr/bin/clang-16");
    assert_eq!(chosen(&m, &[]), ["16", "16"]);
    m.write("offload.toml", m.read("offload.toml") + OPENMP_SUITE);
    assert_eq!(chosen(&m, &[]), ["19", "19"]);
}

#[test]
fn an_openmp_runtime_beats_a_newer_release_and_a_named_architecture_beats_both() {
    let mut m = project(&[DEVICE_CODE, OPENMP_SUITE]);
    [14, 19, 22]
        .into_iter()
        .for_each(|release| offer(&m, &format!("bin/clang-{release}"), release));
    m.load("bin");
    // Another release's runtime would link, and then crash.
    m.set("LIBRARY_PATH", "/usr/lib/llvm-19/lib");
    let host = m.host();
    let needs = Needs { openmp: true, ..Needs::default() };
    let search = llvm::choose(&host, &m.target, None, &needs).unwrap();
    assert_that(m.why(&search, "bin/clang-22"), |it| it.contains("OpenMP runtime"));
    assert!(
        host.log().contains("clang-19 ") && !host.log().contains("bin/clang-22 "),
        "files rule it out"
    );

    assert_eq!(chosen(&m, &[]), ["19", "19"]);
    assert_eq!(chosen(&m, &["-Darch=sm_120"]), ["22", "22"]);
}

#[test]
fn llvm_link_is_of_clangs_own_release() {
    let mut m = project(&[DEVICE_CODE]);
    m.link("old/llvm-link", "/usr/bin/llvm-link-14");
    offer(&m, "bin/clang", 19);
    m.load("bin");
    m.load("old");
    assert_eq!(m.plan(&[])["tools"]["llvm_link"]["path"], "/usr/lib/llvm-19/bin/llvm-link");
    m.offconf(&["configure", "-Dllvm-link=llvm-link"]).exits(1).says("14.0").says("19.1");
    m.offconf(&["configure", "-Dllvm-link=nowhere"]).exits(1).says("-Dllvm-link names nowhere");
}

#[test]
fn a_suffixed_llvm_link_serves_a_clang_that_has_none_beside_it() {
    let mut m = project(&[DEVICE_CODE]);
    m.write("own/bin/.made", "");
    std::fs::copy("/usr/bin/clang-19", m.path("own/bin/clang")).unwrap();
    m.link("own/lib", "/usr/lib/llvm-19/lib");
    m.link("own/bin/llvm-link", "/usr/bin/llvm-link-14");
    m.load("own/bin");
    assert_eq!(chosen(&m, &[]), ["19", "none"]);
    m.link("base/llvm-link-19", "/usr/bin/llvm-link-19");
    assert_eq!(chosen(&m, &[]), ["19", "19"]);
}

#[test]
fn ccache_wrappers_and_vendor_drivers_are_seen_through() {
    let mut m = project(&[DEVICE_CODE]);
    offer(&m, "bin/clang-16", 16);
    m.link("masquerade/clang-16", "/usr/bin/ccache");
    m.load("bin");
    m.load("masquerade");
    let tools = &m.plan(&[])["tools"];
    assert_eq!(tools["clang"]["path"], m.path("masquerade/clang-16").as_str());
    assert_eq!(tools["llvm_link"]["path"], "/usr/lib/llvm-16/bin/llvm-link");

    // A wrapper's name says nothing, and it may be switched to another compiler at any time.
    let real = m.write("compiler", "/usr/bin/clang-19\n");
    let wrapper = format!(
        "read real <{real}\nexec $real -D__CRAYXT_COMPUTE_LINUX_TARGET -march=x86-64 \"$@\""
    );
    m.script("cray/cc", &wrapper);
    m.load("cray");
    assert_eq!(chosen(&m, &[]), ["19", "19"]);
    m.ninja(&[]).ok();
    m.write("compiler", "/usr/bin/clang-14\n");
    assert_eq!(chosen(&m, &[]), ["14", "14"]);
}

#[test]
fn a_broken_candidate_is_a_reported_skip() {
    let mut m = project(&[DEVICE_CODE]);
    offer(&m, "bin/clang-16", 16);
    m.script("broken/clang-30", "echo 'error while loading shared libraries' >&2; exit 127");
    m.link("broken/clang", "/usr/bin/gcc");
    m.link("broken/clang-29", "gone");
    m.load("bin");
    m.load("broken");
    m.offconf(&["configure", "--root", "image"]).ok().says("clang-30").says("loading shared");
    assert_eq!(chosen(&m, &[]), ["16", "16"]);
    m.offconf(&["configure", "-Dclang=gcc"]).exits(1).says("not clang");
}

#[test]
fn a_hung_or_killed_candidate_is_an_error_and_is_asked_again() {
    let mut m = project(&[DEVICE_CODE]);
    m.load("bin");
    m.script("bin/clang", "exec sleep 600");
    let run = m.offconf(&["configure", "--root", "image", "-Dprobe-timeout=2"]);
    run.exits(1).says("did not finish");
    m.script("bin/clang", "[ -e well ] || kill -9 $$\nexec /usr/bin/clang-16 \"$@\"");
    m.offconf(&["configure", "--root", "image"]).exits(1).says("killed");
    m.write("well", "");
    assert_eq!(chosen(&m, &[]), ["16", "16"]);
}

#[test]
fn each_release_says_what_it_knows_and_what_it_has() {
    let m = Machine::new();
    for (release, newest_ptx, has_sm_90) in
        [(14, 75, false), (16, 78, true), (19, 85, true), (22, 90, true)]
    {
        let host = m.host();
        let clang =
            llvm::identify(&host, format!("/usr/bin/clang-{release}").as_ref()).unwrap().unwrap();
        assert_eq!((clang.version.major(), clang.triple.cpu()), (release, "x86_64"));
        assert_eq!(clang.prefix(), format!("/usr/lib/llvm-{release}"));
        assert_eq!(clang.vendors, [Vendor::Nvidia, Vendor::Amd]);
        assert_eq!(clang.ptx_versions.iter().max().unwrap().0, newest_ptx);
        assert_eq!(clang.processors.iter().any(|name| name == "sm_90"), has_sm_90);
        let openmp = llvm::find_openmp(&host, &m.target, &clang);
        assert_eq!(openmp.missing().is_empty(), release == 19, "{openmp:?}");
        for arch in ["sm_80", "gfx90a:xnack-"] {
            assert_eq!(openmp.device_runtime(&arch.parse().unwrap()).is_some(), release == 19);
        }
    }
}

#[test]
fn a_clang_too_old_for_the_named_architecture_or_ptx_gives_way() {
    let mut m = project(&[DEVICE_CODE]);
    offer(&m, "old/clang", 14);
    offer(&m, "new/clang", 19);
    m.load("new");
    m.load("old");
    assert_eq!(chosen(&m, &[]), ["14", "14"]);
    assert_eq!(chosen(&m, &["-Darch=80,90"]), ["19", "19"]);
    assert_eq!(chosen(&m, &["-Darch=sm_80", "-Dptx=8.0"]), ["19", "19"]);
}
