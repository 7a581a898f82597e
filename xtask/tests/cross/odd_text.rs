//! Seeded odd text, given to what reads triples, version ranges and commands.

use offconf_probes::Triple;
use offconf_probes::compiler::names;
use offconf_probes::packages::Requirement;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 1000, ..Config::default() })]

    #[test]
    fn a_triple_means_the_same_in_every_spelling_made_of_it(
        text in "(arm64|ppc64le|armv7|i386|riscv64|x|é|)(-(pc|redhat|none)|-| )?(-linux(-(gnu|musl))?)?",
    ) {
        if let Ok(triple) = Triple::parse(&text) {
            for spelling in [triple.canonical(), triple.multiarch(), triple.for_clang(), triple.gnu()] {
                prop_assert_eq!(Triple::parse(&spelling).unwrap().canonical(), triple.canonical());
            }
        }
    }

    #[test]
    fn a_version_range_means_what_it_prints(range in "[<>=!, .0-9é]{0,8}", version in "[0-9.a-]{0,24}") {
        if let Ok(read) = range.parse::<Requirement>() {
            let again: Requirement = read.to_string().parse().unwrap();
            prop_assert_eq!(read.judge(Some(&version)), again.judge(Some(&version)));
        }
    }

    #[test]
    fn the_compiler_is_a_word_of_its_command(words in prop::collection::vec("env|ccache|A=1|-x|gcc|é|", 1..5)) {
        prop_assert!(names::position(&words) < words.len());
    }
}
