//! Clang: which one is taken, and what it is given so that it works.

use crate::support::{LLVM, Sandbox};
use crate::{
    APP, commands, cuda_12, cuda_13, link_entries, private_clang, private_toolkit, project, root,
};

const WITH_HEADERS: &str =
    "[device-libraries.dev]\nsources = ['k.cu']\nvendors = ['nvidia']\ncuda-headers = true\n";

#[test]
fn cuda_sources_build_through_clang() {
    let mut sandbox = project(APP, &[]);
    sandbox.set("CUDACXX", "clang++-19");
    let run = sandbox.offconf(&["configure", &root(cuda_12()), "-Darch=80-real", "-Dptx=8.0"]);
    run.ok().says("clang 19");
    sandbox.ninja(&[]).ok();
    sandbox.run(sandbox.path("build/bin/app"), &[]).ok();
    assert!(commands(&sandbox).contains("--cuda-feature=+ptx80"));
    sandbox.offconf(&["configure", &root(cuda_13())]).exits(1).says("cannot read the headers");
}

#[test]
fn the_proof_rests_on_headers_that_clang_includes_unasked() {
    let mut sandbox = project(APP, &[("first/cmath", "#include_next <cmath>\n")]);
    sandbox.set("CPATH", sandbox.path("first"));
    sandbox.configure(&[&root(cuda_12()), "-Darch=80", "-Dnvcc=clang++-19"]);
    sandbox.write("first/cmath", "#error upgraded in place\n");
    sandbox.offconf(&["configure"]).exits(1).says("upgraded in place");
}

#[test]
fn a_configuration_file_that_hardens_host_code_stays_off_the_gpu() {
    let tables = "[device-libraries.dev]\nsources = ['d.hip', 'plain.c']\n";
    let kernel = "__global__ void k(int *p) { *p = 1; }";
    let sandbox = project(tables, &[("d.hip", kernel), ("plain.c", "int one;")]);
    let clang = format!("-Dclang={}", private_clang(&sandbox));
    sandbox.write("llvm/bin/clang.cfg", "-fcf-protection=full\n");
    sandbox.offconf(&["configure", &clang, "-Darch=gfx90a,sm_80"]).ok().says("does not suit GPUs");
    sandbox.ninja(&[]).ok();
}

/// Gives the private clang a newer GCC, which has no C++ library.
fn add_bare_gcc(sandbox: &Sandbox) {
    let libgcc = sandbox.run("gcc", &["-print-libgcc-file-name"]).ok().stdout;
    for name in ["crtbegin.o", "crtbeginS.o", "crtendS.o", "libgcc.a", "libgcc_s.so"] {
        let own = libgcc.trim().replace("libgcc.a", name);
        sandbox.link(&format!("llvm/lib/gcc/x86_64-linux-gnu/99/{name}"), own);
    }
}

#[test]
fn a_gcc_without_cxx_headers_gives_way_to_one_that_has_them() {
    let tables = format!("{WITH_HEADERS}[executables.host]\nsources = ['host.cpp']\n");
    let sandbox = project(&tables, &[("host.cpp", "#include <cstddef>\nint main() {}")]);
    add_bare_gcc(&sandbox);
    let clang = private_clang(&sandbox);
    let (device, host) = (format!("-Dclang={clang}"), format!("-Dcxx={clang}++"));
    let run = sandbox.offconf(&["configure", &device, &host, &root(cuda_12()), "-Darch=80"]).ok();
    run.says("99 has no C++ headers").says("clang++ --gcc-install-dir=/usr/lib/gcc/");
    sandbox.ninja(&[]).ok();

    sandbox.offconf(&["configure", "-Dgcc-toolchain=/usr"]).ok().never_says("--gcc-install-dir");
    let commands = commands(&sandbox);
    let mut of_device = commands.lines().filter(|line| line.contains("--cuda-device-only"));
    assert!(of_device.any(|line| line.contains("--gcc-toolchain=/usr")), "{commands}");
}

#[test]
fn a_clang_that_cannot_read_cuda_13_gives_way_to_one_that_finds_its_cccl() {
    let includes = "#include <thrust/marker.h>\n";
    let plugin = "[plugins.cuda]\nbackend = 'cuda'\nsources = ['p.cpp']\n";
    let mut sandbox = project(&format!("{WITH_HEADERS}{plugin}"), &[("p.cpp", includes)]);
    sandbox.write("k.cu", format!("{includes}__global__ void k(int *p) {{ *p = FROM_CCCL; }}"));
    sandbox.write("tk/include/cccl/thrust/marker.h", "#define FROM_CCCL 1\n");
    sandbox.link("tk/lib/stubs", cuda_12().join("lib/stubs"));
    for folder in ["include", ""] {
        link_entries(&sandbox, &format!("tk/{folder}"), cuda_13().join(folder));
    }
    sandbox.prepend_path(format!("{LLVM}/bin"));
    let run = sandbox.offconf(&["configure", &root(sandbox.path("tk")), "-Darch=80"]).ok();
    run.says("clang-22").says("it is taken because clang 19");
    sandbox.ninja(&[]).ok();
    let run = sandbox.offconf(&["configure", "-Dclang=clang-19"]).exits(1);
    run.says("cannot read the headers of CUDA 13.0").says("-Dclang");
}

#[test]
fn min_ptx_takes_a_clang_that_has_it() {
    let tables = "[device-libraries.dev]\nsources = ['d.c']\nmin-ptx = '8.6'\n";
    let mut sandbox = project(tables, &[("d.c", "int one;")]);
    sandbox.prepend_path(format!("{LLVM}/bin"));
    let plan = sandbox.configure(&[&root(cuda_13()), "-Darch=90"]);
    assert_eq!(plan["tools"]["clang"]["path"], "/usr/bin/clang-22");
}

#[test]
fn an_offloading_program_is_linked_once_before_the_build() {
    let tables = "[executables.app]\nsources = ['main.c']\noffload = 'openmp'\n";
    let sandbox = project(tables, &[("main.c", "int main(void) { return 0; }")]);
    sandbox.script("tk/bin/nvlink", "echo 'nvlink fatal : from another toolkit' >&2; exit 1");
    let configure = ["configure", &private_toolkit(&sandbox), "-Dclang=clang-19", "-Darch=80"];
    sandbox.offconf(&configure).exits(1).says("cannot build a program with OpenMP offload");
    sandbox.link("tk/bin/nvlink", cuda_12().join("bin/nvlink"));
    sandbox.offconf(&configure).ok();
}

#[test]
fn a_clang_that_cannot_link_an_offloading_program_gives_way_to_one_that_can() {
    let tables = "[executables.app]\nsources = ['main.c']\noffload = 'openmp'\n";
    let mut sandbox = project(tables, &[("main.c", "int main(void) { return 0; }")]);
    sandbox.script("llvm/bin/clang-linker-wrapper", "echo 'error: half installed' >&2; exit 1");
    let clang = private_clang(&sandbox);
    sandbox.prepend_path(sandbox.path("llvm/bin"));
    let run = sandbox.offconf(&["configure", "-Darch=gfx90a"]).ok();
    run.says("it is taken because").says("half installed");
    sandbox.ninja(&[]).ok();
    sandbox.offconf(&["configure", &format!("-Dclang={clang}")]).exits(1).says("half installed");
}

#[test]
fn a_device_library_with_cuda_headers_may_hold_a_launch() {
    let sandbox = project(WITH_HEADERS, &[]);
    sandbox.configure(&[&root(cuda_12()), "-Darch=80", "-Dclang=clang-19"]);
    sandbox.ninja(&[]).ok();
}
