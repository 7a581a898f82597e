//! Options from `-C` scripts and toolchain files.

use crate::{option, project, value};

#[test]
fn a_cache_script_gives_choices_that_yield_to_defines() {
    let sandbox = project();
    let script = sandbox.write(
        "site/init.cmake",
        "\u{feff}set(base ${CMAKE_CURRENT_LIST_DIR})\r\n\
         set(DEMO_DATA \"${base}/é x\" CACHE PATH \"\")\r\n\
         set(DEMO_TITLE script CACHE STRING \"\")\r\n\
         set(DEMO_PARTS ${DEMO_PARTS} b CACHE STRING \"\" FORCE)\r\n\
         set(ANOTHER_PROJECTS_SETTING 1 CACHE STRING \"\")\r\n\
         set(DEMO_FAST ON)",
    );
    let args = ["configure", "-DDEMO_TITLE=mine", "-Dparts=a", "-C", "site/init.cmake"];
    sandbox.offconf(&args).ok().says("DEMO_FAST is not a CACHE entry").says("ANOTHER_PROJECTS");
    assert_eq!(option(&sandbox, "data"), (sandbox.path("site/é x").into(), format!("{script}:2")));
    std::fs::remove_file(script).unwrap();
    sandbox.configure(&[]);
    assert_eq!(
        ["title", "parts", "fast"].map(|name| value(&sandbox, name)),
        ["mine", "a;b", "off"]
    );
}

#[test]
fn a_toolchain_file_is_read_again_and_never_saved() {
    let sandbox = project();
    let file = r#"
        set(target helper)
        set(prefix "${SDK}/usr")
        set(CMAKE_C_FLAGS_INIT "-I${prefix}")
        string(APPEND CMAKE_C_FLAGS " -g")
        set(CMAKE_CXX_FLAGS -O3)
        set(ENV{PKG_CONFIG_LIBDIR} ${SDK}/a:${SDK}/b)
        set(ENV{PATH} "${CMAKE_CURRENT_LIST_DIR}/bin:$ENV{PATH}")
        set(CMAKE_C_COMPILER sdk-gcc)
    "#;
    sandbox.write("sdk.cmake", file);
    let compiler = sandbox.link("bin/sdk-gcc", "/usr/bin/gcc");
    let args =
        ["configure", "--toolchain", "sdk.cmake", "-DSDK=/sdk", "-Dcflags=-O1", "-Dcxxflags=-O2"];
    sandbox.offconf(&args).ok().says("-Dcxxflags overrides CMAKE_CXX_FLAGS");
    sandbox.configure(&[]);
    let names =
        ["target", "prefix", "cflags-init", "cflags", "cxxflags", "pkg-config-libdir", "cc"];
    let wanted =
        ["", "/usr/local", "-I/sdk/usr", "-O1 -g", "-O2", "/sdk/a;/sdk/b", compiler.as_str()];
    assert_eq!(names.map(|name| value(&sandbox, name)), wanted);

    sandbox.write("sdk.cmake", "set(CMAKE_C_FLAGS_INIT -I${SDK})");
    sandbox.ninja(&[]).ok();
    assert_eq!(
        ["cflags-init", "cflags", "cc"].map(|name| value(&sandbox, name)),
        ["-I/sdk", "-O1", ""]
    );
}

#[test]
fn the_variable_names_a_toolchain_file_too() {
    let mut sandbox = project();
    sandbox.write("t.cmake", "set(CMAKE_BUILD_TYPE Debug CACHE STRING \"\")");
    sandbox.set("CMAKE_TOOLCHAIN_FILE", "t.cmake");
    sandbox.configure(&[]);
    sandbox.write("t.cmake", "set(CMAKE_BUILD_TYPE MinSizeRel)");
    sandbox.ninja(&[]).ok();
    assert_eq!(value(&sandbox, "build-type"), "MinSizeRel");
}

#[test]
fn what_cannot_be_read_is_an_error_at_its_line() {
    let sandbox = project();
    let cases = [
        ("add_library(a a.c)", "not scriptable"),
        ("sett(a b)", "did you mean `set`"),
        ("include(gone.cmake)", "gone.cmake"),
        ("if(1)", "never ends"),
        ("set(a \"b)", "quot"),
        ("set(a ${b)", "}"),
        ("set(a C:\\Users)", "escape"),
        ("\u{a0}set(a b)", "U+00A0"),
        ("message(SEND_ERROR \"no \" SDK)", "no SDK"),
        ("message(FATAL_ERROR \"no \" SDK)", "no SDK"),
        ("set(CMAKE_C_COMPLIER gcc)", "did you mean `CMAKE_C_COMPILER`"),
        ("set(CMAKE_BUILD_TYPE Fast)", "the choices are"),
    ];
    for (line, message) in cases {
        sandbox.write("t.cmake", format!("# first\n{line}"));
        let run = sandbox.offconf(&["configure", "--toolchain=t.cmake"]);
        assert_ne!(run.says(message).says("t.cmake:2:").code, 0);
    }
    sandbox.offconf(&["configure", "--toolchain=gone.cmake"]).exits(1).says("gone.cmake");
}

#[test]
fn a_script_with_cr_line_ends_is_not_taken_for_a_comment() {
    let sandbox = project();
    sandbox.write("t.cmake", "# mine\rset(CMAKE_BUILD_TYPE Debug CACHE STRING \"\")\r");
    sandbox.offconf(&["configure", "--toolchain=t.cmake"]).exits(1).says("end in CR alone");
    sandbox.offconf(&["configure", "-C", "t.cmake"]).exits(1).says("end in CR alone");
}
