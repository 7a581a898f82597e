//! `project`, languages, trial builds and checks.

mod ahead;
mod fortran;
mod gpus;

use std::collections::BTreeMap;

use crate::support::{Sandbox, tool};

/// Ends a project: writes each variable that matches `SHOWN`, and some properties, on a line.
const DUMP: &str = r#"
get_cmake_property(names VARIABLES)
list(FILTER names INCLUDE REGEX "${SHOWN}")
foreach(name IN LISTS names)
  string(REPLACE "\n" " " value "${${name}}")
  string(APPEND text "${name}=${value}\n")
endforeach()
foreach(name ENABLED_LANGUAGES FIND_LIBRARY_USE_LIB64_PATHS TARGET_SUPPORTS_SHARED_LIBS)
  get_property(value GLOBAL PROPERTY ${name})
  string(APPEND text "${name}=${value}\n")
endforeach()
get_directory_property(targets IMPORTED_TARGETS)
foreach(target IN LISTS targets)
  foreach(name TYPE IMPORTED_LOCATION IMPORTED_IMPLIB INTERFACE_COMPILE_OPTIONS
      INTERFACE_INCLUDE_DIRECTORIES INTERFACE_LINK_LIBRARIES INTERFACE_LINK_OPTIONS)
    get_property(value TARGET ${target} PROPERTY ${name})
    string(APPEND text "${target} ${name}=${value}\n")
  endforeach()
endforeach()
file(WRITE ${CMAKE_BINARY_DIR}/dump "${text}")
"#;

/// Parts of the names that say which program ran, that hold CMake's own working, or that are for
/// Qt and C++ modules.
#[rustfmt::skip]
const PRIVATE: &[&str] = &[
    "_COMMAND", "CMAKE_ROOT", "_INIT", "CMAKE_MATCH", "_COMPILER_ID_", "_COMPILER_LIST",
    "_COMPILER_NAMES", "_PRODUCED_", "_WITH_PATH", "CMAKE_BASE_NAME", "CMAKE_CACHE", "CMAKE_UNAME",
    "CMAKE_TAPI", "CMAKE_LIST_FILE_NAME", "_DEPRECATED", "_IMPORT_STD_", "_SCANDEP_", "_MODULE_MAP_",
    "_COMPILE_BMI", "_LIBRARY_INCLUDE_DIRECTORY", "_DEVICE_LINK_COMPILE", "ASM_COMPILE_OPTIONS_CREATE_PCH",
    "_WORK", "_INTERNAL", "OpenMP_COMPILE_RESULT", "OpenMP_SPECTEST", "OpenMP_FINDLIST",
    "CUDAToolkit_LIBRARY_SEARCH_DIRS", "CUDAToolkit_MATH_INCLUDE_DIR",
];

fn project(text: &str) -> Sandbox {
    let text = format!("cmake_minimum_required(VERSION 3.25)\n{text}\n");
    let mut sandbox = Sandbox::with(&[("CMakeLists.txt", &text)]);
    sandbox.prepend_path(tool("cmake/bin"));
    sandbox
}

/// The dump of a project that has just been configured, which leaves no build directory.
fn take_dump(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let text = sandbox.read("build/dump");
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let is_public = |name: &str| !PRIVATE.iter().any(|part| name.contains(part));
    pairs
        .filter(|(name, value)| {
            is_public(name) && !value.is_empty() && !value.ends_with("-NOTFOUND")
        })
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

/// Gives the values, which must be those of real CMake unless their names hold one of `apart`.
#[track_caller]
fn same_as_cmake(sandbox: &Sandbox, args: &[&str], apart: &[&str]) -> BTreeMap<String, String> {
    let cmake = tool("cmake/bin/cmake");
    sandbox.run(cmake, &[&["-GNinja", "-S.", "-Bbuild"], args].concat()).ok();
    let theirs = take_dump(sandbox);
    sandbox.offconf(&[&["configure", "-B", "build"], args].concat()).ok();
    let ours = take_dump(sandbox);
    let names = theirs.keys().chain(ours.keys().filter(|name| !theirs.contains_key(*name)));
    let differences: Vec<_> = names
        .filter(|name| !apart.iter().any(|part| name.contains(part)))
        .filter(|name| theirs.get(*name) != ours.get(*name))
        .map(|name| format!("{name}: CMake {:?}, offconf {:?}", theirs.get(name), ours.get(name)))
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    ours
}

#[test]
fn gcc_and_nvcc_are_described_as_cmake_does() {
    let sandbox = project(&format!(
        "project(P VERSION 1.02 DESCRIPTION words LANGUAGES C CXX ASM CUDA)
         find_package(CUDAToolkit 12 REQUIRED)
         set(SHOWN \"^(CMAKE|PROJECT|P|CUDA|CUDAToolkit)_\")
         {DUMP}"
    ));
    let nvcc = format!("-DCMAKE_CUDA_COMPILER={}", tool("conda-cuda-12.4/bin/nvcc"));
    let values = same_as_cmake(&sandbox, &[&nvcc, "-DCMAKE_BUILD_TYPE=Profile"], &[]);
    assert_eq!(values["CMAKE_CUDA_COMPILER_VERSION"], "12.4.131");
    assert!(values.len() > 500);
}

#[test]
fn a_cross_clang_is_described_and_its_programs_are_emulated() {
    let mut sandbox = project(&format!(
        "project(P C CXX)
         try_run(P_CODE P_BUILT SOURCE_FROM_CONTENT a.c \"int main(int n, char **w) {{ return n; }}\" ARGS a b)
         set(SHOWN \"^(CMAKE|PROJECT|P)_\")
         {DUMP}"
    ));
    sandbox.write(
        "arm.cmake",
        "set(CMAKE_SYSTEM_NAME Linux)
         set(CMAKE_SYSTEM_PROCESSOR aarch64)
         foreach(language C CXX)
           set(CMAKE_${language}_COMPILER_TARGET aarch64-linux-gnu)
         endforeach()
         set(CMAKE_C_COMPILER clang-19)
         set(CMAKE_CXX_COMPILER clang++-19 -fno-rtti)
         string(APPEND CMAKE_C_FLAGS_INIT \" -Wall\")
         set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)",
    );
    sandbox.set("CFLAGS", "-std=c99");
    // CMake does not recognise this linker, and so knows less of it than we do.
    let of_linker = [
        "COMPILER_LINKER",
        "LINKER_DEPFILE",
        "PUSHPOP",
        "LINK_DEPENDS",
        "_LINK_LIBRARY_",
        "LINK_OPTIONS_WARNING",
    ];
    let values = same_as_cmake(&sandbox, &["-DCMAKE_TOOLCHAIN_FILE=arm.cmake"], &of_linker);
    assert_eq!((&*values["P_CODE"], &*values["CMAKE_C_STANDARD_DEFAULT"]), ("3", "99"));

    let plan = sandbox.configure(&["-DCMAKE_TOOLCHAIN_FILE=arm.cmake"]);
    assert_eq!(plan["target"], "aarch64-unknown-linux-gnu");
    assert_eq!(plan["tools"]["cc"]["path"], "/usr/bin/clang-19");
}

#[test]
fn checks_and_finders_answer_as_cmakes_do() {
    let sandbox = project(&format!("project(P C CXX)\n{}\n{DUMP}", include_str!("checks.cmake")));
    let values = same_as_cmake(&sandbox, &[], &[]);
    assert_eq!(values["R_LONG_CODE"], "#define R_LONG 8");
    assert!(values.contains_key("R_FLAG") && !values.contains_key("R_NO_FLAG"));
}

#[test]
fn a_check_follows_the_header_that_it_missed() {
    let mut sandbox = project(
        "project(P C)
         include(CheckIncludeFile)
         check_include_file(late.h HAVE_LATE)
         message(STATUS \"late is [${HAVE_LATE}]\")",
    );
    sandbox.write("../include/other.h", "");
    sandbox.set("CPATH", sandbox.root.with_file_name("include"));
    sandbox.offconf(&["configure"]).ok().says("late is []");
    sandbox.write("../include/late.h", "");
    sandbox.offconf(&["configure"]).ok().says("late is [1]");
    sandbox.offconf(&["configure", "-DHAVE_LATE=0"]).ok().says("late is [0]");
}

#[test]
fn a_whole_project_is_tried() {
    let sandbox = project(
        "project(P NONE)
         try_compile(GOOD PROJECT Inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner TARGET good)
         try_compile(ALL ${CMAKE_BINARY_DIR}/inner ${CMAKE_SOURCE_DIR}/inner Inner OUTPUT_VARIABLE SAID)
         message(STATUS \"good ${GOOD}, all ${ALL}: ${SAID}\")",
    );
    sandbox.write(
        "inner/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)
         get_property(is_tried GLOBAL PROPERTY IN_TRY_COMPILE)
         project(Inner NONE)
         add_custom_target(good COMMAND true)
         add_custom_target(bad ALL COMMAND echo it broke ${is_tried} COMMAND false)",
    );
    sandbox.offconf(&["configure"]).ok().says("good TRUE, all FALSE").says("it broke 1");
}

#[test]
fn what_cannot_be_built_is_refused_by_name() {
    let refused = |text: &str, args: &[&str], words: &str| {
        project(text).offconf(&[&["configure"], args].concat()).exits(1).says(words);
    };
    refused("project(P Swift)", &[], "cannot build the language Swift");
    refused("project(P HIP)", &["-DCMAKE_HIP_PLATFORM=spirv"], "for the platform `spirv`");
    refused("project(P HIP)", &["-DCMAKE_HIP_COMPILER=hipcc"], "must be clang itself");
    refused("project(P Cxx)", &[], "did you mean `CXX`?");
    refused("project(P VERSION 1.x)", &[], "`1.x` is not a version");
    refused("project(P C)", &["-DCMAKE_SYSTEM_NAME=Windows"], "a build for Windows");
    refused(
        "project(P C)",
        &["-DCMAKE_C_COMPILER=no-such-cc"],
        "`no-such-cc`, which is not a program",
    );
    refused("project(P C)", &["-DCMAKE_C_FLAGS=-fno-such"], "-fno-such");
    refused("project(P C)", &["-DCMAKE_C_FLAGS=-D__NVCOMPILER"], "which is NVHPC");
    let in_place = "project(P NONE)\ntry_compile(BUILT ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR} P)";
    refused(in_place, &[], "the build directory of its caller");
    let run = "project(P C)\ntry_run(CODE BUILT SOURCE_FROM_CONTENT a.c \"int main() {}\")";
    refused(run, &["-DCMAKE_SYSTEM_NAME=Linux"], "-DCODE=");
}

#[test]
fn flags_that_are_set_before_the_language_stay_under_an_old_minimum() {
    let sandbox = project(
        "cmake_policy(SET CMP0126 OLD)
         set(CMAKE_C_FLAGS -DEARLY)
         project(P C)
         message(STATUS \"flags [${CMAKE_C_FLAGS}]\")",
    );
    sandbox.offconf(&["configure"]).ok().says("flags [-DEARLY]");
}

#[test]
fn another_compiler_needs_no_new_build_directory() {
    let mut sandbox = project(
        "project(P C)
         include(CheckCCompilerFlag)
         check_c_compiler_flag(-Weverything OF_CLANG)
         message(STATUS \"${CMAKE_C_COMPILER_ID} [${OF_CLANG}]\")",
    );
    sandbox.offconf(&["configure"]).ok().says("GNU []");
    // An environment module does one or the other.
    sandbox.link("../module/cc", "/usr/bin/clang-19");
    sandbox.prepend_path(sandbox.root.with_file_name("module"));
    sandbox.offconf(&["configure"]).ok().says("Clang [1]");
    sandbox.set("CC", "gcc");
    sandbox.offconf(&["configure"]).ok().says("GNU []");
    sandbox.set("CC", "clang-19");
    sandbox.offconf(&["configure"]).ok().says("Clang [1]");
    sandbox.offconf(&["configure", "-DCMAKE_C_COMPILER=gcc"]).ok().says("GNU []");
}
