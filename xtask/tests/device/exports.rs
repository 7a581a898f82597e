//! Installed package files, as real CMake and real pkg-config read them after the prefix has moved.

use crate::support::{Run, Sandbox, tool};
use crate::{odd_defines, odd_strings, project};

const PREFIX: &str = "préfixe (moved) 日本";

fn install_and_move(sandbox: &Sandbox, options: &[&str]) {
    sandbox.configure(options);
    sandbox.offconf(&["install", "--prefix=first"]).ok();
    std::fs::rename(sandbox.path("first"), sandbox.path(PREFIX)).unwrap();
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
}

fn cmake(sandbox: &Sandbox, languages: &str, body: &str) -> Run {
    let head = format!("cmake_minimum_required(VERSION 3.19)\nproject(user {languages})\n");
    sandbox.write("user/CMakeLists.txt", head + body);
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", sandbox.path(PREFIX));
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-Suser", "-Bused", &prefix])
}

/// What `user/main.c` prints when it is built against a target with CMake, and with pkg-config.
fn consume(sandbox: &Sandbox, library: &str, libdir: &str) -> [String; 2] {
    let body = format!(
        "find_package(demo 1.1 REQUIRED COMPONENTS {library})\nfind_package(demo REQUIRED)\n\
         add_executable(main main.c)\ntarget_link_libraries(main demo::{library})\n"
    );
    cmake(sandbox, "C", &body).ok().never_says("Warning");
    sandbox.run("ninja", &["-Cused"]).ok();
    let with_cmake = sandbox.run(sandbox.path("used/main"), &[]).ok().stdout;

    let libdir = sandbox.path(PREFIX).join(libdir);
    let mut command =
        sandbox.command("pkg-config", &["--cflags", "--libs", &format!("demo-{library}")]);
    let output = command.env("PKG_CONFIG_PATH", libdir.join("pkgconfig")).output().unwrap();
    let flags = shlex::bytes::split(&output.stdout).unwrap();
    let flags: Vec<_> = flags.iter().map(|flag| str::from_utf8(flag).unwrap()).collect();
    sandbox.run("cc", &[&["user/main.c"], &flags[..]].concat()).ok();
    let run = Run::of(sandbox.command(sandbox.path("a.out"), &[]).env("LD_LIBRARY_PATH", libdir));
    [with_cmake, run.ok().stdout]
}

#[test]
fn a_static_library_brings_all_that_it_needs() {
    let manifest = r#"
        [dependencies.m]
        builtin = "m"
        [libraries.api]
        kind = "interface"
        public-includes = ["include"]
        public-defines = ["BASE=100"]
        [libraries.base]
        kind = "shared"
        sources = ["base.c"]
        file-name = "base-2.so"
        [libraries.words]
        sources = ["words.cpp"]
        public-defines = ["HIDDEN"]
        private-links = ["m", "base"]
        install = { export = false }
        [libraries.hooks]
        sources = ["hooks.c"]
        [libraries.top]
        sources = ["top.c"]
        public-flags = ["-include", "stdio.h", "-include", "top.h"]
        links = ["api"]
        private-links = ["words"]
        whole-archives = ["hooks"]
    "#;
    let words = "#include <cmath>\n#include <string>\nextern \"C\" int base();\n\
                 extern \"C\" int words(int n) { return std::to_string(cbrt(n)).size() + base(); }";
    let files = [
        ("include/top.h", "int top(void);"),
        ("base.c", "int base(void) { return 20; }"),
        ("words.cpp", words),
        (
            "hooks.c",
            "int puts(const char *); __attribute__((constructor)) void hook(void) { puts(\"hook\"); }",
        ),
        ("top.c", "int words(int); int top(void) { return words(8); }"),
        ("user/main.c", "#ifndef HIDDEN\nint main(void) { printf(\"%d\", BASE + top()); }\n#endif"),
    ];
    let sandbox = project(manifest, &files);
    install_and_move(&sandbox, &["-Dlibdir=lib/x86_64-linux-gnu"]);
    assert_eq!(consume(&sandbox, "top", "lib/x86_64-linux-gnu"), ["hook\n128"; 2]);
}

#[test]
fn odd_macros_stay_text() {
    let texts = odd_strings(300);
    let (defines, print) = odd_defines(&texts);
    let manifest = format!("[libraries.odd]\nkind = 'interface'\npublic-defines = {defines}\n");
    let source = format!("#include <stdio.h>\nint main(void) {{ {print} }}");
    let sandbox = project(&manifest, &[("user/main.c", &source)]);
    install_and_move(&sandbox, &[]);
    for (reader, printed) in ["CMake", "pkg-config"].iter().zip(consume(&sandbox, "odd", "lib")) {
        assert_eq!(printed.lines().count(), texts.len());
        printed.lines().zip(&texts).for_each(|(line, text)| assert_eq!(line, text, "{reader}"));
    }
}

#[test]
fn cmake_gives_each_language_its_own_flags() {
    let manifest = r#"
        [libraries."é api"]
        kind = "interface"
        public-c-flags = ["-DVALUE=(2>1,3)"]
        public-cxx-flags = ["-include", "missing.h"]
    "#;
    let sandbox = project(manifest, &[("user/main.c", "int main(void) { return VALUE; }")]);
    install_and_move(&sandbox, &[]);
    let body =
        "find_package(demo)\nadd_executable(main main.c)\ntarget_link_libraries(main demo::__api)";
    cmake(&sandbox, "C", body).ok();
    sandbox.run("ninja", &["-Cused"]).ok();
    sandbox.run(sandbox.path("used/main"), &[]).exits(3);
}

#[test]
fn versions_and_components_are_judged() {
    let requests = [
        "1",
        "1.2",
        "1.2.3 EXACT",
        "1.2 EXACT",
        "1.3",
        "0.9",
        "0.9...<2",
        "1...<1.2.3",
        "COMPONENTS b",
    ];
    let ask = |request| {
        let words: &str = request;
        format!("find_package(Demo {words} QUIET)\nstring(APPEND all ${{Demo_FOUND}})\n")
    };
    let body =
        requests.map(ask).concat() + "string(REPLACE FALSE 0 all ${all})\nmessage(found=${all})";
    for (rule, found) in [
        ("same-major", "111000100"),
        ("same-minor", "011000100"),
        ("any-newer", "111001100"),
        ("exact", "001000100"),
    ] {
        let manifest = format!(
            "[libraries.a]\nkind = 'interface'\n[install]\npackage = 'Demo'\ncompatibility = '{rule}'"
        );
        let sandbox = project(&manifest, &[]);
        install_and_move(&sandbox, &[]);
        cmake(&sandbox, "NONE", &body).ok().says(&format!("found={found}\n"));
    }
}
