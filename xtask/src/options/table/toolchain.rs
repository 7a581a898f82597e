//! Options for the host compilers and the target.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[
    Spec::new("cc", Kind::Program, "", "The C compiler.")
        .aliases(&["CMAKE_C_COMPILER"])
        .variable("CC"),
    Spec::new("cxx", Kind::Program, "", "The C++ compiler.")
        .aliases(&["CMAKE_CXX_COMPILER"])
        .variable("CXX"),
    Spec::new("ar", Kind::Program, "", "The archiver.").aliases(&["CMAKE_AR"]).variable("AR"),
    Spec::new("cflags", Kind::Flags, "", "Flags for C.")
        .aliases(&["CMAKE_C_FLAGS"])
        .variable("CFLAGS"),
    Spec::new("cxxflags", Kind::Flags, "", "Flags for C++.")
        .aliases(&["CMAKE_CXX_FLAGS"])
        .variable("CXXFLAGS"),
    Spec::new("cppflags", Kind::Flags, "", "Preprocessor flags.").variable("CPPFLAGS"),
    Spec::new("ldflags", Kind::Flags, "", "Flags for linking.").variable("LDFLAGS"),
    Spec::new("target", Kind::Text, "", "The triple to build for."),
    Spec::new("sysroot", Kind::Path, "", "Where the headers and libraries of the target are.")
        .aliases(&["CMAKE_SYSROOT"]),
    Spec::new("prefix-path", Kind::Paths, "", "Install prefixes to search first.")
        .aliases(&["CMAKE_PREFIX_PATH"]),
];
