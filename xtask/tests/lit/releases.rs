//! The layouts and tools of LLVM 20 and later, and runtimes that cannot work with a toolkit.

use crate::support::{Sandbox, tool};
use crate::{AMD, HOST, NVIDIA, REGION, configure_host, cuda_root, verdicts};

/// Debian has no device runtime for LLVM 22. An empty region needs only this much of one.
const DEVICE_RUNTIME: &str = r#"
#define EXPORT __attribute__((visibility("default")))
EXPORT int __kmpc_target_init(void *kernel, void *launch) { return -1; }
EXPORT void __kmpc_target_deinit(void) {}
"#;

const OWN_RUNTIME: &str = r#"
project.name = "p"
suites.s = { dir = "test", device-library = "rt", variants = [] }

[device-libraries.rt]
sources = ["rt.c"]
per-vendor = true
file-name = "libomptarget-{vendor}.bc"
"#;

/// In the manner of LLVM 22's: it adds the triple to a folder, and gives flang the extra flags.
const CONFIG: &str = r#"
import lit.formats
t = config.libomptarget_current_target
config.suffixes, config.test_format = [".c", ".f90"], lit.formats.ShTest()
bitcode = " --libomptarget-nvptx-bc-path=" + config.llvm_library_intdir + "/" + t if "nvptx" in t else ""
config.substitutions += [
    ("%libomptarget-compile-generic", "%clang -fopenmp %flags" + bitcode + " -fopenmp-targets=" + t + " %s -o %t"),
    ("%libomptarget-compile-fortran-generic", "%flang -fopenmp %flags -fopenmp-targets=" + t + " %s -o %t"),
    ("%libomptarget-run-generic", "%t"),
    ("%clangxx", config.test_cxx_compiler),
    ("%clang", config.test_c_compiler),
    ("%flang", config.test_fortran_compiler),
    ("%flags", config.test_extra_flags),
]
"#;

fn llvm_22(path: &str) -> String {
    tool(&format!("llvm-22/usr/lib/llvm-22/{path}")).into()
}

fn clang_22() -> String {
    format!("-Dclang={}", llvm_22("bin/clang"))
}

/// Builds the device runtime, for two architectures of each vendor.
fn with_own_runtime() -> Sandbox {
    let test = format!("// RUN: %compile\n{REGION}");
    let sandbox = Sandbox::with(&[
        ("offload.toml", OWN_RUNTIME),
        ("rt.c", DEVICE_RUNTIME),
        ("test/a.c", &test),
    ]);
    let archs = "-Darch=sm_80,sm_90,gfx90a,gfx1100";
    sandbox.configure(&[
        &clang_22(),
        &cuda_root(),
        archs,
        "-Dlink.amdgpu=dlopen",
        "-Dtests.host=off",
    ]);
    sandbox.offconf(&["build"]).ok();
    sandbox
}

/// Lays that runtime out as LLVM's own build does, with `amd` as the folder for AMD.
fn install_runtime(sandbox: &Sandbox, amd: &str) {
    sandbox.link("runtime/libomptarget.so", llvm_22("lib/libomptarget.so"));
    for (triple, family) in [(NVIDIA, "nvptx"), (amd, "amdgpu")] {
        let name = format!("libomptarget-{family}.bc");
        let bitcode = std::fs::read(sandbox.path(&format!("build/lib/{name}"))).unwrap();
        let file = sandbox.write(&format!("runtime/{triple}/{name}"), bitcode);
        let archive = file.with_file_name("libompdevice.a");
        sandbox.run("llvm-ar-22", &["rcs", archive.as_str(), file.as_str()]).ok();
    }
}

#[test]
fn one_file_for_each_vendor_serves_all_its_architectures() {
    let sandbox = with_own_runtime();
    for family in ["nvptx", "amdgpu"] {
        let file = format!("build/lib/libomptarget-{family}.bc");
        let code = sandbox.run("llvm-dis-22", &[&file, "-o", "-"]).ok();
        code.says("__kmpc_target_init").never_says("sm_").never_says("gfx");
    }
    let run = sandbox.offconf(&["test", "--build-only", "-v"]).ok().says("Built: 2");
    run.says("--offload-arch=sm_80 --offload-arch=sm_90").says("--offload-arch=gfx1100");
    let installed = sandbox.offconf(&["install", "--prefix", "prefix"]).ok();
    assert_eq!(
        installed.text().matches("libomptarget-nvptx.bc").count(),
        1,
        "{}",
        installed.text()
    );

    let mistakes = OWN_RUNTIME.replace("{vendor}", "all").replace("\"rt.c\"", "\"rt.c\", \"k.cu\"");
    sandbox.write("offload.toml", mistakes);
    sandbox.write("k.cu", "");
    let run = sandbox.offconf(&["configure"]).exits(1);
    run.says("both vendors would get one file").says("k.cu needs an architecture");
}

#[test]
fn a_named_runtime_is_the_one_that_c_and_fortran_tests_link() {
    let sandbox = with_own_runtime();
    install_runtime(&sandbox, AMD);
    sandbox.write("suite/lit.cfg", CONFIG);
    sandbox.write("suite/a.c", format!("// RUN: %libomptarget-compile-generic\n{REGION}"));
    let fortran =
        "! RUN: %libomptarget-compile-fortran-generic\n!$omp target\n!$omp end target\nend\n";
    sandbox.write("suite/b.f90", fortran);
    let (clang, cuda) = (clang_22(), cuda_root());
    let suite =
        ["configure", "--suite", "suite", "-B", "b", "-Druntime-dir=runtime", &clang, &cuda];
    let rest = ["-Darch=sm_80,gfx90a", "-Dlink.amdgpu=dlopen", "-Dvariants=none"];
    sandbox.offconf(&[&suite[..], &rest].concat()).ok();
    sandbox.offconf(&["test", "-B", "b", "--build-only", "cuda", "amdgpu"]).ok().says("Built: 4");

    sandbox.write(&format!("runtime/{NVIDIA}/libomptarget-nvptx.bc"), "garbage");
    sandbox.write(&format!("runtime/{AMD}/libompdevice.a"), "garbage");
    for (plugin, file) in [("cuda", "libomptarget-nvptx.bc"), ("amdgpu", "libompdevice.a")] {
        let run = sandbox.offconf(&["test", "-B", "b", "--build-only", plugin]).exits(1);
        run.says("the canary failed").says(file).never_says("BUILT:");
    }
}

#[test]
fn amd_has_the_triple_that_names_its_runtimes_folder() {
    let sandbox = with_own_runtime();
    install_runtime(&sandbox, "amdgpu-amd-amdhsa");
    let args = ["configure", "--suite", "test", "-B", "b", "-Druntime-dir=runtime", &clang_22()];
    sandbox.offconf(&[&args[..], &["-Darch=gfx90a", "-Dlink.amdgpu=dlopen"]].concat()).ok();
    let suite = sandbox.json("b/test/test/amdgpu-amd-amdhsa/suite.json");
    assert_eq!(suite["target_flags"][0], "-fopenmp-targets=amdgpu-amd-amdhsa");
    let listed = sandbox.run("lit", &["--show-suites", "b/test/test/amdgpu-amd-amdhsa"]);
    listed.says(&format!(" {AMD} "));
}

#[test]
fn openmp_builds_for_spirv_with_a_runtime_that_has_level_zero() {
    let test = format!("// REQUIRES: intelgpu\n// RUN: %compile\n{REGION}");
    let sandbox = Sandbox::with(&[("rt.c", DEVICE_RUNTIME), ("test/a.c", &test)]);
    // Debian's has no such plugin, so it gets the name of one of its functions.
    let mut library = std::fs::read(llvm_22("lib/libomptarget.so")).unwrap();
    let at = library.windows(8).position(|text| text == b"\0cuInit\0").unwrap();
    library[at + 1..at + 3].copy_from_slice(b"ze");
    sandbox.write("runtime/libomptarget.so", library);
    sandbox.configure(&["--suite", "test", &clang_22(), "-Druntime-dir=runtime"]);
    sandbox.offconf(&["test", "level-zero"]).exits(1).says("libomptarget-spirv.bc is missing");

    let bitcode = sandbox.write("runtime/spirv64-intel/libomptarget-spirv.bc", "");
    let args = ["--target=spirv64-intel", "-emit-llvm", "-c", "rt.c", "-o", bitcode.as_str()];
    sandbox.run(llvm_22("bin/clang"), &args).ok();
    sandbox.configure(&[]);
    sandbox.offconf(&["test", "level-zero", "--build-only"]).ok().says("Built: 1");
    sandbox.offconf(&["test", "level-zero"]).exits(1).says("no Level Zero device");
}

#[test]
fn a_runtime_that_the_project_builds_shows_its_features_once_it_is_built() {
    let manifest = r#"
        project.name = "p"
        suites.s.dir = "test"
        libraries.omptarget = { kind = "shared", sources = ["rt.c"] }
    "#;
    let sandbox = Sandbox::with(&[("offload.toml", manifest), ("test/a.c", "// RUN: true")]);
    let features = |source: &str| {
        sandbox.write("rt.c", source);
        configure_host(&sandbox, &["-Dvariants=none"]);
        sandbox.offconf(&["build"]).ok();
        sandbox.run("lit", &["--show-suites", &format!("build/test/s/{HOST}")])
    };
    features("int quiet;").says(HOST).never_says("libomptarget-debug");
    features("const char *message = \"Loading RTLs\";").says("libomptarget-debug");
}

#[test]
fn a_runtime_that_cannot_load_the_toolkits_cubins_is_off() {
    let sandbox = Sandbox::with(&[("test/a.c", REGION)]);
    let cuda = format!("-Dcuda-root={}", tool("pip-cuda-13.0"));
    let args = ["--suite", "test", "-Dclang=clang-19", &cuda, "-Darch=sm_90", "-Dlink.cuda=dlopen"];
    assert_eq!(sandbox.configure(&args)["test_targets"][NVIDIA]["enabled"], false);
    let run = sandbox.offconf(&["test", "cuda"]).exits(1);
    run.says("LLVM 19.1.7 cannot load the cubins that CUDA 13.0 writes").says("CUDA 12");
}

#[test]
fn tests_get_the_features_and_tools_that_the_release_has() {
    let sandbox = Sandbox::with(&[
        ("test/lit.cfg", CONFIG),
        (
            "test/has.c",
            "// REQUIRES: ompt, flang, !libomptarget-debug, !libc\n// RUN: %clang++ --version",
        ),
        ("test/info.c", "// RUN: %offload-device-info | FileCheck %s\n// CHECK: Num Devices"),
    ]);
    let plan = configure_host(&sandbox, &["--suite", "test", &clang_22()]);
    assert_eq!(plan["test_targets"][format!("{HOST}-LTO")]["enabled"], false);
    assert_eq!(Vec::from_iter(verdicts(&sandbox, &[]).into_values()), ["PASS", "PASS"]);
}

#[test]
fn a_project_that_generates_omp_h_is_tested_with_it_at_once() {
    let manifest =
        "project.name = \"p\"\nsuites.s.dir = \"test\"\ntemplates.\"gen/omp.h\" = \"omp.h.in\"";
    let sandbox = Sandbox::with(&[
        ("offload.toml", manifest),
        ("omp.h.in", "#include_next <omp.h>\n#define OURS 0\n"),
        ("test/a.c", "// RUN: %compile\n#include <omp.h>\nint main(void) { return OURS; }"),
    ]);
    configure_host(&sandbox, &["-Dvariants=none", "-Domp-header-dir=build/gen"]);
    assert_eq!(verdicts(&sandbox, &[])["a.c"], "PASS");
}
