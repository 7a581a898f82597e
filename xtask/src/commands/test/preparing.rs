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
pub fn prepare(dir: BuildDir, builds: bool) -> Result<(Configured, Lock)> {
    let mut configured = Configured::load(dir)?;
    if builds && !has_lit(&configured.dir) && configured.can_build() {
        configured.build(&Goal::Targets(Vec::new()), &[])?;
        build_further(&mut configured)?;
    }
    let lock = configured.prepare(&Goal::Suites, builds && has_lit(&configured.dir))?;
    configured.require_expected_suites()?;
    Ok((configured, lock))
}

/// `only_builds` on a node that may be unable to start the programs which list their own tests.
pub fn available(dir: &BuildDir, only_builds: bool) -> Result<Available> {
    let lit = has_lit(dir).then(|| Suites::load(&Suites::folder_in(&dir.path))).transpose()?;
    let mut suite = match plain::read(&dir.path, "") {
        Err(error) if only_builds => {
            say(format_args!("{error}\nwarning: so the run node must list the plain tests"));
            let command = ["ninja", dir.path.as_str()].map(String::from).into();
            let all = plain::Test::new("all".to_owned(), command, dir.path.clone());
            plain::Suite { folder: dir.path.clone(), tests: vec![all], ..Default::default() }
        }
        other => other?,
    };
    if !suite.tests.is_empty() {
        suite.options = plain_options(dir)?;
        plain::find_gpu_code(&mut suite);
        return Ok(Available { lit, plain: Some(suite) });
    } else if lit.is_some() {
        return Ok(Available { lit, plain: None });
    }
    let advice = match dir.path.join(offconf_cmake::cache_file::NAME).exists() {
        true => "the top CMakeLists.txt must call `enable_testing`; an option may turn tests on",
        false => "add a `[tests.NAME]` with a `command`, or a `[suites.NAME]` with a `dir`",
    };
    Err(Error::new("the project has no test suites and no plain tests, so no test ran")
        .help(advice))
}

pub fn plain_options(dir: &BuildDir) -> Result<plain::Options> {
    Ok(plan_head::read::<plain::PlanHead>(dir)?.into())
}

fn has_lit(dir: &BuildDir) -> bool {
    Suites::folder_in(&dir.path).join("index.json").exists()
}

/// Of what a plain build leaves out, builds the programs that tests name, and what is there and
/// stale. A CMake project may have further targets that are costly, or that are meant to fail.
fn build_further(configured: &mut Configured) -> Result<()> {
    let (top, freshness) = (configured.dir.path.clone(), Freshness::load(&configured.dir));
    if freshness.unbuilt().is_empty() || !plain::has_test_file(&top) {
        return Ok(());
    }
    // A fault in the test files comes up again, when they are read for the run.
    let tests = plain::read(&top, "").unwrap_or_default().tests;
    // What a test builds itself may be meant to fail.
    let enabled = || tests.iter().filter(|test| !test.is_disabled && !test.builds());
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
