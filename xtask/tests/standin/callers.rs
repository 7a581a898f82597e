//! The programs that start `cmake` for people: Cargo's build scripts, pip and Debian's helpers.

use crate::support::tool;
use crate::{PROJECT, standing_in};

#[test]
fn a_crate_builds_c_through_the_cmake_crate() {
    let vendored = format!(
        "[source.crates-io]\nreplace-with = 'here'\n[source.here]\ndirectory = '{}'\n",
        tool("cmake-crate/vendor")
    );
    let mut sandbox = standing_in(&[
        (".cargo/config.toml", &vendored),
        (
            "Cargo.toml",
            "[package]\nname = 'user'\nedition = '2021'\n[build-dependencies]\ncmake = '0.1'\n[workspace]",
        ),
        (
            "build.rs",
            r#"fn main() {
                let prefix = cmake::Config::new("c").define("ANSWER", "42").build();
                println!("cargo:rustc-link-search={}/lib\ncargo:rustc-link-lib=static=answer", prefix.display());
            }"#,
        ),
        (
            "src/main.rs",
            r#"extern "C" { fn answer() -> i32; } fn main() { println!("answer {}", unsafe { answer() }) }"#,
        ),
        (
            "c/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)\nproject(c C)\nadd_library(answer answer.c)\n\
             target_compile_definitions(answer PRIVATE ANSWER=${ANSWER})\ninstall(TARGETS answer DESTINATION lib)",
        ),
        ("c/answer.c", "int answer(void) { return ANSWER; }\n"),
    ]);
    let cargo = camino::Utf8Path::new(env!("CARGO"));
    sandbox.set("RUSTC", cargo.with_file_name("rustc"));
    sandbox.run(cargo, &["run", "--offline"]).ok().says("answer 42");
    sandbox.write("c/answer.c", "int answer(void) { return ANSWER + 1; }\n");
    sandbox.run(cargo, &["run", "--offline"]).ok().says("answer 43");
    sandbox.sh("ls target/debug/build/*/out/build/.offconf").ok();
}

#[test]
fn scikit_build_core_makes_a_wheel() {
    let module = |name: &str| {
        format!(
            "#include <Python.h>\nstatic PyModuleDef module = {{PyModuleDef_HEAD_INIT, \"{name}\", \"made from C\"}};\n\
             PyMODINIT_FUNC PyInit_{name}(void) {{ return PyModule_Create(&module); }}\n"
        )
    };
    let sandbox = standing_in(&[
        (
            "pyproject.toml",
            "[build-system]\nrequires = ['scikit-build-core']\nbuild-backend = 'scikit_build_core.build'\n\
             [project]\nname = 'demo'\nversion = '1.0'\n[tool.scikit-build]\nbuild-dir = 'b'\n",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.26)\nproject(${SKBUILD_PROJECT_NAME} C)
             find_package(Python REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
             Python_add_library(tagged MODULE WITH_SOABI tagged)
             Python_add_library(stable MODULE USE_SABI 3.8 WITH_SOABI stable.c)
             install(TARGETS tagged stable DESTINATION demo)",
        ),
        ("tagged.c", &module("tagged")),
        ("stable.c", &format!("#if Py_LIMITED_API != 0x03080000\n#error\n#endif\n{}", module("stable"))),
    ]);
    let python = tool("scikit-build/bin/python");
    let pip =
        "-m pip wheel --no-build-isolation --no-index --no-deps --disable-pip-version-check -v .";
    sandbox
        .sh(&format!("{python} {pip}; {python} -m zipfile -e demo-1.0-*.whl site"))
        .ok()
        .never_says("WARNING");
    let using =
        "from demo import tagged, stable; print(tagged.__doc__, tagged.__file__, stable.__file__)";
    sandbox
        .sh(&format!("cd site; {python} -c '{using}'"))
        .ok()
        .says("made from C")
        .says("tagged.cpython-3")
        .says("stable.abi3.so");
    assert!(sandbox.has("b/.offconf"));
}

#[test]
fn python_can_be_embedded() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)
        find_package(Python3 REQUIRED COMPONENTS Development OPTIONAL_COMPONENTS NumPy)
        add_executable(app main.c)\ntarget_link_libraries(app Python3::Python)
        message(STATUS \"seen: ${Python3_LIBRARIES} ${Python3_INCLUDE_DIRS} ${Python3_Development.Module_FOUND}\")";
    let main = "#include <Python.h>\nint main(void) { Py_Initialize(); return PyRun_SimpleString(\"print(6 * 7, flush=True)\"); }";
    let sandbox = standing_in(&[("CMakeLists.txt", lists), ("main.c", main)]);
    let flags = "-GNinja -DPython3_EXECUTABLE=/usr/bin/python3";
    let theirs =
        sandbox.sh(&format!("{} -B theirs {flags} | grep seen:", crate::real_cmake())).ok().stdout;
    sandbox
        .sh(&format!("cmake -B b {flags}; cmake --build b; b/app"))
        .ok()
        .says(&theirs)
        .says("42");
}

#[test]
fn debians_helpers_configure_build_test_and_install() {
    for system in ["cmake", "cmake+ninja"] {
        let sandbox = standing_in(PROJECT);
        sandbox.write(
            "debian/control",
            "Source: demo\nBuild-Depends: debhelper-compat (= 13)\n\nPackage: demo\nArchitecture: any\nDescription: demo\n",
        );
        sandbox.write(
            "debian/changelog",
            "demo (1.0) unstable; urgency=low\n\n  * First.\n\n -- Demo <demo@example.org>  Mon, 01 Jan 2024 00:00:00 +0000\n",
        );
        let steps = format!(
            "dh_auto_configure -S {system} -- -DANSWER=9
             for step in build test install; do dh_auto_$step -S {system}; done
             ls obj-*/.offconf
             debian/demo/usr/bin/app; dh_auto_clean -S {system}"
        );
        // Debian's checks of build logs need each command, with the hardening flags in it.
        let run =
            sandbox.sh(&steps).ok().says("answer 9").says("100% tests passed").says("built.json");
        assert!(
            run.stdout
                .lines()
                .any(|line| line.contains("-fstack-protector") && line.contains("main.c")),
            "{}",
            run.stdout
        );
    }
}
