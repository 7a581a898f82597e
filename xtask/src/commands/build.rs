//! `offconf build`.

use std::process::ExitCode;

use super::BuildArg;
use crate::build_dir::BuildDir;
use crate::configure::{Configured, Goal};
use crate::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  offconf build -j 32\n  offconf build core -- -k 0")]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Ninja targets [default: all]
    targets: Vec<String>,
    /// How many commands run at once
    #[arg(short, long)]
    jobs: Option<u32>,
    /// Shows each command
    #[arg(short, long)]
    verbose: bool,
    /// Further arguments for Ninja
    #[arg(last = true)]
    ninja: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut words = args.ninja;
    words.extend(args.jobs.map(|jobs| format!("-j{jobs}")));
    words.extend(args.verbose.then(|| "-v".to_owned()));
    Configured::load(args.build.open()?)?.build(&Goal::Targets(args.targets), &words)?;
    Ok(ExitCode::SUCCESS)
}

/// The last step of a Ninja build, which runs in the build directory.
pub fn record() -> Result<ExitCode> {
    Configured::record_build(BuildDir::open(".".as_ref())?)?;
    Ok(ExitCode::SUCCESS)
}
