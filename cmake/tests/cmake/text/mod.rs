//! The commands that compute on text, held against real CMake.

mod arguments;
mod json;
mod lists;
mod math;
mod paths;
mod regex;
mod strings;
mod templates;

use fastrand::Rng;

use crate::peers;

/// Shows a variable on one line, whatever it holds.
const SHOW: &str = r#"
function(show)
  set(line "")
  foreach(name IN LISTS ARGN)
    if(DEFINED ${name})
      string(REPLACE "\n" "\\n" text "${${name}}")
      string(APPEND line " ${name}=<${text}>")
    endif()
  endforeach()
  message("${line}")
endfunction()
"#;

/// Runs each case in a scope of its own, and compares what it prints and the variable `o`.
fn agree<Case: AsRef<str>>(cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<Case> = cases.into_iter().collect();
    let mut script = SHOW.to_owned();
    for case in &cases {
        script += &format!("block()\n{}\nshow(o)\nendblock()\nmessage(=====)\n", case.as_ref());
    }
    let (theirs, ours) = peers::both(script.as_bytes());
    let outputs = ours.stderr.split("=====\n").zip(theirs.stderr.split("=====\n"));
    let differences: Vec<String> = (cases.iter().zip(outputs))
        .filter(|(_, (ours, theirs))| ours != theirs)
        .map(|(case, (ours, theirs))| format!("{}\n ours: {ours}CMake: {theirs}", case.as_ref()))
        .take(10)
        .collect();
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
    assert_eq!((ours.code, theirs.code), (0, 0));
}

/// Each case must be an error, here and in CMake.
fn both_refuse<Case: AsRef<str>>(cases: impl IntoIterator<Item = Case>) {
    for case in cases {
        let (theirs, ours) = peers::both(case.as_ref().as_bytes());
        assert!(ours.code != 0 && ours.code == theirs.code, "{}\n{}", case.as_ref(), ours.stderr);
    }
}

/// The cases of a text that has one on each line, with ` && ` for a line break.
fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(|line| line.replace(" && ", "\n"))
}

/// Made-up cases, the same in each run unless `OFFCONF_SEED` asks for others.
fn generate(count: usize, mut case: impl FnMut(&mut Rng) -> String) -> Vec<String> {
    let seed = std::env::var("OFFCONF_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| case(&mut rng)).collect()
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Up to `most` pieces, one after another.
fn mix(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// An argument that stands for exactly this text.
fn literal(text: &str) -> String {
    format!("[==[\n{text}]==]")
}

/// The error of a script that only offconf runs.
fn error_of(script: &str) -> String {
    offconf_cmake::testing::run(script).expect_err(script).to_string()
}
