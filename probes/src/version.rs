//! Versions as tools print them: `12.4`, `535.104.05`, `19.0.0git`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Compares by its first three numbers, and prints them as they were spelt.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    numbers: semver::Version,
    spelling: String,
}

impl Version {
    pub fn new(major: u64, minor: u64) -> Version {
        Version {
            numbers: semver::Version::new(major, minor, 0),
            spelling: format!("{major}.{minor}"),
        }
    }

    /// 12.4 for CUDA's 12040.
    pub(crate) fn of_cuda(number: u64) -> Version {
        Version::new(number / 1000, number % 1000 / 10)
    }

    /// The version at the start of `text`, ignoring whatever follows the numbers.
    pub fn leading(text: &str) -> Option<Version> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let spelling = text[..end].trim_end_matches('.');
        let parts: Vec<u64> = spelling.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
        let part = |index| parts.get(index).copied().unwrap_or(0);
        let numbers = semver::Version::new(part(0), part(1), part(2));
        Some(Version { numbers, spelling: spelling.to_owned() })
    }

    /// The version that follows the first `marker` in `text`.
    pub fn after(marker: &str, text: &str) -> Option<Version> {
        Version::leading(text.split_once(marker)?.1.trim_start())
    }

    /// The first two numbers alone, which name a CUDA release.
    pub fn release(&self) -> Version {
        Version::new(self.major(), self.minor())
    }

    pub fn major(&self) -> u64 {
        self.numbers.major
    }

    pub fn minor(&self) -> u64 {
        self.numbers.minor
    }

    pub fn patch(&self) -> u64 {
        self.numbers.patch
    }
}

/// The first word of a macro's value in a header, without quotes or brackets.
pub fn macro_value<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    header.lines().find_map(|line| {
        let mut words = line.trim_start().strip_prefix('#')?.split_whitespace();
        let (directive, defined, value) = words.next_tuple()?;
        Some(value.trim_matches(['"', '(', ')']))
            .filter(|_| directive == "define" && defined == name)
    })
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Version, String> {
        Version::leading(text.trim())
            .ok_or_else(|| format!("`{text}` is not a version such as 12.4"))
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Version, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> String {
        version.spelling
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Version) -> Ordering {
        self.numbers.cmp(&other.numbers)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Version) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Version) -> bool {
        self.numbers == other.numbers
    }
}

impl Eq for Version {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_that_semver_refuses() {
        let version = |text| Version::leading(text).unwrap();
        assert_eq!(version("535.104.05").to_string(), "535.104.05");
        assert_eq!(version("19.0.0git"), Version::new(19, 0));
        assert_eq!(version("19.1.7-1").cmp(&version("17")), Ordering::Greater);
        assert_eq!(version("12.10").cmp(&version("12.9")), Ordering::Greater);
        assert_eq!(Version::leading("v1"), None);
    }
}
