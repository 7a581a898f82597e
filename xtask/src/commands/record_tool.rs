//! `offconf record-tool`, through which `test --build-only` runs each build tool.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::cluster::split::{self, Request};
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(value_parser = |text: &str| serde_json::from_str::<Request>(text))]
    request: Request,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    split::record(&args.request, &args.command[0], &args.command[1..])?;
    Ok(ExitCode::SUCCESS)
}
