//! Settings that may differ from target to target, given as `[NAME=]VALUE`.

use super::args::Args;
use crate::error::{Error, Result};
use crate::project::suites::Suite;
use crate::runner::Suites;

/// The values that apply, in order: those for all, for the suite's plugin, then for its target.
pub fn values<'a>(
    flag: &str,
    given: &'a [String],
    suites: &Suites,
    suite: &Suite,
) -> Result<Vec<&'a str>> {
    let known = suites.target_names();
    for text in given {
        if let (Some(name), _) = split(text)
            && !known.contains(name)
        {
            let message = format!("{flag} {text}: there is no plugin or test target `{name}`");
            return Err(Error::usage(message).suggest(name, known));
        }
    }
    let mut values = Vec::new();
    let own = suite.plugin.iter().chain([&suite.target]).map(|name| Some(name.as_str()));
    for wanted in [None].into_iter().chain(own) {
        let pairs = given.iter().map(|text| split(text));
        values.extend(pairs.filter(|(name, _)| *name == wanted).map(|(_, value)| value));
    }
    Ok(values)
}

/// Whether some setting names the suite's plugin or target.
pub fn singles_out(args: &Args, suite: &Suite) -> bool {
    let Args { partition, gres, constraint, time, shards, sbatch, launcher, .. } = args;
    let given = [partition, gres, constraint, time, shards, sbatch, launcher].into_iter().flatten();
    let mut names = given.filter_map(|text| split(text).0);
    names.any(|name| name == suite.target || Some(name) == suite.plugin.as_deref())
}

pub fn words(flag: &str, text: &str) -> Result<Vec<String>> {
    shlex::split(text).ok_or_else(|| Error::usage(format!("{flag} {text}: a quote is not closed")))
}

fn split(text: &str) -> (Option<&str>, &str) {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
            && name.chars().all(|one| one.is_alphanumeric() || "_.+-".contains(one))
    };
    match text.split_once('=') {
        Some((name, value)) if is_name(name) => (Some(name), value),
        _ => (None, text),
    }
}
