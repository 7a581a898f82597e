//! `offconf import`: the result must build what CMake builds.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::cmakes;
use crate::support::{self, Sandbox};

fn copy_of(project: impl AsRef<Utf8Path>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp", &["-r", project.as_ref().as_str(), "sö urce"]).ok();
    sandbox
}

/// Imports the project, and builds it both ways: into `build`, and with CMake into `theirs`.
fn build_both(sandbox: &Sandbox, cmake: &Utf8Path, defines: &[&str], ours: &[&str]) -> String {
    let import = ["import", "-S", "sö urce", "--cmake", cmake.as_str()];
    let said =
        sandbox.offconf(&[&import, defines].concat()).ok().says("one configuration only").stderr;
    sandbox.configure(&[&["-S", "sö urce"], ours].concat());
    sandbox.ninja(&[]).ok();
    sandbox.ninja(&[]).ok().says("no work to do");
    sandbox.run(cmake, &[&["-S", "sö urce", "-B", "theirs", "-GNinja"], defines].concat()).ok();
    sandbox.run("ninja", &["-C", "theirs"]).ok();
    assert_eq!(exports(sandbox, "build"), exports(sandbox, "theirs"));
    said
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
    let mut manifests = Vec::new();
    for cmake in cmakes() {
        let sandbox = copy_of(support::checkout().join("xtask/tests/options/offload"));
        let define = format!("-DCUDA_PREFIX={toolkit}/targets/x86_64-linux");
        let said = build_both(&sandbox, &cmake, &[&define], &[&format!("-Dcuda-root={toolkit}")]);
        for line in [
            "CMakeLists.txt:37: the command for `check-tiny`",
            "CMakeLists.txt:40: an install rule",
            "cmake/Probes.cmake:20: `check_c_source_runs`",
            "runtime/CMakeLists.txt:31: a branch for another value",
        ] {
            assert!(said.contains(line), "{said}");
        }
        sandbox
            .run(sandbox.path("build/bin/tiny-info"), &[])
            .ok()
            .says("tiny runtime 2.3.1 tiny ${0}");
        assert_eq!(sandbox.read("build/include/config.h"), sandbox.read("theirs/include/config.h"));
        let mut ours = installed(&sandbox, "build");
        ours.retain(|file| !file.ends_with("compat.so"));
        assert_eq!(ours, installed(&sandbox, "theirs"));

        let plan = sandbox.configure(&[
            "-DTINY_ENABLE_DEBUG=OFF",
            "-DTINY_MAX_DEVICES=3",
            "-DTINY_LOCKS=futex",
        ]);
        assert_eq!(plan["plugins"]["tiny.rtl.cuda"]["backend"], "cuda");
        assert_eq!(plan["plugins"]["tiny.rtl.amdgpu"]["backend"], "amdgpu");
        let commands = sandbox.read("build/compile_commands.json");
        assert!(
            commands.contains("-DMAX_DEVICES=3") && !commands.contains("-DTINY_DEBUG"),
            "{commands}"
        );
        let header = sandbox.read("build/include/config.h");
        assert!(header.contains("futex"), "{header}");

        let manifest = sandbox.read("sö urce/offload.toml");
        assert!(
            !manifest.contains("\"/") && !manifest.contains("/usr") && !manifest.contains("/tmp"),
            "{manifest}"
        );
        manifests.push(manifest.split_once('\n').unwrap().1.to_owned());
    }
    assert_eq!(manifests[0], manifests[1]);
}

#[test]
fn googletest_builds_alike() {
    let sandbox = copy_of("/usr/src/googletest");
    build_both(&sandbox, &cmakes()[1], &["-DBUILD_SHARED_LIBS=ON"], &[]);
    assert_eq!(installed(&sandbox, "build"), installed(&sandbox, "theirs"));
}

#[test]
fn awkward_graphs_build_alike() {
    let lists = r##"cmake_minimum_required(VERSION 3.10)
        project(odd C)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        add_library(ping ping.c)
        add_library(pong pong.c)
        target_link_libraries(ping pong)
        target_link_libraries(pong ping)
        add_library(elsewhere OBJECT "else [1].c")
        add_library(all_parts OBJECT parts.c)
        target_link_libraries(all_parts PUBLIC elsewhere)
        target_include_directories(all_parts PUBLIC first PRIVATE second)
        file(COPY copied.h DESTINATION ${CMAKE_BINARY_DIR}/copies)
        file(GENERATE OUTPUT made.c CONTENT "#include \"copied.h\"\nint made = COPIED;\n")
        add_custom_target(stamp COMMAND ${CMAKE_COMMAND} -E echo "void stamped(void) {}" > stamped.c BYPRODUCTS stamped.c VERBATIM)
        add_library(check SHARED ${CMAKE_BINARY_DIR}/made.c stamped.c top.c)
        target_include_directories(check PRIVATE ${CMAKE_BINARY_DIR}/copies)
        target_link_libraries(check all_parts $<$<CONFIG:Debug>:pong> -Wl,-z,defs "-Wl,-rpath,$ORIGIN/x")
        add_executable(broken EXCLUDE_FROM_ALL broken.c)"##;
    let sandbox = Sandbox::new();
    let files = [
        ("CMakeLists.txt", lists),
        ("ping.c", "int pong2(void); int ping(void) { return pong2(); }"),
        (
            "pong.c",
            "int ping(void); int pong(void) { return ping(); } int pong2(void) { return 0; }",
        ),
        ("top.c", "int pong(void); int top(void) { return pong(); }"),
        ("else [1].c", "int elsewhere;"),
        ("parts.c", "#include \"name.h\""),
        ("first/name.h", "int first;"),
        ("second/name.h", "int second;"),
        ("copied.h", "#define COPIED 1"),
        ("broken.c", "#error"),
    ];
    files.iter().for_each(|(name, text)| drop(sandbox.write(&format!("sö urce/{name}"), text)));
    build_both(&sandbox, &cmakes()[0], &["-DCMAKE_BUILD_TYPE=Debug"], &[]);
    sandbox.run("readelf", &["-d", "build/lib/libcheck.so"]).ok().says("$ORIGIN/x");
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
    sandbox.offconf(&["import", &nvcc]).ok().says("chosen with -Darch");
    let plan = sandbox.configure(&[&format!("-Dcuda-root={toolkit}"), "-Darch=80"]);
    assert_eq!(plan["plugins"]["driver"]["linkage"], "link");
    sandbox.ninja(&["kernels", "tool"]).ok();
    sandbox.run("readelf", &["-d", "build/bin/tool"]).ok().says("libcuda.so.1");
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
fn values_that_no_longer_follow_their_option_are_listed() {
    let lists = r#"cmake_minimum_required(VERSION 3.24)
project(p C)
option(WITH_Z "" ON)
option(BUILD_SHARED_LIBS "" ON)
if(WITH_Z)
  list(APPEND SOURCES z.c)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES ".")
  add_compile_options(-O1)
endif()
add_library(p ${SOURCES})
target_compile_definitions(p PRIVATE $<$<BOOL:${WITH_Z}>:Z>)
"#;
    let sandbox = Sandbox::with(&[("CMakeLists.txt", lists), ("z.c", "int z;")]);
    (sandbox.offconf(&["import", "-S", "."]).ok())
        .says("CMakeLists.txt:4: the kind of each library")
        .says("CMakeLists.txt:5: what this test of WITH_Z sets")
        .says("CMakeLists.txt:8: what this test of CMAKE_SYSTEM_PROCESSOR sets")
        .says("CMakeLists.txt:12: a generator expression on WITH_Z");
}
