//! `offconf build`.

use std::process::ExitCode;

use super::BuildArg;
pub use crate::configure::build;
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
    words.extend(args.targets);
    build(&args.build.open()?, &words).map(|()| ExitCode::SUCCESS)
}

/// The last step of a Ninja build, which runs in the build directory.
pub fn record() -> Result<ExitCode> {
    let path = crate::build_dir::BuildDir::open(".".as_ref())?.private("recorded");
    std::fs::write(&path, "").map_err(|error| crate::error::Error::io("write", &path, error))?;
    Ok(ExitCode::SUCCESS)
}
