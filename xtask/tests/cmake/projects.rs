//! Whole projects: Debian's googletest, one on Debian's LLVM, and one of the idioms that GPU projects use.

use crate::compare::{compiles, listed_tests, same_story, tree, without_cmake};
use crate::support::{LLVM, Sandbox, checkout, tool};

const START: [&str; 4] = ["-GNinja", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"];

fn fixture(name: &str) -> String {
    format!("-S{}", checkout().join("xtask/tests/cmake").join(name))
}

#[test]
fn googletest_is_the_same_before_and_after_an_option_changes() {
    let sandbox = Sandbox::new();
    let settings = ["-S/usr/src/googletest", "-Dgtest_build_tests=ON", &without_cmake(&sandbox)];
    let seen = same_story(&sandbox, |cmake| {
        sandbox.run(cmake, &[&START[..], &settings].concat()).ok();
        let first = [compiles(&sandbox), listed_tests(&sandbox)].concat();
        sandbox.run(cmake, &["build", "-DBUILD_SHARED_LIBS=ON"]).ok();
        [first, compiles(&sandbox), listed_tests(&sandbox)].concat()
    });
    assert!(seen.len() > 200, "{seen:#?}");
    assert!(seen.iter().any(|line| line.contains("-DGTEST_CREATE_SHARED_LIBRARY=1")));
}

#[test]
fn a_tool_on_llvm_builds_installs_and_runs_its_lit_suite() {
    let sandbox = Sandbox::new();
    let (source, llvm) = (fixture("on_llvm"), format!("-DLLVM_DIR={LLVM}/lib/cmake/llvm"));
    let python = format!("-DPython3_EXECUTABLE={}", tool("venv/bin/python3"));
    let modules = without_cmake(&sandbox);
    let seen = same_story(&sandbox, |cmake| {
        sandbox.run(cmake, &[&START[..], &[&source, &llvm, &python, &modules]].concat()).ok();
        let check = sandbox.ninja(&["check-triple"]).ok().stdout;
        let verdicts = check.lines().filter_map(|line| line.split_once(" (")).map(|it| it.0);
        let verdicts = verdicts.filter(|line| line.contains(" :: ")).map(str::to_owned).collect();
        sandbox.run(cmake, &["--install", "build", "--prefix", "prefix"]).ok();
        [compiles(&sandbox), verdicts, tree(&sandbox, "prefix")].concat()
    });
    for expected in ["PASS: triple :: normal.txt", "XFAIL: triple :: wrong.txt", "bin/triple"] {
        assert!(seen.iter().any(|line| line == expected), "{expected} is not in {seen:#?}");
    }
}

#[test]
fn idioms_give_the_same_programs_as_options_change() {
    let sandbox = Sandbox::new();
    let source = fixture("idioms");
    let seen = same_story(&sandbox, |cmake| {
        let mut printed = Vec::new();
        for change in ["-DUSE_FAST=ON", "-DUSE_FAST=OFF", "-DCMAKE_BUILD_TYPE=Debug"] {
            sandbox.run(cmake, &["-GNinja", "-B", "build", &source, change]).ok();
            sandbox.ninja(&[]).ok();
            printed.push(sandbox.run(sandbox.path("build/late/report"), &[]).ok().stdout);
        }
        printed
    });
    let expected = [
        "early fast=1 extra launched optimized asserts",
        "early fast=0 launched optimized asserts",
        "early fast=0 launched asserts",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn runtime_dependencies_are_installed_beside_their_user() {
    let project = r#"
        cmake_minimum_required(VERSION 3.21)
        project(p C)
        find_package(ZLIB REQUIRED)
        add_library(own SHARED own.c)
        target_link_libraries(own PRIVATE ZLIB::ZLIB)
        add_executable(app app.c)
        target_link_libraries(app own ZLIB::ZLIB)
        install(TARGETS app RUNTIME_DEPENDENCIES PRE_EXCLUDE_REGEXES "^libc\\." ^ld-
          LIBRARY DESTINATION with-app)
        install(TARGETS own TARGETS app RUNTIME_DEPENDENCY_SET needs)
        install(FILES own.c FILES app.c DESTINATION sources)
        install(RUNTIME_DEPENDENCY_SET needs DESTINATION apart
          POST_EXCLUDE_REGEXES . POST_INCLUDE_REGEXES libz)
    "#;
    let sandbox = Sandbox::with(&[
        ("CMakeLists.txt", project),
        ("own.c", "int zlibVersion(void); int own(void) { return zlibVersion(); }"),
        ("app.c", "int own(void), zlibVersion(void); int main() { return own() + zlibVersion(); }"),
    ]);
    let seen = same_story(&sandbox, |cmake| {
        sandbox.run(cmake, &["-GNinja", "-B", "build"]).ok();
        sandbox.ninja(&[]).ok();
        sandbox.run(cmake, &["--install", "build", "--prefix", "prefix"]).ok();
        tree(&sandbox, "prefix")
    });
    assert!(seen.iter().any(|line| line.starts_with("with-app/libz.so.1 libz")), "{seen:#?}");
}

#[test]
fn an_installed_cpack_makes_the_package() {
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(p VERSION 2.1 LANGUAGES NONE)\n\
                   install(FILES CMakeLists.txt DESTINATION share)\nset(CPACK_GENERATOR TGZ)\n\
                   include(CPack)\n";
    let sandbox = Sandbox::with(&[("CMakeLists.txt", project)]);
    sandbox.offconf(&["configure"]).ok().never_says("no packages are made");
    sandbox.ninja(&["package"]).ok();
    sandbox.run("tar", &["tf", "build/p-2.1-Linux.tar.gz"]).ok().says("share/CMakeLists.txt");
}
