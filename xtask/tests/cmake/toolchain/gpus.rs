//! CUDA and HIP: their toolkits, their architectures and their device links.

use serde_json::json;

use super::{DUMP, project, same_as_cmake};
use crate::support::{Sandbox, tool};

/// Writes `node.json`, for this machine with one GPU.
fn write_node(sandbox: &Sandbox, platform: &str, arch: &str) {
    sandbox.offconf(&["probe", "-o", "node.json"]).ok();
    let mut node = sandbox.json("node.json");
    let gpu = json!({ "name": "GPU", "kind": "gpu", "arch": arch });
    node["gpus"][platform] =
        json!({ "state": "devices", "reason": "", "driver": "580.65.06", "devices": [gpu] });
    sandbox.write("node.json", node.to_string());
}

#[test]
fn a_wheel_of_cuda_builds_for_the_run_node_with_nothing_set() {
    let mut sandbox = project(
        "project(P CUDA)
         find_package(CUDAToolkit REQUIRED)
         add_executable(app app.cu)
         target_link_libraries(app CUDA::cudart)",
    );
    sandbox.write("app.cu", "int main() { return 0; }\n");
    sandbox.set("VIRTUAL_ENV", tool("pip-cuda-13.0"));
    write_node(&sandbox, "nvidia", "sm_80");
    let for_node = sandbox.offconf(&["configure", "--node", "node.json"]);
    for_node.ok().says("CMAKE_CUDA_ARCHITECTURES is 80");
    sandbox.ninja(&["-v"]).ok().says("code=[compute_80,sm_80]");

    sandbox.offconf(&["configure", "-DCMAKE_CUDA_ARCHITECTURES=native"]).ok();
    sandbox.ninja(&["-t", "commands"]).ok().says("code=[sm_80]");
    let own_list = sandbox.offconf(&["configure", "-DCMAKE_CUDA_ARCHITECTURES=90"]);
    own_list.exits(1).says("node.json has sm_80, and app is built for sm_90");
}

#[test]
fn nvccs_habits_are_followed_and_a_second_device_link_is_warned_of() {
    let mut sandbox = project(
        "project(P CUDA)
         set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
         add_library(kernels STATIC a.cu)
         add_library(shared SHARED a.cu)
         target_link_libraries(shared ${SCOPE} kernels)
         add_executable(app a.cu)
         target_link_libraries(app shared)
         set_property(TARGET shared PROPERTY CUDA_ARCHITECTURES OFF)
         set_property(TARGET kernels PROPERTY CUDA_ARCHITECTURES all-major)
         add_library(for_lto STATIC a.cu)
         set_property(TARGET for_lto PROPERTY INTERPROCEDURAL_OPTIMIZATION ON)
         target_link_libraries(app for_lto)
         message(STATUS \"host ${CMAKE_CUDA_HOST_COMPILER_ID}\")",
    );
    sandbox.write("a.cu", "");
    sandbox.set("CUDACXX", format!("env {} -DWORD", tool("conda-cuda-12.4/bin/nvcc")));
    sandbox.set("CUDAARCHS", "70-real");
    sandbox.set("NVCC_PREPEND_FLAGS", "-ccbin /usr/bin/clang++-15");
    let public = sandbox.offconf(&["configure", "-DSCOPE=PUBLIC"]).ok().says("host Clang");
    public.says("CMakeLists.txt:6: the device code of `kernels` is linked into `shared` and again");
    sandbox.offconf(&["configure", "-DSCOPE=PRIVATE"]).ok().never_says("device code");
    let commands = sandbox.ninja(&["-t", "commands"]).ok().says("nvcc -DWORD");
    commands.says("code=[lto_70]").says("-dlto").says("-arch=all-major").says("clang++-15");
}

#[test]
fn clang_links_separable_cuda_from_a_small_conda_toolkit() {
    let sandbox = project(
        "project(P CUDA)
         set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
         add_library(part STATIC part.cu)
         add_executable(app app.cu)
         target_link_libraries(app part)",
    );
    sandbox.write("part.cu", "__device__ int part() { return 1; }\n");
    sandbox.write(
        "app.cu",
        "__device__ int part();\n__global__ void kernel(int *out) { *out = part(); }\nint main() {}\n",
    );
    let root = format!("-DCUDAToolkit_ROOT={}", tool("conda-cuda-12.4"));
    let args = ["configure", "-DCMAKE_CUDA_COMPILER=clang++-19", &root, "-Darch=sm_80"];
    sandbox.offconf(&args).ok().says("identification is Clang 19");
    sandbox.ninja(&[]).ok();
    let cubin = sandbox.run("nm", &["build/CMakeFiles/app.dir/sm_80.cubin"]).ok();
    cubin.says("_Z6kernelPi").never_says(" U ");
    sandbox.run(sandbox.path("build/app"), &[]).ok();
}

#[test]
fn hip_is_described_as_cmake_does() {
    let mut sandbox =
        project(&format!("project(P HIP)\nset(SHOWN \"^(CMAKE_.*HIP|hip-lang_DIR)\")\n{DUMP}"));
    // CMake cannot use Debian's ROCm without these.
    let bitcode = "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
    sandbox.set("HIPFLAGS", format!("--rocm-path=/usr --hip-version=5.2.0 {bitcode}"));
    sandbox.set("HIPCXX", "clang++-15");
    // What CMake leaves out for HIP, and what it sets and cannot use.
    let apart = [
        "USING_LINKER",
        "VERBOSE_LINK",
        "HIP98_",
        "FULL_SUPPORT",
        "_PCH",
        "IMPLICIT_LINK_LIBRARIES",
    ];
    let values = same_as_cmake(&sandbox, &[], &apart);
    assert_eq!(values["CMAKE_HIP_RUNTIME_LIBRARIES_SHARED"], "hip-lang::device");
}

#[test]
fn debians_hip_builds_for_the_run_node_with_nothing_set() {
    let sandbox = project(
        "project(P CXX HIP)
         add_library(kernels kernels.hip)
         add_executable(app app.cpp)
         target_link_libraries(app kernels)",
    );
    sandbox.write(
        "kernels.hip",
        "#include <hip/hip_runtime.h>\n__global__ void kernel() {}\n\
         void launch() { kernel<<<1, 1>>>(); }\n",
    );
    sandbox.write("app.cpp", "void launch();\nint main() { launch(); }\n");
    write_node(&sandbox, "amd", "gfx90a");
    let for_node = sandbox.offconf(&["configure", "--node", "node.json"]).ok();
    for_node.says("CMAKE_HIP_ARCHITECTURES is gfx90a").says("--rocm-path=/usr");
    sandbox.ninja(&[]).ok();
    sandbox.run("grep", &["-c", "amdhsa--gfx90a", "build/app"]).ok();
    let own_list = sandbox.offconf(&["configure", "-DCMAKE_HIP_ARCHITECTURES=gfx906"]);
    own_list.exits(1).says("node.json has gfx90a, and kernels is built for gfx906");
}
