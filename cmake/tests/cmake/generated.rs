//! Random scripts and random bytes. `OFFCONF_ROUNDS` multiplies how many there are, and
//! `OFFCONF_SEED` picks others.

use fastrand::Rng;
use offconf_cmake::output::Capture;
use offconf_cmake::{Interpreter, Start, syntax};

use crate::generator::{Generator, PRELUDE};
use crate::peers::{both, ours, same_as_cmake};

/// A generator of numbers for each round.
fn rounds() -> impl Iterator<Item = Rng> {
    let setting = |name| std::env::var(name).map_or(1, |text| text.parse::<u64>().unwrap());
    let first = setting("OFFCONF_SEED");
    (first..first + setting("OFFCONF_ROUNDS")).map(Rng::with_seed)
}

/// Starting CMake costs more than a case does, so the cases that work here share one run.
/// Of those that fail here, the first few are run alone, to see that CMake refuses them too.
fn compare(prelude: &str, cases: impl Iterator<Item = String>) -> usize {
    let script = |cases: &[String]| format!("{prelude}{}", cases.concat());
    let (working, failing): (Vec<_>, Vec<_>) =
        cases.partition(|case| ours(format!("{prelude}{case}").as_bytes()).code == 0);
    let (real, here) = both(script(&working).as_bytes());
    let differs = real != here;
    let suspects = if differs { &working[..] } else { &[] };
    for case in suspects.iter().chain(failing.iter().take(25)) {
        same_as_cmake(script(std::slice::from_ref(case)));
    }
    assert!(!differs, "the cases differ only when they run together:\n{}", script(&working));
    working.len()
}

#[test]
fn random_scripts_do_what_they_do_in_cmake() {
    for random in rounds() {
        let mut generator = Generator(random);
        let working = compare(PRELUDE, (0..300).map(|_| generator.case()));
        assert!(working > 75, "only {working} cases ran to their end");
    }
}

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "a", "b", "a", " ", " ", " ", "\"", "\"", "\"a\"", "(", ")", "()", "[", "]", "[[", "]]", "[=[", "]=]", "=",
    "#", "#[[", "\\", "\\\\", "\\n", "\n", "\r\n", "\r", "\t", ";", "$", "${a}", "${", "}", "$(a)",
    "$ENV{", "@", "é",
];

fn soup(random: &mut Rng, most: usize) -> String {
    (0..random.usize(1..most)).map(|_| TOKENS[random.usize(..TOKENS.len())]).collect()
}

#[test]
fn random_arguments_are_read_as_cmake_reads_them() {
    let prelude = "set(a \"x;y\")\nfunction(f)\nmessage(STATUS \"${ARGC}|${ARGV0}|${ARGV}\")\nendfunction()\n";
    for mut random in rounds() {
        let working = compare(prelude, (0..600).map(|_| format!("f({})\n", soup(&mut random, 8))));
        assert!(working > 100, "only {working} cases could be read");
    }
}

#[test]
fn damaged_scripts_end_without_a_crash() {
    for random in rounds() {
        let mut generator = Generator(random);
        for _ in 0..500 {
            // A damaged loop could rightly run for ever.
            let mut bytes = generator.case().replace("while", "if").into_bytes();
            let random = &mut generator.0;
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..bytes.len());
                let end = bytes.len().min(start + random.usize(..4));
                let noise =
                    if random.bool() { soup(random, 3).into_bytes() } else { vec![random.u8(..)] };
                bytes.splice(start..end, noise);
            }
            let lines = bytes.split(|byte| *byte == b'\n').count() as u32;
            let Ok(text) = syntax::decode(bytes) else { continue };
            if let Err(error) = syntax::parse(&text) {
                assert!((1..=lines).contains(&error.line), "{error:?} in {text}");
                continue;
            }
            let mut cx =
                Interpreter::new(Start { output: Box::new(Capture::default()), ..Start::script() });
            if let Err(error) = cx.evaluate(&PRELUDE.into()).and_then(|()| cx.evaluate(&text)) {
                assert!(!error.stack.is_empty(), "{error} in {text}");
            }
        }
    }
}
