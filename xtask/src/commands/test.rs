//! `offconf test`. The runner is Python, so that bundles and batch jobs need nothing else.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::{Environment, attend};

use super::BuildArg;
use crate::build_dir::{BuildDir, Lock, Saved, State};
use crate::cluster::TestArgs;
use crate::configure::{self, Node};
use crate::error::{Error, Result};

const EXAMPLES: &str = "Examples:
  offconf test                              every enabled test target
  offconf test cuda --junit results.xml     one plugin; a missing GPU is then a failure
  offconf test x86_64-pc-linux-gnu --filter reduction -v";

/// Unlike `python -m`, this keeps the current folder off the import path.
const START: &str = "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); \
    sys.path[:] = filter(None, sys.path); runpy.run_module(sys.argv.pop(1), run_name='__main__')";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Plugins, test targets or suites [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Runs only the tests whose name matches
    #[arg(long, value_name = "REGEX")]
    filter: Option<String>,
    /// Writes the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<Utf8PathBuf>,
    /// Writes the results as JSON
    #[arg(long, value_name = "FILE")]
    results: Option<Utf8PathBuf>,
    /// How many tests run at once
    #[arg(short, long, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// How many of them may use one vendor's GPUs
    #[arg(long, value_name = "JOBS", value_parser = clap::value_parser!(u32).range(1..))]
    gpu_jobs: Option<u32>,
    /// The time limit for each test; 0 is none
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Shows every test's commands and output
    #[arg(short, long)]
    verbose: bool,
    /// For Ninja, which has built already
    #[arg(long, hide = true)]
    no_build: bool,
    /// Further arguments for lit
    #[arg(last = true)]
    lit: Vec<String>,
    #[command(flatten)]
    cluster: TestArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dir = args.build.open()?;
    // If the build fails, an earlier report must not stand for this run.
    for report in [&args.junit, &args.results].into_iter().flatten() {
        if report.symlink_metadata().is_ok_and(|file| file.is_file()) {
            std::fs::remove_file(report).map_err(|error| Error::io("replace", report, error))?;
        }
    }
    let _lock = prepare(&dir, !args.no_build && args.cluster.builds())?;
    let number = |value: Option<u32>| value.map(|value| value.to_string());
    let options = [
        ("filter", args.filter),
        ("junit", args.junit.map(String::from)),
        ("results", args.results.map(String::from)),
        ("jobs", number(args.jobs)),
        ("gpu-jobs", number(args.gpu_jobs)),
        ("timeout", number(args.timeout)),
    ];
    let options = options.into_iter().chain(args.lit.into_iter().map(|arg| ("lit", Some(arg))));
    let mut words = vec![dir.path.join("test").into_string()];
    words.extend(args.names);
    words.extend(options.filter_map(|(name, value)| Some(format!("--{name}={}", value?))));
    words.extend(args.verbose.then(|| "--verbose".to_owned()));
    let just_built = args.cluster.builds() && can_build(&dir)?;
    words.extend(just_built.then(|| "--just-built".to_owned()));
    let elsewhere = args.cluster.words();
    let module = if elsewhere.is_empty() { "offconf_lit" } else { "offconf_cluster" };
    python(&dir, module, &[words, elsewhere].concat())
}

/// Builds if asked to and this is the configuring host. Otherwise it changes nothing, and refuses
/// a configuration that is out of date; the runner does the same for what was built.
pub fn prepare(dir: &BuildDir, build: bool) -> Result<Lock> {
    let builds = build && can_build(dir)?;
    if builds {
        super::build::build(dir, &[])?;
    }
    let lock = dir.share_outputs()?;
    let state = State::load(dir);
    // The recorded paths say nothing about trees that were moved.
    if let Some(saved) = Saved::load(dir)?.filter(|saved| !builds && saved.build == dir.path) {
        let problem = match &state {
            Some(state) => state.changed_in_project().first().map(|it| format!("{it} has changed")),
            None => Some("the configuration is unfinished".to_owned()),
        };
        if let Some(problem) = problem {
            let error = Error::new(format!("{problem}, so the build may be stale"));
            return Err(error.help(format!("run `offconf build` on {}", saved.host)));
        }
    }
    if let Some(State { lost_suites, .. }) = state.filter(|it| !it.lost_suites.is_empty()) {
        let message = "this machine has changed, and suites that were enabled are now off";
        let error = Error::new(format!("{message}:\n{}", lost_suites.join("\n")));
        return Err(error.help("restore what they need, or accept it with `offconf configure`"));
    }
    if !dir.path.join("test/index.json").exists() {
        let error = Error::new("the project has no test suites, so no test ran");
        return Err(error.help("add a `[suites.NAME]` with a `dir` to offload.toml"));
    }
    Ok(lock)
}

/// A container may have the configuring host's name and not its tools. It is then a run node.
fn can_build(dir: &BuildDir) -> Result<bool> {
    Ok(configure::node(dir)? == Node::Home && !State::load(dir).is_some_and(|it| it.lacks_a_tool()))
}

/// Runs one of the Python packages in the build directory.
pub fn python(dir: &BuildDir, module: &str, args: &[String]) -> Result<ExitCode> {
    let environment = Environment::current();
    let host = Host::new(environment.clone());
    let python = ["python3", "/usr/bin/python3"].into_iter().find_map(|name| host.which(name));
    let python = python.ok_or_else(|| {
        Error::new("python3 was not found").help("lit needs Python 3.7 or later on PATH")
    })?;
    let start = ["-c", START, dir.path.join("lit").as_str(), module].map(String::from);
    let job = duct::cmd(python.as_std_path(), start.iter().chain(args))
        .env("OFFCONF", configure::program()?.as_str())
        .full_env(environment.iter());
    let code = attend(&job).map_err(|error| Error::io("run", &python, error))?;
    Ok(ExitCode::from(u8::try_from(code).unwrap_or(1)))
}
