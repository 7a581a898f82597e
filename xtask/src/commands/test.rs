//! `offconf test`.

use std::process::ExitCode;

use camino::Utf8PathBuf;

use super::BuildArg;
use crate::build_dir::{BuildDir, Lock};
use crate::configure::{Configured, Goal};
use crate::error::{Error, Result};
use crate::runner::lit::{self, Mode, Settings};
use crate::runner::remote::{self, Placement};
use crate::runner::results::Results;
use crate::runner::{ReportFiles, Selection, Suites, report};

const EXAMPLES: &str = "Examples:
  offconf test                              every enabled test target
  offconf test cuda --junit results.xml     one plugin; a missing GPU is then a failure
  offconf test x86_64-pc-linux-gnu --filter reduction -v";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Plugins, test targets or suites [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    reports: ReportFiles,
    #[command(flatten)]
    settings: Settings,
    /// For Ninja, which has built already
    #[arg(long, hide = true)]
    no_build: bool,
    /// For a bundle's `./run`: its `build/test` folder
    #[arg(long, hide = true, value_name = "DIR", conflicts_with = "build_only")]
    bundled: Option<Utf8PathBuf>,
    #[command(flatten)]
    remote: remote::Args,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    args.reports.claim()?;
    match test(&mut args) {
        Ok(results) => {
            let written = args.reports.write(&results);
            report::print(&results);
            written.map(|()| results.exit_code().into())
        }
        Err(mut error) => {
            let text = error.to_string();
            let problem = text.trim_start_matches("error: ").to_owned();
            error.keep(args.reports.write(&Results::of_problem(problem)));
            Err(error)
        }
    }
}

fn test(args: &mut Args) -> Result<Results> {
    if let Some(folder) = &args.bundled {
        args.remote.run_only = true;
        return run_suites(args, &Suites::load(folder)?);
    }
    let dir = args.build.open()?;
    let folder = dir.path.join("test");
    let (configured, _lock) = prepare(dir, !args.no_build && !args.remote.run_only)?;
    let mut results = run_suites(args, &Suites::load(&folder)?)?;
    // Jobs may wait for hours, and read the sources only when they start.
    if args.remote.is_elsewhere()
        && let Some(stale) = configured.staleness(&Goal::Suites)
    {
        results.add_problem(format!("while the tests ran, {stale}"));
    }
    Ok(results)
}

/// Makes the suites safe to run for as long as the lock is held. It builds if asked to and this
/// node can. Otherwise it changes nothing, and refuses what is stale.
pub fn prepare(dir: BuildDir, build: bool) -> Result<(Configured, Lock)> {
    let mut configured = Configured::load(dir)?;
    let lock = configured.prepare(&Goal::Suites, build)?;
    configured.require_expected_suites()?;
    if !configured.dir.path.join("test/index.json").exists() {
        let error = Error::new("the project has no test suites, so no test ran");
        return Err(error.help("add a `[suites.NAME]` with a `dir` to offload.toml"));
    }
    Ok((configured, lock))
}

fn run_suites(args: &Args, suites: &Suites) -> Result<Results> {
    let Args { settings, remote, .. } = args;
    let selection = &suites.select(&args.names)?;
    let mut results = match Placement::new(remote, selection)? {
        Some(placement) => run_elsewhere(args, selection, &placement)?,
        None if remote.build_only => lit::run(selection, settings, Mode::Record)?.results,
        None if remote.run_only => lit::run(selection, settings, Mode::Replay)?.results,
        None => lit::run(selection, settings, Mode::Full)?.results,
    };
    selection.add_off_suites(&mut results);
    if results.problems.is_empty() {
        selection.require_tests(&mut results);
    }
    Ok(results)
}

fn run_elsewhere(args: &Args, selection: &Selection, placement: &Placement) -> Result<Results> {
    if !args.remote.run_only {
        // A test that does not compile is recorded as such, and fails in its shard.
        let recorded = lit::run(selection, &args.settings, Mode::Record)?.results;
        if !recorded.problems.is_empty() {
            return Ok(recorded);
        }
    }
    lit::run_elsewhere(selection, &args.settings, placement)
}
