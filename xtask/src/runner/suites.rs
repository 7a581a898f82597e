//! The suites of a build directory or a bundle, and those that the user's names choose.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;

use super::results::{Gate, GateState, Results};
use crate::error::{Error, Result, check_format};
use crate::lexical;
use crate::project::suites::{CMAKE_FOLDER, FOLDER, FORMAT, Index, Suite};

/// Their paths are as they were configured; see [`Suites::relocate`].
pub struct Suites {
    /// `<build>/test`, with symlinks resolved.
    pub folder: Utf8PathBuf,
    pub index: Index,
    pub all: Vec<Suite>,
}

pub struct Selection<'a> {
    pub from: &'a Suites,
    pub suites: Vec<&'a Suite>,
    /// Plugins, test targets or suites. With none, all are chosen.
    pub names: Vec<String>,
}

impl Suites {
    /// The folder of a build directory that holds its lit suites, if it has any.
    pub fn folder_in(build: &Utf8Path) -> Utf8PathBuf {
        let is_cmake = build.join(CMAKE_FOLDER).join("index.json").exists();
        build.join(if is_cmake { CMAKE_FOLDER } else { FOLDER })
    }

    pub fn load(folder: &Utf8Path) -> Result<Suites> {
        let folder =
            folder.canonicalize_utf8().map_err(|error| Error::io("open", folder, error))?;
        let index: Index = read(&folder.join("index.json"))?;
        let all = index.suites.iter().map(|id| read(&folder.join(id).join("suite.json")));
        Ok(Suites { all: all.collect::<Result<_>>()?, folder, index })
    }

    /// Where a configured path lies now that its tree may have been moved.
    pub fn relocate(&self, path: &Utf8Path) -> Utf8PathBuf {
        // A root sorts after those that hold it.
        for (root, way) in self.index.roots.iter().rev() {
            if let Ok(rest) = path.strip_prefix(root) {
                let now = lexical::tidy(&self.folder.join(way));
                return if now.exists() { lexical::tidy(&now.join(rest)) } else { path.to_owned() };
            }
        }
        path.to_owned()
    }

    pub fn select(&self, names: &[String]) -> Result<Selection<'_>> {
        let answers = |suite: &Suite, name: &String| *name == suite.name || is_target(suite, name);
        if let Some(name) = names.iter().find(|name| !self.all.iter().any(|it| answers(it, name))) {
            return Err(self.no_such(name));
        }
        if self.all.is_empty() {
            let reasons = self.reasons(&Vec::from_iter(self.index.off.keys()));
            return Err(Error::new(format!("no test target is enabled{reasons}")));
        }
        let is_chosen =
            |suite: &&Suite| names.is_empty() || names.iter().any(|name| answers(suite, name));
        let suites = self.all.iter().filter(is_chosen).collect();
        Ok(Selection { from: self, suites, names: names.to_vec() })
    }

    /// Every plugin and test target, enabled or not.
    pub fn target_names(&self) -> BTreeSet<&str> {
        let configured = self.index.plugins.keys().chain(self.index.off.keys());
        configured.chain(self.all.iter().map(|suite| &suite.target)).map(String::as_str).collect()
    }

    /// A problem for each plugin that the user forced on and that has no test target.
    pub fn forced_in_vain(&self) -> Vec<String> {
        let forced = self.index.untested.iter().filter(|(_, plugin)| plugin.forced);
        forced
            .map(|(name, it)| format!("-Dtests.{name}=on, but it was not run: {}", it.reason))
            .collect()
    }

    fn no_such(&self, name: &String) -> Error {
        let index = &self.index;
        let mut reasons = match index.plugins.get(name) {
            Some(targets) => self.reasons(&Vec::from_iter(targets)),
            None => self.reasons(&[name]),
        };
        for (id, reason) in &index.off_suites {
            if id == name || id.split('/').next() == Some(name) {
                reasons += &format!("\n  {id}: {reason}");
            }
        }
        if !reasons.is_empty() || index.plugins.contains_key(name) {
            return Error::new(format!("`{name}` is not enabled{reasons}"));
        }
        let mut known = self.target_names();
        known.extend(self.all.iter().map(|suite| suite.name.as_str()));
        Error::usage(format!("there is no plugin, test target or suite `{name}`"))
            .suggest(name, known)
    }

    /// A line for each of these targets that is off. A variant is off whenever its base is.
    fn reasons(&self, targets: &[&String]) -> String {
        let mut lines = String::new();
        for target in targets {
            let is_variant = targets.iter().any(|base| target.starts_with(&format!("{base}-")));
            if let (false, Some(reason)) = (is_variant, self.index.off.get(*target)) {
                lines += &format!("\n  {target}: {reason}");
            }
        }
        lines
    }
}

impl Selection<'_> {
    /// Whether the user asked for this target. A suite's name alone asks for none in particular.
    pub fn is_named(&self, suite: &Suite) -> bool {
        self.names.iter().any(|name| is_target(suite, name))
    }

    /// Gives each suite that is off a row, which fails the run if its target was named.
    pub fn add_off_suites(&self, results: &mut Results) {
        let index = &self.from.index;
        for (id, reason) in &index.off_suites {
            let Some((suite, target)) = id.split_once('/') else { continue };
            let fatal = self.names.iter().any(|name| {
                let of_plugin = index.plugins.get(name).into_iter().flatten();
                [name].into_iter().chain(of_plugin).any(|one| one == target)
            });
            if fatal || self.names.is_empty() || self.names.iter().any(|name| name == suite) {
                let gate = Gate { state: GateState::Off, ..Gate::not_run(reason.clone(), fatal) };
                results.add_gate(id.clone(), gate);
            }
        }
    }

    /// A suite with no tests gets a row, and a target that was asked for must have run one.
    /// Neither holds where the user's filters left no test.
    pub fn require_tests(&self, results: &mut Results) {
        let mut suites = self.suites.clone();
        suites.retain(|suite| !results.filtered.contains(&suite.id()));
        for suite in &suites {
            results.add_gate(suite.id(), Gate::default());
        }
        if !results.errors().is_empty() {
            return;
        }
        let ran = results.tests.iter().filter(|test| test.code.ran());
        let ran: BTreeSet<_> = ran.map(|test| test.id.suite_id()).collect();
        let forced = self.suites.iter().filter(|it| it.forced).filter_map(|it| it.plugin.as_ref());
        for name in self.names.iter().chain(forced) {
            let own: Vec<_> = suites.iter().filter(|suite| is_target(suite, name)).collect();
            if !own.is_empty() && !own.iter().any(|suite| ran.contains(&suite.id())) {
                results.add_problem(format!("no test ran for `{name}`"));
            }
        }
    }
}

fn is_target(suite: &Suite, name: &String) -> bool {
    *name == suite.target || Some(name) == suite.plugin.as_ref() || *name == suite.id()
}

fn read<T: DeserializeOwned>(path: &Utf8Path) -> Result<T> {
    let advice = "run `offconf build` on the host that configured it";
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error).help(advice))?;
    let damaged = |error| Error::io("read", path, error).help(advice);
    let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    let format = value["format"].as_u64().unwrap_or(0);
    check_format(path, format, FORMAT)?;
    if format < FORMAT.into() {
        return Err(Error::new(format!("{path} is from an earlier offconf")).help(advice));
    }
    serde_json::from_value(value).map_err(damaged)
}
