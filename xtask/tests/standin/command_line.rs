//! Configuring, building and installing through the link named `cmake`.

use crate::{PROJECT, real_cmake, standing_in};

#[test]
fn the_usual_script_works_with_make() {
    let sandbox = standing_in(PROJECT);
    let written = format!("-- Build files have been written to: {}\n", sandbox.path("b"));
    sandbox
        .sh("mkdir b; touch b/notes; cd b; cmake '' .. -D ANSWER=4 -DCMAKE_MAKE_PROGRAM=gmake")
        .ok()
        .says(&written);
    sandbox.sh("make -C b/sub").ok();
    assert!(sandbox.has("b/sub/libpart.a") && !sandbox.has("b/app"));
    sandbox.sh("cd b; make -j2 VERBOSE=1; ./app").ok().says("main.c -o").says("answer 4");
    sandbox
        .sh("cd b; make test ARGS='-R passes'; make install DESTDIR=stage")
        .ok()
        .says("100% tests passed");
    assert!(sandbox.has("b/stage/usr/local/bin/app"));
    sandbox.sh("make -C b -n check").exits(2).says("No rule to make target");

    // The build directory alone says which project it is, and keeps its Makefile.
    sandbox
        .sh("cd /; cmake -DANSWER=5 \"$HOME/b\"; cd; make -C b clean app; b/app")
        .ok()
        .says("answer 5");
    sandbox.sh("cmake --build b -t install -- -j -k DESTDIR=\"$HOME/other\"").ok();
    assert!(sandbox.has("other/usr/local/bin/app"));
    sandbox.sh("cmake -G Ninja b").ok();
    assert!(!sandbox.has("b/Makefile"));
}

#[test]
fn building_and_installing_take_cmakes_flags() {
    let mut sandbox = standing_in(PROJECT);
    sandbox.write("first.cmake", "set(ANSWER 7 CACHE STRING \"\")");
    sandbox.sh("cmake -S . b -GNinja -C first.cmake --install-prefix \"$HOME/usual\"").ok();
    // Only what is installed need be built.
    sandbox.sh("cmake --build b --config Release --parallel --target part").ok();
    sandbox.sh("cmake --install b --component libraries --prefix here --config Release").ok();
    assert!(sandbox.has("here/lib/libpart.a"));
    sandbox.sh("cmake --build b --clean-first -v; b/app").ok().says("part.c -o").says("answer 7");
    sandbox.sh("umask 022; DESTDIR=stage cmake --install b --strip --default-directory-permissions u=rwx").ok();
    sandbox.sh("stat -c %a stage/$HOME/usual/bin").ok().says("700");

    sandbox.script("ninja-spy", "echo spied \"$@\"; exec ninja \"$@\"");
    sandbox
        .sh("cmake b -UANSWER -DCMAKE_MAKE_PROGRAM=\"$HOME/ninja-spy\" -DCMAKE_VERBOSE_MAKEFILE=ON")
        .ok();
    sandbox.set("CMAKE_BUILD_PARALLEL_LEVEL", 3);
    sandbox.sh("cmake --build b; b/app").ok().says("spied -j3 -v").says("answer 0");
    sandbox.sh("cmake --build b -j 2 -t app part -- -k 0").ok().says("spied -j2 -v -k 0 app part");
    sandbox.write("sub/part.c", "wrong");
    sandbox.sh("cmake --build b").exits(1);
}

#[test]
fn tests_run_after_an_install_has_filled_a_folder_that_was_searched() {
    let sandbox = standing_in(PROJECT);
    sandbox.write("CMakeLists.txt", format!("{}find_program(TOOL absent)", crate::LISTS));
    sandbox.sh("cmake -B b --install-prefix \"$HOME/../here\"; make -C b install").ok();
    sandbox.sh("ctest --test-dir b").ok().says("100% tests passed");
    sandbox.write("sub/part.c", "int part(void) { return 1; }");
    assert_ne!(sandbox.sh("ctest --test-dir b").says("stale").code, 0);
}

#[test]
fn an_editors_own_ninja_need_not_be_on_path() {
    let sandbox = standing_in(PROJECT);
    sandbox.sh("mkdir own; mv ../programs/ninja own; cmake -B b -DCMAKE_MAKE_PROGRAM=\"$HOME/own/ninja\"").ok();
    sandbox.sh("cmake --build b -t part; cmake --build b -t clean").ok().says("Archiving");
    assert!(!sandbox.has("b/sub/libpart.a"));
}

#[test]
fn the_cache_is_listed_as_cmake_lists_it() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\noption(MY_A \"Two\nlines\" ON)\n\
        set(MY_B x CACHE PATH \"\")\nmark_as_advanced(MY_B)\nset(MY_C y CACHE INTERNAL \"\")\n";
    let sandbox = standing_in(&[("CMakeLists.txt", lists)]);
    for flags in ["-LR ^MY", "-LRAH ^MY"] {
        let listing = |cmake: &str, build: &str| {
            sandbox.sh(&format!("{cmake} -GNinja -B {build} -DMY_D=1")).ok();
            sandbox.sh(&format!("{cmake} -N {flags} {build}")).ok().stdout
        };
        assert_eq!(listing("cmake", "ours"), listing(real_cmake().as_str(), "theirs"));
    }
    sandbox.sh("cmake -N -L -B never").ok();
    assert!(!sandbox.has("never"));
}

#[test]
fn relative_paths_start_where_the_command_was_typed() {
    let lists =
        "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\nset(WHERE \"\" CACHE PATH \"\")
        execute_process(COMMAND pwd OUTPUT_VARIABLE here)
        message(STATUS \"seen: ${WHERE} ${CMAKE_INSTALL_PREFIX} ${here}\")";
    let sandbox = standing_in(&[("src/CMakeLists.txt", lists)]);
    let [ours, theirs] = ["cmake".into(), real_cmake()].map(|cmake| {
        let configure =
            format!("{cmake} -GNinja -S src -B b -DWHERE=a -DCMAKE_INSTALL_PREFIX=stage");
        sandbox.sh(&format!("rm -rf b; {configure} | grep seen:")).ok().stdout
    });
    assert_eq!(ours, theirs);
    assert!(ours.contains(sandbox.path("stage").as_str()), "{ours}");
}

#[test]
fn flags_about_warnings_outlast_a_build_that_configures_again() {
    let lists =
        "cmake_minimum_required(VERSION 3.25)\nproject(p C)\nmessage(AUTHOR_WARNING careful)
        set(CMAKE_COMPILE_WARNING_AS_ERROR ON)\nadd_library(part part.c)\n";
    let sandbox = standing_in(&[("CMakeLists.txt", lists), ("part.c", "#warning old\n")]);
    sandbox.sh("cmake -B b -Wno-dev --compile-no-warning-as-error").ok().never_says("careful");
    sandbox.write("CMakeLists.txt", format!("{lists}message(STATUS again)"));
    sandbox.sh("cmake --build b").ok().says("-- again").never_says("careful");
    sandbox.sh("cmake b; cmake --build b").exits(1).says("-Werror").never_says("careful");
    sandbox.sh("cmake b -Wdev").ok().says("careful");
}

#[test]
fn mistakes_exit_with_1_and_say_what_is_wrong() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nif(FAIL)\n  message(FATAL_ERROR \"no luck\")\nendif()";
    let sandbox = standing_in(&[("CMakeLists.txt", lists), ("own/cmake", "mine")]);
    for (line, message) in [
        ("cmake -B b -DFAIL=1", "CMakeLists.txt:4 (message):\n  no luck"),
        ("cmake -B b -DFAIL=1", "-- Configuring incomplete, errors occurred!"),
        ("cmake -B b -DSTRAY=1 -Werror=unused-cli", "does not use -DSTRAY"),
        ("cmake --frsh", "did you mean `--fresh`"),
        ("cmake -B", "-B needs a value"),
        ("cmake -B b -G 'Ninja Multi-Config'", "no generator `Ninja Multi-Config`"),
        ("CMAKE_GENERATOR=Xcode cmake -B b", "$CMAKE_GENERATOR names it"),
        ("cmake -B b -A x64", "no platforms or toolsets"),
        ("cmake --find-package", "does not support --find-package"),
        ("cmake nowhere", "nowhere"),
        ("cmake --build own", "not a configured build directory"),
        ("cmake -B b >/dev/null; cmake --build b -j many", "no number of jobs"),
    ] {
        sandbox.sh(line).exits(1).says(message);
    }
    sandbox.sh("cmake -B b -DUNUSED=1").ok().says("CMake Warning");
    sandbox.sh("cmake -B b -DUNUSED=2 --no-warn-unused-cli").ok().never_says("UNUSED");
    sandbox.offconf(&["links", "own"]).exits(1).says("no link to offconf");
    assert_eq!(sandbox.read("own/cmake"), "mine");
    assert!(!sandbox.has("own/ctest"));
}

#[test]
fn a_script_reaches_every_mode_through_cmake_command() {
    let script = "execute_process(COMMAND ${CMAKE_COMMAND} --version COMMAND_ERROR_IS_FATAL ANY)
        execute_process(COMMAND ${CMAKE_CTEST_COMMAND} --version COMMAND_ERROR_IS_FATAL ANY)";
    let sandbox = standing_in(&[("s.cmake", script)]);
    sandbox.sh("cmake -P s.cmake").ok().says("cmake version 4.").says("ctest version 4.");
}

#[test]
fn a_manifest_takes_the_same_commands() {
    let sandbox = standing_in(&[
        ("offload.toml", "[project]\nname = 'p'\n[executables.app]\nsources = ['main.c']\n"),
        ("main.c", "int main(void) { return 0; }\n"),
    ]);
    sandbox
        .sh("mkdir b; cd b; cmake -DCMAKE_BUILD_TYPE=Debug -L ..; make")
        .ok()
        .says("build-type:STRING=Debug");
    sandbox.sh("cmake --build b -t app; cmake --install b --prefix here; here/bin/app").ok();
    sandbox.sh("cmake .").exits(1).says("source folder");
}
