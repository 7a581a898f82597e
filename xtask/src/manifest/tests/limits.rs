//! Input within the limits is read, however it is shaped, and input past them is refused.
//!
//! The sizes are such that work which grew with their square would hold these tests up for minutes.

use super::{Project, lines, target};

/// `V0` is one byte, and each after it twice the one before.
fn doubling(count: usize) -> String {
    let next = |n| format!("V{} = '${{V{n}}}${{V{n}}}'", n + 1);
    format!("[variables]\nV0 = 'x'\n{}", lines(count, next))
}

#[test]
fn whatever_multiplies_a_small_file_is_refused_at_the_limit() {
    let project =
        Project::with(&[("in", &"@V20@\n".repeat(10_000)), ("blank", &" ".repeat(1 << 20))]);
    let large = doubling(20);
    let cases = [
        doubling(64),
        format!("{large}[libraries.a]\ndefines = [{}]", "'${V20}',".repeat(10_000)),
        format!("{large}[templates]\nout = 'in'"),
        format!(
            "{large}[defaults]\nflags = ['${{V20}}']\n[libraries]\n{}",
            lines(2000, |n| format!("l{n} = {{}}"))
        ),
        format!(
            "[templates]\n{}",
            lines(2000, |n| format!("t{n} = {{ input = 'blank', copy-only = true }}"))
        ),
        format!(
            "[templates.t]\ninput = 'a.c'\n{}",
            lines(12_000, |n| format!("[[templates.t.if]]\nwhen = true\nvalues.V{n} = 1"))
        ),
    ];
    for manifest in cases {
        project.refuses(&manifest, " MiB");
    }
}

#[test]
fn a_file_too_large_to_parse_is_refused_before_it_is() {
    let manifest = format!("[variables]\nV = [{}]", "{},".repeat(500_000));
    Project::with(&[]).refuses(&manifest, "is past the limit of 400000 tables");
}

#[test]
fn depth_is_refused_before_the_stack_runs_out() {
    let project = Project::with(&[]);
    let backwards = lines(5000, |n| format!("V{n} = '${{V{}}}'", n + 1));
    let choices = format!("{}1{}", "{ when = true, then = ".repeat(10_000), " }".repeat(10_000));
    let cases = [
        (format!("[variables]\n{backwards}V5000 = 1"), "chain of more than 100"),
        (format!("[variables]\nV = {choices}"), "recurs"),
        (format!("[libraries.a]\nwhen = '{}true'", "!".repeat(10_000)), "nest only"),
        (format!("[libraries.a]\nsources = ['*{}{}']", "{a,".repeat(900), "}".repeat(900)), "glob"),
        (format!("[templates]\n'{}x'.text = ''", "x/".repeat(10_000)), "at most 4096"),
    ];
    cases.iter().for_each(|(manifest, part)| project.refuses(manifest, part));

    for n in 0..102 {
        project
            .write(&format!("{n}/offload.toml"), format!("project.subfolders = ['../{}']", n + 1));
    }
    project.refuses("subfolders = ['0']", "nest only 100 deep");
}

#[test]
fn a_chain_of_variables_in_order_may_be_of_any_length() {
    let chain = lines(5000, |n| format!("V{} = '${{V{n}}}'", n + 1));
    let manifest = format!("[variables]\nV0 = '${{target.cpu}}'\n{chain}");
    assert_eq!(Project::with(&[]).value(&manifest, "${V5000}"), "x86_64");
}

#[test]
fn long_lists_of_rules_exclusions_and_names_are_read() {
    const COUNT: usize = 10_000;
    let manifest = format!(
        "[libraries.a]\nsources = [{}]\nper-file = [{}]\naliases = [{}]",
        lines(COUNT, |n| format!("'${{build}}/{n}.c', '!{n}.c',")),
        lines(COUNT, |n| format!("{{ sources = ['${{build}}/{n}.c'], language = 'c++' }},")),
        lines(COUNT, |n| format!("'alias{n}',")),
    );
    let read = Project::with(&[]).read(&manifest).unwrap();
    let library = target(&read, "a");
    assert_eq!(library.sources.len(), COUNT);
    assert_eq!(library.rules_for(library.sources[7777].as_str()), [7777]);
}

#[test]
fn thousands_of_mistakes_are_counted_and_not_each_pondered() {
    let project = Project::with(&[]);
    for keys in ["links = ['gone']", "when = 'gone'", "file-name = 'same'", "sorces = []"] {
        let libraries = lines(3000, |n| format!("l{n} = {{ {keys} }}"));
        project.refuses(&format!("[libraries]\n{libraries}"), "\nand 29");
    }
}

#[test]
fn a_cycle_through_ten_thousand_libraries_is_shown_by_its_ends() {
    let chain = lines(10_000, |n| format!("l{n}.links = ['l{}']", n + 1));
    let manifest = format!("[libraries]\n{chain}l10000.links = ['l0']");
    Project::with(&[]).refuses(&manifest, "l7 -> ... -> l10000 -> l0");
}
