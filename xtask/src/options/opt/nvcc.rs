//! Options for `.cu` sources in libraries and programs.

use crate::options::key::*;

named_enum! { CudaRuntime { #[default] Static = "static", Shared = "shared", None = "none" } }

section! {
    NVCC_SECTION:
    CUDA_COMPILER: Words =
        command("nvcc", "The compiler for `.cu` sources: an nvcc or a clang. Default: the toolkit's.")
        .aliases(&["CMAKE_CUDA_COMPILER"]).variable("CUDACXX");
    CUDA_ARCHS: Words =
        names("cuda-archs", "NVIDIA's architectures, where `arch` and the node files give none.")
        .variable("CUDAARCHS");
    CUDA_HOST_COMPILER: Text =
        program("cuda-host-compiler", "nvcc's host compiler. Default: `cxx`.")
        .aliases(&["CMAKE_CUDA_HOST_COMPILER", "LIBOMPTARGET_NVPTX_ALTERNATE_HOST_COMPILER"])
        .variable("CUDAHOSTCXX");
    CUDAFLAGS: Words = flags("cudaflags", "Flags for nvcc.")
        .aliases(&["CMAKE_CUDA_FLAGS"]).variable("CUDAFLAGS");
    CUDA_LAUNCHER: Words = command("cuda-launcher", "A program that runs nvcc, such as ccache.")
        .aliases(&["CMAKE_CUDA_COMPILER_LAUNCHER"]).variable("CMAKE_CUDA_COMPILER_LAUNCHER");
    CUDA_STANDARD: Text = digits("cuda-standard", "The C++ standard of `.cu` sources, such as 17.")
        .aliases(&["CMAKE_CUDA_STANDARD"]);
    CUDA_SEPARABLE: Is<bool> = flag("cuda-separable", "Separable compilation for every target.")
        .aliases(&["CMAKE_CUDA_SEPARABLE_COMPILATION"]);
    CUDA_RUNTIME: Is<CudaRuntime> = choice("cuda-runtime", "How the CUDA runtime is linked.")
        .default("static").aliases(&["CMAKE_CUDA_RUNTIME_LIBRARY"]);
}
