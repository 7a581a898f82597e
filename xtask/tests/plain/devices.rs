//! What the node's GPUs mean for plain tests. The driver is a mock.

use crate::support::{Sandbox, tool};
use crate::{ctest, listed, project, test};

/// `CUDA_MOCK` is the architecture of its GPUs, or 0 if it is dead. It has three unless they are listed.
const LIBCUDA: &str = r#"
#include <stdlib.h>
#include <string.h>
int cuInit(unsigned flags) { return atoi(getenv("CUDA_MOCK")) ? 0 : 100; }
int cuDeviceGetCount(int *count) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  *count = list ? (strlen(list) + 1) / 2 : 3;
  return 0;
}
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetAttribute(int *value, int key, int device) {
  int number = atoi(getenv("CUDA_MOCK"));
  *value = key == 75 ? number / 10 : number % 10;
  return 0;
}
"#;

fn install_driver(sandbox: &mut Sandbox, arch: &str) {
    sandbox.write("driver/mock.c", LIBCUDA);
    sandbox.run("cc", &["-shared", "-fPIC", "driver/mock.c", "-o", "driver/libcuda.so.1"]).ok();
    sandbox.set("LD_LIBRARY_PATH", sandbox.path("driver"));
    sandbox.set("CUDA_MOCK", arch);
}

fn manifest(tests: &str) -> Sandbox {
    let sandbox =
        Sandbox::with(&[("offload.toml", &format!("[project]\nname = 'demo'\n[tests]\n{tests}"))]);
    sandbox.configure(&[]);
    sandbox
}

#[test]
fn a_tied_test_runs_only_where_its_device_works() {
    let mut sandbox = manifest(
        "cpu.command = ['true']
        gpu = { command = ['true'], backend = 'cuda' }
        ze = { command = ['true'], backend = 'level-zero' }
        cl = { command = ['true'], backend = 'opencl' }",
    );
    test(&sandbox, &[]).ok().says("not run: no NVIDIA device");
    assert_eq!(listed(&sandbox), "cl=PASS cpu=PASS gpu=NOTRUN ze=NOTRUN");
    test(&sandbox, &["host", "cuda"]).exits(1).says("NOT RUN");
    test(&sandbox, &["cuda", "--launcher=env"]).exits(1).says("NOT RUN");
    test(&sandbox, &["gpu"]).exits(1).says("no test ran");
    ctest(&sandbox, &[]).ok().says("gpu (Skipped)");
    ctest(&sandbox, &["-R", "gpu"]).exits(8);

    sandbox.set("OCL_ICD_VENDORS", sandbox.path("none"));
    test(&sandbox, &["opencl"]).exits(1).says("no OpenCL device");
    install_driver(&mut sandbox, "80");
    test(&sandbox, &["cuda"]).ok();
    assert_eq!(listed(&sandbox), "gpu=PASS");
}

#[test]
fn tests_are_spread_over_the_visible_gpus_within_the_limit() {
    let script = "mkdir busy$CUDA_VISIBLE_DEVICES && echo $CUDA_VISIBLE_DEVICES >>seen && sleep 0.05 \
        && rmdir busy$CUDA_VISIBLE_DEVICES";
    let one = |number| {
        format!("t{number} = {{ command = ['sh', '-c', '{script}'], backend = 'cuda' }}\n")
    };
    let mut sandbox = manifest(&(0..6).map(one).collect::<String>());
    install_driver(&mut sandbox, "80");
    let seen = |sandbox: &Sandbox, jobs: &str| {
        sandbox.write("build/seen", "");
        test(sandbox, &["-j9", "--gpu-jobs", jobs]).ok();
        sandbox.run("sort", &["-u", "build/seen"]).ok().stdout
    };
    assert_eq!(seen(&sandbox, "3"), "0\n1\n2\n");
    sandbox.set("CUDA_VISIBLE_DEVICES", "4,7");
    assert_eq!(seen(&sandbox, "2"), "4\n7\n");
    sandbox.set("CUDA_VISIBLE_DEVICES", "5");
    assert_eq!(seen(&sandbox, "1"), "5\n");
}

#[test]
fn naming_a_back_end_takes_the_programs_that_hold_or_load_its_code() {
    let lines = r#"
        add_library(kernels SHARED kernels.o)
        set_target_properties(kernels PROPERTIES LINKER_LANGUAGE C)
        add_executable(holds holds.c)
        target_link_libraries(holds kernels)
        add_executable(loads loads.c)
        add_executable(plain plain.c)
        add_test(NAME holds COMMAND holds)
        add_test(NAME loads COMMAND sh -c "echo $CUDA_VISIBLE_DEVICES >seen && $<TARGET_FILE:loads>")
        add_test(NAME plain COMMAND ${CMAKE_COMMAND} -E env $<TARGET_FILE:plain>)
    "#;
    let files = [
        ("kernels.o", ""),
        ("holds.c", "extern volatile char kernels; int main(void) { return !kernels; }"),
        ("loads.c", "#include <dlfcn.h>\nint main(void) { dlopen(\"libcuda.so.1\", RTLD_NOW); }"),
        ("plain.c", "int main(void) { return 0; }"),
    ];
    let mut sandbox = project(lines, &files);
    sandbox.write("k.cu", "__global__ void kernel() {}");
    let nvcc = tool("conda-cuda-12.4/bin/nvcc");
    sandbox.run(nvcc, &["-fatbin", "-gencode=arch=compute_80,code=sm_80", "k.cu"]).ok();
    let embed = ".section .nv_fatbin,\"a\"\n.globl kernels\n.type kernels,@object\n.size kernels,1\n\
        kernels: .incbin \"k.fatbin\"\n.section .note.GNU-stack,\"\"\n";
    sandbox.write("k.s", embed);
    sandbox.run("cc", &["-c", "k.s", "-o", "kernels.o"]).ok();

    test(&sandbox, &[]).ok().says("ok, but 2 GPU programs ran with no GPU");
    test(&sandbox, &["cuda"]).exits(1).says("NOT RUN: no NVIDIA device");
    assert_eq!(listed(&sandbox), "holds=NOTRUN loads=NOTRUN");
    test(&sandbox, &["host"]).ok();
    assert_eq!(listed(&sandbox), "plain=PASS");
    test(&sandbox, &["amdgpu"]).exits(1).says("none is for the back end amdgpu");

    install_driver(&mut sandbox, "86");
    test(&sandbox, &["cuda", "-j1"]).ok().never_says("no GPU");
    assert_eq!(sandbox.read("build/seen"), "1,2,0\n", "as under CTest, it sees them all");
    sandbox.set("CUDA_MOCK", "90");
    test(&sandbox, &["cuda"]).exits(1).says("built for sm_80, and this node has sm_90");
    assert_eq!(listed(&sandbox), "holds=UNRESOLVED loads=PASS");
}
