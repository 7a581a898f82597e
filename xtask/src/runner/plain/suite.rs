//! The plain tests of a build directory, a shard or a bundle, and those that the user's names choose.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::options::Options;
use super::test::{SUITE, Test};
use crate::backends::Backend;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Suite {
    /// The top folder of its test files.
    pub folder: Utf8PathBuf,
    pub tests: Vec<Test>,
    /// The project's limit in seconds, for tests that have none of their own.
    pub timeout: Option<f64>,
    pub resource_file: Option<Utf8PathBuf>,
    pub skips_without_resources: bool,
    /// The shell commands of `CTestCustom.cmake`, for before and after the tests.
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub options: Options,
    /// The back ends that the user named, whose tests must run.
    pub named: BTreeSet<String>,
}

impl Suite {
    /// The back end that a name such as `cuda`, `tests/cuda` or a plugin's stands for.
    pub fn backend_named(&self, name: &str) -> Option<Backend> {
        let name = name.strip_prefix(SUITE).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name);
        Backend::named(self.options.plugins.get(name).map_or(name, String::as_str))
    }

    /// Every name that chooses a test.
    pub fn names(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for test in &self.tests {
            names.extend([SUITE, &test.name, &test.target]);
            names.extend(test.code.iter().map(|code| code.backend.as_str()));
        }
        names
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let backend = self.backend_named(name);
        self.tests.iter().any(|test| {
            name == SUITE || test.name == name || backend.is_some_and(|it| uses(test, it))
        })
    }

    /// Says for each test whether the names choose it, and gives it its row. To name a back end
    /// ties the tests that have code for it.
    pub fn choose(&mut self, names: &[String]) -> Vec<bool> {
        let backends: Vec<_> = names.iter().filter_map(|name| self.backend_named(name)).collect();
        self.named.extend(backends.iter().map(Backend::to_string));
        let tied = self.tests.iter().filter(|test| test.is_tied);
        let tied: BTreeSet<_> = tied.map(|test| test.target.clone()).collect();
        let mut chosen = Vec::with_capacity(self.tests.len());
        for test in &mut self.tests {
            let backend = backends.iter().find(|backend| uses(test, **backend));
            if let Some(backend) = backend {
                (test.target, test.is_tied) = (backend.to_string(), true);
            } else if let (false, Some(code)) = (test.is_tied, test.code.first()) {
                // A row either runs or does not, so it cannot hold both kinds.
                if !tied.contains(&code.backend) && !self.named.contains(&code.backend) {
                    test.target = code.backend.clone();
                }
            }
            let is_named = names.iter().any(|name| name == SUITE || *name == test.name);
            chosen.push(names.is_empty() || is_named || backend.is_some());
        }
        chosen
    }

    /// Whether it fails the run if this back end's tests cannot run.
    pub fn demands(&self, backend: &str) -> bool {
        self.named.contains(backend) || self.options.forced.iter().any(|name| name == backend)
    }

    /// Keeps the tests whose flag is set.
    pub fn keep(&mut self, flags: &[bool]) {
        let mut flags = flags.iter();
        self.tests.retain(|_| flags.next() == Some(&true));
    }
}

fn uses(test: &Test, backend: Backend) -> bool {
    match backend {
        _ if test.is_tied => test.backend() == backend,
        Backend::Host => test.code.is_empty(),
        _ => test.code_for(backend).is_some(),
    }
}
