//! Options for `install` and for rpaths.

use super::{Kind, Spec};

/// A GNU directory. It is text, since it may stay relative to the prefix.
const fn directory(
    name: &'static str,
    aliases: &'static [&'static str],
    help: &'static str,
) -> Spec {
    Spec::new(name, Kind::Text, "", help).aliases(aliases)
}

pub const OPTIONS: &[Spec] = &[
    Spec::new("prefix", Kind::Path, "/usr/local", "Where to install.")
        .aliases(&["CMAKE_INSTALL_PREFIX"]),
    Spec::new("staging-prefix", Kind::Path, "", "Where to put the files instead, in a cross build.")
        .aliases(&["CMAKE_STAGING_PREFIX"]),
    directory("bindir", &["CMAKE_INSTALL_BINDIR"], "Programs: `bin`."),
    directory("sbindir", &["CMAKE_INSTALL_SBINDIR"], "Programs for administrators: `sbin`."),
    directory("libexecdir", &["CMAKE_INSTALL_LIBEXECDIR"], "Helper programs: `libexec`."),
    directory(
        "libdir",
        &["CMAKE_INSTALL_LIBDIR", "OFFLOAD_INSTALL_LIBDIR", "OPENMP_INSTALL_LIBDIR"],
        "Libraries, plugins and device code: `lib`.",
    ),
    directory(
        "libdir-suffix",
        &["OPENMP_LIBDIR_SUFFIX", "OFFLOAD_LIBDIR_SUFFIX", "LLVM_LIBDIR_SUFFIX", "LIB_SUFFIX"],
        "What follows `lib` in the default `libdir`, such as `64`.",
    ),
    directory("includedir", &["CMAKE_INSTALL_INCLUDEDIR"], "Headers: `include`."),
    directory("datarootdir", &["CMAKE_INSTALL_DATAROOTDIR"], "The root of data folders: `share`."),
    directory("datadir", &["CMAKE_INSTALL_DATADIR"], "Data: `<datarootdir>`."),
    directory("docdir", &["CMAKE_INSTALL_DOCDIR"], "Documents: `<datarootdir>/doc/<project>`."),
    directory("mandir", &["CMAKE_INSTALL_MANDIR"], "Manual pages: `<datarootdir>/man`."),
    directory("infodir", &["CMAKE_INSTALL_INFODIR"], "Info pages: `<datarootdir>/info`."),
    directory("localedir", &["CMAKE_INSTALL_LOCALEDIR"], "Translations: `<datarootdir>/locale`."),
    directory("sysconfdir", &["CMAKE_INSTALL_SYSCONFDIR"], "Settings: `etc`."),
    directory("localstatedir", &["CMAKE_INSTALL_LOCALSTATEDIR"], "A machine's state: `var`."),
    directory("sharedstatedir", &["CMAKE_INSTALL_SHAREDSTATEDIR"], "Shared state: `com`."),
    directory(
        "runstatedir",
        &["CMAKE_INSTALL_RUNSTATEDIR"],
        "State of running programs: `<localstatedir>/run`.",
    ),
    Spec::new("strip", Kind::Program, "", "The program that `install --strip` runs.")
        .aliases(&["CMAKE_STRIP"])
        .variable("STRIP"),
    Spec::new(
        "install-rpath",
        Kind::List,
        "",
        "The rpath of installed files, in place of the `$ORIGIN` entries.",
    )
    .aliases(&["CMAKE_INSTALL_RPATH"]),
    Spec::new(
        "install-rpath-use-link-path",
        Kind::Switch,
        "auto",
        "Whether the folders of outside libraries stay in it. `auto`: unless `install-rpath` is set.",
    )
    .aliases(&["CMAKE_INSTALL_RPATH_USE_LINK_PATH"]),
    Spec::new("build-rpath", Kind::List, "", "Further rpath entries in the build directory.")
        .aliases(&["CMAKE_BUILD_RPATH"]),
    Spec::new("build-with-install-rpath", Kind::Bool, "off", "Links once, with the install rpath.")
        .aliases(&["CMAKE_BUILD_WITH_INSTALL_RPATH"]),
    Spec::new("skip-rpath", Kind::Bool, "off", "No rpath at all.").aliases(&["CMAKE_SKIP_RPATH"]),
    Spec::new("skip-build-rpath", Kind::Bool, "off", "No rpath in the build directory.")
        .aliases(&["CMAKE_SKIP_BUILD_RPATH"]),
    Spec::new("skip-install-rpath", Kind::Bool, "off", "No rpath in installed files.")
        .aliases(&["CMAKE_SKIP_INSTALL_RPATH"]),
];
