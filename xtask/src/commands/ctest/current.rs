//! In a build directory of ours, refusing stale programs and keeping builds away while tests run.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

use crate::build_dir::freshness::Steps;
use crate::build_dir::{BuildDir, Configured, Lock};
use crate::configure::Goal;
use crate::error::Result;
use crate::runner::plain::Suite;

pub struct Held {
    pub configured: Configured,
    /// Something in it is stale or was never built.
    is_in_doubt: bool,
    _lock: Lock,
}

impl Held {
    /// The build directory around `folder`, unless that is CMake's own. This may configure it
    /// again, so it comes before the tests are read.
    pub fn around(folder: &Utf8Path) -> Result<Option<Held>> {
        let is_top = |folder: &&Utf8Path| {
            folder.join(offconf_cmake::cache_file::NAME).exists() || BuildDir::open(folder).is_ok()
        };
        let Some(Ok(dir)) = folder.ancestors().find(is_top).map(BuildDir::open) else {
            return Ok(None);
        };
        // Nobody builds in one that is read-only.
        let lock = dir.share_outputs().unwrap_or_default();
        let mut configured = Configured::load(dir)?;
        let is_in_doubt = configured.staleness(&Goal::Suites).is_some();
        if is_in_doubt {
            configured.catch_up();
        }
        Ok(Some(Held { configured, is_in_doubt, _lock: lock }))
    }

    pub fn refuse_stale(&self, suite: &Suite) -> Result<()> {
        if !self.is_in_doubt {
            return Ok(());
        }
        let used = programs_used(suite, &self.configured.dir);
        if used.is_empty() {
            return Ok(());
        }
        self.configured.staleness(&Goal::Targets(used)).map_or(Ok(()), |stale| Err(stale.into()))
    }
}

/// The outputs that the tests name, since people build one target and then test it. A test that
/// names none may run any that is there.
fn programs_used(suite: &Suite, dir: &BuildDir) -> Vec<String> {
    let steps = Steps::load(dir);
    let products = steps.iter().flat_map(Steps::products).map(|name| (dir.path.join(name), name));
    let there: BTreeMap<_, _> = products.filter(|(path, _)| path.is_file()).collect();
    let mut used = BTreeSet::<&str>::new();
    for test in suite.tests.iter().filter(|test| !test.is_disabled) {
        let named: Vec<_> = test.paths().iter().filter_map(|path| there.get(path)).collect();
        if named.is_empty() {
            used.extend(there.values());
            break;
        }
        used.extend(named);
    }
    used.into_iter().map(ToString::to_string).collect()
}
