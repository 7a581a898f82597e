//! Options for how host code is built.

use super::{Kind, Spec};
use crate::manifest::Manifest;
use crate::manifest::settings::{C_STANDARDS, CXX_STANDARDS};

const BUILD_TYPES: &[&str] = &["Release", "Debug", "RelWithDebInfo", "MinSizeRel", "None"];

pub const OPTIONS: &[Spec] = &[
    Spec::new("build-type", Kind::Choice(BUILD_TYPES), "Release", "Optimisation and debug flags.")
        .aliases(&["CMAKE_BUILD_TYPE"])
        .variable("CMAKE_BUILD_TYPE"),
    for_build_type("cflags.NAME", "Replaces that build type's flags for C.")
        .aliases(&["CMAKE_C_FLAGS_<NAME>"]),
    for_build_type("cxxflags.NAME", "Replaces that build type's flags for C++.")
        .aliases(&["CMAKE_CXX_FLAGS_<NAME>"]),
    for_build_type("cflags-init.NAME", "A toolchain's flags for C, put before that build type's.")
        .aliases(&["CMAKE_C_FLAGS_<NAME>_INIT"]),
    for_build_type("cxxflags-init.NAME", "The same for C++.")
        .aliases(&["CMAKE_CXX_FLAGS_<NAME>_INIT"]),
    for_build_type("asmflags.NAME", "Replaces that build type's flags for assembly.")
        .aliases(&["CMAKE_ASM_FLAGS_<NAME>"]),
    for_build_type("cudaflags.NAME", "Replaces that build type's flags for CUDA.")
        .aliases(&["CMAKE_CUDA_FLAGS_<NAME>"]),
    for_build_type("exe-ldflags.NAME", "Flags for linking programs in that build type.")
        .aliases(&["CMAKE_EXE_LINKER_FLAGS_<NAME>"]),
    for_build_type("shared-ldflags.NAME", "Flags for linking libraries in that build type.")
        .aliases(&["CMAKE_SHARED_LINKER_FLAGS_<NAME>"]),
    for_build_type("module-ldflags.NAME", "Flags for linking plugins in that build type.")
        .aliases(&["CMAKE_MODULE_LINKER_FLAGS_<NAME>"]),
    Spec::new("c-link-flags", Kind::Flags, "", "Flags for linking C programs.")
        .aliases(&["CMAKE_C_LINK_FLAGS"]),
    Spec::new("cxx-link-flags", Kind::Flags, "", "Flags for linking C++ programs.")
        .aliases(&["CMAKE_CXX_LINK_FLAGS"]),
    Spec::new("c-standard", Kind::Choice(C_STANDARDS), "", "For targets that name none.")
        .aliases(&["CMAKE_C_STANDARD"]),
    Spec::new("cxx-standard", Kind::Choice(CXX_STANDARDS), "", "For targets that name none.")
        .aliases(&["CMAKE_CXX_STANDARD"]),
    Spec::new("c-extensions", Kind::Bool, "on", "Whether the C standard is GNU's dialect.")
        .aliases(&["CMAKE_C_EXTENSIONS"]),
    Spec::new("cxx-extensions", Kind::Bool, "on", "Whether the C++ standard is GNU's dialect.")
        .aliases(&["CMAKE_CXX_EXTENSIONS"]),
    Spec::new("shared-libs", Kind::Bool, "off", "Makes libraries that give no `kind` shared.")
        .aliases(&["BUILD_SHARED_LIBS"]),
    Spec::new(
        "pic",
        Kind::Switch,
        "auto",
        "Position-independent code: `auto` for libraries, `on` for programs too, `off` only where \
         a shared library needs it.",
    )
    .aliases(&["CMAKE_POSITION_INDEPENDENT_CODE"]),
    Spec::new("lto", Kind::Bool, "off", "Link-time optimisation of host code.")
        .aliases(&["CMAKE_INTERPROCEDURAL_OPTIMIZATION"]),
    Spec::new(
        "werror",
        Kind::Switch,
        "auto",
        "Whether warnings are errors; `auto` asks each target.",
    )
    .aliases(&[
        "CMAKE_COMPILE_WARNING_AS_ERROR",
        "OPENMP_ENABLE_WERROR",
        "LIBOMPTARGET_ENABLE_WERROR",
    ]),
    Spec::new("c-launcher", Kind::Command, "", "Runs each compile of C, as ccache does.")
        .aliases(&["CMAKE_C_COMPILER_LAUNCHER"])
        .variable("CMAKE_C_COMPILER_LAUNCHER"),
    Spec::new("cxx-launcher", Kind::Command, "", "Runs each compile of C++.")
        .aliases(&["CMAKE_CXX_COMPILER_LAUNCHER"])
        .variable("CMAKE_CXX_COMPILER_LAUNCHER"),
    Spec::new("ninja", Kind::Program, "", "The Ninja that `build` runs.")
        .aliases(&["CMAKE_MAKE_PROGRAM"]),
];

const fn for_build_type(name: &'static str, help: &'static str) -> Spec {
    Spec::new(name, Kind::Flags, "", help).for_each(build_types)
}

fn build_types(_: &Manifest) -> Vec<String> {
    BUILD_TYPES.iter().map(|name| name.to_lowercase()).collect()
}
