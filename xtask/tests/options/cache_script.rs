//! `offconf-cache.cmake`, read by real CMake.

use crate::support::Sandbox;
use crate::{cmakes, project};

const SCRIPT: &str = "build/offconf-cache.cmake";

#[test]
fn cmake_takes_the_decisions_and_so_does_offconf() {
    let sandbox = Sandbox::starter();
    let plan = sandbox.configure(&[
        "-Dcc=gcc -DFROM_CC",
        "-Darch=sm_80,gfx90a",
        "-Dlink.cuda=dlopen",
        "-Dplugin.host=off",
    ]);
    sandbox.write("main.c", "#if !FROM_CC\n#error\n#endif\nint main(void) { return 0; }");
    sandbox.write(
        "CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.25)
        project(p C)
        add_executable(p main.c)
        message("${CMAKE_C_COMPILER} ${CMAKE_CUDA_ARCHITECTURES} ${LIBOMPTARGET_DEVICE_ARCHITECTURES}")
        message("${LIBOMPTARGET_PLUGINS_TO_BUILD} ${LIBOMPTARGET_DLOPEN_PLUGINS} ${hsa-runtime64_ROOT}")"#,
    );
    let [cmake, _] = cmakes();
    let run = sandbox.run(cmake, &["-C", SCRIPT, "-GNinja", "-B", "theirs"]).ok();
    run.says("/usr/bin/gcc 80 sm_80;gfx90a").says("cuda;amdgpu cuda /usr\n");
    sandbox.run("ninja", &["-C", "theirs"]).ok();

    sandbox.offconf(&["configure", "-C", SCRIPT, "-B", "again"]).ok();
    let again = sandbox.json("again/plan.json");
    for key in ["/plugins/cuda/linkage", "/plugins/amdgpu/linkage", "/devices/sm_80/ptx", "/tools"]
    {
        assert_eq!(again.pointer(key), plan.pointer(key), "{key}");
    }
}

#[test]
fn odd_text_stays_text() {
    let sandbox = project();
    sandbox.write("show.cmake", format!("include({SCRIPT})\nmessage(\"<${{CMAKE_C_FLAGS}}>\")"));
    let pieces = ["${A}", "$ENV{HOME}", "\\", "\\n", "\"", ";", "@A@", "]]", "#", ")", " ", "é"];
    let pairs = pieces.iter().flat_map(|first| pieces.map(|second| format!("{first}{second}")));
    let flags = format!("'-DX={}'", pairs.collect::<String>());
    sandbox.configure(&[&format!("-Dcflags={flags}")]);
    for cmake in cmakes() {
        let args = ["-DA=1", "-P", "show.cmake"];
        sandbox.run(cmake, &args).ok().says(&format!("<{flags}>"));
    }
}
