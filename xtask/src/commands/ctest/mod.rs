//! `offconf ctest`: the part of CTest's command line that lists, chooses and runs tests.

mod args;
mod build_and_test;
mod choosing;
mod current;
mod listing;
mod report;

use std::ffi::OsString;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use offconf_probes::host::defer_signals;

use self::args::{Args, NoTests};
use self::current::Held;
use self::report::Report;
use super::test::plain_options;
use crate::error::{Error, Result, say};
use crate::runner::plain::{self, History, Outcome, Rules, Scheduler, Status, Suite};
use crate::runner::results::Results;
use crate::runner::{junit, report_files};

/// CTest's exit code when a test fails.
const FAILED: u8 = 8;

pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    if words.iter().take_while(|word| *word != "--").any(|word| word == "--build-and-test") {
        return build_and_test::run(&words);
    }
    let has_words = !words.is_empty();
    let args = Args::from_words(words)?;
    if args.version {
        let version = offconf_cmake::VERSION;
        return super::print(&format!(
            "ctest version {version}\n\nThis is offconf's stand-in for it.\n"
        ));
    }
    let folder = args.test_dir.as_deref().unwrap_or(".".into());
    let folder = folder.canonicalize_utf8().map_err(|error| Error::io("open", folder, error))?;
    if !has_words && !plain::has_test_file(&folder) {
        let error = Error::new(format!("{folder} has no CTestTestfile.cmake"));
        return Err(error.help("run this in a build directory, or name one with --test-dir"));
    }

    let only_lists = args.show_only.is_some() || args.print_labels;
    let held = if only_lists { None } else { Held::around(&folder)? };
    let mut suite = plain::read(&folder, args.build_config.as_deref().unwrap_or_default())?;
    let (total, history) =
        (suite.tests.last().map_or(0, |test| test.number), History::load(&folder));
    suite.keep(&choosing::choose(&args, &suite.tests, &history)?);
    suite.tests.iter_mut().for_each(|test| test.command.extend_from_slice(&args.test_args));
    if let Some(text) = listing::text(&args, &suite, total) {
        return super::print(&text);
    }
    if let Some(path) = &args.resource_spec_file {
        suite.resource_file = Some(folder.join(path));
    }
    let mut report = Report::new(&args, &suite, total)?;
    if suite.tests.is_empty() {
        write_junit(&args, &suite, &[])?;
        return Ok(without_tests(&args));
    }
    if let Some(held) = &held {
        held.refuse_stale(&suite)?;
        if suite.tests.iter().any(|test| test.is_tied) {
            suite.options = plain_options(&held.configured.dir)?;
            plain::find_gpu_code(&mut suite);
        }
    }
    let rules = rules(&args, &suite, held.as_ref().map(|held| held.configured.dir.path.clone()))?;
    let scheduler = Scheduler::new(&suite, &rules, &history)?;
    report.gates_are_fatal = scheduler.gates().values().any(|gate| gate.fatal);
    let signals = defer_signals();
    let outcomes = scheduler.run(&mut report, &signals)?;
    if let Some(signal) = signals.signal() {
        return Ok(ExitCode::from(128 + signal as u8));
    }
    remember(history, &suite, &outcomes);
    write_junit(&args, &suite, &outcomes)?;
    Ok(ExitCode::from(if report.conclude(&suite.tests, &outcomes) { 0 } else { FAILED }))
}

fn without_tests(args: &Args) -> ExitCode {
    match args.no_tests() {
        Some(NoTests::Ignore) => return ExitCode::SUCCESS,
        _ => say("No tests were found!!!"),
    }
    ExitCode::from(if args.no_tests() == Some(NoTests::Error) { FAILED } else { 0 })
}

fn rules(args: &Args, suite: &Suite, locked: Option<Utf8PathBuf>) -> Result<Rules> {
    let seed = || std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    Ok(Rules {
        jobs: args.jobs(suite.tests.iter().map(|test| test.processors).sum())?,
        gpu_jobs: suite.options.gpu_jobs,
        timeout: args.timeout.or(suite.timeout),
        stops_at_failure: args.stop_on_failure,
        repeat: args.repeat(),
        shuffle: args.schedule_random.then(|| args.schedule_random_seed.unwrap_or_else(seed)),
        most_load: args.test_load.filter(|load| *load > 0.0),
        echoes: args.is_verbose() && !args.quiet,
        is_away: false,
        locked,
    })
}

fn remember(mut history: History, suite: &Suite, outcomes: &[Option<Outcome>]) {
    for (test, outcome) in suite.tests.iter().zip(outcomes) {
        match outcome {
            Some(outcome) if outcome.status == Status::Passed => {
                history.add_time(test, outcome.seconds)
            }
            Some(outcome) if outcome.status.is_failure() => history.add_failure(test),
            _ => {}
        }
    }
    history.save();
}

fn write_junit(args: &Args, suite: &Suite, outcomes: &[Option<Outcome>]) -> Result<()> {
    let Some(path) = args.output_junit.as_ref().map(|path| suite.folder.join(path)) else {
        return Ok(());
    };
    let pairs = suite.tests.iter().zip(outcomes);
    let tests = pairs.filter_map(|(test, outcome)| Some(outcome.as_ref()?.result(test))).collect();
    let text = junit::write(&Results { tests, ..Results::default() });
    report_files::overwrite(&path, &text).map_err(|error| Error::io("write", &path, error))
}
