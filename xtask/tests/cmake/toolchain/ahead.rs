//! Checks that run before the project asks for them.

use super::project;

/// The first guess is wrong, and each later check depends on what came before it.
#[test]
fn effects_happen_once_and_wrong_guesses_leave_no_trace() {
    let sandbox = project(
        r##"project(P C)
         include(CheckCCompilerFlag)
         include(CheckCSourceRuns)
         include(CheckIncludeFile)
         set(log ${CMAKE_SOURCE_DIR}/../log)
         set(CMAKE_REQUIRED_INCLUDES ${CMAKE_SOURCE_DIR}/../include)
         check_c_compiler_flag(-fno-such-flag NO_FLAG)
         if(NO_FLAG)
           file(WRITE ${CMAKE_SOURCE_DIR}/../guessed "")
           file(REMOVE ${CMAKE_SOURCE_DIR}/../include/other.h)
           execute_process(COMMAND touch ${CMAKE_SOURCE_DIR}/../guessed)
           message(STATUS "the guess was taken")
         endif()
         file(APPEND ${log} "file ")
         check_include_file(late.h BEFORE)
         execute_process(COMMAND sh -c "printf 'program ' >> ${log}")
         file(WRITE ${CMAKE_SOURCE_DIR}/../include/late.h "")
         check_include_file(late.h AFTER)
         check_c_source_runs("#include <stdio.h>
           int main(void) { fputs(\"run\", fopen(\"${log}\", \"a\")); return 0; }" RUNS)
         message(STATUS "[${NO_FLAG}] [${BEFORE}] [${AFTER}] [${RUNS}]")"##,
    );
    let kept = sandbox.write("../include/other.h", "");
    sandbox.offconf(&["configure"]).ok().says("[] [] [1] [1]").never_says("the guess was taken");
    assert_eq!(sandbox.read("../log"), "file program run");
    assert!(kept.exists() && !sandbox.path("../guessed").exists());
    assert_eq!(sandbox.path("build/CMakeFiles/CMakeScratch").read_dir().unwrap().count(), 0);
}

/// The compiler holds the first check back until it has been started for the second.
#[test]
fn a_later_check_starts_before_an_earlier_one_ends() {
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1) {
        return;
    }
    let sandbox = project(
        "project(P C)
         include(CheckCCompilerFlag)
         check_c_compiler_flag(-DONE FIRST)
         check_c_compiler_flag(-DTWO SECOND)
         message(STATUS \"[${FIRST}] [${SECOND}]\")",
    );
    let compiler = sandbox.script(
        "../cc",
        r#"case "$*" in
             *-DTWO*) touch "$0.second" ;;
             *-DONE*) timeout 120 sh -c "until [ -e '$0.second' ]; do sleep 0.1; done" || exit 1 ;;
           esac
           exec gcc "$@""#,
    );
    sandbox.offconf(&["configure", &format!("-DCMAKE_C_COMPILER={compiler}")]).ok().says("[1] [1]");
}
