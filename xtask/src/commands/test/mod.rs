//! `offconf test`.

mod choosing;
mod preparing;

use std::process::ExitCode;

use camino::Utf8PathBuf;

pub use self::choosing::{Available, Chosen, Filters};
pub use self::preparing::{available, plain_options, prepare};
use super::BuildArg;
use crate::cluster::bundle::Unpacked;
use crate::configure::{Configured, Goal};
use crate::error::Result;
use crate::facts::side_by_side;
use crate::runner::lit::{self, Mode, Settings};
use crate::runner::remote::{self, Placement};
use crate::runner::results::{Code, Results, TestResult};
use crate::runner::{ReportFiles, Selection, plain, report};

const EXAMPLES: &str = "Examples:
  offconf test                              every plain test and every enabled test target
  offconf test cuda --junit results.xml     one back end; a missing GPU is then a failure
  offconf test x86_64-pc-linux-gnu --filter reduction -v";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Back ends, plugins, test targets, suites or plain tests [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    reports: ReportFiles,
    #[command(flatten)]
    settings: Settings,
    /// For Ninja, which has built already
    #[arg(long, hide = true)]
    no_build: bool,
    /// For a bundle's `./run`: its folder of lit suites
    #[arg(long, hide = true, value_name = "DIR", conflicts_with = "build_only")]
    bundled: Option<Utf8PathBuf>,
    /// For another node: the folder of a shard of plain tests
    #[arg(long, hide = true, value_name = "DIR", exclusive = true)]
    shard: Option<Utf8PathBuf>,
    #[command(flatten)]
    remote: remote::Args,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    if let Some(folder) = &args.shard {
        return plain::run_shard(folder).map(|()| ExitCode::SUCCESS);
    }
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
        let mut bundle = Unpacked::open(folder)?;
        args.remote.run_only = true;
        let available = Available { lit: bundle.lit.take(), plain: bundle.plain.take() };
        let results = run_chosen(args, &available, None)?;
        let has_failed =
            |test: &TestResult| test.id.suite == plain::SUITE && test.code.is_failure();
        if results.signal.is_none() && results.tests.iter().any(has_failed) {
            bundle.keep();
        }
        return Ok(results);
    }
    if args.no_build {
        Configured::load(args.build.open()?)?.catch_up();
    }
    let builds = !args.no_build && !args.remote.run_only;
    let (configured, _lock) = prepare(args.build.open()?, builds)?;
    let available = available(&configured.dir, args.remote.build_only)?;
    let mut results = run_chosen(args, &available, Some(configured.dir.path.clone()))?;
    // Jobs may wait for hours, and read the sources only when they start.
    if args.remote.is_elsewhere()
        && let Some(stale) = configured.staleness(&Goal::Suites)
    {
        results.add_problem(format!("while the tests ran, {stale}"));
    }
    Ok(results)
}

/// `locked` is the build directory, whose lock is held.
fn run_chosen(args: &mut Args, all: &Available, locked: Option<Utf8PathBuf>) -> Result<Results> {
    let chosen = all.choose(&args.names, args.settings.filter.as_deref(), &args.filters)?;
    args.settings.lit.extend(chosen.lit_arguments(&args.filters));
    let (args, Settings { jobs, gpu_jobs, timeout, verbose, .. }) = (&*args, &args.settings);
    let placement = Placement::new(&args.remote, &chosen.targets(), &all.target_names())?;
    let request = plain::Request {
        jobs: *jobs,
        gpu_jobs: *gpu_jobs,
        timeout: *timeout,
        is_verbose: *verbose,
        is_away: args.remote.run_only,
        locked,
    };
    let (Chosen { lit, plain }, placement) = (chosen, placement.as_ref());
    let of_plain = || plain.map(|suite| run_plain(args, suite, &request, placement)).transpose();
    let of_lit = || lit.as_ref().map(|selection| run_lit(args, selection, placement)).transpose();
    let (of_lit, of_plain) = if args.remote.slurm {
        // Both wait in the queue at once.
        side_by_side(of_lit, of_plain)
    } else {
        let first = of_plain()?;
        let is_interrupted = first.as_ref().is_some_and(|results| results.signal.is_some());
        (if is_interrupted { Ok(None) } else { of_lit() }, Ok(first))
    };

    let mut results = of_plain?.unwrap_or_default();
    match of_lit {
        Ok(more) => results.merge(more.unwrap_or_default()),
        Err(error) if results.tests.is_empty() => return Err(error),
        Err(error) => results.add_problem(error.to_string().trim_start_matches("error: ").into()),
    }
    if let Some(selection) = &lit {
        selection.add_off_suites(&mut results);
        if results.problems.is_empty() {
            selection.require_tests(&mut results);
        }
    }
    Ok(results)
}

fn run_plain(
    args: &Args,
    suite: plain::Suite,
    request: &plain::Request,
    placement: Option<&Placement>,
) -> Result<Results> {
    let mut demanded: Vec<_> = suite.tests.iter().map(|test| test.target.clone()).collect();
    demanded.retain(|backend| suite.demands(backend));
    let mut results = match placement {
        Some(placement) => plain::run_elsewhere(&suite, request, placement)?,
        None if args.remote.build_only => return Ok(as_built(&suite)),
        None => plain::run(suite, request)?,
    };
    let ran = results.tests.iter().filter(|test| test.code.ran());
    let ran: std::collections::BTreeSet<_> = ran.map(|test| test.id.target.clone()).collect();
    if results.errors().is_empty() {
        for backend in demanded.iter().filter(|backend| !ran.contains(*backend)) {
            results.add_problem(format!("no test ran for `{backend}`"));
        }
    }
    Ok(results)
}

/// The build has done all that a plain test needs before it runs.
fn as_built(suite: &plain::Suite) -> Results {
    let result = |test: &plain::Test| {
        let mut own = test.command.iter().filter(|word| word.starts_with(suite.folder.as_str()));
        let (code, output) = match own.next() {
            _ if test.is_disabled => (Code::Unsupported, "it is disabled\n".to_owned()),
            Some(word) if *word == test.command[0] && plain::locate(test).is_none() => {
                (Code::Fail, format!("{word} was not built\n"))
            }
            Some(_) => (Code::Built, String::new()),
            None => (Code::NoBuild, String::new()),
        };
        TestResult::new(test.id(), code, output)
    };
    let results = Results { tests: suite.tests.iter().map(result).collect(), ..Results::default() };
    report::print_failures(&results);
    results
}

fn run_lit(args: &Args, selection: &Selection, placement: Option<&Placement>) -> Result<Results> {
    let Args { settings, remote, .. } = args;
    let run = |mode| Ok(lit::run(selection, settings, mode)?.results);
    let placement = match placement {
        _ if selection.suites.is_empty() => return Ok(Results::default()),
        Some(placement) => placement,
        None if remote.build_only => return run(Mode::Record),
        None if remote.run_only => return run(Mode::Replay),
        None => return run(Mode::Full),
    };
    if !remote.run_only {
        // A test that does not compile is recorded as such, and fails in its shard.
        let recorded = run(Mode::Record)?;
        if !recorded.problems.is_empty() {
            return Ok(recorded);
        }
    }
    lit::run_elsewhere(selection, settings, placement)
}
