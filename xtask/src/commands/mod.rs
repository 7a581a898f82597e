//! The command line. Data goes to stdout, and messages to stderr.

mod build;
mod bundle;
mod cmake;
mod completions;
mod configure;
mod ctest;
mod explain;
mod fortran;
mod import;
mod init;
mod install;
mod links;
mod options;
mod probe;
mod query_devices;
mod record_tool;
mod schema;
mod test;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Parser;

use crate::build_dir::BuildDir;
use crate::error::Result;
use crate::options::Request;

const EXAMPLES: &str = "Examples:
  offconf init demo && cd demo        start from a working project
  offconf configure -Darch=sm_90      probe, decide and write ./build
  offconf build && offconf test
  offconf explain cuda                why this toolkit, and what would change it";

/// Configures, builds and tests projects that offload work to GPUs.
#[derive(Parser)]
#[command(name = "offconf", version, after_help = EXAMPLES)]
enum Command {
    /// Probes this machine, decides what to build, and writes the build directory
    #[command(after_help = configure::EXAMPLES)]
    Configure(Box<Request>),
    /// Builds with Ninja
    Build(build::Args),
    /// Builds, then copies the results to the prefix
    Install(install::Args),
    /// Runs the plain tests and the lit suites
    Test(Box<test::Args>),
    /// Describes this machine
    Probe(probe::Args),
    /// Says why a decision fell as it did, and what would change it
    Explain(explain::Args),
    /// Lists every option with its value and origin
    Options(options::Args),
    /// Packs the tests to run on a node with no shared file system
    Bundle(bundle::Args),
    /// Copies the starter project
    Init(init::Args),
    /// Writes a manifest from a CMake project
    Import(import::Args),
    /// Takes CMake's command line
    Cmake(Words),
    /// Takes CTest's command line
    Ctest(Words),
    /// Makes the links `cmake` and `ctest` to this program
    Links(links::Args),
    /// Prints a JSON Schema
    Schema(schema::Args),
    /// Prints a completion script for a shell
    Completions(completions::Args),
    /// Ninja's way to bring the configuration up to date
    #[command(hide = true)]
    Regenerate,
    /// Ninja's way to record a build
    #[command(hide = true)]
    RecordBuild,
    #[command(hide = true)]
    QueryDevices(query_devices::Args),
    #[command(hide = true)]
    RecordTool(record_tool::Args),
    #[command(hide = true, subcommand)]
    Fortran(fortran::Args),
}

#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
struct Words {
    #[arg(value_name = "ARGUMENT", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// `-B`, for commands that use a configured build directory.
#[derive(Debug, clap::Args)]
pub struct BuildArg {
    /// The build directory
    #[arg(short = 'B', value_name = "DIR", default_value = "build")]
    build: Utf8PathBuf,
}

impl BuildArg {
    pub fn open(&self) -> Result<BuildDir> {
        BuildDir::open(&self.build)
    }
}

pub fn run() -> Result<ExitCode> {
    let command = stood_in_for().unwrap_or_else(Command::parse);
    offconf_probes::host::end_children_on_signal();
    match command {
        Command::Configure(request) => configure::run(&request),
        Command::Build(args) => build::run(args),
        Command::Install(args) => install::run(args),
        Command::Test(args) => test::run(*args),
        Command::Probe(args) => probe::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Options(args) => options::run(args),
        Command::Bundle(args) => bundle::run(args),
        Command::Init(args) => init::run(args),
        Command::Import(args) => import::run(args),
        Command::Cmake(args) => Ok(cmake::run(args.words)),
        Command::Ctest(args) => match cmake::presets::run_for_ctest(&args.words)? {
            Some(code) => Ok(code),
            None => ctest::run(args.words),
        },
        Command::Links(args) => links::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Regenerate => configure::regenerate(),
        Command::RecordBuild => build::record(),
        Command::QueryDevices(args) => query_devices::run(args),
        Command::RecordTool(args) => record_tool::run(args),
        Command::Fortran(args) => fortran::run(args),
    }
}

/// The command line of another program. It is taken before clap sees it, which would drop a `--`.
fn stood_in_for() -> Option<Command> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let after = |count: usize| Words { words: words[count..].to_vec() };
    let name = std::path::Path::new(words.first()?).file_name()?;
    match (name.to_str(), words.get(1).and_then(|first| first.to_str())) {
        (Some("cmake"), _) => Some(Command::Cmake(after(1))),
        (Some("ctest"), _) => Some(Command::Ctest(after(1))),
        (_, Some("ctest")) => Some(Command::Ctest(after(2))),
        (_, Some("cmake")) => Some(Command::Cmake(after(2))),
        (_, Some("-h" | "--help" | "-V" | "--version")) => None,
        // In a script that no link started, CMAKE_COMMAND is this very program.
        (_, Some(first)) if first.starts_with('-') => Some(Command::Cmake(after(1))),
        _ => None,
    }
}

/// Writes to stdout. A reader that has had enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<ExitCode> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::error::Error::io("write", "to stdout", error))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
