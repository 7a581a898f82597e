//! Choosing the host compilers.

use crate::support::Sandbox;
use crate::{PROGRAM, commands, programs_started, project};

const BOTH: &str =
    "[executables.a]\nsources = [\"main.c\"]\n[executables.b]\nsources = [\"main.cpp\"]";

fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is missing from:\n{text}");
}

#[test]
fn a_plain_project_preprocesses_once_and_links_nothing() {
    let mut programs = programs_started(&project(PROGRAM));
    programs.sort();
    assert_eq!(programs, ["cc", "cc", "cc1"]);
}

#[test]
fn the_cxx_compiler_is_the_twin_of_the_c_one() {
    let twins = [
        ("clang-19", "/usr/bin/clang++-19 "),
        ("ccache gcc -m64 -std=c11", "/usr/bin/ccache /usr/bin/g++ -m64 -"),
        ("env A=1 clang-19", "/usr/bin/env A=1 /usr/bin/clang++-19 "),
    ];
    for (cc, cxx) in twins {
        let mut sandbox = project(BOTH);
        sandbox.set("CC", cc);
        sandbox.configure(&[]);
        assert_has(&commands(&sandbox).replace('\'', ""), cxx);
        sandbox.ninja(&[]).ok();
    }
}

#[test]
fn scripts_serve_as_compilers_wherever_they_lie() {
    let sandbox = project(BOTH);
    let cc = sandbox.script("Cray é/cc", "exec gcc \"$@\"");
    sandbox.script("Cray é/CC", "exec g++ \"$@\"");
    sandbox.configure(&[&format!("-DCMAKE_C_COMPILER={cc}")]);
    assert_has(&commands(&sandbox), "Cray é/CC'");
    sandbox.ninja(&[]).ok();

    let own = sandbox.script("site-compiler", "exec clang-19 \"$@\"");
    sandbox.configure(&[&format!("-Dcc={own}")]);
    assert_has(&commands(&sandbox), "/usr/lib/llvm-19/bin/clang++ ");
}

#[test]
fn no_cxx_compiler_is_looked_for_without_cxx() {
    let mut sandbox = project(PROGRAM);
    sandbox.set("CXX", "/nowhere/c++");
    sandbox.configure(&[]);
}

#[test]
fn a_project_without_host_code_needs_no_compiler() {
    let mut sandbox = Sandbox::with(&[("suite/a.c", "// RUN: true\n")]);
    sandbox.set("PATH", sandbox.path("suite"));
    sandbox.configure(&["--suite", "suite"]);

    let mut sandbox = project(PROGRAM);
    sandbox.set("PATH", sandbox.root.clone());
    sandbox.offconf(&["configure"]).exits(1).says("no C compiler was found");
}

#[test]
fn a_compiler_that_cannot_build_is_an_error_and_not_a_row_of_noes() {
    let faults = [
        ("CC", "/bin/false", "cannot use the C compiler /bin/false (CC)"),
        ("CC", "/bin/true", "no macros of gcc or clang"),
        ("CC", "ccache no-such-cc", "CC names no-such-cc, which is not on PATH"),
        ("CFLAGS", "-Wbogus", "from CFLAGS"),
        ("CFLAGS", "-include nothing.h", "nothing.h"),
        ("CFLAGS", "-Wa,--bogus", "cannot build a C program"),
        ("CFLAGS", "-nostdinc", "cannot build a C program"),
        ("LDFLAGS", "-lnothing", "from LDFLAGS"),
    ];
    for manifest in [PROGRAM, "[checks]\nA = { header = \"stdio.h\" }\nB = { flag = \"-Wall\" }"] {
        for (variable, value, said) in faults {
            let mut sandbox = project(manifest);
            sandbox.set(variable, value);
            sandbox.offconf(&["configure"]).exits(1).says(said);
        }
    }
}

#[test]
fn a_new_assembler_or_linker_rebuilds_what_it_made() {
    let mut sandbox = project(PROGRAM);
    let install = |name: &str, note: &str| {
        sandbox.script(
            &format!("../binutils/{name}"),
            &format!("# {note}\nexec /usr/bin/{name} \"$@\""),
        )
    };
    install("as", "old");
    let folder = install("ld", "old").parent().unwrap().canonicalize_utf8().unwrap();
    sandbox.prepend_path(&folder);
    sandbox.configure(&[]);
    sandbox.ninja(&[]).ok();
    let rebuild = |name: &str| {
        sandbox.script(&format!("../binutils/{name}"), &format!("exec /usr/bin/{name} \"$@\""));
        sandbox.ninja(&["-v"]).ok()
    };
    rebuild("ld").says("bin/main").never_says("-c ");
    rebuild("as").says("-c ");
}
