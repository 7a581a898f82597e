//! The command line. Data goes to stdout, and messages to stderr.

mod build;
mod bundle;
mod cmake;
mod completions;
mod configure;
mod explain;
mod fortran;
mod import;
mod init;
mod install;
mod options;
mod probe;
mod query_devices;
mod record_tool;
mod schema;
mod test;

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
    /// Runs the lit suites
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
    /// Runs a CMake script (-P) or one of CMake's small tools (-E)
    Cmake(cmake::Args),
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
    let command = match cmake::requested() {
        Some(args) => args.as_own_command().map_or(Command::Cmake(args), Command::parse_from),
        None => Command::parse(),
    };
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
        Command::Cmake(args) => cmake::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Regenerate => configure::regenerate(),
        Command::RecordBuild => build::record(),
        Command::QueryDevices(args) => query_devices::run(args),
        Command::RecordTool(args) => record_tool::run(args),
        Command::Fortran(args) => fortran::run(args),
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
