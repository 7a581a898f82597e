//! CTest's flags, and the variables that stand for some of them.

use std::ffi::OsString;

use camino::Utf8PathBuf;
use clap::{Parser, ValueEnum};

use crate::cmake;
use crate::error::{Error, Result};
use crate::runner::plain::{Repeat, Until};

/// clap has no flags of one dash and two letters.
const LONG_NAMES: [(&str, &str); 5] = [
    ("-LE", "--label-exclude"),
    ("-FA", "--fixture-exclude-any"),
    ("-FS", "--fixture-exclude-setup"),
    ("-FC", "--fixture-exclude-cleanup"),
    ("-VV", "--extra-verbose"),
];
const UNSUPPORTED: &str = "-D -M -T -S -SP -F -A --dashboard --test-model --test-action --script \
    --script-new-process --group --track --stop-time --out-of-date --overwrite \
    --collect-instrumentation";

/// Lists, chooses and runs the tests of a build directory, as CTest does.
#[derive(Debug, Parser)]
#[command(name = "ctest", bin_name = "ctest", args_override_self = true)]
#[command(after_help = "`ctest --build-and-test SOURCE BUILD ...` works too.")]
pub struct Args {
    /// The build directory [default: the current folder]
    #[arg(long, value_name = "DIR")]
    pub test_dir: Option<Utf8PathBuf>,
    /// Also takes the tests that are only for this configuration
    #[arg(short = 'C', long, value_name = "NAME")]
    pub build_config: Option<String>,
    /// Takes the tests whose name matches
    #[arg(short = 'R', long, value_name = "REGEX", allow_hyphen_values = true)]
    pub tests_regex: Option<String>,
    /// Leaves out the tests whose name matches
    #[arg(short = 'E', long, value_name = "REGEX", allow_hyphen_values = true)]
    pub exclude_regex: Option<String>,
    /// Takes the tests that have such a label
    #[arg(short = 'L', long, value_name = "REGEX")]
    pub label_regex: Vec<String>,
    /// Or -LE. Leaves out the tests that have such a label
    #[arg(long, value_name = "REGEX")]
    pub label_exclude: Vec<String>,
    /// Takes tests by number: START,END,STRIDE,NUMBER,... or a file that holds that
    #[arg(short = 'I', long, value_name = "NUMBERS")]
    pub tests_information: Option<String>,
    /// Takes the tests of both -I and -R
    #[arg(short = 'U', long, num_args = 0..=1, default_missing_value = "ON", value_name = "ON")]
    pub union: Option<String>,
    /// Takes the tests that the file names, one in a line
    #[arg(long, value_name = "FILE")]
    pub tests_from_file: Option<Utf8PathBuf>,
    /// Leaves out the tests that the file names
    #[arg(long, value_name = "FILE")]
    pub exclude_from_file: Option<Utf8PathBuf>,
    /// Takes the tests that failed last time
    #[arg(long)]
    pub rerun_failed: bool,
    /// Or -FA. Adds no setup and no cleanup for such fixtures
    #[arg(long, value_name = "REGEX")]
    pub fixture_exclude_any: Option<String>,
    /// Or -FS. Adds no setup for such fixtures
    #[arg(long, value_name = "REGEX")]
    pub fixture_exclude_setup: Option<String>,
    /// Or -FC. Adds no cleanup for such fixtures
    #[arg(long, value_name = "REGEX")]
    pub fixture_exclude_cleanup: Option<String>,

    /// Lists the tests, and runs none
    #[arg(short = 'N', long, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "human", value_name = "FORMAT")]
    pub show_only: Option<Format>,
    /// Lists the labels, and runs no test
    #[arg(long)]
    pub print_labels: bool,

    /// How many tests run at once: all cores with no number, and all tests with 0 [default: 1]
    #[arg(short = 'j', long, num_args = 0..=1, default_missing_value = "", value_name = "JOBS")]
    parallel: Option<String>,
    /// The time limit for tests that have none
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Starts no further test while the machine's load is above this
    #[arg(long, value_name = "LOAD")]
    pub test_load: Option<f64>,
    /// The resources for RESOURCE_GROUPS
    #[arg(long, value_name = "FILE")]
    pub resource_spec_file: Option<Utf8PathBuf>,
    /// Starts no further test after a failure
    #[arg(long)]
    pub stop_on_failure: bool,
    /// until-fail:N, until-pass:N or after-timeout:N
    #[arg(long, value_name = "MODE:N", value_parser = repeat)]
    repeat: Option<Repeat>,
    /// The same as --repeat until-fail:N
    #[arg(long, value_name = "N", conflicts_with = "repeat")]
    repeat_until_fail: Option<u32>,
    /// Runs the tests in a random order
    #[arg(long)]
    pub schedule_random: bool,
    /// Makes that order the same each time
    #[arg(long, value_name = "SEED")]
    pub schedule_random_seed: Option<u64>,
    /// Whether it is an error that there is no test
    #[arg(long, value_name = "ACTION")]
    no_tests: Option<NoTests>,

    /// Shows each test's command and output
    #[arg(short = 'V', long, aliases = ["extra-verbose", "debug"])]
    verbose: bool,
    /// Shows the output of the tests that fail
    #[arg(long)]
    output_on_failure: bool,
    /// On a terminal, shows one line for all tests that pass
    #[arg(long)]
    progress: bool,
    /// Shows nothing
    #[arg(short = 'Q', long)]
    pub quiet: bool,
    /// Also writes what is shown to a file
    #[arg(short = 'O', long, value_name = "FILE")]
    pub output_log: Option<Utf8PathBuf>,
    /// Writes the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub output_junit: Option<Utf8PathBuf>,
    /// Leaves out the time of each label
    #[arg(long)]
    pub no_label_summary: bool,
    /// Prints the release of CTest that this stands for
    #[arg(long)]
    pub version: bool,
    /// Further arguments for every test
    #[arg(last = true, value_name = "ARGUMENT")]
    pub test_args: Vec<String>,

    /// These only shape dashboards and columns.
    #[arg(long = "force-new-ctest-process", hide = true)]
    #[arg(aliases = ["no-subproject-summary", "no-compress-output"])]
    _idle_flag: bool,
    #[arg(long = "max-width", short = 'W', hide = true)]
    #[arg(aliases = ["test-output-size-passed", "test-output-size-failed"])]
    #[arg(aliases = ["test-output-truncation", "interactive-debug-mode", "submit-index"])]
    _idle_setting: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    JsonV1,
    JsonV1Raw,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum NoTests {
    Error,
    Ignore,
}

impl Args {
    pub fn from_words(mut words: Vec<OsString>) -> Result<Args> {
        for word in words.iter_mut().take_while(|word| *word != "--") {
            let text = word.to_string_lossy().into_owned();
            let (flag, value) = text.split_at(text.find('=').unwrap_or(text.len()));
            if let Some((_, long)) = LONG_NAMES.iter().find(|(short, _)| *short == flag) {
                *word = format!("{long}{value}").into();
            } else if UNSUPPORTED.split(' ').any(|known| known == flag) {
                let error = Error::usage(format!("offconf's ctest does not support {flag}"));
                return Err(error.help("CMake's own ctest works in this build directory too"));
            }
        }
        Ok(Args::parse_from(["ctest".into()].into_iter().chain(words)))
    }

    /// `all` is enough for every test at once.
    pub fn jobs(&self, all: usize) -> Result<usize> {
        let Some(level) = self.parallel.clone().or(variable("CTEST_PARALLEL_LEVEL")) else {
            return Ok(1);
        };
        match level.trim().parse() {
            Ok(0) => Ok(all.max(1)),
            Ok(jobs) => Ok(jobs),
            Err(_) if level.trim().is_empty() => {
                Ok(std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2)))
            }
            Err(_) => Err(Error::usage(format!("`{level}` is not a number of jobs"))),
        }
    }

    pub fn repeat(&self) -> Option<Repeat> {
        self.repeat.or(self.repeat_until_fail.map(|times| Repeat { until: Until::Fail, times }))
    }

    pub fn no_tests(&self) -> Option<NoTests> {
        self.no_tests.or_else(|| NoTests::from_str(&variable("CTEST_NO_TESTS_ACTION")?, false).ok())
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    pub fn shows_failures(&self) -> bool {
        self.output_on_failure || is_set("CTEST_OUTPUT_ON_FAILURE")
    }

    pub fn shows_progress(&self) -> bool {
        self.progress || is_set("CTEST_PROGRESS_OUTPUT")
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| !cmake::is_off(&value))
}

fn repeat(text: &str) -> Result<Repeat, &'static str> {
    let form = "write until-fail:N, until-pass:N or after-timeout:N";
    let (mode, times) = text.split_once(':').ok_or(form)?;
    let until = match mode {
        "until-fail" => Until::Fail,
        "until-pass" => Until::Pass,
        "after-timeout" => Until::NoTimeout,
        _ => return Err(form),
    };
    Ok(Repeat { until, times: times.parse().map_err(|_| form)? })
}
