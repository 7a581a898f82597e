//! Options for how host code is built.

use crate::options::key::*;

pub const C_STANDARDS: &[&str] = &["89", "90", "99", "11", "17", "23"];
pub const CXX_STANDARDS: &[&str] = &["98", "11", "14", "17", "20", "23", "26"];

named_enum! {
    BuildType {
        #[default] Release = "Release",
        Debug = "Debug",
        RelWithDebInfo = "RelWithDebInfo",
        MinSizeRel = "MinSizeRel",
        None = "None",
    }
}

impl BuildType {
    /// What `NAME` stands for in an option such as `cflags.NAME`.
    pub fn member(self) -> String {
        self.name().to_lowercase()
    }
}

section! {
    BUILD_SECTION:
    BUILD_TYPE: Is<BuildType> = choice("build-type", "Optimisation and debug flags.")
        .default("Release").aliases(&["CMAKE_BUILD_TYPE"]).variable("CMAKE_BUILD_TYPE");
    CFLAGS_FOR: Family<Vec<String>> =
        flags("cflags.NAME", "Replaces that build type's flags for C.")
        .aliases(&["CMAKE_C_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    CXXFLAGS_FOR: Family<Vec<String>> =
        flags("cxxflags.NAME", "Replaces that build type's flags for C++.")
        .aliases(&["CMAKE_CXX_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    CFLAGS_INIT_FOR: Family<Vec<String>> =
        flags("cflags-init.NAME", "A toolchain's flags for C, put before that build type's.")
        .aliases(&["CMAKE_C_FLAGS_<NAME>_INIT"]).for_each(Members::BuildTypes);
    CXXFLAGS_INIT_FOR: Family<Vec<String>> = flags("cxxflags-init.NAME", "The same for C++.")
        .aliases(&["CMAKE_CXX_FLAGS_<NAME>_INIT"]).for_each(Members::BuildTypes);
    ASMFLAGS_FOR: Family<Vec<String>> =
        flags("asmflags.NAME", "Replaces that build type's flags for assembly.")
        .aliases(&["CMAKE_ASM_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    CUDAFLAGS_FOR: Family<Vec<String>> =
        flags("cudaflags.NAME", "Replaces that build type's flags for CUDA.")
        .aliases(&["CMAKE_CUDA_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    HIPFLAGS_FOR: Family<Vec<String>> =
        flags("hipflags.NAME", "Replaces that build type's flags for HIP.")
        .aliases(&["CMAKE_HIP_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    FFLAGS_FOR: Family<Vec<String>> =
        flags("fflags.NAME", "Replaces that build type's flags for Fortran.")
        .aliases(&["CMAKE_Fortran_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    HIPFLAGS: Words = flags("hipflags", "Flags for HIP.")
        .aliases(&["CMAKE_HIP_FLAGS"]).variable("HIPFLAGS");
    FFLAGS: Words = flags("fflags", "Flags for Fortran.")
        .aliases(&["CMAKE_Fortran_FLAGS"]).variable("FFLAGS");
    FFLAGS_INIT: Words = flags("fflags-init", "A toolchain's flags, put before `fflags`.")
        .aliases(&["CMAKE_Fortran_FLAGS_INIT"]);
    EXE_LDFLAGS_FOR: Family<Vec<String>> =
        flags("exe-ldflags.NAME", "Flags for linking programs in that build type.")
        .aliases(&["CMAKE_EXE_LINKER_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    SHARED_LDFLAGS_FOR: Family<Vec<String>> =
        flags("shared-ldflags.NAME", "Flags for linking libraries in that build type.")
        .aliases(&["CMAKE_SHARED_LINKER_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    MODULE_LDFLAGS_FOR: Family<Vec<String>> =
        flags("module-ldflags.NAME", "Flags for linking plugins in that build type.")
        .aliases(&["CMAKE_MODULE_LINKER_FLAGS_<NAME>"]).for_each(Members::BuildTypes);
    C_LINK_FLAGS: Words = flags("c-link-flags", "Flags for linking C programs.")
        .aliases(&["CMAKE_C_LINK_FLAGS"]);
    CXX_LINK_FLAGS: Words = flags("cxx-link-flags", "Flags for linking C++ programs.")
        .aliases(&["CMAKE_CXX_LINK_FLAGS"]);
    FORTRAN_LINK_FLAGS: Words = flags("fortran-link-flags", "Flags for linking Fortran programs.")
        .aliases(&["CMAKE_Fortran_LINK_FLAGS"]);
    C_STANDARD: Text = word_among("c-standard", C_STANDARDS, "For targets that name none.")
        .aliases(&["CMAKE_C_STANDARD"]);
    CXX_STANDARD: Text = word_among("cxx-standard", CXX_STANDARDS, "For targets that name none.")
        .aliases(&["CMAKE_CXX_STANDARD"]);
    HIP_STANDARD: Text =
        word_among("hip-standard", CXX_STANDARDS, "The C++ standard of HIP. Default: that of C++.")
        .aliases(&["CMAKE_HIP_STANDARD"]);
    C_EXTENSIONS: Is<bool> = flag("c-extensions", "Whether the C standard is GNU's dialect.")
        .default("on").aliases(&["CMAKE_C_EXTENSIONS"]);
    CXX_EXTENSIONS: Is<bool> = flag("cxx-extensions", "Whether the C++ standard is GNU's dialect.")
        .default("on").aliases(&["CMAKE_CXX_EXTENSIONS"]);
    SHARED_LIBS: Is<bool> = flag("shared-libs", "Makes libraries that give no `kind` shared.")
        .aliases(&["BUILD_SHARED_LIBS"]);
    PIC: Is<Switch> = switch("pic",
        "Position-independent code: `auto` for libraries, `on` for programs too, `off` only \
         where a shared library needs it.")
        .aliases(&["CMAKE_POSITION_INDEPENDENT_CODE"]);
    LTO: Is<bool> = flag("lto", "Link-time optimisation of host code.")
        .aliases(&["CMAKE_INTERPROCEDURAL_OPTIMIZATION"]);
    WERROR: Is<Switch> = switch("werror", "Whether warnings are errors; `auto` asks each target.")
        .aliases(&[
            "CMAKE_COMPILE_WARNING_AS_ERROR",
            "OPENMP_ENABLE_WERROR",
            "LIBOMPTARGET_ENABLE_WERROR",
        ]);
    C_LAUNCHER: Words = command("c-launcher", "Runs each compile of C, as ccache does.")
        .aliases(&["CMAKE_C_COMPILER_LAUNCHER"]).variable("CMAKE_C_COMPILER_LAUNCHER");
    CXX_LAUNCHER: Words = command("cxx-launcher", "Runs each compile of C++.")
        .aliases(&["CMAKE_CXX_COMPILER_LAUNCHER"]).variable("CMAKE_CXX_COMPILER_LAUNCHER");
    HIP_LAUNCHER: Words = command("hip-launcher", "Runs each compile of HIP.")
        .aliases(&["CMAKE_HIP_COMPILER_LAUNCHER"]).variable("CMAKE_HIP_COMPILER_LAUNCHER");
    FORTRAN_LAUNCHER: Words = command("fortran-launcher", "Runs each compile of Fortran.")
        .aliases(&["CMAKE_Fortran_COMPILER_LAUNCHER"]).variable("CMAKE_Fortran_COMPILER_LAUNCHER");
    NINJA: Text = program("ninja", "The Ninja that `build` runs.").aliases(&["CMAKE_MAKE_PROGRAM"]);
}
