//! Graphs too deep for recursion and too wide for one command line.

use crate::{MAIN, build, flags, project, run};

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
fn a_cycle_through_ten_thousand_libraries_is_shown_by_its_ends() {
    let manifest = chain(10_000, "kind = 'object'") + "l10000.links = ['l0']";
    let sandbox = project(&manifest, &[("main.c", MAIN)]);
    sandbox.offconf(&["configure"]).exits(1).says("l7 -> ... -> l10000 -> l0");
}

#[test]
fn thousands_of_mistakes_are_counted_and_not_each_pondered() {
    let manifest = chain(10_000, "private-links = ['gone']");
    let sandbox = project(&manifest, &[("main.c", MAIN)]);
    sandbox.offconf(&["configure"]).exits(1).says("and 9961 more problems");
}

#[test]
fn flags_longer_than_a_command_line_still_compile() {
    let keys = |n| {
        format!("l{n}.public-includes = ['{n}/{}']\nl{n}.kind = 'interface'\n", "x".repeat(200))
    };
    let names: Vec<String> = (0..250).map(|n| format!("l{n}")).collect();
    let manifest = format!(
        "[executables.main]\nsources = ['main.c']\nlinks = {names:?}\n[libraries]\n{}",
        (0..250).map(keys).collect::<String>()
    );
    let sandbox = project(&manifest, &[("main.c", MAIN)]);
    build(&sandbox, &[]);
    run(&sandbox, "main");
}
