//! Small projects that must be accepted, refused, warned of or answered as under CMake.

use super::support::{Sandbox, tool};
use super::{after_both, made_for, project};

const START: &str = "cmake_minimum_required(VERSION 4.5)\nproject(p C)\n";

/// Both must exit so, and say this or else not say it.
#[track_caller]
fn assert_both(sandbox: &Sandbox, text: &str, code: i32, (words, is_said): (&str, bool)) {
    sandbox.write("CMakeLists.txt", format!("{START}{text}\n"));
    let theirs = sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-Btheirs"]);
    for run in [theirs, sandbox.offconf(&["configure", "-B", "build"])] {
        let said = run.exits(code).text();
        assert_eq!(said.contains(words), is_said, "{text}\n{said}");
    }
}

#[test]
fn names_that_must_be_targets_are_checked_wherever_cmake_checks_them() {
    let sandbox = project("");
    let only = "set_property(TARGET a PROPERTY LINK_LIBRARIES_ONLY_TARGETS ON)";
    let user = "add_library(user a.c)\ntarget_link_libraries(user PRIVATE a)";
    let strict_user = format!("{user}\n{}", only.replace(" a ", " user "));
    for (kind, linked, rest, is_refused) in [
        ("INTERFACE", "INTERFACE m", only, true),
        ("INTERFACE IMPORTED", "INTERFACE m", only, true),
        ("STATIC a.c", "PRIVATE m", only, true),
        ("SHARED a.c", "INTERFACE m", only, true),
        ("SHARED a.c", "PUBLIC -lm $<LINK_GROUP:RESCAN,-ldl>", only, false),
        ("INTERFACE", "INTERFACE m", &strict_user, false),
        ("OBJECT a.c", "PRIVATE No::such", "", true),
        ("INTERFACE", "INTERFACE No::such", "", false),
        ("INTERFACE IMPORTED", "INTERFACE $<LINK_ONLY:No::such>", user, true),
    ] {
        let text = format!("add_library(a {kind})\ntarget_link_libraries(a {linked})\n{rest}");
        assert_both(&sandbox, &text, is_refused.into(), ("CMakeLists.txt:4", is_refused));
    }
}

#[test]
fn a_deprecated_target_is_warned_of_where_it_is_linked() {
    let sandbox = project("");
    let old = "add_library(old INTERFACE)\nset_property(TARGET old PROPERTY DEPRECATION gone)";
    let user = "add_library(user a.c)\ntarget_link_libraries(user PRIVATE a)";
    for (kind, reach, rest, is_warned) in [
        ("a.c", "PRIVATE", "", true),
        ("a.c", "PRIVATE", "cmake_diagnostic(SET CMD_AUTHOR IGNORE)", false),
        ("INTERFACE", "INTERFACE", "", false),
        ("INTERFACE", "INTERFACE", user, true),
    ] {
        let text =
            format!("add_library(a {kind})\ntarget_link_libraries(a {reach} old)\n{old}\n{rest}");
        assert_both(&sandbox, &text, 0, ("CMakeLists.txt:4", is_warned));
    }
}

#[test]
fn asking_for_modules_is_refused_where_cmake_would_scan() {
    let sandbox = project("");
    let scan = "set(CMAKE_CXX_SCAN_FOR_MODULES ON)";
    let of_source = "set_property(SOURCE b.cpp PROPERTY CXX_SCAN_FOR_MODULES";
    for (standard, lines, refused) in [
        (20, scan, Some("CXX_SCAN_FOR_MODULES")),
        (20, &format!("{of_source} ON)"), Some("CXX_SCAN_FOR_MODULES")),
        (23, "set(CMAKE_CXX_MODULE_STD ON)", Some("CXX_MODULE_STD")),
        (20, &format!("{scan}\n{of_source} OFF)"), None),
        (17, scan, None),
        (20, "", None),
    ] {
        let rest = format!("set(CMAKE_CXX_STANDARD {standard})\nadd_library(a a.c b.cpp)");
        sandbox.write("CMakeLists.txt", format!("{START}enable_language(CXX)\n{lines}\n{rest}\n"));
        let run = sandbox.offconf(&["configure", "-B", "build"]);
        match refused {
            Some(name) => run.exits(1).says(name).says("CMakeLists.txt:4"),
            None => run.ok(),
        };
    }
}

#[test]
fn a_preload_script_and_the_parent_list_file_are_as_under_cmake() {
    let sandbox = project(
        r#"macro(note)
          file(APPEND ${CMAKE_BINARY_DIR}/seen "[${CMAKE_PARENT_LIST_FILE}] ${PLAIN} ${CACHED}\n")
        endmacro()
        note()
        cmake_minimum_required(VERSION 4.5)
        note()
        project(p NONE)
        include(old.cmake)
        note()
        add_subdirectory(sub)
        note()
        cmake_policy(SET CMP0198 OLD)
        note()
        include(outer.cmake)"#,
    );
    sandbox
        .write("PreLoad.cmake", "set(PLAIN 1)\nset(CACHED ${CMAKE_BUILD_TYPE} CACHE STRING \"\")");
    sandbox.write(
        "old.cmake",
        "cmake_policy(VERSION 4.5)\nnote()\ncmake_policy(VERSION 3.20)\nnote()",
    );
    sandbox.write("outer.cmake", "include(inner.cmake)\nnote()");
    sandbox.write("inner.cmake", "note()\ncmake_policy(VERSION 3.20)\nnote()");
    sandbox.write("sub/CMakeLists.txt", "note()\ncmake_minimum_required(VERSION 3.20)\nnote()");
    let (theirs, ours) = after_both(&sandbox, |sandbox| sandbox.read("build/seen"));
    assert!(theirs.contains("[]  Release"));
    assert_eq!(ours, theirs);
}

#[test]
fn a_file_name_that_targets_share_builds_the_first() {
    let program = |name: &str| {
        format!(
            "add_executable({name} ${{CMAKE_SOURCE_DIR}}/a.c)\nset_target_properties({name} \
             PROPERTIES OUTPUT_NAME device RUNTIME_OUTPUT_DIRECTORY {name}.out)\n"
        )
    };
    let sandbox =
        project(&format!("{START}add_subdirectory(sub)\n{}{}", program("z"), program("b")));
    sandbox.write("sub/CMakeLists.txt", program("a"));
    let (theirs, ours) = after_both(&sandbox, |sandbox| made_for(sandbox, "device"));
    assert_eq!(ours, theirs);
}

#[test]
fn the_cpack_command_runs_an_installed_one_or_says_that_there_is_none() {
    let sandbox = project(&format!("{START}file(WRITE named ${{CMAKE_CPACK_COMMAND}})"));
    sandbox.offconf(&["configure", "-B", "build"]).ok();
    let cpack = sandbox.read("named");
    let own = format!("PATH={}", cpack.strip_suffix("/cpack").unwrap());
    sandbox.run("env", &[&own, &cpack]).exits(1).says("no cpack on PATH");
    let both = format!("{own}:{}", tool("cmake/bin/cmake").parent().unwrap());
    sandbox.run("env", &[&both, &cpack, "--version"]).ok().says("cpack version");
}

#[test]
fn a_second_search_for_mpi_keeps_the_further_folders_of_the_first() {
    let search = "find_package(MPI REQUIRED)\n\
        file(APPEND ${CMAKE_BINARY_DIR}/seen \"${MPI_C_ADDITIONAL_INCLUDE_DIRS}\\n\")\n";
    let sandbox =
        project(&format!("{START}set(MPI_C_INCLUDE_PATH ${{CMAKE_SOURCE_DIR}})\n{search}{search}"));
    let (theirs, ours) = after_both(&sandbox, |sandbox| sandbox.read("build/seen"));
    assert_eq!(ours, theirs);
}
