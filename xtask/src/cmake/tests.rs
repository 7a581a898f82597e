use offconf_probes::host::Environment;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn run_text(text: &str) -> Result<Effects> {
    let folder = tempfile::tempdir().unwrap();
    let source = Utf8Path::from_path(folder.path()).unwrap();
    let path = source.join("script.cmake");
    std::fs::write(&path, text).unwrap();
    let start = Start { source, build: source, cache: BTreeMap::new() };
    run(&Host::new(Environment::default()), &path, start)
}

#[test]
fn runaway_scripts_stop_at_a_limit() {
    let cases = [
        ("include(${CMAKE_CURRENT_LIST_FILE})".to_owned(), "nest more than 64"),
        ("if(1)\n".repeat(9999), "nest more than 64"),
        (format!("if({}1{})\nendif()", "(".repeat(999), ")".repeat(999)), "nest more than 64"),
        (format!("set(a {})", "${".repeat(999)), "nest more than 64"),
        (
            "set(a x)\nforeach(i RANGE 99)\nset(a ${a}${a})\nendforeach()".into(),
            "longer than 1 MiB",
        ),
        ("foreach(i RANGE 4000000000)\nendforeach()".into(), "runs too long"),
        (
            "foreach(i RANGE 999)\nforeach(j RANGE 999)\nendforeach()\nendforeach()".into(),
            "too long",
        ),
    ];
    for (script, wanted) in cases {
        let error = run_text(&script).unwrap_err().to_string();
        assert!(error.contains(wanted) && error.contains("script.cmake:"), "{error}");
    }
}

const COMMANDS: &str = "set unset list string if elseif else endif foreach endforeach option \
    message get_filename_component find_program file include break return";
const WORDS: &str = r#"a b ${a} ${ } $ENV{a} ENV{a} " "" "é;x" ( ) [[ ]] [=[ # #[[ \ \; ; 0 -1 2 é
    CACHE STRING FORCE APPEND GET INSERT REMOVE_AT SUBSTRING REGEX MATCH REPLACE ([^a]*) \\1
    NOT AND OR MATCHES VERSION_LESS EQUAL DEFINED RANGE IN LISTS DIRECTORY EXT /x/../y"#;

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_script_runs_or_fails_at_a_line(lines in prop::collection::vec(
        (
            prop::sample::select(COMMANDS.split_whitespace().collect::<Vec<_>>()),
            prop::collection::vec(prop::sample::select(WORDS.split_whitespace().collect::<Vec<_>>()), 0..6),
        ),
        1..3,
    )) {
        let lines = lines.iter().map(|(command, words)| format!("{command}({})\n", words.join(" ")));
        if let Err(error) = run_text(&format!("set(a é b)\n{}", lines.collect::<String>())) {
            prop_assert!(error.to_string().contains("script.cmake:"), "{error}");
        }
    }
}
