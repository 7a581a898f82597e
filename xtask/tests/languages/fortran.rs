//! Modules, includes, mixed links and installed libraries.

use crate::support::Sandbox;
use crate::{build, project, run, write_manifest};

const MANIFEST: &str = r#"
    [libraries.base]
    sources = ["base/*.f90", "base/old.f"]
    [libraries.between]
    kind = "interface"
    links = ["base"]
    [executables.app]
    sources = ["main.F90"]
    includes = ["my include"]
    links = ["between"]
"#;
const SHAPES: &str = "module shapes
  use sizes
  interface
    module integer function area()
    end function
  end interface
end module";
const BODY: &str =
    "submodule (shapes) body\ncontains\nmodule procedure area\narea = side * side\nend\nend";
const MAIN: &str = r#"
#include "choice.h"
#if WITH_SHAPES
use shapes
#else
use no_such_module
#endif
use old
print '(3i3)', area(), side, year
end"#;
const FILES: &[(&str, &str)] = &[
    ("base/a_body.f90", BODY),
    ("base/shapes.f90", SHAPES),
    ("base/sizes.f90", "module sizes\ninclude 'side.inc'\nend module"),
    ("base/side.inc", "integer, parameter :: side = 3"),
    (
        "base/old.f",
        "C     USE NONE\n      MODULE\n     & OLD\n      INTEGER :: YEAR = 77\n      END",
    ),
    ("my include/choice.h", "#define WITH_SHAPES 1\n"),
    ("main.F90", MAIN),
];

#[track_caller]
fn assert_stale(sandbox: &Sandbox, file: &str) {
    sandbox.offconf(&["install", "--no-build", "--prefix=out"]).exits(1).says(file);
}

fn only_what_an_edit_reaches_is_compiled(compiler: &str) {
    let sandbox = project(MANIFEST, FILES);
    build(&sandbox, &[compiler, "-Dwerror=on"]);
    run(&sandbox, "app").ok().says("  9  3 77");

    sandbox.write("base/shapes.f90", format!("! The module file stays as it is.\n{SHAPES}"));
    sandbox.ninja(&[]).ok().says("Compiling obj/base/base/shapes").never_says("Compiling obj/app");
    sandbox.offconf(&["build"]).ok().says("no work to do");

    // An old date hides this edit from Ninja.
    let file = sandbox.write("base/side.inc", "integer, parameter :: side = 4");
    sandbox.run("touch", &["-d", "2001-01-01", file.as_str()]).ok();
    assert_stale(&sandbox, "side.inc");
    sandbox.offconf(&["build"]).ok().never_says("old.f");
    run(&sandbox, "app").ok().says(" 16  4 77");

    std::fs::remove_file(sandbox.path("build/obj/base/.modules/old.mod")).unwrap();
    assert_stale(&sandbox, "old.mod");
    sandbox.ninja(&[]).ok();
    sandbox.write("my include/choice.h", "#define WITH_SHAPES 0\n");
    sandbox.ninja(&[]).exits(1).says("no_such_module");
}

#[test]
fn gfortran_compiles_only_what_an_edit_reaches() {
    only_what_an_edit_reaches_is_compiled("-Dfc=gfortran");
}

#[test]
fn flang_compiles_only_what_an_edit_reaches() {
    only_what_an_edit_reaches_is_compiled("-Dfc=flang-new-19");
}

#[test]
fn a_module_that_is_gone_fails_its_users_as_in_a_clean_build() {
    let files = [("m.f90", "module m\nend"), ("main.f90", "use m\nend")];
    let manifest =
        "[libraries.m]\nsources = ['m.f90']\n[executables.app]\nsources = ['main.f90']\n";
    let sandbox = project(&format!("{manifest}links = ['m']"), &files);
    build(&sandbox, &[]);
    sandbox.write("m.f90", "module renamed\nend");
    for _ in 0..2 {
        sandbox.ninja(&[]).exits(1).says("Cannot open module file");
    }
    sandbox.write("main.f90", "use renamed\nend");
    build(&sandbox, &[]);

    write_manifest(&sandbox, "[executables.app]\nsources = ['main.f90']");
    sandbox.offconf(&["build"]).exits(1).says("Cannot open module file");
    assert!(!sandbox.path("build/obj/m").exists(), "the dropped library left files");
}

#[test]
fn two_sources_may_not_make_one_module() {
    let files = [("a.f90", "module m\nend"), ("b.f90", "MODULE M\nend")];
    let sandbox = project("[libraries.both]\nsources = ['*.f90']", &files);
    sandbox.configure(&[]);
    sandbox.ninja(&[]).exits(1).says("a.f90.o and obj/both/b.f90.o both make m.mod");
}

#[test]
fn generated_sources_and_other_suffixes_are_scanned_too() {
    let manifest = r#"
        [executables.writer]
        sources = ["writer.f90"]
        [generators.table]
        program = "writer"
        stdout = "table.f90"
        [executables.app]
        sources = ["main.txt", "${build}/table.f90"]
        per-file = [{ sources = ["main.txt"], language = "fortran", flags = ["-ffree-form"] }]
    "#;
    let writer = "print *, 'module table; integer :: n = 5; end'\nend";
    let sandbox = project(
        manifest,
        &[("writer.f90", writer), ("main.txt", "use table\nprint '(i2)', n\nend")],
    );
    build(&sandbox, &[]);
    run(&sandbox, "app").ok().says(" 5");
}

#[test]
fn other_languages_link_a_fortran_library_before_and_after_it_is_installed() {
    let manifest = r#"
        [libraries.greet]
        sources = ["greet.f90"]
        [executables.in-c]
        sources = ["main.c"]
        links = ["greet"]
        [executables.in-cxx]
        sources = ["main.cpp"]
        links = ["greet"]
    "#;
    let greet = "module greeting\ncontains\nsubroutine greet() bind(c)\nprint *, 'hello'\nend\nend";
    let sandbox = project(
        manifest,
        &[
            ("greet.f90", greet),
            ("main.c", "void greet(void); int main(void) { greet(); }"),
            ("main.cpp", "extern \"C\" void greet(); int main() { delete new int; greet(); }"),
            ("user.f90", "use greeting\ncall greet\nend"),
        ],
    );
    build(&sandbox, &[]);
    run(&sandbox, "in-c").ok().says("hello");
    run(&sandbox, "in-cxx").ok().says("hello");
    sandbox.offconf(&["install", "--prefix=out"]).ok();
    for user in ["gcc main.c", "gfortran user.f90"] {
        let flags = "$(PKG_CONFIG_PATH=out/lib/pkgconfig pkg-config --cflags --libs demo)";
        sandbox.run("sh", &["-c", &format!("{user} {flags} && ./a.out")]).ok().says("hello");
    }
}
