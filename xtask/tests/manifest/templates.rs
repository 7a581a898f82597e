//! Templates give the bytes that CMake's `configure_file` gives.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::tool;
use crate::{MAIN, build, project, run};

const VALUES: &[(&str, &str)] = &[
    ("A", "1"),
    ("B", ""),
    ("C", "A"),
    ("AC", "say \"@A@\" \\n"),
    ("D", "Off"),
    ("E", "x-NOTFOUND"),
    ("F", "0.0"),
    ("G", "notfound"),
    ("a.b-c/d+", "é;list"),
];
const STYLES: &[(&str, &str)] = &[
    ("", ""),
    ("at-only = true,", "@ONLY"),
    ("escape-quotes = true,", "ESCAPE_QUOTES"),
    ("copy-only = true,", "COPYONLY"),
];
const PIECES: &[&[u8]] = &[
    b"#cmakedefine ",
    b"#cmakedefine01 ",
    b"# \tcmakedefine\t",
    b"#  cmakedefine01  ",
    b"#cmakedefine",
    b"A",
    b"B",
    b"D",
    b"E",
    b"F",
    b"G",
    b"UNSET",
    b"@",
    b"@A@",
    b"@AC@",
    b"@a.b-c/d+@",
    b"${A}",
    b"${${C}}",
    b"${A${B}C}",
    b"${@C@}",
    b"${}",
    b"$CACHE{}",
    b"$ ",
    b"}",
    b"\\",
    b"\"",
    b" ",
    b" ",
    b"\n",
    b"\n",
    b"\r\n",
    b"\r\r\n",
    b"\xff",
    "é".as_bytes(),
    b";",
    b"#",
];

#[test]
fn every_style_matches_cmake_on_seeded_templates() {
    let template = prop::collection::vec(prop::sample::select(PIECES), 0..40);
    let mut runner = TestRunner::deterministic();
    let mut inputs: Vec<Vec<u8>> =
        (0..300).map(|_| template.new_tree(&mut runner).unwrap().current().concat()).collect();
    inputs.extend([
        b"".to_vec(),
        b"\n".to_vec(),
        b"\xef\xbb\xbf#cmakedefine B".to_vec(),
        b"\xef\xbb\xbf#cmakedefine A\r\nlast".to_vec(),
    ]);

    let (mut manifest, mut script) = ("[variables]\n".to_owned(), String::new());
    for (name, value) in VALUES {
        writeln!(manifest, "{name:?} = '{value}'").unwrap();
        writeln!(script, "set({name} [=[{value}]=])").unwrap();
    }
    manifest += "[templates]\n";
    let mut outputs = Vec::new();
    for number in 0..inputs.len() {
        for (style, (ours, theirs)) in STYLES.iter().enumerate() {
            let output = format!("{number}-{style}");
            writeln!(manifest, "{output} = {{ {ours} input = 'in/{number}' }}").unwrap();
            writeln!(script, "configure_file(in/{number} cmake/{output} {theirs})").unwrap();
            outputs.push((number, output));
        }
    }
    let script = format!("cmake_minimum_required(VERSION 3.20)\n{script}");
    let sandbox = project(&manifest, &[("script.cmake", &script)]);
    inputs.iter().enumerate().for_each(|(n, bytes)| drop(sandbox.write(&format!("in/{n}"), bytes)));
    sandbox.run(tool("cmake/bin/cmake"), &["-P", "script.cmake"]).ok();
    sandbox.configure(&[]);
    for (number, output) in outputs {
        let [ours, theirs] = ["build", "cmake"].map(|folder| {
            std::fs::read(sandbox.path(folder).join(&output)).unwrap().escape_ascii().to_string()
        });
        assert_eq!(ours, theirs, "{output} from {}", inputs[number].escape_ascii());
    }
}

#[test]
fn what_cmake_refuses_is_refused_at_its_line() {
    for bad in ["${A", "${A B}", "$X{A}", "${1:-x}"] {
        let files =
            [("in", &*format!("fine\n{bad}\n")), ("script.cmake", "configure_file(in out)")];
        let sandbox = project("[templates]\nout = 'in'", &files);
        sandbox.run(tool("cmake/bin/cmake"), &["-P", "script.cmake"]).exits(1);
        sandbox.offconf(&["configure"]).exits(1).says("/in:2:1").says("at-only");
    }
}

#[test]
fn options_lists_and_project_names_reach_a_template() {
    let manifest = r#"version = "1.2.3"
        [options]
        debug = { type = "bool", default = true, aliases = ["DEMO_DEBUG"] }
        parts = { type = "list", default = ["a", "b"] }
        [variables]
        LINES = { items = ["part(${parts})"], join = "\n", case = "upper" }
        [templates]
        out = { input = "in", values = { OWN = "${project.version.minor}-${debug}" } }
        "plain.txt" = { text = "${parts} $${x} @y@" }
    "#;
    let input =
        "@LINES@\n@parts@ @DEMO_DEBUG@ @OWN@ ${PROJECT_VERSION} @CMAKE_BUILD_TYPE@ [@TYPO@]\n";
    let sandbox = project(manifest, &[("in", input)]);
    sandbox.offconf(&["configure", "-Dparts=x;y;z"]).ok().says("nothing defines @TYPO@");
    assert_eq!(
        sandbox.read("build/out"),
        "PART(X)\nPART(Y)\nPART(Z)\nx;y;z ON 2-1 1.2.3 Release []\n"
    );
    assert_eq!(sandbox.read("build/plain.txt"), "x;y;z ${x} @y@");
}

#[test]
fn a_config_header_of_checks_matches_cmakes() {
    let manifest = r#"version = "1.2"
        [checks]
        HAVE_DLFCN_H = { header = "dlfcn.h" }
        HAVE_WINDOWS_H = { header = "windows.h" }
        LONG = { sizeof = "long" }
        NONE = { sizeof = "struct none" }
        [templates]
        out = "in"
    "#;
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(demo VERSION 1.2 LANGUAGES C)\n\
        include(CheckTypeSize)\ninclude(CheckIncludeFile)\n\
        check_include_file(dlfcn.h HAVE_DLFCN_H)\ncheck_include_file(windows.h HAVE_WINDOWS_H)\n\
        check_type_size(long LONG)\ncheck_type_size(\"struct none\" NONE)\nconfigure_file(in out)";
    let input = "#cmakedefine HAVE_DLFCN_H @HAVE_DLFCN_H@\n#cmakedefine01 HAVE_WINDOWS_H\n\
        [@HAVE_WINDOWS_H@] @LONG@ [@NONE@] @HAVE_LONG@ @HAVE_NONE@\n@LONG_CODE@\n@NONE_CODE@\n\
        @demo_VERSION@ @PROJECT_VERSION_MINOR@ [@PROJECT_VERSION_PATCH@] @CMAKE_SOURCE_DIR@\n\
        @CMAKE_SYSTEM_NAME@ @CMAKE_C_COMPILER_ID@ @CMAKE_C_COMPILER_VERSION@ @CMAKE_INSTALL_PREFIX@";
    let sandbox = project(manifest, &[("in", input), ("CMakeLists.txt", lists)]);
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-Bcmake"]).ok();
    sandbox.offconf(&["configure"]).ok().never_says("nothing defines");
    assert_eq!(sandbox.read("build/out"), sandbox.read("cmake/out"));
}

#[test]
fn a_script_stays_executable() {
    let sandbox = project("[templates]\n'bin/name' = { input = 'name.in', at-only = true }", &[]);
    sandbox.script("name.in", "echo @PROJECT_NAME@ ${1:-none}");
    sandbox.configure(&[]);
    run(&sandbox, "name").says("demo none");
}

#[test]
fn each_folder_includes_its_own_config_header() {
    let part = |name: &str| {
        format!(
            "[templates]\n'config.h' = {{ text = '#define WHO \"{name}\"' }}\n\
             [executables.{name}]\nsources = ['${{project.source}}/who.c']\n"
        )
    };
    let source = format!("#include <config.h>\n#pragma message WHO\n{MAIN}");
    let manifest = format!("subfolders = ['a', 'b']\n{}", part("top"));
    let files =
        [("a/offload.toml", &*part("a")), ("b/offload.toml", &part("b")), ("who.c", &source)];
    let sandbox = project(&manifest, &files);
    sandbox.configure(&[]);
    for name in ["a", "b", "top"] {
        sandbox.ninja(&[name]).ok().says(&format!("message: {name}"));
    }
    build(&sandbox, &[]);
}
