//! Each value is worked out when it is first asked for, and no sooner.

use super::{Project, target};
use crate::manifest::Text;

#[test]
fn nothing_is_asked_that_no_branch_in_force_names() {
    let project = Project::with(&[]);
    let manifest = "[checks]\nA.header = 'a.h'\n[dependencies]\nz.library = 'z'\n[libraries.a]\n\
                    flags = [{ when = 'false && A', then = '${target.cpu}${dependencies.z}' }]";
    project.read(manifest).unwrap();
    assert_eq!(*project.machine.asked.borrow(), [""; 0]);
}

#[test]
fn checks_that_are_ready_are_asked_together_and_once() {
    let project = Project::with(&[]);
    let manifest = "[dependencies]\nz.library = 'z'\nlate = { library = 'l', when = 'A' }\n\
        [checks]\nC = { header = 'c.h', when = 'A' }\nA.header = 'a.h'\n\
        noB = { header = 'b.h', dependencies = ['z'] }\nD = { header = 'd.h', when = '!noB' }\n\
        E = { header = 'e.h', when = 'noB' }";
    assert_eq!(project.value(manifest, "${C}${A}${noB}${D}[${E}]${C}"), "1101[]1");
    assert_eq!(*project.machine.asked.borrow(), ["z", "A noB", "C D"]);
}

#[test]
fn a_cycle_is_named_by_its_path() {
    let project = Project::with(&[("sub/offload.toml", "variables.S = true")]);
    let plugin = "[plugins.a]\nbackend = 'host'\nsources = ['a.c']\n";
    let cases = [
        ("[variables]\nA = '${B}'\nB = '${C}'\nC = '${B}'", "B -> C -> B"),
        ("[variables]\nV = '${C}'\n[checks]\nC.sizeof = '${V}'", "V -> C -> V"),
        (
            "[dependencies]\nz = { library = 'z', when = 'C' }\n[checks]\nC = { header = 'z.h', dependencies = ['z'] }",
            "C -> dependencies.z -> C",
        ),
        ("version = '${project.version.major}'", "project.version -> project.version"),
        ("subfolders = [{ when = 'S', then = 'sub' }]", "S -> S"),
        (&format!("{plugin}when = '!plugins.a'"), "plugins.a -> plugins.a"),
        (
            &format!("{plugin}output-name = {{ when = 'plugins.a', then = 'x', else = 'y' }}"),
            "circular",
        ),
    ];
    cases.iter().for_each(|(manifest, path)| project.refuses(manifest, path));
}

#[test]
fn a_branch_not_taken_closes_no_cycle() {
    let manifest = "[variables]\nON = true\nA = { when = 'ON', then = '${B}', else = 1 }\n\
                    B = { when = '!ON && A', then = '${A}', else = 2 }";
    assert_eq!(Project::with(&[]).value(manifest, "${A}"), "2");
}

#[test]
fn a_subfolder_may_rest_on_a_check_of_its_sibling() {
    let files = [
        ("one/offload.toml", "variables.V = 'one'"),
        ("two/offload.toml", "checks.C.header = 'c.h'"),
    ];
    let manifest = "subfolders = [{ when = 'C', then = 'one' }, 'two']";
    assert_eq!(Project::with(&files).value(manifest, "${V}"), "one");
}

#[test]
fn what_rests_on_a_decision_counts_while_it_is_made() {
    let manifest =
        "[executables.app]\nwhen = 'cuda.found'\nsources = ['k.cu']\ndefines = ['${built.archs}']";
    let read = Project::with(&[]).read(manifest).unwrap();
    assert_eq!(target(&read, "app").private.defines, ["sm_80"]);
}

#[test]
fn a_dependency_that_rests_on_a_decision_is_not_looked_for_to_make_it() {
    let project = Project::with(&[]);
    let manifest =
        "[dependencies]\nz.library = 'z'\nblas = { library = 'blas', when = 'cuda.found' }";
    assert_eq!(project.value(manifest, "${dependencies.blas}"), "0");
    assert_eq!(*project.machine.asked.borrow(), ["z"]);
}

#[test]
fn a_plugin_may_rest_on_another_and_on_its_own_decision() {
    let manifest = "[plugins]\n\
        needy = { backend = 'host', sources = ['a.c'], when = 'plugins.none' }\n\
        none = { backend = 'cuda', sources = ['a.c'] }\n\
        spare = { backend = 'host', sources = ['a.c'], when = '!plugins.needy', if = [\
          { when = 'plugins.spare', defines = ['WITH_${built.plugins}'] }] }";
    let read = Project::with(&[]).read(manifest).unwrap();
    assert_eq!(target(&read, "spare").private.defines, ["WITH_spare"]);
}

#[test]
fn a_flag_never_loses_its_architectures_in_silence() {
    let project = Project::with(&[]);
    let with = |flags: &str| {
        format!("[variables]\nL = ['${{built.archs}}']\n[libraries.a]\nflags = [{flags}]")
    };
    for flag in
        ["'--offload-arch=${built.archs}'", "'-march=${built.archs}'", "'--offload-arch=${L}'"]
    {
        project.refuses(&with(flag), "list of architectures is empty");
    }
    let optional = "'-DHAVE_${built.archs}', { when = 'L', then = '--offload-arch=${L}' }";
    assert_eq!(target(&project.read(&with(optional)).unwrap(), "a").private.flags, [""; 0]);
}

#[test]
fn a_shared_library_that_lacks_a_link_refuses_undefined_symbols() {
    let manifest = "[dependencies]\nnolib = { library = 'x', required = false }\nz.library = 'z'\n\
        [libraries]\noff.when = false\narchive.private-links = ['nolib']\n\
        above = { kind = 'shared', private-links = ['archive'] }\n\
        beyond = { kind = 'shared', links = ['above', 'z'] }\n\
        direct = { kind = 'shared', links = ['off'] }\n\
        lenient = { kind = 'shared', links = ['nolib'], no-undefined = false }";
    let read = Project::with(&[]).read(manifest).unwrap();
    let strict = read.targets.iter().filter(|target| target.settings.no_undefined);
    assert_eq!(strict.map(|target| target.name.as_str()).collect::<Vec<_>>(), ["above", "direct"]);
    let is_named = |warning: &String| warning.starts_with("`archive` is linked without `nolib`");
    assert!(read.warnings.len() == 1 && is_named(&read.warnings[0]), "{:?}", read.warnings);
}

#[test]
fn the_arguments_of_a_generator_name_its_own_files() {
    let project = Project::with(&[]);
    let manifest = "[dependencies]\nsh.program = 'sh'\n[generators.g]\nprogram = 'sh'\n\
        inputs = ['*.c']\noutputs = ['o']\nargs = ['${inputs}=${outputs}', '-d${depfile}', '$${inputs}']";
    let top = project.path();
    let expected = [
        format!("{top}/a.c={top}/build/o"),
        format!("{top}/b.c={top}/build/o"),
        "${inputs}".into(),
    ];
    assert_eq!(project.read(manifest).unwrap().generators[0].args, expected);
}

#[test]
fn settings_for_a_file_that_is_never_a_source_are_refused() {
    let project = Project::with(&[]);
    let with = |sources: &str, named: &str| {
        format!("[libraries.a]\nsources = [{sources}]\nper-file = [{{ sources = [{named}] }}]")
    };
    project.refuses(&with("'a.c'", "'a.c', 'b.c'"), "names none of the target's sources");
    project.read(&with("'a.c'", "'*.c'")).unwrap();
    project.read(&with("'a.c', { when = false, then = 'b.c' }", "'b.c'")).unwrap();
}

#[test]
fn an_exclusion_takes_out_only_what_comes_before_it() {
    let manifest = "[libraries.a]\nsources = ['*.c', 'k.cu', '!?.c', 'a.c', 'k.cu', '!gone*']";
    let read = Project::with(&[]).read(manifest).unwrap();
    assert_eq!(read.sources().map(Text::as_str).collect::<Vec<_>>(), ["k.cu", "a.c"]);
}

#[test]
fn a_template_leaves_nothing_empty_or_garbled_in_silence() {
    let project = Project::with(&[]);
    let manifest = "[variables]\nA = 1\n[templates]\nout = 'in'";
    let cases: [(&[u8], &str); 5] = [
        (b"\n${TYPO}\n", "nothing defines `${TYPO}`"),
        (b"\n${TYPO}\n", "/in:2:"),
        (b"$ENV{HOME}\n", "use an option"),
        (b"#cmakedefine A\r#cmakedefine B\r", "(CR)"),
        (b"\xff\xfe@\0A\0@\0", "UTF-16"),
    ];
    for (template, part) in cases {
        project.write("in", template);
        project.refuses(manifest, part);
    }
    project.write("in", b"#cmakedefine B ${B}\r\n${A} caf\xe9 @TYPO@");
    let read = project.read(manifest).unwrap();
    assert_eq!(read.templates[0].content, b"/* #undef B */\n1 caf\xe9 \n");
    assert_eq!(read.warnings, ["out: nothing defines @TYPO@, so left empty"]);
}
