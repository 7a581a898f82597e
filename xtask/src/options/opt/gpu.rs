//! Options for plugins, device code and the GPU toolchain.

use std::time::Duration;

use crate::backends::Backend;
use crate::options::key::*;

named_enum! { LinkMode { #[default] Auto = "auto", Link = "link", Dlopen = "dlopen" } }

section! {
    GPU_SECTION:
    PLUGIN: Family<Switch> = switch("plugin.NAME", "Whether to build the plugin.")
        .for_each(Members::Plugins);
    LINK: Family<LinkMode> = choice("link.NAME", "How the plugin reaches its vendor library.")
        .default("auto").for_each(Members::Plugins);
    TESTS: Family<Switch> = switch("tests.NAME", "Whether its test targets are enabled.")
        .for_each(Members::Plugins);
    BITCODE: Is<Switch> = switch("bitcode", "Whether to build the device libraries.")
        .aliases(&["LIBOMPTARGET_NVPTX_ENABLE_BCLIB", "LIBOMPTARGET_BUILD_DEVICERTL_BCLIB"]);
    CLANG: Text = program("clang", "The compiler for device code and offload tests.")
        .aliases(&["LIBOMPTARGET_NVPTX_CUDA_COMPILER"]);
    LLVM_LINK: Text = program("llvm-link", "The linker for device bitcode.")
        .aliases(&["LIBOMPTARGET_NVPTX_BC_LINKER"]);
    CUDA_ROOT: Paths = paths("cuda-root", "The CUDA toolkit.")
        .aliases(&["CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"]);
    CUDA_TARGET: Text = word_among("cuda-target", &["auto", "sbsa-linux", "aarch64-linux"],
        "Which Arm folder of the CUDA toolkit to use.")
        .default("auto");
    HSA_ROOT: Paths = paths("hsa-root", "The HSA runtime.").aliases(&["hsa-runtime64_ROOT"]);
    OPENCL_ROOT: Paths = paths("opencl-root", "The OpenCL headers and loader.")
        .aliases(&["OpenCL_ROOT"]);
    LEVEL_ZERO_ROOT: Paths = paths("level-zero-root", "The Level Zero headers and loader.")
        .aliases(&["LevelZero_ROOT"]);
    ARCH: Words = names("arch",
        "GPU architectures such as `sm_90,gfx90a`, or `all` or `native`. Unset: those of the \
         node files, else a short list.")
        .aliases(&[
            "LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES",
            "LIBOMPTARGET_DEVICE_ARCHITECTURES",
            "CMAKE_CUDA_ARCHITECTURES",
        ]);
    PTX: Text = text("ptx",
        "The PTX version, such as `8.4`. Unset: one that clang, ptxas and the drivers all take.");
    DRIVER: Text = text("driver", "The NVIDIA driver of the run node, such as `535.54.03`.");
    NODE: Paths = paths("node", "Files that `offconf probe -o` wrote on the run nodes.");
    ROOT: Path = path("root", "A folder that stands for `/` in the search for GPU software.");
    PROBE_TIMEOUT: Is<Duration> = seconds("probe-timeout", "Seconds that one probe may take.")
        .default("60");
}

/// The option that says where a back end's vendor library is.
pub fn root_of(backend: Backend) -> Option<Paths> {
    match backend {
        Backend::Host => None,
        Backend::Cuda => Some(CUDA_ROOT),
        Backend::AmdGpu => Some(HSA_ROOT),
        Backend::OpenCl => Some(OPENCL_ROOT),
        Backend::LevelZero => Some(LEVEL_ZERO_ROOT),
    }
}
