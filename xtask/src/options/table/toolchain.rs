//! Options for the host compilers, the target and dependencies.

use super::{Kind, Spec};
use crate::manifest::Manifest;

const ROOT_MODE: Kind = Kind::Choice(&["BOTH", "ONLY", "NEVER"]);

pub const OPTIONS: &[Spec] = &[
    Spec::new("cc", Kind::Command, "", "The C compiler, with any wrapper and arguments.")
        .aliases(&["CMAKE_C_COMPILER"])
        .variable("CC"),
    Spec::new("cxx", Kind::Command, "", "The C++ compiler. By default the twin of `cc`.")
        .aliases(&["CMAKE_CXX_COMPILER"])
        .variable("CXX"),
    Spec::new("ar", Kind::Program, "", "The archiver.").aliases(&["CMAKE_AR"]).variable("AR"),
    flags("cflags", "Flags for C.", &["CMAKE_C_FLAGS"]).variable("CFLAGS"),
    flags("cxxflags", "Flags for C++.", &["CMAKE_CXX_FLAGS"]).variable("CXXFLAGS"),
    flags("asmflags", "Flags for assembly.", &["CMAKE_ASM_FLAGS"]).variable("ASMFLAGS"),
    flags("cppflags", "Preprocessor flags.", &[]).variable("CPPFLAGS"),
    flags("ldflags", "Flags for every link.", &[]).variable("LDFLAGS"),
    flags("exe-ldflags", "Flags for linking programs.", &["CMAKE_EXE_LINKER_FLAGS"]),
    flags("shared-ldflags", "Flags for linking shared libraries.", &["CMAKE_SHARED_LINKER_FLAGS"]),
    flags("module-ldflags", "Flags for linking plugins.", &["CMAKE_MODULE_LINKER_FLAGS"]),
    flags("cflags-init", "A toolchain's flags, put before `cflags`.", &["CMAKE_C_FLAGS_INIT"]),
    flags("cxxflags-init", "Put before `cxxflags`.", &["CMAKE_CXX_FLAGS_INIT"]),
    flags("asmflags-init", "Put before `asmflags`.", &["CMAKE_ASM_FLAGS_INIT"]),
    flags("exe-ldflags-init", "Put before `exe-ldflags`.", &["CMAKE_EXE_LINKER_FLAGS_INIT"]),
    flags(
        "shared-ldflags-init",
        "Put before `shared-ldflags`.",
        &["CMAKE_SHARED_LINKER_FLAGS_INIT"],
    ),
    flags(
        "module-ldflags-init",
        "Put before `module-ldflags`.",
        &["CMAKE_MODULE_LINKER_FLAGS_INIT"],
    ),
    Spec::new(
        "linker",
        Kind::Choice(&["default", "system", "bfd", "gold", "lld", "mold"]),
        "default",
        "The linker that the compiler starts.",
    )
    .aliases(&["CMAKE_LINKER_TYPE"]),
    Spec::new("target", Kind::Text, "", "The triple to build for, such as `aarch64-linux-gnu`.")
        .aliases(&[
            "CMAKE_C_COMPILER_TARGET",
            "CMAKE_CXX_COMPILER_TARGET",
            "CMAKE_ASM_COMPILER_TARGET",
        ]),
    Spec::new("system-name", Kind::Text, "", "The target's system, which must be Linux.")
        .aliases(&["CMAKE_SYSTEM_NAME"]),
    Spec::new("system-processor", Kind::Text, "", "The target's CPU.")
        .aliases(&["CMAKE_SYSTEM_PROCESSOR"]),
    Spec::new("sysroot", Kind::Path, "", "A copy of the target's headers and libraries.")
        .aliases(&["CMAKE_SYSROOT"]),
    Spec::new("gcc-toolchain", Kind::Path, "", "The gcc whose libraries clang links.")
        .aliases(&["CMAKE_C_COMPILER_EXTERNAL_TOOLCHAIN", "CMAKE_CXX_COMPILER_EXTERNAL_TOOLCHAIN"]),
    Spec::new("emulator", Kind::Command, "", "Runs the target's programs. By default qemu-user.")
        .aliases(&["CMAKE_CROSSCOMPILING_EMULATOR"]),
    Spec::new(
        "try-compile-type",
        Kind::Choice(&["EXECUTABLE", "STATIC_LIBRARY"]),
        "EXECUTABLE",
        "With `STATIC_LIBRARY`, checks compile but do not link.",
    )
    .aliases(&["CMAKE_TRY_COMPILE_TARGET_TYPE"]),
    Spec::new("build-cc", Kind::Command, "", "In a cross build, the C compiler for generators.")
        .variable("CC_FOR_BUILD"),
    Spec::new("build-cxx", Kind::Command, "", "The C++ compiler for generators.")
        .variable("CXX_FOR_BUILD"),
    flags("build-cflags", "Flags for `build-cc`.", &[]).variable("CFLAGS_FOR_BUILD"),
    flags("build-cxxflags", "Flags for `build-cxx`.", &[]).variable("CXXFLAGS_FOR_BUILD"),
    flags("build-ldflags", "Flags for linking generators.", &[]).variable("LDFLAGS_FOR_BUILD"),
    Spec::new("dependency.NAME", Kind::Switch, "auto", "Whether to use an optional dependency.")
        .for_each(dependencies),
    Spec::new("dependency-root.NAME", Kind::Paths, "", "The prefix where a dependency is.")
        .aliases(&["<NAME>_ROOT"])
        .for_each(dependencies),
    paths("prefix-path", "Install prefixes to search first.", &["CMAKE_PREFIX_PATH"]),
    paths("include-path", "Folders to search first for headers.", &["CMAKE_INCLUDE_PATH"]),
    paths("library-path", "Folders to search first for libraries.", &["CMAKE_LIBRARY_PATH"]),
    paths("program-path", "Folders to search first for programs.", &["CMAKE_PROGRAM_PATH"]),
    paths("find-root-path", "Folders that stand for the target's `/`.", &["CMAKE_FIND_ROOT_PATH"]),
    Spec::new(
        "find-root-mode-library",
        ROOT_MODE,
        "BOTH",
        "`ONLY` moves prefixes under the roots.",
    )
    .aliases(&["CMAKE_FIND_ROOT_PATH_MODE_LIBRARY"]),
    Spec::new("find-root-mode-include", ROOT_MODE, "BOTH", "The same for `include-path`.")
        .aliases(&["CMAKE_FIND_ROOT_PATH_MODE_INCLUDE"]),
    Spec::new("find-root-mode-package", ROOT_MODE, "BOTH", "The same for pkg-config and LLVM.")
        .aliases(&["CMAKE_FIND_ROOT_PATH_MODE_PACKAGE"]),
    Spec::new("find-root-mode-program", ROOT_MODE, "NEVER", "The same for `program-path`.")
        .aliases(&["CMAKE_FIND_ROOT_PATH_MODE_PROGRAM"]),
    Spec::new("pkg-config", Kind::Command, "", "The pkg-config to run.")
        .aliases(&["PKG_CONFIG_EXECUTABLE"])
        .variable("PKG_CONFIG"),
    paths("pkg-config-path", "Folders to search first for .pc files.", &[])
        .variable("PKG_CONFIG_PATH"),
    paths("pkg-config-libdir", "Replaces the default folders of .pc files.", &[])
        .variable("PKG_CONFIG_LIBDIR"),
    Spec::new("pkg-config-sysroot", Kind::Path, "", "Put before the paths in .pc files.")
        .variable("PKG_CONFIG_SYSROOT_DIR"),
    Spec::new("llvm-config", Kind::Program, "", "The llvm-config of LLVM dependencies.")
        .aliases(&["LLVM_CONFIG_PATH"])
        .variable("LLVM_CONFIG"),
    Spec::new("llvm-dir", Kind::Path, "", "LLVM's prefix, or its `lib/cmake/llvm` folder.")
        .aliases(&["LLVM_DIR"]),
];

type Aliases = &'static [&'static str];

const fn flags(name: &'static str, help: &'static str, aliases: Aliases) -> Spec {
    Spec::new(name, Kind::Flags, "", help).aliases(aliases)
}

const fn paths(name: &'static str, help: &'static str, aliases: Aliases) -> Spec {
    Spec::new(name, Kind::Paths, "", help).aliases(aliases)
}

fn dependencies(manifest: &Manifest) -> Vec<String> {
    manifest.dependencies.list.iter().map(|dependency| dependency.name.value.clone()).collect()
}
