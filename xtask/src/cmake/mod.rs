//! The subset of CMake's language that cache scripts and toolchain files use. Whatever lies outside
//! it is an error at its line. No script can run a program or write a file.

mod commands;
mod condition;
mod control;
mod expand;
mod lists;
mod paths;
mod strings;
mod syntax;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;

pub use self::syntax::{Call, parse};
pub use self::values::{is_not_found, is_off, items, regex, truth};
use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

/// The limit on blocks, includes, parentheses and references within each other.
const MOST_NESTED: usize = 64;
/// The limit on the text that one run handles, where each command counts as `COMMAND_COST`.
const MOST_WORK: usize = 32 << 20;
const COMMAND_COST: usize = 256;
const LONGEST_VALUE: usize = 1 << 20;

/// The release whose behaviour the subset has.
pub const VERSION: &str = "3.25.0";

/// What a script starts from.
pub struct Start<'a> {
    pub source: &'a Utf8Path,
    pub build: &'a Utf8Path,
    /// The cache entries that exist already.
    pub cache: BTreeMap<String, String>,
}

/// What a script left behind.
#[derive(Debug, Default)]
pub struct Effects {
    pub variables: BTreeMap<String, Assignment>,
    /// The cache entries that it added or forced.
    pub cache: BTreeMap<String, Assignment>,
    pub uncached: BTreeSet<String>,
    /// A variable that it unset is empty.
    pub environment: BTreeMap<String, Assignment>,
    /// Every variable that it looked at.
    pub read: BTreeSet<String>,
    /// Those of them that it looked at before setting them.
    pub inherited: BTreeSet<String>,
    pub messages: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Assignment {
    pub value: String,
    pub place: Place,
}

struct Script<'a> {
    host: &'a Host,
    start: Start<'a>,
    effects: Effects,
    /// The command being run.
    place: Place,
    guarded: BTreeSet<Utf8PathBuf>,
    depth: usize,
    work: usize,
}

/// Runs the script at the absolute `path`.
pub fn run(host: &Host, path: &Utf8Path, start: Start) -> Result<Effects> {
    let file = SourceFile::read(host, path).map_err(Error::new)?;
    let mut script = Script {
        host,
        start,
        effects: Effects::default(),
        place: Place::new(&file, 0..0),
        guarded: BTreeSet::new(),
        depth: 0,
        work: 0,
    };
    script.run_file(&file)?;
    Ok(script.effects)
}

impl Script<'_> {
    fn get(&mut self, name: &str) -> Option<String> {
        self.effects.read.insert(name.to_owned());
        let variable = self.effects.variables.get(name).map(|variable| variable.value.clone());
        let value = variable.or_else(|| self.cached(name)).or_else(|| self.predefined(name))?;
        self.work += value.len();
        Some(value)
    }

    fn cached(&mut self, name: &str) -> Option<String> {
        self.effects.read.insert(name.to_owned());
        if let Some(entry) = self.effects.cache.get(name) {
            return Some(entry.value.clone());
        }
        self.effects.inherited.insert(name.to_owned());
        self.start.cache.get(name).cloned()
    }

    fn environment_variable(&self, name: &str) -> Option<String> {
        match self.effects.environment.get(name) {
            Some(variable) => Some(variable.value.clone()).filter(|value| !value.is_empty()),
            None => self.host.var(name),
        }
    }

    fn predefined(&self, name: &str) -> Option<String> {
        let value = match name {
            "CMAKE_CURRENT_LIST_FILE" => self.place.file.path.as_str(),
            "CMAKE_CURRENT_LIST_DIR" => self.place.file.folder().as_str(),
            "CMAKE_SOURCE_DIR" | "CMAKE_CURRENT_SOURCE_DIR" | "PROJECT_SOURCE_DIR" => {
                self.start.source.as_str()
            }
            "CMAKE_BINARY_DIR" | "CMAKE_CURRENT_BINARY_DIR" | "PROJECT_BINARY_DIR" => {
                self.start.build.as_str()
            }
            "CMAKE_HOST_SYSTEM_NAME" => "Linux",
            "CMAKE_HOST_SYSTEM_PROCESSOR" => {
                return Some(rustix::system::uname().machine().to_string_lossy().into_owned());
            }
            "CMAKE_HOST_UNIX" | "CMAKE_HOST_LINUX" | "UNIX" => "1",
            "CMAKE_GENERATOR" => "Ninja",
            "CMAKE_VERSION" => VERSION,
            "CMAKE_MAJOR_VERSION" => VERSION.split('.').next()?,
            "CMAKE_MINOR_VERSION" => VERSION.split('.').nth(1)?,
            _ => return None,
        };
        Some(value.to_owned())
    }

    fn assignment(&mut self, value: String) -> Result<Assignment> {
        check_length(value.len())?;
        self.spend(value.len())?;
        Ok(Assignment { value, place: self.place.clone() })
    }

    fn set(&mut self, name: &str, value: impl Into<String>) -> Result<()> {
        let assignment = self.assignment(value.into())?;
        self.effects.variables.insert(name.to_owned(), assignment);
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > MOST_WORK {
            return Err(Error::new("the script runs too long").help("look for a runaway loop"));
        }
        Ok(())
    }
}

fn check_length(length: usize) -> Result<()> {
    if length > LONGEST_VALUE {
        return Err(Error::new(format!("a value is longer than {} MiB", LONGEST_VALUE >> 20)));
    }
    Ok(())
}

/// The name in `ENV{name}` or `CACHE{name}`.
fn within<'a>(kind: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(kind)?.strip_prefix('{')?.strip_suffix('}')
}

fn outside(what: &str) -> Error {
    Error::new(format!("{what} is outside the subset of CMake that offconf reads")).help(
        "docs/from-cmake.md lists the subset; work the value out beforehand and pass it with -D",
    )
}
