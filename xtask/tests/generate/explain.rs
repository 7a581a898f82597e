//! `explain FILE` and `explain NAME`.

use super::project;
use super::support::Sandbox;

const TOP: &str = "cmake_minimum_required(VERSION 3.31)
project(p C)
option(FAST \"Go fast\" ON)
set(LEVEL 1)
file(APPEND ${CMAKE_BINARY_DIR}/runs x)
add_subdirectory(lib)
add_executable(app a.c)
target_link_libraries(app PRIVATE lib)
target_compile_options(app PRIVATE -Wall -Wextra)
";

const LIB: &str = "set(LEVEL 2)
add_library(lib ../a.c)
target_compile_definitions(lib INTERFACE FROM_LIB)
";

#[test]
fn flags_and_variables_of_a_cmake_project_name_their_lines() {
    let sandbox = project(TOP);
    sandbox.write("lib/CMakeLists.txt", LIB);
    sandbox.offconf(&["configure", "-DCMAKE_C_FLAGS=-g3"]).ok();
    // What the first run put in the cache is only read back by the second.
    sandbox.offconf(&["configure", "-DCMAKE_BUILD_TYPE=Release"]).ok();
    let explain = |topic| sandbox.offconf(&["explain", topic]);
    explain("a.c")
        .ok()
        .says("a.c, in `lib`, becomes lib/CMakeFiles/lib.dir/__/a.c.o")
        .says("lib/CMakeLists.txt:3: target_compile_definitions(lib INTERFACE FROM_LIB)\n    -DFROM_LIB\n")
        .says("CMAKE_C_FLAGS in the cache\n    -g3\n")
        .says("CMAKE_C_FLAGS_RELEASE in the cache\n    -O3 -DNDEBUG\n")
        .says("CMakeLists.txt:9: target_compile_options(app PRIVATE -Wall -Wextra)\n    -Wall -Wextra\n");
    explain("LEVEL")
        .ok()
        .says("LEVEL = \"1\" at the end of the top folder\n  CMakeLists.txt:4: set(LEVEL 1)")
        .says("LEVEL = \"2\" at the end of lib\n  lib/CMakeLists.txt:1: set(LEVEL 2)");
    explain("FAST").ok().says("FAST = \"ON\" in the cache\n  CMakeLists.txt:3: option(FAST");
    explain("CMAKE_C_FLAGS").ok().says("from the command line");
    explain("LEVL").exits(2).says("did you mean `LEVEL`?");
    explain("b.cpp").exits(2).says("this build does not compile b.cpp");
    assert_eq!(sandbox.read("build/runs"), "xx");
}

#[test]
fn flags_of_a_manifest_name_their_options() {
    let manifest = "[project]\nname = \"p\"\n[libraries.a]\nsources = [\"a.c\"]\n";
    let sandbox = Sandbox::with(&[("offload.toml", manifest), ("a.c", "")]);
    sandbox.offconf(&["configure", "-Dcflags=-g3 -Wextra"]).ok();
    let said = sandbox.offconf(&["explain", "a.c"]).ok();
    said.says("the option cflags, from -Dcflags\n    -g3 -Wextra\n");
}
