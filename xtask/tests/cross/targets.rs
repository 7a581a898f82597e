//! Building for another CPU.

use crate::assert_that::assert_that;
use crate::support::{Sandbox, tool};
use crate::{PROGRAM, commands, project};

const AARCH64: &str = "aarch64-unknown-linux-gnu";

/// A PATH that holds only these programs of the system.
fn keep_only(sandbox: &mut Sandbox, programs: &[&str]) {
    for name in programs {
        sandbox.link(&format!("../only/{name}"), format!("/usr/bin/{name}"));
    }
    sandbox.set("PATH", sandbox.root.with_file_name("only"));
}

fn build_and_emulate(sandbox: &Sandbox) {
    sandbox.ninja(&[]).ok();
    sandbox.run("/usr/bin/qemu-aarch64", &["-L", "/usr/aarch64-linux-gnu", "build/bin/main"]).ok();
}

#[test]
fn every_way_to_name_a_target_works() {
    let sandbox = project(PROGRAM);
    let node = r#"{"kind":"offconf-node","format":1,"name":"gh","target":"aarch64-unknown-linux-gnu","glibc":null,"gpus":{}}"#;
    sandbox.write("node.json", node);
    let root = format!("--sysroot={}", tool("sysroot-arm64"));
    let ways: [&[&str]; 10] = [
        &["--target=arm64"],
        &["--target=aarch64-suse-linux", "-Dcc=clang-19"],
        &["--node=node.json"],
        &[&root],
        &[&root, "-Dcc=clang-19"],
        &["--sysroot=/usr/aarch64-linux-gnu"],
        &["-Dcc=aarch64-linux-gnu-gcc"],
        &["-Dcc=aarch64-linux-gnu-gcc", "-DCMAKE_SYSTEM_PROCESSOR=arm"],
        &["-Dcc=clang-19", "-Dcflags=--target=aarch64-linux-gnu"],
        &[
            "-DCMAKE_SYSTEM_NAME=Linux",
            "-DCMAKE_SYSTEM_PROCESSOR=arm64",
            "-Dcflags=-mcpu=neoverse-n1",
        ],
    ];
    for way in ways {
        assert_eq!(sandbox.configure(&[&["--fresh"], way].concat())["target"], AARCH64, "{way:?}");
        build_and_emulate(&sandbox);
    }
}

#[test]
fn a_gcc_under_another_name_is_found_and_else_clang() {
    let mut sandbox = project(PROGRAM);
    keep_only(&mut sandbox, &["cc", "ar", "rm", "ninja", "aarch64-linux-gnu-gcc-12"]);
    sandbox.configure(&["--target=aarch64"]);
    assert_that(commands(&sandbox), |it| it.contains("aarch64-linux-gnu-gcc-12 "));

    std::fs::remove_file(sandbox.path("../only/aarch64-linux-gnu-gcc-12")).unwrap();
    (sandbox.offconf(&["configure"]).exits(1))
        .says("no C compiler for aarch64 was found")
        .says("install aarch64-linux-gnu-gcc or clang");
    sandbox
        .offconf(&["configure", "--target=armv7"])
        .exits(1)
        .says("install arm-linux-gnueabihf-gcc");

    keep_only(&mut sandbox, &["clang-19"]);
    sandbox.configure(&[]);
    assert_that(commands(&sandbox).replace('\'', ""), |it| {
        it.contains("clang-19 --target=aarch64-linux-gnu ")
    });
    build_and_emulate(&sandbox);
}

#[test]
fn a_toolchain_file_for_clang_with_a_sysroot() {
    let sandbox = project("[executables.main]\nsources = [\"main.cpp\"]");
    let file = format!(
        "set(CMAKE_SYSTEM_NAME Linux)\r\nset(CMAKE_SYSTEM_PROCESSOR aarch64)\r\nset(CMAKE_SYSROOT {})\r\n\
         set(CMAKE_C_COMPILER clang-19)\r\nset(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)\r\n\
         set(CMAKE_CXX_COMPILER clang++-19)\r\nset(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)\r\n\
         set(CMAKE_CXX_FLAGS_INIT \"-mcpu=neoverse-n1\")\r\nset(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)\r\n\
         set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)\r\nset(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)\r\n\
         set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${{CMAKE_SYSROOT}})",
        tool("sysroot-arm64")
    );
    sandbox.write("arm.cmake", file);
    assert_eq!(sandbox.configure(&["--toolchain=arm.cmake", "-Dcxxflags=-g"])["target"], AARCH64);
    let commands = commands(&sandbox);
    assert!(
        commands.contains("-mcpu=neoverse-n1") && commands.contains("-fuse-ld=lld"),
        "{commands}"
    );
    build_and_emulate(&sandbox);
}

#[test]
fn the_linker_follows_a_sysroots_absolute_links_inside_it() {
    let sandbox = project(
        "[dependencies]\nm = { builtin = \"m\" }\n[executables.main]\nsources = [\"cos.c\"]\nlinks = [\"m\"]",
    );
    sandbox.write(
        "cos.c",
        "#include <math.h>\nint main(int count, char **all) { return cos(count) > 1; }",
    );
    sandbox.configure(&["--sysroot", tool("sysroot-arm64").as_str(), "-Dcc=clang-19"]);
    build_and_emulate(&sandbox);
    sandbox.run("readelf", &["-d", "build/bin/main"]).ok().says("libm.so.6");
}

#[test]
fn generators_are_built_for_this_machine_with_its_own_flags() {
    let mut sandbox = project(
        "[executables.writer]\nsources = [\"writer.c\"]\n\
         [generators.text]\nprogram = \"writer\"\nstdout = \"made.c\"\n\
         [executables.main]\nsources = [\"${build}/made.c\"]",
    );
    sandbox.write(
        "writer.c",
        "#include <stdio.h>\n#ifndef CODE\n#define CODE 1\n#endif\n\
         int main(void) { printf(\"int main(void) { return %d; }\", CODE); }",
    );
    sandbox.set("CFLAGS", "-mcpu=neoverse-n1");
    sandbox.set("CFLAGS_FOR_BUILD", "-DCODE=0");
    sandbox.configure(&["--target=aarch64"]);
    build_and_emulate(&sandbox);
    (sandbox.offconf(&["configure", "-Dbuild-cc=aarch64-linux-gnu-gcc"]).exits(1))
        .says("it builds for aarch64, but this machine");
}

#[test]
fn what_cannot_work_is_a_clear_error() {
    let sandbox = project("[executables.main]\nsources = [\"main.c\", \"main.cpp\"]");
    sandbox.write("empty/usr/.keep", "");
    sandbox.write("headers/usr/include/a.h", "");
    let root = format!("--sysroot={}", tool("sysroot-arm64"));
    let faults: [(&[&str], &str); 12] = [
        (&["--target=aarch64", "-Dcc=gcc"], "it builds for x86_64, but"),
        (&["--target=x86_64", "-Dcc=aarch64-linux-gnu-gcc"], "it builds for aarch64, but"),
        (&["--target=aarch64", "-Dcxx=g++"], "it builds for x86_64, but"),
        (&["-Dcc=aarch64-linux-gnu-gcc", "-Dcxx=g++"], "name a C++ compiler for the same CPU"),
        (&["--target=aarch64", "--sysroot=empty"], "is empty"),
        (&["--target=aarch64", "--sysroot=nowhere"], "is not a folder"),
        (
            &["--target=aarch64", "--sysroot=headers", "-Dcc=clang-19"],
            "must hold the C library for aarch64",
        ),
        (&["--target=ppc64le", &root], "is for aarch64, not powerpc64le"),
        (
            &["--target=aarch64", "-DCMAKE_SYSTEM_PROCESSOR=ppc64le"],
            "one build directory serves one CPU",
        ),
        (&["--target=arm64-apple-darwin"], "Linux only"),
        (&["--target=aarch46"], "did you mean `aarch64`"),
        (&["--target=aarch64", "-Demulator=no-such-qemu"], "no-such-qemu, which is not on PATH"),
    ];
    for (args, said) in faults {
        sandbox.offconf(&[&["configure"], args].concat()).exits(1).says(said);
    }
}

#[test]
fn the_starter_passes_its_host_suite_under_qemu() {
    for target in ["aarch64", "ppc64le"] {
        for compiler in ["-Dcc=", "-Dcc=clang-19"] {
            let sandbox = Sandbox::starter();
            let plan = sandbox.configure(&[
                "--target",
                target,
                compiler,
                "-Dclang=clang-19",
                "-Dbitcode=off",
            ]);
            assert_eq!(plan["plugins"]["host"]["tests"], true);
            sandbox.offconf(&["build"]).ok();
            sandbox.offconf(&["test"]).ok().says("Passed: 2");
        }
    }
}

#[test]
fn openmp_offloads_to_the_host_from_a_sysroot() {
    let sandbox = Sandbox::starter();
    let root = tool("sysroot-arm64");
    let args =
        ["--suite=test/openmp", "--target=aarch64", "--sysroot", root.as_str(), "-Dclang=clang-19"];
    assert_eq!(sandbox.configure(&args)["test_targets"][AARCH64]["enabled"], true);
    sandbox.offconf(&["test", AARCH64]).ok();
}

#[test]
fn nothing_of_this_machine_reaches_a_target_command() {
    let (cuda, root) = (tool("conda-cuda-12.4"), tool("sysroot-arm64"));
    for sysroot in [None, Some(root.as_str())] {
        let mut sandbox = Sandbox::starter();
        sandbox.set("CUDA_HOME", &cuda);
        sandbox.set("LIBRARY_PATH", cuda.join("targets/x86_64-linux/lib/stubs"));
        let native = sandbox.configure(&["-Dclang=clang-19"])["plugins"].clone();
        assert_eq!([&native["cuda"]["linkage"], &native["amdgpu"]["linkage"]], ["link", "link"]);

        let sysroot = format!("-Dsysroot={}", sysroot.unwrap_or_default());
        let cross = sandbox.configure(&["--target=aarch64", &sysroot])["plugins"].clone();
        assert_eq!(cross["cuda"]["linkage"], "dlopen");
        assert_eq!(cross["amdgpu"]["linkage"] == "link", sysroot.ends_with("arm64"));
        let commands = commands(&sandbox);
        let for_target: Vec<_> =
            commands.lines().filter(|line| line.contains("aarch64-linux-gnu-gcc")).collect();
        assert_that(&for_target, |it| it.len() > 5);
        for command in for_target.iter().map(|command| command.replace(root.as_str(), "ROOT")) {
            for leak in
                ["x86_64", " /usr/include", "-I/usr", "-isystem/usr", " /usr/lib", cuda.as_str()]
            {
                assert!(!command.contains(leak), "{leak} is in {command}");
            }
        }
        sandbox.ninja(&[]).ok();
    }
}

#[test]
fn a_modules_header_folders_stay_out_of_a_cross_build() {
    let mut sandbox =
        crate::project(&format!("{}[checks]\nHAS = {{ header = \"native.h\" }}", crate::PROGRAM));
    sandbox.write("module/include/native.h", "");
    sandbox.set("CPATH", sandbox.path("module/include"));
    sandbox
        .offconf(&["configure", "--target", "aarch64-linux-gnu"])
        .ok()
        .says("in CPATH is left out");
    assert_eq!(sandbox.json("build/plan.json")["checks"]["HAS"], "");
    assert_that(sandbox.read("build/.offconf/env.sh"), |it| it.contains("unset CPATH"));
    sandbox.write("main.c", "#include <native.h>\nint main(void) { return 0; }\n");
    sandbox.offconf(&["build"]).exits(1).says("native.h");
    assert_eq!(sandbox.configure(&["-Dprefix-path=module"])["checks"]["HAS"], "1");
    sandbox.offconf(&["build"]).ok();
}

#[test]
fn a_toolchain_files_staging_prefix_and_further_flags_count() {
    let sandbox = crate::project(crate::PROGRAM);
    let file = "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)\n\
                set(CMAKE_STAGING_PREFIX ${CMAKE_CURRENT_LIST_DIR}/stage)\n\
                set(CMAKE_C_FLAGS_RELEASE_INIT -DEARLY)\nset(CMAKE_C_LINK_FLAGS -Wl,-O1)\n";
    sandbox.write("arm.cmake", file);
    sandbox.configure(&["--toolchain", "arm.cmake", "-Dprefix=usr", "-DQMAKE_EXECUTABLE=qmake"]);
    sandbox.ninja(&["-t", "commands"]).says("-DEARLY -O3").says("-Wl,-O1");
    sandbox.offconf(&["install"]).ok();
    assert_that(sandbox.path("stage/bin/main"), |it| it.exists());
    assert_that(sandbox.path("usr"), |it| !it.exists());
}
