//! Options for the host compilers, the target and dependencies.

use camino::Utf8PathBuf;

use crate::options::key::*;

named_enum! { RootMode { #[default] Both = "BOTH", Only = "ONLY", Never = "NEVER" } }
named_enum! { TryCompile { #[default] Executable = "EXECUTABLE", StaticLibrary = "STATIC_LIBRARY" } }

section! {
    TOOLCHAIN_SECTION:
    CC: Words = command("cc", "The C compiler, with any wrapper and arguments.")
        .aliases(&["CMAKE_C_COMPILER"]).variable("CC");
    CXX: Words = command("cxx", "The C++ compiler. By default the twin of `cc`.")
        .aliases(&["CMAKE_CXX_COMPILER"]).variable("CXX");
    HIPCXX: Words = command("hipcxx", "The compiler for HIP: a clang or hipcc. Default: ROCm's.")
        .aliases(&["CMAKE_HIP_COMPILER"]).variable("HIPCXX");
    ROCM_ROOT: Paths = paths("rocm-root", "The HIP runtime. Default: `hsa-root`, if that has one.")
        .aliases(&["CMAKE_HIP_COMPILER_ROCM_ROOT", "hip_ROOT", "ROCM_PATH"]);
    FC: Words = command("fc", "The Fortran compiler: gfortran or flang.")
        .aliases(&["CMAKE_Fortran_COMPILER"]).variable("FC");
    MPICC: Words = command("mpicc", "The wrapper that is asked for MPI's flags for C.")
        .aliases(&["MPI_C_COMPILER"]).variable("MPICC");
    MPICXX: Words = command("mpicxx", "The same for C++.")
        .aliases(&["MPI_CXX_COMPILER"]).variable("MPICXX");
    MPIFC: Words = command("mpifc", "The same for Fortran.")
        .aliases(&["MPI_Fortran_COMPILER"]).variable("MPIFC");
    AR: Text = program("ar", "The archiver.").aliases(&["CMAKE_AR"]).variable("AR");
    CFLAGS: Words = flags("cflags", "Flags for C.").aliases(&["CMAKE_C_FLAGS"]).variable("CFLAGS");
    CXXFLAGS: Words = flags("cxxflags", "Flags for C++.")
        .aliases(&["CMAKE_CXX_FLAGS"]).variable("CXXFLAGS");
    ASMFLAGS: Words = flags("asmflags", "Flags for assembly.")
        .aliases(&["CMAKE_ASM_FLAGS"]).variable("ASMFLAGS");
    CPPFLAGS: Words = flags("cppflags", "Preprocessor flags.").variable("CPPFLAGS");
    LDFLAGS: Words = flags("ldflags", "Flags for every link.").variable("LDFLAGS");
    EXE_LDFLAGS: Words = flags("exe-ldflags", "Flags for linking programs.")
        .aliases(&["CMAKE_EXE_LINKER_FLAGS"]);
    SHARED_LDFLAGS: Words = flags("shared-ldflags", "Flags for linking shared libraries.")
        .aliases(&["CMAKE_SHARED_LINKER_FLAGS"]);
    MODULE_LDFLAGS: Words = flags("module-ldflags", "Flags for linking plugins.")
        .aliases(&["CMAKE_MODULE_LINKER_FLAGS"]);
    CFLAGS_INIT: Words = flags("cflags-init", "A toolchain's flags, put before `cflags`.")
        .aliases(&["CMAKE_C_FLAGS_INIT"]);
    CXXFLAGS_INIT: Words = flags("cxxflags-init", "Put before `cxxflags`.")
        .aliases(&["CMAKE_CXX_FLAGS_INIT"]);
    ASMFLAGS_INIT: Words = flags("asmflags-init", "Put before `asmflags`.")
        .aliases(&["CMAKE_ASM_FLAGS_INIT"]);
    EXE_LDFLAGS_INIT: Words = flags("exe-ldflags-init", "Put before `exe-ldflags`.")
        .aliases(&["CMAKE_EXE_LINKER_FLAGS_INIT"]);
    SHARED_LDFLAGS_INIT: Words = flags("shared-ldflags-init", "Put before `shared-ldflags`.")
        .aliases(&["CMAKE_SHARED_LINKER_FLAGS_INIT"]);
    MODULE_LDFLAGS_INIT: Words = flags("module-ldflags-init", "Put before `module-ldflags`.")
        .aliases(&["CMAKE_MODULE_LINKER_FLAGS_INIT"]);
    LINKER: Text = word_among("linker", &["default", "system", "bfd", "gold", "lld", "mold"],
        "The linker that the compiler starts.")
        .default("default").aliases(&["CMAKE_LINKER_TYPE"]);
    TARGET: Text = text("target", "The triple to build for, such as `aarch64-linux-gnu`.")
        .aliases(&[
            "CMAKE_C_COMPILER_TARGET",
            "CMAKE_CXX_COMPILER_TARGET",
            "CMAKE_ASM_COMPILER_TARGET",
        ]);
    SYSTEM_NAME: Text = text("system-name", "The target's system, which must be Linux.")
        .aliases(&["CMAKE_SYSTEM_NAME"]);
    SYSTEM_PROCESSOR: Text = text("system-processor", "The target's CPU.")
        .aliases(&["CMAKE_SYSTEM_PROCESSOR"]);
    SYSROOT: Path = path("sysroot", "A copy of the target's headers and libraries.")
        .aliases(&["CMAKE_SYSROOT"]);
    GCC_TOOLCHAIN: Path = path("gcc-toolchain", "The gcc whose libraries clang links.")
        .aliases(&["CMAKE_C_COMPILER_EXTERNAL_TOOLCHAIN", "CMAKE_CXX_COMPILER_EXTERNAL_TOOLCHAIN"]);
    EMULATOR: Words = command("emulator", "Runs the target's programs. By default qemu-user.")
        .aliases(&["CMAKE_CROSSCOMPILING_EMULATOR"]);
    TRY_COMPILE_TYPE: Is<TryCompile> =
        choice("try-compile-type", "With `STATIC_LIBRARY`, checks compile but do not link.")
        .default("EXECUTABLE").aliases(&["CMAKE_TRY_COMPILE_TARGET_TYPE"]);
    BUILD_CC: Words = command("build-cc", "In a cross build, the C compiler for generators.")
        .variable("CC_FOR_BUILD");
    BUILD_CXX: Words = command("build-cxx", "The C++ compiler for generators.")
        .variable("CXX_FOR_BUILD");
    BUILD_CFLAGS: Words = flags("build-cflags", "Flags for `build-cc`.")
        .variable("CFLAGS_FOR_BUILD");
    BUILD_CXXFLAGS: Words = flags("build-cxxflags", "Flags for `build-cxx`.")
        .variable("CXXFLAGS_FOR_BUILD");
    BUILD_LDFLAGS: Words = flags("build-ldflags", "Flags for linking generators.")
        .variable("LDFLAGS_FOR_BUILD");
    DEPENDENCY: Family<Switch> =
        switch("dependency.NAME", "Whether to use an optional dependency.")
        .for_each(Members::Dependencies);
    DEPENDENCY_ROOT: Family<Vec<Utf8PathBuf>> =
        paths("dependency-root.NAME", "The prefix where a dependency is.")
        .aliases(&["<NAME>_ROOT"]).for_each(Members::Dependencies);
    PREFIX_PATH: Paths = paths("prefix-path", "Install prefixes to search first.")
        .aliases(&["CMAKE_PREFIX_PATH"]);
    INCLUDE_PATH: Paths = paths("include-path", "Folders to search first for headers.")
        .aliases(&["CMAKE_INCLUDE_PATH"]);
    LIBRARY_PATH: Paths = paths("library-path", "Folders to search first for libraries.")
        .aliases(&["CMAKE_LIBRARY_PATH"]);
    PROGRAM_PATH: Paths = paths("program-path", "Folders to search first for programs.")
        .aliases(&["CMAKE_PROGRAM_PATH"]);
    FIND_ROOT_PATH: Paths = paths("find-root-path", "Folders that stand for the target's `/`.")
        .aliases(&["CMAKE_FIND_ROOT_PATH"]);
    FIND_ROOT_MODE_LIBRARY: Is<RootMode> =
        choice("find-root-mode-library", "`ONLY` moves prefixes under the roots.")
        .default("BOTH").aliases(&["CMAKE_FIND_ROOT_PATH_MODE_LIBRARY"]);
    FIND_ROOT_MODE_INCLUDE: Is<RootMode> =
        choice("find-root-mode-include", "The same for `include-path`.")
        .default("BOTH").aliases(&["CMAKE_FIND_ROOT_PATH_MODE_INCLUDE"]);
    FIND_ROOT_MODE_PACKAGE: Is<RootMode> =
        choice("find-root-mode-package", "The same for pkg-config and LLVM.")
        .default("BOTH").aliases(&["CMAKE_FIND_ROOT_PATH_MODE_PACKAGE"]);
    FIND_ROOT_MODE_PROGRAM: Is<RootMode> =
        choice("find-root-mode-program", "The same for `program-path`.")
        .default("NEVER").aliases(&["CMAKE_FIND_ROOT_PATH_MODE_PROGRAM"]);
    PKG_CONFIG: Words = command("pkg-config", "The pkg-config to run.")
        .aliases(&["PKG_CONFIG_EXECUTABLE"]).variable("PKG_CONFIG");
    PKG_CONFIG_PATH: Paths = paths("pkg-config-path", "Folders to search first for .pc files.")
        .variable("PKG_CONFIG_PATH");
    PKG_CONFIG_LIBDIR: Paths =
        paths("pkg-config-libdir", "Replaces the default folders of .pc files.")
        .variable("PKG_CONFIG_LIBDIR");
    PKG_CONFIG_SYSROOT: Path = path("pkg-config-sysroot", "Put before the paths in .pc files.")
        .variable("PKG_CONFIG_SYSROOT_DIR");
    LLVM_CONFIG: Text = program("llvm-config", "The llvm-config of LLVM dependencies.")
        .aliases(&["LLVM_CONFIG_PATH"]).variable("LLVM_CONFIG");
    LLVM_DIR: Path = path("llvm-dir", "LLVM's prefix, or its `lib/cmake/llvm` folder.")
        .aliases(&["LLVM_DIR"]);
}
