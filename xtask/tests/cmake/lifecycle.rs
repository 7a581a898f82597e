//! A CMake project's build directory over time: its cache, its installed package, and failures.

use crate::support::{Sandbox, tool};

const LIBRARY: &str = r#"
cmake_minimum_required(VERSION 3.25)
project(answer VERSION 1.2 LANGUAGES C)
set(VALUE 1 CACHE STRING "What the library answers.")
if(BROKEN)
  message(FATAL_ERROR "broken on request")
endif()
add_library(answer SHARED answer.c)
set_target_properties(answer PROPERTIES VERSION 1.2 SOVERSION 1)
target_compile_definitions(answer PRIVATE VALUE=${VALUE} INTERFACE USES_ANSWER)
target_sources(answer PUBLIC FILE_SET HEADERS FILES answer.h)
add_executable(ask ask.c)
target_link_libraries(ask answer)
set_target_properties(ask PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS answer ask EXPORT all FILE_SET HEADERS)
install(EXPORT all NAMESPACE a:: FILE answer-config.cmake DESTINATION lib/cmake/answer)
"#;

const ASK: &str = r#"
#include <answer.h>
#include <stdio.h>
#ifdef USES_ANSWER
int main(void) { printf("%d", answer()); }
#endif
"#;

fn library() -> Sandbox {
    Sandbox::with(&[
        ("CMakeLists.txt", LIBRARY),
        ("answer.h", "int answer(void);"),
        ("answer.c", "int answer(void) { return VALUE; }"),
        ("ask.c", ASK),
    ])
}

#[track_caller]
fn printed(sandbox: &Sandbox, program: &str) -> String {
    sandbox.run(sandbox.path(program).as_str(), &[]).ok().stdout
}

#[test]
fn choices_persist_and_a_failed_configure_changes_nothing() {
    let sandbox = library();
    sandbox.offconf(&["configure", "-DVALUE=2", "-DVALEU=9"]).ok().says("does not use -DVALEU");
    sandbox.ninja(&["-n", "build.ninja"]).ok().says("no work to do");
    sandbox.offconf(&["configure", "-DVALUE=3", "-DBROKEN=1"]).exits(1).says("CMakeLists.txt:6");
    sandbox.offconf(&["build"]).ok();
    assert_eq!(printed(&sandbox, "build/ask"), "2");
    sandbox.offconf(&["options"]).ok().says("VALUE:STRING=2").says("What the library answers.");

    let cache = sandbox.read("build/CMakeCache.txt");
    sandbox.write("build/CMakeCache.txt", cache.replace("VALUE:STRING=2", "VALUE:STRING=4"));
    sandbox.offconf(&["cmake", "--build", "build", "--target", "ask"]).ok();
    assert_eq!(printed(&sandbox, "build/ask"), "4");
}

#[test]
fn a_build_directory_of_real_cmakes_is_refused_untouched() {
    let sandbox = library();
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-B", "build"]).ok();
    let files =
        || sandbox.run("find", &["build", "-type", "f", "-printf", "%p %C@\\n"]).ok().stdout;
    let before = files();
    for command in [&["configure"][..], &["configure", "--fresh"], &["cmake", "build"], &["build"]]
    {
        let run = sandbox.offconf(command);
        assert_ne!(run.code, 0, "{}", run.text());
        assert_eq!(files(), before, "{command:?}");
    }
}

const GENERATING: &str = r#"
cmake_minimum_required(VERSION 3.25)
project(generating C)
add_executable(maker maker.c)
add_custom_command(OUTPUT value.h COMMAND maker < ${CMAKE_SOURCE_DIR}/value > value.h
  DEPENDS maker value)
add_executable(ask ask.c value.h)
target_include_directories(ask PRIVATE ${CMAKE_BINARY_DIR})
if(NOT DROPS)
  add_custom_command(OUTPUT extra.txt COMMAND ask > extra.txt DEPENDS ask)
  add_custom_target(extra ALL DEPENDS extra.txt)
endif()
"#;

const MAKER: &str = r##"
#include <stdio.h>
int main(void) { printf("#define VALUE \"%c by %c\"", getchar(), MARK); }
"##;

#[test]
fn custom_commands_follow_their_inputs_their_compiler_and_their_targets() {
    let ask = "#include <stdio.h>\n#include <value.h>\nint main(void) { printf(VALUE); }";
    let files =
        [("CMakeLists.txt", GENERATING), ("maker.c", MAKER), ("ask.c", ask), ("value", "1")];
    let sandbox = Sandbox::with(&files);
    let compiler =
        |mark: char| sandbox.script("cc", &format!("exec gcc \"-DMARK='{mark}'\" \"$@\""));
    let built = || {
        sandbox.offconf(&["build"]).ok();
        sandbox.read("build/extra.txt")
    };
    sandbox.offconf(&["configure", &format!("-DCMAKE_C_COMPILER={}", compiler('a'))]).ok();
    assert_eq!(built(), "1 by a");

    // An old date is what unpacking an archive leaves.
    sandbox.write("value", "2");
    sandbox.run("touch", &["-d", "2001-01-01", "value"]).ok();
    assert_eq!(built(), "2 by a");

    compiler('b');
    assert_eq!(built(), "2 by b");

    sandbox.offconf(&["configure", "-DDROPS=ON"]).ok();
    sandbox.offconf(&["build"]).ok();
    assert!(!sandbox.path("build/extra.txt").exists());
    assert_eq!(printed(&sandbox, "build/ask"), "2 by b");
}

#[test]
fn real_cmake_uses_the_installed_package_after_a_move() {
    let sandbox = library();
    sandbox.offconf(&["cmake", "-S", ".", "-B", "build", "-GNinja", "-DVALUE=7"]).ok();
    sandbox.offconf(&["install", "--prefix", "first"]).ok();
    std::fs::rename(sandbox.path("first"), sandbox.path("moved")).unwrap();
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    assert_eq!(printed(&sandbox, "moved/bin/ask"), "7");

    let user = "cmake_minimum_required(VERSION 3.25)\nproject(user C)\nfind_package(answer REQUIRED)\n\
                add_executable(user ../ask.c)\ntarget_link_libraries(user a::answer)\n";
    sandbox.write("user/CMakeLists.txt", user);
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", sandbox.path("moved"));
    sandbox.run("cmake", &["-S", "user", "-B", "used", "-GNinja", &prefix]).ok();
    sandbox.run("ninja", &["-C", "used"]).ok();
    assert_eq!(printed(&sandbox, "used/user"), "7");
}

#[test]
fn the_stub_is_linked_with_no_rpath_and_cuda_takes_the_standard_of_cxx() {
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX CUDA)\n\
                   find_package(CUDAToolkit REQUIRED)\nadd_executable(app app.cu)\n\
                   target_link_libraries(app CUDA::cuda_driver)\ninstall(TARGETS app)\n";
    let sandbox = Sandbox::with(&[("CMakeLists.txt", project), ("app.cu", "int main() {}")]);
    let nvcc = format!("-DCMAKE_CUDA_COMPILER={}", tool("conda-cuda-12.4/bin/nvcc"));
    sandbox.offconf(&["configure", &nvcc]).ok();
    let commands = sandbox.ninja(&["-t", "commands", "app"]).ok();
    let commands = commands.says("stubs/libcuda.so").says("-std=c++17").stdout;
    let mut rpaths = commands.split(' ').filter(|word| word.contains("-rpath"));
    assert!(!rpaths.any(|word| word.contains("stubs")), "{commands}");
    sandbox.offconf(&["install", "--prefix", "installed"]).ok().says("installed/bin/app");
}
