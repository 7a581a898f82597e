//! Architectures, their PTX, and whether the run nodes could load them.

use insta::assert_snapshot;
use offconf_probes::Version;
use offconf_probes::gpu::{Arch, Ptx};

use super::{Cases, device_library, plugin, suite};
use crate::backends::Backend;
use crate::facts::needs::{Form, Model, Needs};
use crate::facts::recorded::Recorded;
use crate::languages::Language;

const A100: Option<(&str, &str)> = Some(("535.54.03", "12.2"));
const H100: Option<(&str, &str)> = Some(("580.178.04", "13.0"));
const OLD_H100: Option<(&str, &str)> = Some(("525.60.13", "12.0"));

/// A line for each architecture that was wanted.
fn cases() -> Cases {
    Cases::showing(|decisions| {
        let archs = decisions.explanations.iter().filter(|it| it.topic.parse::<Arch>().is_ok());
        archs.map(|it| format!("{}: {}; {}", it.topic, it.value, it.reason)).collect()
    })
}

fn bitcode(args: &[&str]) -> Recorded {
    Recorded::new(device_library(), args)
}

fn openmp(args: &[&str]) -> Recorded {
    Recorded::new(suite(Model::OpenMp), args).clang(19)
}

#[test]
fn architectures() {
    let mut cases = cases();
    cases.add("the default list, with no toolkit", bitcode(&[]).clang(19));
    cases.add("an old clang thins it", bitcode(&[]).clang(14));
    cases.add("CUDA 13 thins it", bitcode(&[]).clang(19).cuda("13.1"));
    cases.add("a name that CUDA 13 dropped", bitcode(&["-Darch=sm_60"]).clang(19).cuda("13.1"));
    cases.add("names that are newer than clang", bitcode(&["-Darch=sm_120,gfx950"]).clang(19));
    cases.add("a family that clang lacks", bitcode(&["-Darch=sm_100f"]).clang(22));
    cases.add("all-major", bitcode(&["-Darch=all-major"]).clang(19).cuda("11.8"));
    cases.add("a name, and no clang", bitcode(&["-Darch=sm_80"]));
    let only_cuda = || Needs { plugins: vec![plugin("nv", Backend::Cuda)], ..device_library() };
    cases.add("no plugin for AMD", Recorded::new(only_cuda(), &[]).clang(19));
    cases.add("and that one off", Recorded::new(only_cuda(), &["-Dplugin.nv=off"]).clang(19));
    assert_snapshot!(cases.text);
}

#[test]
fn masks_and_wavefronts() {
    let mut cases = Cases::showing(|decisions| {
        let widths = decisions.devices.values().map(|it| {
            let (lanes, syncwarp) = (it.lane_mask_bits, it.syncwarp_mask_bits);
            format!("{}: wave {}, lane mask {lanes}, syncwarp {syncwarp}", it.arch, it.wavefront)
        });
        widths.collect()
    });
    cases.add("clang 19", bitcode(&["-Darch=sm_50,gfx90a,gfx1100"]).clang(19));
    assert_snapshot!(cases.text);
}

#[test]
fn ptx_from_the_tools() {
    let mut cases = cases();
    for clang in [14, 19] {
        for cuda in ["8.0", "9.0", "9.2", "11.3"] {
            let machine = bitcode(&["-Darch=sm_35"]).clang(clang).cuda(cuda);
            cases.add(&format!("clang {clang}, CUDA {cuda}"), machine);
        }
    }
    cases.add("raised to the minimum", bitcode(&["-Darch=60"]).clang(19).cuda("8.0"));
    cases.add("raised past clang's choice", bitcode(&["-Darch=90,110"]).clang(22).cuda("13.0"));
    cases.add("lowered to clang's newest", bitcode(&["-Darch=90"]).clang(19).cuda("12.8"));
    cases.add("a release past the tables", bitcode(&["-Darch=90"]).clang(19).cuda("19.2"));
    cases.add("a release that is unknown", bitcode(&["-Darch=90"]).clang(19).cuda(""));
    assert_snapshot!(cases.text);
}

#[test]
fn ptx_under_demands() {
    let mut cases = cases();
    let with_floor = || {
        let machine = bitcode(&["-Darch=sm_35"]).clang(19);
        machine.with(|facts| facts.needs.device_libraries[0].min_ptx = Some(Ptx(60)))
    };
    cases.add("min-ptx is a floor", with_floor());
    cases.add("which CUDA 8 cannot reach", with_floor().cuda("8.0"));
    cases.add("-Dptx thins the default list", bitcode(&["-Dptx=7.0"]).clang(19).cuda("12.4"));
    cases.add("a driver", bitcode(&["-Ddriver=460", "-Darch=80"]).clang(19).cuda("11.3"));
    let refused: [&[&str]; 9] = [
        &["-Dptx=6.0", "-Darch=sm_90"],
        &["-Ddriver=460.27.03", "-Darch=sm_90"],
        &["-Dptx=8.7"],
        &["-Dptx=7.9"],
        &["-Dptx=8"],
        &["-Dptx=8.4.1"],
        &["-Dptx=new"],
        &["-Ddriver=12.4"],
        &["-Ddriver=535x"],
    ];
    for args in refused {
        cases.add(&args.join(" "), bitcode(args).clang(19));
    }
    assert_snapshot!(cases.text);
}

#[test]
fn drivers_and_cubins() {
    let mut cases = cases();
    let old = &["-Ddriver=470.42.01", "-Darch=sm_80"];
    let emit_cubins = |machine: Recorded| {
        machine.with(|facts| facts.needs.device_libraries[0].emit.push(Form::Cubin))
    };
    cases.add("an old driver, and only bitcode", bitcode(old).clang(19).cuda("12.4"));
    cases.add("with cubins", emit_cubins(bitcode(old).clang(19).cuda("12.4")));
    cases.add("with OpenMP programs", openmp(old).cuda("12.4"));
    cases.add("a bare branch", openmp(&["-Ddriver=525", "-Darch=80"]).cuda("12.4"));
    let workstation = |args| openmp(args).cuda("12.4").driver("460.27.03");
    cases.add("this machine's driver stops nothing", workstation(&["-Darch=80,90"]));
    cases.add("and yields to the run node's", workstation(&["-Darch=80", "-Ddriver=580"]));
    assert_snapshot!(cases.text);
}

#[test]
fn nvcc_writes_its_own_ptx() {
    let mut cases = cases();
    let nvcc = |args| {
        let needs = Needs { languages: [Language::Cuda].into(), ..Needs::default() };
        Recorded::new(needs, args).cuda("12.4")
    };
    let arguments: [&[&str]; 5] = [
        &[],
        &["-Darch=sm_120"],
        &["-Dptx=8.0"],
        &["-Ddriver=535", "-Darch=80"],
        &["-Ddriver=535", "-Darch=80-virtual"],
    ];
    for args in arguments {
        cases.add(&[&["configure"], args].concat().join(" "), nvcc(args));
    }
    cases.add("a GPU that gets no cubin", nvcc(&["-Darch=80"]).node("n.json", "sm_90", A100));
    assert_snapshot!(cases.text);
}

#[test]
fn run_nodes() {
    let mut cases = cases();
    let build = |args| bitcode(args).clang(19).cuda("12.4");
    let a100 = |machine: Recorded| machine.node("a100.json", "sm_80", A100);
    let old_h100 = |machine: Recorded| machine.node("old-h100.json", "sm_90", OLD_H100);
    let three =
        a100(build(&[])).node("h100.json", "sm_90", H100).node("mi250.json", "gfx90a", None);
    cases.add("each architecture under its own driver", three);
    cases.add("the newer GPU has the older driver", old_h100(a100(build(&[]))));
    cases.add("the PTX that a newer GPU would get", old_h100(build(&["-Darch=sm_70,sm_80"])));
    let forward = openmp(&[]).cuda("12.4").node("n.json", "sm_80", Some(("470.42.01", "12.2")));
    cases.add("a forward-compatibility library", forward);
    cases.add("cubins that the driver cannot load", a100(openmp(&[]).cuda("13.0")));
    cases.add("only a newer architecture", a100(openmp(&["-Darch=sm_90"]).cuda("12.4")));
    cases.add("only an older one", a100(openmp(&["-Darch=sm_70"]).cuda("12.4")));
    cases.add("a GPU newer than clang", openmp(&[]).cuda("12.8").node("n.json", "sm_120", H100));
    for minor in [36, 35, 28] {
        let machine = a100(build(&[])).with(|facts| {
            facts.nodes.glibc = Some(Version::new(2, 36));
            facts.nodes.nodes[0].node.glibc = Some(Version::new(2, minor));
        });
        cases.add(&format!("glibc 2.{minor}"), machine);
    }
    assert_snapshot!(cases.text);
}
