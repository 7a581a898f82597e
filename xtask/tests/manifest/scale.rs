//! Graphs too deep for recursion and too wide for one command line.

use crate::{MAIN, build, command, flags, project, run};

fn chain(length: usize, keys: &str) -> String {
    let library = |n| format!("l{n} = {{ links = ['l{}'], {keys} }}\n", n + 1);
    let libraries: String = (0..length).map(library).collect();
    format!("[executables.main]\nsources = ['main.c']\nlinks = ['l0']\n[libraries]\n{libraries}")
}

#[test]
fn a_chain_of_ten_thousand_libraries_passes_its_flags_on_once() {
    let manifest = chain(10_000, "public-defines = ['ALL']") + "l10000.public-defines = ['LAST']";
    let sandbox = project(&manifest, &[("main.c", MAIN)]);
    assert_eq!(flags(&sandbox.configure(&[]), "main.c", "-D"), ["ALL", "LAST", "NDEBUG"]);
}

#[test]
fn flags_longer_than_a_command_line_still_compile() {
    let keys = |n| {
        format!("l{n}.public-includes = ['{n}/{}']\nl{n}.kind = 'interface'\n", "x".repeat(200))
    };
    let names: Vec<String> = (0..700).map(|n| format!("l{n}")).collect();
    let manifest = format!(
        "[executables.main]\nsources = ['main.c']\nlinks = {names:?}\n[libraries]\n{}",
        (0..700).map(keys).collect::<String>()
    );
    let sandbox = project(&manifest, &[("main.c", MAIN)]);
    // gcc repeats all its flags in one variable, which has the same limit.
    let plan = build(&sandbox, &["-Dcc=clang-19"]);
    // Linux takes no word longer than this, and Ninja gives the shell a command as one word.
    let length = command(&plan, "main.c").join(" ").len();
    assert!(length > 128 << 10, "{length} bytes");
    sandbox.ninja(&["-t", "commands", "main"]).ok().says(".rsp");
    run(&sandbox, "main");
}

#[test]
fn the_headers_of_many_subfolders_are_named_once() {
    let size = |count: usize| {
        let names: Vec<String> = (0..count).map(|n| format!("s{n}")).collect();
        let sandbox = project(&format!("subfolders = {names:?}"), &[("a.c", "")]);
        for name in names {
            let manifest =
                format!("templates.'{name}.h'.text = ''\nlibraries.{name}.sources = ['../a.c']");
            sandbox.write(&format!("{name}/offload.toml"), manifest);
        }
        sandbox.configure(&[]);
        sandbox.read("build/build.ninja").len()
    };
    let (small, large) = (size(50), size(200));
    assert!(large < 5 * small, "{small} and {large} bytes");
}
