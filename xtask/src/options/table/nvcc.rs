//! Options for `.cu` sources in libraries and programs.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[
    Spec::new("nvcc", Kind::Program, "", "The compiler for `.cu` sources. Default: the toolkit's.")
        .aliases(&["CMAKE_CUDA_COMPILER"])
        .variable("CUDACXX"),
    Spec::new("cuda-host-compiler", Kind::Program, "", "nvcc's host compiler. Default: `cxx`.")
        .aliases(&["CMAKE_CUDA_HOST_COMPILER", "LIBOMPTARGET_NVPTX_ALTERNATE_HOST_COMPILER"])
        .variable("CUDAHOSTCXX"),
    Spec::new("cudaflags", Kind::Flags, "", "Flags for nvcc.")
        .aliases(&["CMAKE_CUDA_FLAGS"])
        .variable("CUDAFLAGS"),
    Spec::new("cuda-launcher", Kind::Command, "", "A program that runs nvcc, such as ccache.")
        .aliases(&["CMAKE_CUDA_COMPILER_LAUNCHER"])
        .variable("CMAKE_CUDA_COMPILER_LAUNCHER"),
    Spec::new("cuda-standard", Kind::Count, "", "The C++ standard of `.cu` sources, such as 17.")
        .aliases(&["CMAKE_CUDA_STANDARD"]),
    Spec::new("cuda-separable", Kind::Bool, "off", "Separable compilation for every target.")
        .aliases(&["CMAKE_CUDA_SEPARABLE_COMPILATION"]),
    Spec::new(
        "cuda-runtime",
        Kind::Choice(&["static", "shared", "none"]),
        "static",
        "How the CUDA runtime is linked.",
    )
    .aliases(&["CMAKE_CUDA_RUNTIME_LIBRARY"]),
];
