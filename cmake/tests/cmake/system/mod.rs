//! Files, programs, searches and `cmake -E`.

mod downloads;
mod safety;
mod tool;

use std::path::Path;

use offconf_cmake::output::Capture;
use offconf_cmake::{Interpreter, Start, Value};

use crate::peers::same_as_cmake;

/// Makes a test of each script in `scripts`, which must succeed and print what real CMake prints.
macro_rules! scripts {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let script = include_str!(concat!("scripts/", stringify!($name), ".cmake"));
            let outcome = same_as_cmake([include_str!("scripts/common.cmake"), script].concat());
            assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        }
    )*};
}

scripts! {
    archives binaries changing configuring copying finding globs host packages paths pkg_config
    processes reading remembering
}

#[test]
fn mistakes_fail_as_in_cmake() {
    for script in [
        "file(READ missing text)",
        "file(STRINGS script.cmake lines LIMIT_COUNT -1)",
        "file(GLOB all RELATIVE /)",
        "file(GLOB all CONFIGURE_DEPENDS *)",
        "file(COPY missing DESTINATION out)",
        "file(COPY script.cmake)",
        "file(COPY script.cmake DESTINATION out PATTERN * FILES_MATCHING)",
        "file(CHMOD script.cmake PERMISSIONS OWNER_RAED)",
        "file(RELATIVE_PATH way relative /a)",
        "file(LOCK lock GUARD FUNCTION)",
        "file(ARCHIVE_EXTRACT INPUT script.cmake)",
        "file(RPATH_SET FILE script.cmake NEW_RPATH /lib)",
        "configure_file(. out)",
        "execute_process(COMMAND false COMMAND true COMMAND_ERROR_IS_FATAL ANY)",
        "execute_process(echo)",
        "find_program(tool no-such-program REQUIRED)",
        "find_package(NoSuchPackage REQUIRED)",
        "find_package(Some 2...1)",
        "find_package(Some MODULE PATHS /opt)",
    ] {
        assert_eq!(same_as_cmake(script).code, 1, "{script}");
    }
}

/// An interpreter in `folder`, with an environment that has only `PATH`.
fn interpreter(folder: &Path) -> Interpreter {
    let here = Value::from(folder);
    Interpreter::new(Start {
        environment: vec![("PATH".into(), "/usr/bin:/bin".into())],
        working_dir: here.clone(),
        source_dir: here.clone(),
        binary_dir: here,
        is_script: true,
        output: Box::new(Capture::default()),
    })
}

#[test]
fn what_is_looked_at_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let mut cx = interpreter(folder.path());
    let script = "
        file(MAKE_DIRECTORY src/deep prefix/lib/cmake)
        file(TOUCH template text)
        set(CMAKE_PREFIX_PATH prefix)
        file(GLOB_RECURSE sources src/*.c)
        file(READ text content)
        configure_file(template output)
        find_library(library absent)
        find_path(header absent.h HINTS ENV PLACES)
        find_package(Absent QUIET)";
    cx.evaluate(&script.into()).unwrap();
    let consulted = cx.consulted();
    let expected =
        "src src/deep text template prefix/lib/libabsent.so prefix/include prefix/lib/cmake";
    for path in expected.split(' ') {
        assert!(consulted.paths.contains(&folder.path().join(path)), "{path}");
    }
    assert!(consulted.written.contains(&folder.path().join("output")) && !consulted.is_volatile);
    cx.evaluate(&"execute_process(COMMAND true)".into()).unwrap();
    assert!(cx.consulted().is_volatile);
    for name in ["PLACES", "CMAKE_PREFIX_PATH", "Absent_DIR", "PATH"] {
        assert!(consulted.environment.contains(name.as_bytes()), "{name}");
    }
}

#[test]
fn a_search_sees_what_a_child_has_just_written() {
    let folder = tempfile::tempdir().unwrap();
    let mut cx = interpreter(folder.path());
    let script = "
        file(MAKE_DIRECTORY lib/cmake)
        set(CMAKE_PREFIX_PATH .)
        foreach(round before after)
          find_library(${round} late)
          find_package(Late QUIET)
          list(APPEND found ${Late_FOUND})
          execute_process(COMMAND mkdir -p lib/cmake/Late)
          execute_process(COMMAND touch lib/liblate.a lib/cmake/Late/LateConfig.cmake)
        endforeach()";
    cx.evaluate(&script.into()).unwrap();
    assert_eq!([cx.value("before"), cx.value("found")], ["before-NOTFOUND", "0;1"]);
    assert_eq!(cx.value("after").path(), folder.path().join("lib/liblate.a"));
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    for (script, words) in [
        ("find_package(BLAS)", "FindBLAS.cmake"),
        ("file(WRITE lib/cps/New.cps {})\nfind_package(New PATHS .)", "New.cps"),
    ] {
        let mut cx = interpreter(folder.path());
        let message = cx.evaluate(&script.into()).err().map(|error| error.message.clone());
        assert!(message.is_some_and(|text| text.contains(words)), "{script}");
    }
}
