//! Options for `install` and for rpaths.

use crate::options::key::*;

section! {
    INSTALL_SECTION:
    PREFIX: Path = path("prefix", "Where to install.")
        .default("/usr/local").aliases(&["CMAKE_INSTALL_PREFIX"]);
    STAGING_PREFIX: Path =
        path("staging-prefix", "Where to put the files instead, in a cross build.")
        .aliases(&["CMAKE_STAGING_PREFIX"]);
    BINDIR: Path = folder("bindir", "Programs: `bin`.").aliases(&["CMAKE_INSTALL_BINDIR"]);
    SBINDIR: Path = folder("sbindir", "Programs for administrators: `sbin`.")
        .aliases(&["CMAKE_INSTALL_SBINDIR"]);
    LIBEXECDIR: Path = folder("libexecdir", "Helper programs: `libexec`.")
        .aliases(&["CMAKE_INSTALL_LIBEXECDIR"]);
    LIBDIR: Path = folder("libdir", "Libraries, plugins and device code: `lib`.")
        .aliases(&["CMAKE_INSTALL_LIBDIR", "OFFLOAD_INSTALL_LIBDIR", "OPENMP_INSTALL_LIBDIR"]);
    LIBDIR_SUFFIX: Text =
        text("libdir-suffix", "What follows `lib` in the default `libdir`, such as `64`.")
        .aliases(&[
            "OPENMP_LIBDIR_SUFFIX",
            "OFFLOAD_LIBDIR_SUFFIX",
            "LLVM_LIBDIR_SUFFIX",
            "LIB_SUFFIX",
        ]);
    INCLUDEDIR: Path = folder("includedir", "Headers: `include`.")
        .aliases(&["CMAKE_INSTALL_INCLUDEDIR"]);
    DATAROOTDIR: Path = folder("datarootdir", "The root of data folders: `share`.")
        .aliases(&["CMAKE_INSTALL_DATAROOTDIR"]);
    DATADIR: Path = folder("datadir", "Data: `<datarootdir>`.").aliases(&["CMAKE_INSTALL_DATADIR"]);
    DOCDIR: Path = folder("docdir", "Documents: `<datarootdir>/doc/<project>`.")
        .aliases(&["CMAKE_INSTALL_DOCDIR"]);
    MANDIR: Path = folder("mandir", "Manual pages: `<datarootdir>/man`.")
        .aliases(&["CMAKE_INSTALL_MANDIR"]);
    INFODIR: Path = folder("infodir", "Info pages: `<datarootdir>/info`.")
        .aliases(&["CMAKE_INSTALL_INFODIR"]);
    LOCALEDIR: Path = folder("localedir", "Translations: `<datarootdir>/locale`.")
        .aliases(&["CMAKE_INSTALL_LOCALEDIR"]);
    SYSCONFDIR: Path = folder("sysconfdir", "Settings: `etc`.")
        .aliases(&["CMAKE_INSTALL_SYSCONFDIR"]);
    LOCALSTATEDIR: Path = folder("localstatedir", "A machine's state: `var`.")
        .aliases(&["CMAKE_INSTALL_LOCALSTATEDIR"]);
    SHAREDSTATEDIR: Path = folder("sharedstatedir", "Shared state: `com`.")
        .aliases(&["CMAKE_INSTALL_SHAREDSTATEDIR"]);
    RUNSTATEDIR: Path = folder("runstatedir", "State of running programs: `<localstatedir>/run`.")
        .aliases(&["CMAKE_INSTALL_RUNSTATEDIR"]);
    STRIP: Text = program("strip", "The program that `install --strip` runs.")
        .aliases(&["CMAKE_STRIP"]).variable("STRIP");
    INSTALL_RPATH: Words =
        list("install-rpath", "The rpath of installed files, in place of the `$ORIGIN` entries.")
        .aliases(&["CMAKE_INSTALL_RPATH"]);
    INSTALL_RPATH_USE_LINK_PATH: Is<Switch> = switch("install-rpath-use-link-path",
        "Whether the folders of outside libraries stay in it. `auto`: unless `install-rpath` is \
         set.")
        .aliases(&["CMAKE_INSTALL_RPATH_USE_LINK_PATH"]);
    BUILD_RPATH: Words = list("build-rpath", "Further rpath entries in the build directory.")
        .aliases(&["CMAKE_BUILD_RPATH"]);
    BUILD_WITH_INSTALL_RPATH: Is<bool> =
        flag("build-with-install-rpath", "Links once, with the install rpath.")
        .aliases(&["CMAKE_BUILD_WITH_INSTALL_RPATH"]);
    SKIP_RPATH: Is<bool> = flag("skip-rpath", "No rpath at all.").aliases(&["CMAKE_SKIP_RPATH"]);
    SKIP_BUILD_RPATH: Is<bool> = flag("skip-build-rpath", "No rpath in the build directory.")
        .aliases(&["CMAKE_SKIP_BUILD_RPATH"]);
    SKIP_INSTALL_RPATH: Is<bool> = flag("skip-install-rpath", "No rpath in installed files.")
        .aliases(&["CMAKE_SKIP_INSTALL_RPATH"]);
}
