//! The versions of a dependency that will do: `3.2`, `>=3.2, <4`, `=19`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::{Verdict, Version};

const OPERATORS: &[(&str, &[Ordering])] = &[
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("==", &[Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    (">", &[Ordering::Greater]),
    ("<", &[Ordering::Less]),
    ("", &[Ordering::Greater, Ordering::Equal]),
];

/// Each bound compares only the numbers that it spells, so `=19` and `<=19` take 19.1.7. A bare
/// version is a minimum. The default takes anything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Requirement {
    bounds: Vec<(&'static [Ordering], Vec<u64>)>,
    spelling: String,
}

impl Requirement {
    pub fn is_any(&self) -> bool {
        self.bounds.is_empty()
    }

    /// Judges a version as a package spells it. One that is unknown meets no bound.
    pub fn judge(&self, version: Option<&str>) -> Verdict<()> {
        if self.is_any() {
            return Ok(());
        }
        let Some(found) = version.and_then(Version::leading) else {
            return Err(format!("its version is unknown, and {self} is needed"));
        };
        let numbers = numbers(&found.to_string()).unwrap_or_default();
        let meets = |(allowed, bound): &(&[Ordering], Vec<u64>)| {
            let padded = numbers.iter().chain(std::iter::repeat(&0));
            allowed.contains(&padded.take(bound.len()).cmp(bound))
        };
        match self.bounds.iter().all(meets) {
            true => Ok(()),
            false => Err(format!("it is version {found}, and {self} is needed")),
        }
    }
}

fn numbers(text: &str) -> Option<Vec<u64>> {
    text.split('.').map(|part| part.parse().ok()).collect()
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Requirement, String> {
        let bound = |part: &str| {
            OPERATORS.iter().find_map(|(operator, allowed)| {
                Some((*allowed, numbers(part.trim().strip_prefix(operator)?.trim())?))
            })
        };
        let bounds = text.split(',').map(bound).collect::<Option<_>>();
        let bounds =
            bounds.ok_or_else(|| format!("`{text}` is not a version range such as `>=3.2, <4`"))?;
        let text = text.trim();
        let is_bare = text.starts_with(|c: char| c.is_ascii_digit());
        Ok(Requirement { bounds, spelling: format!("{}{text}", if is_bare { ">=" } else { "" }) })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_compare_the_numbers_they_spell() {
        let cases = [
            ("3.2", "3.10.1", true),
            ("3.2", "3.1.9", false),
            ("=19", "19.1.7", true),
            (">19", "19.1.7", false),
            (" >= 17 , < 20 ", "19.0.0git", true),
            ("<=18", "19", false),
            (">=1.2.3.4", "1.2.3.5", true),
            ("!=1.2", "1.2.9", false),
            ("1", "unknown", false),
        ];
        for (range, version, is_taken) in cases {
            let verdict = range.parse::<Requirement>().unwrap().judge(Some(version));
            assert_eq!(verdict.is_ok(), is_taken, "{range} of {version}: {verdict:?}");
        }
        for wrong in ["", "~1", "1.x", ">=1,", ">=1 <2"] {
            assert!(wrong.parse::<Requirement>().is_err(), "{wrong}");
        }
    }
}
