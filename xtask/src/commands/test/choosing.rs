//! From the user's names and filters to the plain tests and lit suites that are meant.

use std::collections::BTreeSet;

use regex_lite::{Regex, RegexBuilder};

use crate::backends;
use crate::error::{Error, Result};
use crate::runner::remote::Target;
use crate::runner::{Selection, Suites, plain};

#[derive(Debug, clap::Args)]
pub struct Filters {
    /// Leaves out the tests whose name matches
    #[arg(long, value_name = "REGEX")]
    exclude: Option<String>,
    /// Takes only the plain tests that have a label which matches
    #[arg(long, value_name = "REGEX")]
    label: Vec<String>,
}

/// The tests of a build directory or a bundle.
pub struct Available {
    pub lit: Option<Suites>,
    pub plain: Option<plain::Suite>,
}

pub struct Chosen<'a> {
    /// It may hold no suite, and then only tells of those that are off.
    pub lit: Option<Selection<'a>>,
    pub plain: Option<plain::Suite>,
}

impl Available {
    pub fn choose(
        &self,
        names: &[String],
        filter: Option<&str>,
        filters: &Filters,
    ) -> Result<Chosen<'_>> {
        let Some(suite) = &self.plain else {
            if !filters.label.is_empty() {
                return Err(Error::usage("only plain tests have labels, and there are none"));
            }
            let lit = self.lit.as_ref().map(|suites| suites.select(names)).transpose()?;
            return Ok(Chosen { lit, plain: None });
        };
        let (mut for_plain, mut for_lit) = (Vec::new(), Vec::new());
        for name in names {
            let is_for_lit = self.lit.as_ref().is_some_and(|suites| answers_to(suites, name));
            if suite.answers_to(name) {
                for_plain.push(name.clone());
            } else if !is_for_lit {
                return Err(self.no_such(suite, name));
            }
            for_lit.extend(is_for_lit.then(|| name.clone()));
        }
        let mut chosen = Chosen { lit: None, plain: None };
        if names.is_empty() || !for_plain.is_empty() {
            chosen.plain = choose_plain(suite.clone(), &for_plain, filter, filters)?;
        }
        chosen.lit = match self.lit.as_ref().filter(|_| filters.label.is_empty()) {
            Some(from) if names.is_empty() && from.all.is_empty() => {
                Some(Selection { from, suites: Vec::new(), names: Vec::new() })
            }
            Some(from) if names.is_empty() || !for_lit.is_empty() => Some(from.select(&for_lit)?),
            _ => None,
        };
        Ok(chosen)
    }

    /// Every plugin and test target that a setting for other nodes may name.
    pub fn target_names(&self) -> BTreeSet<&str> {
        let mut names = self.lit.as_ref().map(Suites::target_names).unwrap_or_default();
        if let Some(suite) = &self.plain {
            names.extend(backends::NAMES.iter().copied());
            names.extend(suite.options.plugins.keys().map(String::as_str));
        }
        names
    }

    fn no_such(&self, suite: &plain::Suite, name: &str) -> Error {
        if let Some(backend) = suite.backend_named(name) {
            return Error::new(format!("no test ran: none is for the back end {backend}"))
                .help("a test is for one if its programs hold or load that code, or by `backend`");
        }
        let mut known = suite.names();
        known.extend(self.lit.iter().flat_map(Suites::target_names));
        known.extend(self.lit.iter().flat_map(|suites| &suites.all).map(|it| it.name.as_str()));
        Error::usage(format!("there is no back end, plugin, test target, suite or test `{name}`"))
            .suggest(name, known)
    }
}

impl Chosen<'_> {
    pub fn targets(&self) -> Vec<Target> {
        let mut targets = self.plain.as_ref().map(plain::targets).unwrap_or_default();
        if let Some(selection) = &self.lit {
            for suite in &selection.suites {
                let (plugins, slurm) =
                    (Vec::from_iter(suite.plugin.clone()), &selection.from.index.slurm);
                targets.push(Target::new(&suite.target, plugins, suite.needs_gpu(), slurm));
            }
        }
        targets
    }

    /// What lit must be told of the choice, apart from `--filter`.
    pub fn lit_arguments(&self, filters: &Filters) -> Vec<String> {
        let mut arguments = filters.lit_arguments();
        arguments.extend(self.plain.iter().map(|_| "--allow-empty-runs".to_owned()));
        arguments
    }
}

impl Filters {
    pub fn lit_arguments(&self) -> Vec<String> {
        self.exclude.iter().map(|pattern| format!("--filter-out={pattern}")).collect()
    }
}

/// Whether lit's side knows the name, if only to say that it is off.
fn answers_to(suites: &Suites, name: &str) -> bool {
    let is_suite = |id: &String| id == name || id.split('/').next() == Some(name);
    let index = &suites.index;
    suites.target_names().contains(name)
        || index.suites.iter().chain(index.off_suites.keys()).any(is_suite)
}

/// None if no test is left.
fn choose_plain(
    mut suite: plain::Suite,
    names: &[String],
    filter: Option<&str>,
    filters: &Filters,
) -> Result<Option<plain::Suite>> {
    let filter = filter.map(pattern).transpose()?;
    let exclude = filters.exclude.as_deref().map(pattern).transpose()?;
    let labels = filters.label.iter().map(|text| pattern(text)).collect::<Result<Vec<_>>>()?;
    let mut flags = suite.choose(names);
    for (test, is_chosen) in suite.tests.iter().zip(&mut flags) {
        let matches = |pattern: &Regex| pattern.is_match(&test.name);
        *is_chosen &= filter.as_ref().is_none_or(matches)
            && !exclude.as_ref().is_some_and(matches)
            && labels.iter().all(|it| test.labels.iter().any(|label| it.is_match(label)));
    }
    suite.keep(&plain::with_fixtures(&suite.tests, flags, &plain::FixtureLimits::default()));
    Ok(Some(suite).filter(|suite| !suite.tests.is_empty()))
}

/// Case does not count, as in lit's filters.
fn pattern(text: &str) -> Result<Regex> {
    let pattern = RegexBuilder::new(text).case_insensitive(true).build();
    pattern.map_err(|cause| Error::usage(format!("`{text}` is not a regular expression: {cause}")))
}
