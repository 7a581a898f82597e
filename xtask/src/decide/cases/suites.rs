//! Which test targets are on, and the flags that their tests get.

use insta::assert_snapshot;
use offconf_probes::gpu::Vendor;
use offconf_probes::llvm::OpenMp;

use super::{Cases, suite};
use crate::facts::needs::{Link, Model};
use crate::facts::recorded::Recorded;
use crate::facts::tests::Sycl;

/// The flags of each target that is on, and the reason of each other.
fn cases() -> Cases {
    Cases::showing(|decisions| {
        let mut lines = Vec::new();
        for (name, target) in &decisions.tests.test_targets {
            if let Some(run) = decisions.tests.runs.iter().find(|run| run.device.name == *name) {
                let recipe = &run.recipe;
                let selection = recipe.selection.iter().map(|(name, it)| format!("{name}={it}"));
                let flags =
                    [&recipe.target_flags[..], &recipe.all_flags(), &recipe.link_flags].concat();
                lines.push(format!("{name}: {}", Vec::from_iter(selection.chain(flags)).join(" ")));
            } else if target.variant.is_none() {
                lines.push(format!("{name} is off: {}", target.reason));
            }
        }
        lines
    })
}

fn openmp(release: u64, args: &[&str]) -> Recorded {
    let args = [&["-Darch=sm_70,sm_80,gfx90a"], args].concat();
    Recorded::new(suite(Model::OpenMp), &args).clang(release).cuda("11.8").rocm()
}

fn with_runtime(machine: Recorded, change: impl FnOnce(&mut OpenMp)) -> Recorded {
    machine.with(|facts| change(&mut facts.tests.offloading.as_mut().unwrap().runtime))
}

#[test]
fn openmp_by_release() {
    let mut cases = cases();
    for release in [14, 15, 19, 22] {
        cases.add(&format!("clang {release}"), openmp(release, &[]));
    }
    cases.add("only JIT-LTO", openmp(19, &["-Dvariants=JIT-LTO"]));
    cases.add("a misspelt variant", openmp(19, &["-Dvariants=LOT"]));
    assert_snapshot!(cases.text);
}

#[test]
fn openmp_with_a_piece_missing() {
    let mut cases = cases();
    let base = |release| openmp(release, &["-Dvariants=none"]);
    for release in [15, 19, 22] {
        let machine = base(release).with(|facts| facts.gpu.rocm = Default::default());
        cases.add(&format!("clang {release}, no ROCm bitcode"), machine);
    }
    cases.add("no toolkit", base(19).with(|facts| facts.gpu.toolkit = Default::default()));
    cases.add("no libomptarget", with_runtime(base(19), |runtime| runtime.libomptarget = None));
    let only_archives = with_runtime(openmp(22, &[]), |runtime| runtime.device_bitcode.clear());
    cases.add("clang 22, archives and no bitcode", only_archives);
    let only_amd = with_runtime(base(22), |runtime| {
        runtime.device_bitcode.remove("libomptarget-nvptx.bc");
        runtime.vendor_archives.remove(&Vendor::Nvidia);
    });
    cases.add("clang 22, a runtime for AMD alone", only_amd);
    let host_only = openmp(19, &["-Dvariants=none", "-Druntime-dir=/runtime"]);
    cases.add("a named runtime with no device runtime", host_only);
    let old_runtime = |cuda, arch| {
        let args = ["-Dvariants=none", "-Dtests.host=off", "-Dtests.amdgpu=off", arch];
        let machine = Recorded::new(suite(Model::OpenMp), &args).clang(22).cuda(cuda);
        with_runtime(machine, |runtime| runtime.abilities.reads_only_old_cubins = true)
    };
    cases.add("old cubins only, CUDA 13", old_runtime("13.0", "-Darch=sm_90"));
    cases.add("old cubins only, CUDA 12 and Blackwell", old_runtime("12.8", "-Darch=sm_90,sm_100"));
    let forced = Recorded::new(suite(Model::OpenMp), &["-Dtests.cuda=on", "-Dtests.host=off"]);
    cases.add("no clang, and forced", forced);
    assert_snapshot!(cases.text);
}

#[test]
fn other_models() {
    let mut cases = cases();
    let native = || Recorded::new(suite(Model::Native), &[]).cuda("12.4");
    cases.add("native", native());
    let link = Link::Dependency("ffi".to_owned());
    cases.add("a missing link", native().with(|facts| facts.needs.suites[0].links.push(link)));
    let devices = "-Dsycl-devices=host,opencl:fpga,cuda:gpu,hip:gpu";
    for legacy in [false, true] {
        let machine =
            Recorded::new(suite(Model::Sycl), &[devices, "-Darch=gfx90a"]).with(|facts| {
                facts.needs.plugins.clear();
                facts.tests.sycl =
                    Some(Sycl { compiler: "/bin/icpx".into(), library_dir: None, legacy });
            });
        cases.add(&format!("SYCL, legacy: {legacy}"), machine.cuda("12.4"));
    }
    cases.add("a wrong device", Recorded::new(suite(Model::Sycl), &["-Dsycl-devices=metal:gpu"]));
    assert_snapshot!(cases.text);
}

#[test]
fn lto_on_the_host_needs_the_linkers_plugin() {
    let mut machine = openmp(22, &["-Dvariants=LTO"]);
    let found = machine.facts.tests.offloading.as_mut().unwrap();
    found.missing_lto_plugin = Some("/llvm/LLVMgold.so".to_owned());
    let decisions = crate::decide::decide(&machine.facts, &machine.options).unwrap();
    let targets = &decisions.tests.test_targets;
    let reason = &targets["x86_64-pc-linux-gnu-LTO"].reason;
    assert_eq!(reason, "the linker needs /llvm/LLVMgold.so for LTO; install it");
    assert!(targets["nvptx64-nvidia-cuda-LTO"].enabled);
}
