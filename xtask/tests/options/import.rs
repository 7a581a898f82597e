//! `offconf import`: the result must build what CMake builds.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::cmakes;
use crate::support::{self, Run, Sandbox};

fn copy_of(project: impl AsRef<Utf8Path>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp", &["-r", project.as_ref().as_str(), "sö urce"]).ok();
    sandbox
}

/// The arguments for `configure` that an import ends with.
fn next_step(import: &Run) -> Vec<String> {
    shlex::split(import.stderr.rsplit_once("Next: offconf configure ").unwrap().1).unwrap()
}

/// Imports the project, and builds it both ways: into `build`, and with real CMake into `theirs`.
fn build_both(sandbox: &Sandbox, defines: &[&str]) -> Run {
    let import = sandbox.offconf(&[&["import", "-S", "sö urce"], defines].concat());
    sandbox.configure(&Vec::from_iter(next_step(&import).iter().map(String::as_str)));
    sandbox.ninja(&[]).ok();
    sandbox.ninja(&[]).ok().says("no work to do");
    let configure = [&["-S", "sö urce", "-B", "theirs", "-GNinja"], defines].concat();
    sandbox.run(&cmakes()[1], &configure).ok();
    sandbox.run("ninja", &["-C", "theirs"]).ok();
    assert_eq!(exports(sandbox, "build"), exports(sandbox, "theirs"));
    import
}

/// A C project with these lines after `project`.
fn small(lines: &str) -> Sandbox {
    let lists = format!("cmake_minimum_required(VERSION 3.20)\nproject(p C)\n{lines}");
    let main = "int main(void) { return 0; }";
    Sandbox::with(&[
        ("CMakeLists.txt", &lists),
        ("main.c", main),
        ("a.c", "int a;"),
        ("b.c", "int b;"),
    ])
}

/// What the compiler takes the macros for in `main.c`, with the manifest's command.
fn macros(sandbox: &Sandbox, defines: &[&str], names: &str) -> String {
    sandbox.configure(&[&["--fresh"], defines].concat());
    let database = sandbox.json("build/compile_commands.json");
    let entry = database
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["file"].as_str().unwrap().ends_with("main.c"));
    let command = entry.unwrap()["command"].as_str().unwrap().split_once(" -c ").unwrap().0;
    let line = format!("echo '{names}' | {command} -E -P -");
    sandbox.run("sh", &["-c", &line]).ok().stdout.trim().to_owned()
}

/// The symbols that each library defines, by the name of its file.
fn exports(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<String>> {
    let found =
        sandbox.run("find", &[folder, "-name", "lib*.so*", "-o", "-name", "lib*.a"]).ok().stdout;
    let symbols = |path: &str| {
        let table = if path.ends_with(".a") { "-g" } else { "-D" };
        let listed = sandbox.run("nm", &[table, "--defined-only", "-j", path]).ok().stdout;
        let mut symbols: Vec<_> = listed.lines().map(str::to_owned).collect();
        symbols.sort();
        (path.rsplit('/').next().unwrap().to_owned(), symbols)
    };
    let libraries: BTreeMap<_, _> = found.lines().map(symbols).collect();
    assert!(libraries.values().any(|symbols| !symbols.is_empty()), "{libraries:?}");
    libraries
}

/// What each way installs, less the package files, which differ.
fn installed(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let stage = sandbox.path(&format!("{folder}-stage"));
    sandbox.run("env", &[&format!("DESTDIR={stage}"), "ninja", "-C", folder, "install"]).ok();
    let found =
        sandbox.run("find", &[stage.as_str(), "!", "-type", "d", "-printf", "%P\n"]).ok().stdout;
    let mut files: Vec<_> = found
        .lines()
        .filter(|file| !file.ends_with(".cmake") && !file.ends_with(".pc"))
        .map(str::to_owned)
        .collect();
    files.sort();
    files
}

#[test]
fn an_offload_runtime_builds_alike() {
    let toolkit = support::tool("conda-cuda-12.4");
    let sandbox = copy_of(support::checkout().join("xtask/tests/options/offload"));
    let import = build_both(&sandbox, &[&format!("-DCUDA_PREFIX={toolkit}/targets/x86_64-linux")]);
    let import = import
        .exits(1)
        .says("the installed `CMakeLists.txt:40`: a manifest cannot install a script");
    let differences =
        import.stderr.lines().filter(|line| line.starts_with("  ") && line.contains('`'));
    assert_eq!(differences.count(), 2, "{}", import.stderr);
    import.says("CMakeLists.txt:37: the custom target `check-tiny`");
    sandbox.run(sandbox.path("build/tiny-info"), &[]).ok().says("tiny runtime 2.3.1 tiny ${0}");
    assert_eq!(sandbox.read("build/include/config.h"), sandbox.read("theirs/include/config.h"));
    let mut ours = installed(&sandbox, "build");
    ours.retain(|file| !file.ends_with("compat.so"));
    assert_eq!(ours, installed(&sandbox, "theirs"));

    let changes = [
        "-DTINY_ENABLE_DEBUG=OFF",
        "-DTINY_ENABLE_PROFILE=ON",
        "-DTINY_MAX_DEVICES=3",
        "-DTINY_LOCKS=futex",
    ];
    sandbox.configure(&changes);
    sandbox.run(&cmakes()[1], &[&["theirs"], &changes[..]].concat()).ok();
    assert_eq!(sandbox.read("build/include/config.h"), sandbox.read("theirs/include/config.h"));
    let commands = sandbox.read("build/compile_commands.json");
    assert!(
        commands.contains("-DMAX_DEVICES=3") && commands.contains("-DTINY_PROFILE"),
        "{commands}"
    );
    assert!(!commands.contains("-DTINY_DEBUG"), "{commands}");
    let manifest = sandbox.read("sö urce/offload.toml");
    assert!(!manifest.contains("\"/") && !manifest.contains("/usr"), "{manifest}");
    assert!(manifest.contains("HAVE_SCHED_GETCPU = { symbol = \"sched_getcpu\""), "{manifest}");
}

#[test]
fn googletest_imports_with_no_difference() {
    let sandbox = copy_of("/usr/src/googletest");
    let import = sandbox.offconf(&["import", "-S", "sö urce", "-o", "-"]).ok();
    let headers = Vec::from_iter(import.stdout.lines().filter(|line| line.starts_with('[')));
    assert_eq!(headers[0], "[project]");
    assert!(headers[1].starts_with("[libraries.g"), "{}", import.stdout);
    import.says("when = \"BUILD_GMOCK\"");
}

#[test]
fn awkward_graphs_build_alike() {
    let lists = r##"cmake_minimum_required(VERSION 3.10)
        project(odd C)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        add_library(ping ping.c)
        add_library(pong pong.c)
        target_link_libraries(ping pong)
        add_library(elsewhere OBJECT "else [1].c")
        add_library(all_parts OBJECT parts.c)
        target_link_libraries(all_parts PUBLIC elsewhere)
        target_include_directories(all_parts PUBLIC first PRIVATE second)
        file(COPY copied.h DESTINATION ${CMAKE_BINARY_DIR}/copies)
        file(GENERATE OUTPUT made.c CONTENT "#include \"copied.h\"\nint made = COPIED;\n")
        add_custom_command(OUTPUT stamped.c COMMAND ${CMAKE_COMMAND} -E echo "void stamped(void) {}" > stamped.c VERBATIM)
        add_library(check SHARED ${CMAKE_BINARY_DIR}/made.c stamped.c top.c)
        target_include_directories(check PRIVATE ${CMAKE_BINARY_DIR}/copies)
        target_link_libraries(check all_parts $<$<CONFIG:Debug>:pong> -Wl,-z,defs)
        target_link_options(check PRIVATE "LINKER:-rpath,$ORIGIN/x")
        add_executable(broken EXCLUDE_FROM_ALL broken.c)
        enable_testing()
        add_test(NAME shows COMMAND ${CMAKE_COMMAND} -E cat made.c)
        set_tests_properties(shows PROPERTIES PASS_REGULAR_EXPRESSION "int made" TIMEOUT 50)"##;
    let sandbox = Sandbox::new();
    let files = [
        ("CMakeLists.txt", lists),
        ("ping.c", "int pong2(void); int ping(void) { return pong2(); }"),
        ("pong.c", "int pong(void) { return 1; } int pong2(void) { return 0; }"),
        ("top.c", "int pong(void); int top(void) { return pong(); }"),
        ("else [1].c", "int elsewhere;"),
        ("parts.c", "#include \"name.h\""),
        ("first/name.h", "int first;"),
        ("second/name.h", "int second;"),
        ("copied.h", "#define COPIED 1"),
        ("broken.c", "#error"),
    ];
    files.iter().for_each(|(name, text)| drop(sandbox.write(&format!("sö urce/{name}"), text)));
    build_both(&sandbox, &["-DCMAKE_BUILD_TYPE=Debug"]).ok();
    sandbox.run(cmakes()[1].with_file_name("ctest"), &["--test-dir", "build"]).ok().says("shows");
    sandbox.run("readelf", &["-d", "build/libcheck.so"]).ok().says("$ORIGIN/x");
    let manifest = sandbox.read("sö urce/offload.toml");
    assert!(manifest.contains("input = \"copied.h\""), "{manifest}");
}

#[test]
fn cuda_sources_and_users_of_the_driver_build() {
    let lists = "cmake_minimum_required(VERSION 3.18)
        project(cu C CXX CUDA)
        find_package(CUDAToolkit REQUIRED)
        add_library(kernels SHARED caller.cu callee.cu)
        set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        add_library(driver SHARED main.c)
        target_link_libraries(driver PUBLIC CUDA::cuda_driver)
        add_executable(tool main.c)
        target_link_libraries(tool driver)";
    let sandbox = Sandbox::with(&[
        ("CMakeLists.txt", lists),
        ("caller.cu", "__device__ void callee(); __global__ void caller() { callee(); }"),
        ("callee.cu", "__device__ void callee() {}"),
        ("main.c", "#include <cuda.h>\nint main(void) { return cuInit(0); }"),
    ]);
    let toolkit = support::tool("conda-cuda-12.4");
    let nvcc = format!("-DCMAKE_CUDA_COMPILER={toolkit}/bin/nvcc");
    let import =
        sandbox.offconf(&["import", &nvcc, "-DCMAKE_CUDA_ARCHITECTURES=80"]).ok().says("-Darch=80");
    sandbox.configure(&Vec::from_iter(next_step(&import).iter().map(String::as_str)));
    sandbox.ninja(&["kernels", "tool"]).ok();
    sandbox.run("readelf", &["-d", "build/bin/tool"]).ok().says("libcuda.so.1");
    // What CMake requires, the manifest requires too.
    assert!(sandbox.read("offload.toml").contains("{ cuda = [\"cuda_driver\"] }"));
}

#[test]
fn nothing_is_overwritten_or_left_behind() {
    let mut sandbox = Sandbox::with(&[("tmp/keep", "")]);
    sandbox.set("TMPDIR", sandbox.path("tmp"));
    sandbox.offconf(&["import"]).exits(1).says("no CMakeLists.txt");
    sandbox.write(
        "CMakeLists.txt",
        "project(p NONE)\nif(NOT GO)\nmessage(FATAL_ERROR \"set GO\")\nendif()",
    );
    sandbox.offconf(&["import"]).exits(1).says("set GO");
    sandbox.offconf(&["import", "--cmake", "absent"]).exits(1).says("cannot find `absent`");
    sandbox.offconf(&["import", "-DGO=1", "-o", "-"]).ok().says("name = \"p\"");
    assert_eq!(sandbox.run("find", &["-mindepth", "1"]).stdout.lines().count(), 3);

    sandbox.write("offload.toml", "mine");
    sandbox.offconf(&["import", "-DGO=1"]).exits(1).says("already exists");
    assert_eq!(sandbox.read("offload.toml"), "mine");
}

#[test]
fn options_stay_live_through_variables_branches_and_expressions() {
    let sandbox = small(
        r#"option(FAST "" ON)
        option(EXTRA "" OFF)
        if(FAST)
          set(DEFS SPEED=2)
        else()
          add_definitions(-DSPEED=1)
        endif()
        set(SIZE 4 CACHE STRING "")
        add_executable(app main.c $<$<BOOL:${EXTRA}>:a.c>)
        target_compile_definitions(app PRIVATE ${DEFS} N=${SIZE} $<$<BOOL:${EXTRA}>:MORE> $<$<CONFIG:Debug>:LOUD>)"#,
    );
    sandbox.offconf(&["import"]).ok().never_says("keep the value");
    assert_eq!(macros(&sandbox, &[], "SPEED N MORE LOUD NDEBUG"), "2 4 MORE LOUD NDEBUG");
    let changed = ["-DFAST=OFF", "-DEXTRA=ON", "-DSIZE=9", "-Dbuild-type=Debug"];
    assert_eq!(macros(&sandbox, &changed, "SPEED N MORE LOUD"), "1 9 1 1");
}

#[test]
fn an_option_that_would_not_stay_live_is_not_exported() {
    let sandbox = small(
        r#"foreach(name IDLE FATAL LEADS ONE OTHER)
          option(${name} "" OFF)
        endforeach()
        option(FOLLOWS "" ${LEADS})
        set(MODE plain CACHE STRING "")
        set(KIND plain CACHE STRING "")
        set(FLAGS -Wall CACHE STRING "")
        add_compile_options(-Wextra ${FLAGS} -DKIND=${KIND} $<$<STREQUAL:${KIND},odd>:-DODD>)
        add_executable(app main.c)
        if(FATAL)
          message(FATAL_ERROR "not here")
        elseif(MODE STREQUAL odd)
          add_definitions(-DODD)
        endif()
        add_compile_definitions(MODE=${MODE} $<$<BOOL:${FOLLOWS}>:FOLLOWS> SUM=$<BOOL:${ONE}>+$<BOOL:${OTHER}>)"#,
    );
    let import =
        sandbox.offconf(&["import"]).ok().says("no effect: IDLE").says("another value: FATAL");
    import
        .says("follows another option: FOLLOWS")
        .says("their text: FLAGS KIND MODE")
        .says("not follow them: OTHER");
    sandbox.offconf(&["configure", "-DIDLE=ON"]).exits(2).says("IDLE");
    assert_eq!(macros(&sandbox, &["-DLEADS=ON", "-DONE=ON"], "FOLLOWS SUM"), "1 1+0");
}

#[test]
fn the_effect_of_the_projects_own_flags_is_kept() {
    let sandbox = small(
        r#"string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
        string(APPEND CMAKE_C_FLAGS " -O0")
        add_executable(app main.c)"#,
    );
    sandbox.offconf(&["import", "-DCMAKE_BUILD_TYPE=Release"]).ok();
    assert_eq!(macros(&sandbox, &[], "NDEBUG __OPTIMIZE__"), "NDEBUG 1");
    assert_eq!(macros(&sandbox, &["-Dbuild-type=RelWithDebInfo"], "NDEBUG"), "1");
}

#[test]
fn differences_are_listed_by_harm_and_fail() {
    let sandbox = small(
        r#"add_custom_target(show ALL COMMAND date)
        add_custom_command(OUTPUT never.h COMMAND ${CMAKE_COMMAND} -E touch other.h)
        add_library(a a.c)
        add_library(b b.c)
        target_link_libraries(a b)
        target_link_libraries(b a)
        add_executable(app main.c never.h)
        set_property(TARGET app PROPERTY C_COMPILER_LAUNCHER env)"#,
    );
    let import = sandbox.offconf(&["import"]).exits(1);
    let places = [
        "CMakeLists.txt:9: the compiler of `app`",
        "CMakeLists.txt:6: the libraries of `b`",
        "the command for `never.h`",
        "CMakeLists.txt:3: the custom target `show`",
    ]
    .map(|text| import.stderr.find(text).unwrap_or_else(|| panic!("{}", import.stderr)));
    assert!(places.is_sorted(), "{}", import.stderr);
    assert!(sandbox.read("offload.toml").contains("# the command for `never.h`"));
}

#[test]
fn libraries_and_link_flags_keep_their_order() {
    let sandbox = small(
        r#"add_library(one one.c)
        add_library(two two.c)
        add_library(mixed a.c)
        target_link_libraries(mixed PRIVATE one PUBLIC two)
        add_library(shared SHARED b.c)
        target_link_libraries(shared PRIVATE -Wl,-u,who mixed)
        add_executable(app who.c)
        target_link_libraries(app mixed)
        target_link_options(app PRIVATE "SHELL:-Xlinker -z -Xlinker now -Wl,-z -Wl,nodelete")
        set_target_properties(one two mixed PROPERTIES POSITION_INDEPENDENT_CODE ON)"#,
    );
    sandbox.write("one.c", "int who = 1;");
    sandbox.write("two.c", "int who = 2;");
    sandbox.write("who.c", "extern int who; int main(void) { return who; }");
    sandbox.offconf(&["import"]).ok();
    // A shared `mixed` keeps `one` to itself.
    for (defines, who) in [(&[][..], 1), (&["-DBUILD_SHARED_LIBS=ON"], 2)] {
        sandbox.configure(defines);
        sandbox.ninja(&[]).ok();
        sandbox.run(sandbox.path("build/bin/app"), &[]).exits(who);
    }
    sandbox.run("readelf", &["-d", "build/bin/app"]).ok().says("BIND_NOW").says("libtwo.so");
}

#[test]
fn tests_find_the_files_folders_and_modules_that_cmake_gave_them() {
    let sandbox = small(
        r##"add_executable(app main.c)
        target_precompile_headers(app PRIVATE <stdio.h>)
        add_library(plugin MODULE EXCLUDE_FROM_ALL a.c)
        add_dependencies(app plugin)
        configure_file(a.c data.txt COPYONLY)
        file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/work ${CMAKE_BINARY_DIR}/out)
        file(GENERATE OUTPUT run.sh CONTENT "#!/bin/sh\nls ../data.txt ../out ../libplugin.so\n"
          FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
        enable_testing()
        add_test(NAME reads COMMAND ${CMAKE_BINARY_DIR}/run.sh WORKING_DIRECTORY work)
        add_test(runs ./app)"##,
    );
    sandbox.offconf(&["import"]).ok();
    sandbox.configure(&[]);
    sandbox.ninja(&[]).ok();
    sandbox.run(cmakes()[1].with_file_name("ctest"), &["--test-dir", "build"]).ok().says("2/2");
}

#[test]
fn installs_keep_the_projects_prefix_and_modes() {
    let sandbox = small(
        r#"if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
          set(CMAKE_INSTALL_PREFIX /opt/p CACHE PATH "" FORCE)
        endif()
        install(FILES a.c DESTINATION ${CMAKE_INSTALL_PREFIX}/share)"#,
    );
    sandbox.run("chmod", &["+x", "a.c"]).ok();
    let import = sandbox.offconf(&["import"]).ok();
    sandbox.configure(&Vec::from_iter(next_step(&import).iter().map(String::as_str)));
    assert_eq!(installed(&sandbox, "build"), ["opt/p/share/a.c"]);
    sandbox.run("stat", &["-c%a", "build-stage/opt/p/share/a.c"]).ok().says("644");
}

#[test]
fn files_that_a_manifest_would_get_wrong_are_listed() {
    let sandbox = small(
        r#"add_executable(app main.c)
        target_include_directories(app SYSTEM PRIVATE data)
        configure_file(a.c own.h)
        configure_file(a.c ${CMAKE_SOURCE_DIR}/version.h)
        file(CREATE_LINK ${CMAKE_SOURCE_DIR}/data ${CMAKE_BINARY_DIR}/linked SYMBOLIC)
        install(FILES b.c DESTINATION etc PERMISSIONS OWNER_READ)
        install(DIRECTORY data DESTINATION share)"#,
    );
    sandbox.write("data/own.h", "");
    sandbox.write("data/.settings", "");
    let import = sandbox.offconf(&["import"]).exits(1).says("a generated header hides data/own.h");
    let import = import.says("`version.h`: a manifest cannot write among the sources");
    import.says("`linked`").says("these permissions").says("the hidden .settings");
}

#[test]
fn options_that_act_only_as_a_pair_are_not_both_exported() {
    let sandbox = small(
        r#"option(A "" ON)
        option(B "" OFF)
        option(C "" OFF)
        set(CMAKE_C_FLAGS_DEBUG -ggdb)
        add_executable(app main.c)
        add_compile_definitions(A=${A} B=${B} C=${C} $<$<AND:$<BOOL:${A}>,$<BOOL:${B}>,$<BOOL:${C}>>:ALL>)"#,
    );
    sandbox.offconf(&["import"]).ok().says("not follow them: C\n");
    let manifest = sandbox.read("offload.toml");
    assert!(manifest.contains("[\"-g0\", \"-ggdb\"]"), "{manifest}");
}

#[test]
fn the_flags_of_two_options_keep_their_order() {
    let sandbox = small(
        r#"option(FAST "" OFF)
        option(SAFE "" OFF)
        add_compile_options($<$<BOOL:${FAST}>:-ffast-math> $<$<BOOL:${SAFE}>:-fno-finite-math-only>)
        add_executable(app main.c)"#,
    );
    sandbox.offconf(&["import"]).ok();
    assert_eq!(macros(&sandbox, &["-DFAST=ON", "-DSAFE=ON"], "__FINITE_MATH_ONLY__"), "0");
}
