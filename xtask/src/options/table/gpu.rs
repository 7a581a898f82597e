//! Options for plugins, device code and the GPU toolchain.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[
    Spec::new("plugin.NAME", Kind::Switch, "auto", "Whether to build the plugin."),
    Spec::new(
        "link.NAME",
        Kind::Choice(&["auto", "link", "dlopen"]),
        "auto",
        "How the plugin reaches its vendor library.",
    ),
    Spec::new("tests.NAME", Kind::Switch, "auto", "Whether its test targets are enabled."),
    Spec::new("bitcode", Kind::Switch, "auto", "Whether to build the device libraries.")
        .aliases(&["LIBOMPTARGET_NVPTX_ENABLE_BCLIB", "LIBOMPTARGET_BUILD_DEVICERTL_BCLIB"]),
    Spec::new("clang", Kind::Program, "", "The compiler for device code and offload tests.")
        .aliases(&["LIBOMPTARGET_NVPTX_CUDA_COMPILER"]),
    Spec::new("llvm-link", Kind::Program, "", "The linker for device bitcode.")
        .aliases(&["LIBOMPTARGET_NVPTX_BC_LINKER"]),
    Spec::new("cuda-root", Kind::Paths, "", "The CUDA toolkit.")
        .aliases(&["CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"]),
    Spec::new(
        "cuda-target",
        Kind::Choice(&["auto", "sbsa-linux", "aarch64-linux"]),
        "auto",
        "Which Arm folder of the CUDA toolkit to use.",
    ),
    Spec::new("hsa-root", Kind::Paths, "", "The HSA runtime.").aliases(&["hsa-runtime64_ROOT"]),
    Spec::new("opencl-root", Kind::Paths, "", "The OpenCL headers and loader.")
        .aliases(&["OpenCL_ROOT"]),
    Spec::new("arch", Kind::Names, "", "GPU architectures such as `sm_90,gfx90a`, or `all` or `native`. Unset: those of the node files, else a short list.").aliases(&[
        "LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES",
        "LIBOMPTARGET_DEVICE_ARCHITECTURES",
        "CMAKE_CUDA_ARCHITECTURES",
    ]),
    Spec::new("ptx", Kind::Text, "", "The PTX version, such as `8.4`. Unset: one that clang, ptxas and the drivers all take."),
    Spec::new("driver", Kind::Text, "", "The NVIDIA driver of the run node, such as `535.54.03`."),
    Spec::new("node", Kind::Paths, "", "Files that `offconf probe -o` wrote on the run nodes."),
    Spec::new(
        "root",
        Kind::Path,
        "",
        "A folder that stands for `/` in the search for GPU software.",
    ),
    Spec::new("probe-timeout", Kind::Number, "60", "Seconds that one probe may take."),
];
