//! SYCL and OpenCL suites.

use crate::support::{Sandbox, tool};

const OPENCL: &str = r#"// RUN: %{build} -o %t.out
// RUN: %CPU_RUN_PLACEHOLDER %t.out %CPU_CHECK_PLACEHOLDER
// RUN: %GPU_RUN_PLACEHOLDER false %GPU_CHECK_PLACEHOLDER
// CHECK: CL_DEVICE_TYPE_CPU on Portable Computing Language
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  cl_platform_id platform;
  char name[99];
  clGetPlatformIDs(1, &platform, NULL);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  printf("%s on %s\n", getenv("CL_DEVICE_TYPE"), name);
}
"#;

const SYCL: &str = r#"// RUN: %{build} -o %t.out
// RUN: %{run} %t.out | FileCheck %s
// CHECK: cpu: 1, sum: 45
#include <cstdio>
#include <sycl/sycl.hpp>
int main() {
  sycl::queue queue;
  int *sum = sycl::malloc_shared<int>(1, queue);
  *sum = 0;
  queue.single_task([=] { for (int i = 0; i < 10; i++) *sum += i; }).wait();
  std::printf("cpu: %d, sum: %d\n", queue.get_device().is_cpu(), *sum);
}
"#;

#[test]
fn an_opencl_suite_runs_on_pocl() {
    let gpu_only = "// RUN: %{build} -o %t\n// RUN: %GPU_RUN_PLACEHOLDER %t\nint main(void) {}";
    let mut sandbox = Sandbox::with(&[("test/a.c", OPENCL), ("test/gpu.c", gpu_only)]);
    sandbox.write(
        "offload.toml",
        "project.name = \"p\"\nsuites.cl = { dir = \"test\", model = \"opencl\" }",
    );
    sandbox.set("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    sandbox.configure(&[]);
    let run = sandbox.offconf(&["test"]).ok().says("PASS: cl/opencl-cpu :: a.c");
    run.says("UNSUPPORTED: cl/opencl-cpu :: gpu.c")
        .says("not run: no device: no OpenCL platform has");
    sandbox.set("OCL_ICD_VENDORS", sandbox.path("test"));
    sandbox.offconf(&["test"]).exits(1).says("no test ran");
}

#[test]
fn each_sycl_back_end_gets_the_variables_that_its_runtime_reads() {
    let test = "// RUN: %{run} sh -c env | grep -E '^(SYCL|ONEAPI)' | sort > %S/%target";
    let mut sandbox = Sandbox::with(&[("test/a.cpp", test)]);
    // It stands in for a compiler by writing a program that answers as the canary does.
    let compiler = r#"for out; do :; done; printf '#!/bin/sh\necho the kernel gave 42' >"$out"; chmod +x "$out""#;
    sandbox.script("sycl/bin/icpx", compiler);
    sandbox.link("sycl/lib/libsycl.so", sandbox.write("sycl/lib/libsycl.so.5", ""));
    sandbox.prepend_path(sandbox.path("sycl/bin"));
    sandbox.set("SYCL_BE", "PI_CUDA");
    sandbox.configure(&[
        "--suite",
        "test",
        "-Dtest-model=sycl",
        "-Dsycl-devices=host,opencl:cpu,level_zero:gpu",
    ]);
    sandbox.offconf(&["test"]).ok();
    assert_eq!(sandbox.read("test/sycl-host"), "SYCL_DEVICE_TYPE=HOST\n");
    assert_eq!(
        sandbox.read("test/sycl-level_zero-gpu"),
        "SYCL_BE=PI_LEVEL_ZERO\nSYCL_DEVICE_TYPE=GPU\n"
    );

    sandbox.link("sycl/lib/libsycl.so", sandbox.write("sycl/lib/libsycl.so.8", ""));
    sandbox.offconf(&["test"]).exits(1).says("test/sycl-host: only old SYCL runtimes");
    sandbox.configure(&[]);
    sandbox
        .offconf(&["test", "-v"])
        .ok()
        .says("env ONEAPI_DEVICE_SELECTOR=opencl:cpu sh")
        .never_says("sycl-host ::");
    assert_eq!(sandbox.read("test/sycl-opencl-cpu"), "ONEAPI_DEVICE_SELECTOR=opencl:cpu\n");
}

/// It needs a download of 750 MB, so only `scripts/test-sycl` asks for it.
#[test]
fn real_dpcpp() {
    if std::env::var_os("OFFCONF_TEST_SYCL").is_none() {
        return;
    }
    let sandbox = Sandbox::with(&[("test/a.cpp", SYCL)]);
    let compiler = format!("-Dsycl-cxx={}", tool("dpcpp/bin/icpx"));
    sandbox.configure(&["--suite", "test", "-Dtest-model=sycl", &compiler]);
    sandbox
        .offconf(&["test"])
        .ok()
        .says("PASS: test/sycl-opencl-cpu :: a.cpp")
        .says("not run: no device");
    sandbox.offconf(&["test", "sycl-level_zero-gpu"]).exits(1);
}
