//! Building what the tests of a build directory use, and finding out which there are.

use std::collections::HashSet;

use camino::Utf8PathBuf;

use super::choosing::Available;
use crate::build_dir::freshness::Freshness;
use crate::build_dir::{BuildDir, Lock};
use crate::commands::explain::plan_head;
use crate::configure::{Configured, Goal};
use crate::error::{Error, Result, say};
use crate::runner::{Suites, plain};

/// Makes the tests safe to run for as long as the lock is held. It builds if asked to and this
/// node can. Otherwise it changes nothing, and refuses what is stale.
pub fn prepare(dir: BuildDir, builds: bool) -> Result<(Configured, Lock, Available)> {
    let mut configured = Configured::load(dir)?;
    let (top, lit_folder) = (configured.dir.path.clone(), configured.dir.path.join("test"));
    let has_lit = || lit_folder.join("index.json").exists();
    if builds && !has_lit() && configured.can_build() {
        configured.build(&Goal::Targets(Vec::new()), &[])?;
        build_further(&mut configured)?;
    }
    let lock = configured.prepare(&Goal::Suites, builds && has_lit())?;
    configured.require_expected_suites()?;

    let mut available = Available { lit: None, plain: None };
    if has_lit() {
        available.lit = Some(Suites::load(&lit_folder)?);
    }
    let mut suite = read_plain(&configured.dir)?;
    if !suite.tests.is_empty() {
        suite.options = plain_options(&configured.dir)?;
        plain::find_gpu_code(&mut suite);
        available.plain = Some(suite);
    } else if available.lit.is_none() {
        let advice = match top.join(offconf_cmake::cache_file::NAME).exists() {
            true => {
                "the top CMakeLists.txt must call `enable_testing`; an option may turn tests on"
            }
            false => "add a `[tests.NAME]` with a `command`, or a `[suites.NAME]` with a `dir`",
        };
        let message = "the project has no test suites and no plain tests, so no test ran";
        return Err(Error::new(message).help(advice));
    }
    Ok((configured, lock, available))
}

pub fn plain_options(dir: &BuildDir) -> Result<plain::Options> {
    Ok(plan_head::read::<plain::PlanHead>(dir)?.into())
}

fn read_plain(dir: &BuildDir) -> Result<plain::Suite> {
    plain::read(&dir.path, "")
}

/// Of what a plain build leaves out, builds the programs that tests name, and what is there and
/// stale. A CMake project may have further targets that are costly, or that are meant to fail.
fn build_further(configured: &mut Configured) -> Result<()> {
    let (top, freshness) = (configured.dir.path.clone(), Freshness::load(&configured.dir));
    if freshness.unbuilt().is_empty() || !plain::has_test_file(&top) {
        return Ok(());
    }
    let tests = read_plain(&configured.dir)?.tests;
    let enabled = || tests.iter().filter(|test| !test.is_disabled);
    let named: HashSet<Utf8PathBuf> = enabled().flat_map(plain::Test::paths).collect();
    // GoogleTest's stand-in for the tests of a program that has not listed them yet.
    let unlisted: HashSet<_> =
        enabled().filter_map(|it| it.name.strip_suffix("_NOT_BUILT")).collect();
    let is_wanted = |output: &&String| {
        let path = top.join(output);
        path.exists()
            || named.contains(&path)
            || path.file_name().is_some_and(|it| unlisted.contains(it))
    };
    let wanted: Vec<_> = freshness.unbuilt().iter().filter(is_wanted).cloned().collect();
    if wanted.is_empty() || configured.build(&Goal::Targets(wanted), &["-k0".into()]).is_ok() {
        return Ok(());
    }
    say("warning: the tests must do without what could not be built");
    let _lock = configured.dir.lock_outputs()?;
    Freshness::load(&configured.dir).remove_unbuilt(&configured.dir)
}
