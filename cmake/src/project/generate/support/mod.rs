//! What becomes of each command, property, variable, expression, policy and module that CMake documents.
//!
//! `refused.rs` acts on these tables, a test holds them against CMake's manual, and
//! `docs/cmake-support.md` is written from them.

mod language;
mod properties;
mod variables;

pub use self::language::{COMMANDS, EXPRESSIONS, MODULES, POLICIES};
pub use self::properties::{
    CACHE, DIRECTORY, FILE_SET, GLOBAL, INSTALLED_FILE, RULE, SOURCE, TARGET, TEST,
};
pub use self::variables::VARIABLES;

/// A sentence says why, or what to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Implemented,
    /// On a Linux Ninja build.
    NoEffect(&'static str),
    /// offconf behaves in one way, whatever the project says.
    Different(&'static str),
    /// An error at the line that uses it, where it would have an effect.
    Refused(&'static str),
}

/// Each row has names as the manual spells them, between spaces. One `*` in a name stands for any
/// text, and the first row that fits a name counts.
pub struct Table(pub &'static [(Support, &'static str)]);

pub(super) const NO_MODULES: &str = "offconf builds no C++ modules, and so no `import std`. \
    Where the sources have none, leave it unset or turn it off.";

const OTHER_SYSTEMS: Support = Support::NoEffect("They are for other systems or compilers.");
const OTHER_GENERATORS: Support = Support::NoEffect("They are for other generators, or for IDEs.");
const ONLY_MESSAGES: Support = Support::NoEffect("They change only what CMake prints.");
const OF_REFUSED: Support = Support::NoEffect("They adjust only something that is refused.");
const RETIRED: Support = Support::NoEffect("CMake 4 ignores them too.");
const OF_CPACK: Support = Support::NoEffect("Only CPack reads them.");

impl Table {
    pub fn find(&self, name: &str) -> Option<Support> {
        self.entries().find(|(_, pattern)| fits(pattern, name)).map(|(support, _)| support)
    }

    pub fn entries(&self) -> impl Iterator<Item = (Support, &'static str)> {
        let rows = self.0.iter();
        rows.flat_map(|(support, names)| names.split_whitespace().map(|name| (*support, name)))
    }
}

pub fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

/// A variable that only gives a property of targets its first value goes with that property.
pub fn of_variable(name: &str) -> Option<Support> {
    VARIABLES.find(name).or_else(|| TARGET.find(name.strip_prefix("CMAKE_")?))
}
