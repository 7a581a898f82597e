//! One project with every capability: built, tested, installed, moved, and used from outside.

use crate::support::{Run, Sandbox, checkout, tool};
use crate::{build, run};

const CONSUMER: &str = "cmake_minimum_required(VERSION 3.20)
project(consumer C)
find_package(mini 2 REQUIRED)
add_executable(app app.c)
target_link_libraries(app mini::mini)
";

#[track_caller]
fn has_every_part(run: Run) {
    let parts = [
        "hello, mini runtime 2.1.0",
        "out of memory",
        " CPU",
        "CUDA by dlopen",
        "magic 42, registered 1, jit 1, ffi 4",
        "sm_80 ptx",
        "gfx90a code-object",
        "tracing",
    ];
    parts.into_iter().fold(run.ok(), Run::says);
}

#[test]
fn a_runtime_is_built_installed_moved_and_used_by_cmake_and_pkg_config() {
    let mut sandbox = Sandbox::new();
    let fixture = checkout().join("xtask/tests/manifest/runtime");
    sandbox.run("cp", &["-r", fixture.as_str(), "the sourcé"]).ok();
    let options = [
        "-S",
        "the sourcé",
        "-Dclang=clang-19",
        "-Dllvm-config=llvm-config-14",
        "-Darch=sm_80;gfx90a",
        "-DMINI_TRACING=ON",
        "-DCMAKE_INSTALL_PREFIX=/opt/mini",
        "-DCMAKE_INSTALL_LIBDIR=lib64",
    ];
    sandbox.configure(&options);
    sandbox.ninja(&["runtime"]).ok();
    crate::assert_built(&sandbox, "lib/libmini_compat.so", true);
    crate::assert_built(&sandbox, "bin/mini-info", false);
    build(&sandbox, &options);
    has_every_part(run(&sandbox, "mini-info"));
    let exports = sandbox.run("nm", &["-D", "--defined-only", "build/lib/libmini.so.2"]).ok();
    exports.says("mini_report@@MINI_2").never_says("magic");
    sandbox.offconf(&["test"]).ok();

    sandbox.set("DESTDIR", sandbox.path("stage"));
    sandbox.offconf(&["install", "--strip"]).ok();
    sandbox.run("mv", &["stage/opt/mini", "moved"]).ok();
    sandbox.run("cp", &["the sourcé/tools/info.c", "app.c"]).ok();
    sandbox.run("rm", &["-r", "build", "the sourcé"]).ok();
    has_every_part(sandbox.run(sandbox.path("moved/bin/mini-info"), &[]));

    sandbox.write("CMakeLists.txt", CONSUMER);
    let package = format!("-Dmini_DIR={}", sandbox.path("moved/lib64/cmake/mini"));
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-Bbuild", &package]).ok();
    sandbox.ninja(&[]).ok();
    has_every_part(sandbox.run(sandbox.path("build/app"), &[]));

    sandbox.set("PKG_CONFIG_PATH", sandbox.path("moved/lib64/pkgconfig"));
    let line = "eval cc app.c \"$(pkg-config --cflags --libs mini)\" && LD_LIBRARY_PATH=moved/lib64 ./a.out";
    has_every_part(sandbox.run("sh", &["-c", line]));
}
