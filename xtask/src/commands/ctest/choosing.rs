//! The tests that CTest's flags choose.

use std::collections::HashSet;

use camino::Utf8Path;
use offconf_cmake::regex::Regex;

use super::args::Args;
use crate::cmake;
use crate::error::{Error, Result};
use crate::runner::plain::{self, FixtureLimits, History, Test};

/// What `-I` says.
struct Numbers {
    start: usize,
    end: usize,
    stride: usize,
    others: Vec<usize>,
}

/// Says for each test whether it is to run.
pub fn choose(args: &Args, tests: &[Test], history: &History) -> Result<Vec<bool>> {
    let flags = match history.last_failed().filter(|_| args.rerun_failed) {
        Some(failed) => tests.iter().map(|test| failed.contains(&test.name)).collect(),
        None => by_filters(args, tests)?,
    };
    let any = &args.fixture_exclude_any;
    let limits = FixtureLimits {
        setups: patterns(any.iter().chain(&args.fixture_exclude_setup))?,
        cleanups: patterns(any.iter().chain(&args.fixture_exclude_cleanup))?,
    };
    Ok(plain::with_fixtures(tests, flags, &limits))
}

fn by_filters(args: &Args, tests: &[Test]) -> Result<Vec<bool>> {
    let (wanted, unwanted) = (patterns(&args.tests_regex)?, patterns(&args.exclude_regex)?);
    let (labels, unwanted_labels) = (patterns(&args.label_regex)?, patterns(&args.label_exclude)?);
    let listed = args.tests_from_file.as_deref().map(lines).transpose()?;
    let unlisted = args.exclude_from_file.as_deref().map(lines).transpose()?.unwrap_or_default();
    let has_all = |test: &Test, patterns: &[Regex]| {
        patterns.iter().all(|it| test.labels.iter().any(|label| it.is_match(label.as_bytes())))
    };
    let is_wanted = |test: &Test| {
        wanted.iter().all(|pattern| pattern.is_match(test.name.as_bytes()))
            && !unwanted.iter().any(|pattern| pattern.is_match(test.name.as_bytes()))
            && has_all(test, &labels)
            && (unwanted_labels.is_empty() || !has_all(test, &unwanted_labels))
            && listed.as_ref().is_none_or(|names| names.contains(&test.name))
            && !unlisted.contains(&test.name)
    };
    let mut flags: Vec<_> = tests.iter().map(is_wanted).collect();
    let Some(text) = &args.tests_information else { return Ok(flags) };
    let numbers = Numbers::parse(text)?;
    if args.union.as_ref().is_some_and(|value| !cmake::is_off(value)) {
        flags.iter_mut().zip(1..).for_each(|(flag, number)| *flag |= numbers.has(number));
    } else {
        // They count among the tests that the other flags leave.
        let left = flags.iter_mut().filter(|flag| **flag);
        left.zip(1..).for_each(|(flag, number)| *flag = numbers.has(number));
    }
    Ok(flags)
}

/// An empty one is as good as none.
fn patterns<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Vec<Regex>> {
    texts.into_iter().filter(|text| !text.is_empty()).map(|text| cmake::regex(text)).collect()
}

fn lines(path: &Utf8Path) -> Result<HashSet<String>> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::io("read", path, error))?;
    Ok(text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect())
}

impl Numbers {
    fn parse(given: &str) -> Result<Numbers> {
        let text = std::fs::read_to_string(given).unwrap_or_else(|_| given.to_owned());
        let number = |word: &str| match word.trim() {
            "" => Ok(None),
            word => word.parse().map(Some).map_err(|_| {
                Error::usage(format!("-I {given}: write START,END,STRIDE and further numbers"))
            }),
        };
        let numbers = text.split(',').map(number).collect::<Result<Vec<_>>>()?;
        let at = |position: usize| numbers.get(position).copied().flatten();
        Ok(Numbers {
            start: at(0).unwrap_or(1),
            end: at(1).unwrap_or(usize::MAX),
            stride: at(2).unwrap_or(1).max(1),
            others: numbers.iter().skip(3).flatten().copied().collect(),
        })
    }

    fn has(&self, number: usize) -> bool {
        (self.start..=self.end).contains(&number)
            && (number - self.start).is_multiple_of(self.stride)
            || self.others.contains(&number)
    }
}
