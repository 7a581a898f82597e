//! HIP, ROCm's device libraries, and the code objects that its runtime loads.

use camino::Utf8PathBuf;

use crate::support::{LLVM, Sandbox, tool};
use crate::{KERNEL, archs, commands, link_entries, project};

fn bitcode() -> Utf8PathBuf {
    tool("rocm-device-libs/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")
}

fn hip_project() -> Sandbox {
    let source = format!("#include <hip/hip_runtime.h>\n{KERNEL}");
    project("[executables.app]\nsources = ['k.hip']\n", &[("k.hip", &source)])
}

fn suite_project() -> Sandbox {
    let test = "// RUN: %compile-and-run\nint main(void) {\n#pragma omp target\n  {}\n}\n";
    let mut sandbox = project("[suites.omp]\ndir = 'test'\n", &[("test/t.c", test)]);
    sandbox.set("HIP_DEVICE_LIB_PATH", bitcode());
    sandbox
}

const FOR_AMD: [&str; 4] =
    ["configure", "-Dclang=clang-19", "-Dvariants=none", "-Dtests.amdgpu=on"];

#[test]
fn hip_takes_the_clang_of_hipcc_and_the_architectures_that_rocm_has() {
    let sandbox = hip_project();
    sandbox.offconf(&["configure"]).ok().says("clang 15").says("does not know gfx942");
    assert_eq!(archs(&sandbox.json("build/plan.json")), "gfx90a");
    sandbox.offconf(&["configure", "-Darch=gfx1100"]).exits(1).says("lack gfx1100");
    sandbox.offconf(&["configure", "-Dhipflags=-fno-such"]).exits(1).says("-Dhipflags");
}

#[test]
fn hip_builds_through_hipcc_and_through_a_clang_newer_than_rocm() {
    let sandbox = hip_project();
    sandbox.configure(&["-Dhipcxx=hipcc", "-Darch=gfx90a"]);
    assert!(commands(&sandbox).contains("/usr/bin/hipcc"));
    sandbox.ninja(&[]).ok();
    sandbox.offconf(&["configure", "-Dhipcxx=clang++-19"]).ok().says("it writes code object 4");
    sandbox.ninja(&[]).ok();
    sandbox.offconf(&["configure", "-Dhipcxx=g++"]).exits(1).says("it is not clang");
}

#[test]
fn clang_22_links_rocm_into_c_in_code_objects_that_this_rocm_loads() {
    let tables = "[device-libraries.dev]\nsources = ['w.c']\nvendors = ['amd']\n\
                  rocm-libraries = true\nemit = ['code-object']\n";
    let source = "float __ocml_cos_f32(float); float wave(float x) { return __ocml_cos_f32(x); }";
    let mut sandbox = project(tables, &[("w.c", source)]);
    sandbox.set("HIP_DEVICE_LIB_PATH", bitcode());
    let plan = sandbox.configure(&["-Dclang=clang-22", "-Darch=gfx90a"]);
    sandbox.ninja(&[]).ok();
    let file = plan["device_libraries"]["dev"]["gfx90a"]["files"]["code-object"].as_str().unwrap();
    let header = std::fs::read(sandbox.path("build").join(file)).unwrap();
    // Version 2 of AMD's code objects is version 0 of the ELF ABI.
    assert_eq!(header[8] + 2, 5);
}

#[test]
fn tests_compile_where_rocm_lacks_an_architecture_or_one_is_named_twice() {
    for list in ["gfx90a;gfx942", "gfx90a;gfx90a:xnack-"] {
        let sandbox = suite_project();
        sandbox.offconf(&[&FOR_AMD[..], &[&format!("-DGPU_TARGETS={list}")]].concat()).ok();
        sandbox.offconf(&["test", "amdgpu", "--build-only"]).ok();
    }
    let mixed = [&FOR_AMD[..], &["-Darch=gfx90a:xnack-,gfx90a:sramecc+"]].concat();
    suite_project().offconf(&mixed).exits(1).says("in one compile");
}

#[test]
fn bitcode_from_a_later_llvm_is_passed_over_or_gets_a_later_clang() {
    let mut sandbox = suite_project();
    sandbox.write("newer/ocml.c", "float __ocml_sin_f32(float x) { return x; }");
    let compile = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -c -emit-llvm newer/ocml.c \
                   -o newer/ocml.bc";
    sandbox.run("clang-22", &compile.split_whitespace().collect::<Vec<_>>()).ok();
    link_entries(&sandbox, "newer", bitcode());
    sandbox.set("HIP_DEVICE_LIB_PATH", sandbox.path("newer"));
    sandbox.offconf(&[&FOR_AMD[..], &["-Darch=gfx90a"]].concat()).ok();
    sandbox.offconf(&["explain", "rocm"]).ok().says("newer").says("cannot read it");
    sandbox.offconf(&["test", "amdgpu", "--build-only"]).ok();

    let library = "[device-libraries.dev]\nsources = ['test/t.c']\nrocm-libraries = true\n";
    sandbox.write("offload.toml", format!("[project]\nname = 'demo'\n{library}"));
    sandbox.prepend_path(format!("{LLVM}/bin"));
    let run = sandbox.offconf(&["configure", "-Bother", "-Darch=gfx90a", "--root=test"]).ok();
    run.says("clang-22").says("it is taken because ROCm's bitcode");
}
