use fastrand::Rng;
use offconf_cmake::regex::{Anchoring, Regex};

use super::{agree, both_refuse, error_of, generate, lines, literal, mix, pick};

const PIECES: &[&str] = &[
    "a", "a", "b", "b", "c", "ab", ".", "*", "*", "+", "?", "|", "(", "(", ")", ")", "^", "$",
    "[ab]", "[^a]", "[a-c]", "[", "]", "-", "\\", "\\.", "(a|b)", "(a*)", "(ab|a)", "(b?)", ".*",
    "()",
];
const SHOW_GROUPS: &str =
    "show(CMAKE_MATCH_COUNT CMAKE_MATCH_0 CMAKE_MATCH_1 CMAKE_MATCH_2 CMAKE_MATCH_3 CMAKE_MATCH_4)";

fn pattern(rng: &mut Rng, is_valid: bool) -> String {
    let mut patterns = std::iter::repeat_with(|| mix(rng, PIECES, 8));
    patterns.find(|pattern| Regex::new(pattern.as_bytes()).is_ok() == is_valid).unwrap()
}

#[test]
fn generated_patterns_match_as_in_cmake() {
    agree(generate(1500, |rng| {
        let pattern = literal(&pattern(rng, true));
        let longest = if rng.u8(..8) == 0 { 90 } else { 9 };
        let text = literal(&mix(rng, &["a", "a", "b", "b", "c", ".", "-", "]", "\n"], longest));
        let command = match rng.u8(..5) {
            0 => format!("string(REGEX MATCH {pattern} o {text})"),
            1 => format!("string(REGEX MATCHALL {pattern} o {text})"),
            2 => format!("string(REGEX REPLACE {pattern} [[<\\0>]] o {text})"),
            3 => format!("set(o {text} ab)\nlist(TRANSFORM o REPLACE {pattern} X)"),
            _ => format!("if({text} MATCHES {pattern})\nset(o 1)\nendif()"),
        };
        let before = pick(rng, &["", "string(REGEX MATCH \"(x)(y)\" p xy)"]);
        let policy = pick(rng, &["OLD", "NEW"]);
        format!("cmake_policy(SET CMP0186 {policy})\n{before}\n{command}\n{SHOW_GROUPS}")
    }));
}

#[test]
fn malformed_patterns_are_refused_as_in_cmake() {
    let refuse = |pattern: &str| format!("string(REGEX MATCH {} o a)", literal(pattern));
    both_refuse(generate(25, |rng| refuse(&pattern(rng, false))));
    both_refuse(["(a*)*", "(a|)+", "^*", "a**", "[b-a]", "[]", &"(a)".repeat(32)].map(refuse));
    assert!(error_of(&refuse("c++")).contains("cannot follow another (at byte 3)"));
}

#[test]
fn groups_and_replacements() {
    agree(lines(
        r#"
        string(REPEAT "(.)" 31 p) && string(REGEX MATCH "${p}" o "${p}") && show(CMAKE_MATCH_COUNT CMAKE_MATCH_9 CMAKE_MATCH_10)
        string(REGEX REPLACE "(a)|(b)" [[\2\1\n\\&]] o abc)
        string(REGEX REPLACE "(a)" [[\2]] o xyz)
        string(REGEX REPLACE "^.*$" x o a b)
        string(REGEX MATCH "[a-c-e]+[]-a]+[--/]+" o "abcde]^a-./")
        string(REGEX MATCH "[a-ü]+" o "é")
        string(REGEX QUOTE o "a^$.|?*+()[]{}\\-/ #" b)
        "#,
    ));
    both_refuse(lines(
        r#"
        string(REGEX REPLACE "(a)" [[\2]] o a)
        string(REGEX REPLACE a [[\t]] o x)
        string(REGEX REPLACE a [[x\]] o x)
        string(REGEX MATCH a o)
        "#,
    ));
}

/// Each of these takes a plain backtracking search hours, or overflows its stack.
#[test]
fn long_text_takes_linear_time() {
    let text = "a".repeat(100_000);
    for pattern in ["(a+)+[b]", "(a|aa)*[b]", "a.*a.*a.*[b]", "(a|b)*[c]", "x?a*[b]"] {
        assert!(!Regex::new(pattern.as_bytes()).unwrap().is_match(text.as_bytes()), "{pattern}");
    }
    let captures = Regex::new(b"^((a+)+[b]|(a|b)*)$").unwrap().captures(text.as_bytes()).unwrap();
    assert_eq!([1, 2, 3].map(|group| captures.group(group)), [0..100_000, 0..0, 99_999..100_000]);
    let regex = Regex::new(b"a").unwrap();
    assert_eq!(regex.all_captures(text.as_bytes(), Anchoring::TextStart).count(), text.len());
}

/// These searches work long enough to start remembering, and CMake can still finish them.
#[test]
fn remembering_changes_no_match() {
    agree(generate(60, |rng| {
        let slow = pick(rng, &["(a+)+[x]|", "(a|aa|b)*[x]|", "(.*)(.*)(.*)(.*)[x]|"]);
        let pattern = literal(&format!("{slow}{}", pattern(rng, true)));
        let text = format!("{}{}", "a".repeat(15), mix(rng, &["a", "b", "c"], 5));
        format!("string(REGEX MATCH {pattern} o {text})\n{SHOW_GROUPS}")
    }));
}
