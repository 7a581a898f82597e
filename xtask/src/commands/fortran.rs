//! `offconf fortran`, through which Ninja learns the order of Fortran sources.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::fortran::{TargetFiles, order, scan};
use crate::languages::FortranFamily;
use crate::write::ninja;

#[derive(Debug, clap::Subcommand)]
pub enum Args {
    Scan {
        #[arg(long)]
        flang: bool,
        build: Utf8PathBuf,
        source: Utf8PathBuf,
        output: String,
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    Order {
        build: Utf8PathBuf,
        target: String,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args {
        Args::Scan { flang, build, source, output, command } => {
            let compiler = if flang { FortranFamily::Flang } else { FortranFamily::Gnu };
            let scan = scan::run(&source, compiler, &command, &build)?;
            update(&format!("{output}.d"), &ninja::depfile(&output, &scan.includes))?;
            update_json(&output, &scan)?;
        }
        Args::Order { build, target } => {
            let files = TargetFiles::of(&target);
            let order = order::run(&files, &build)?;
            update(&files.depfile, &ninja::depfile(&files.dyndep, &order.outside))?;
            update(&files.dyndep, &ninja::modules(&order.listing))?;
            update_json(&files.listing, &order.listing)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn update_json(path: &str, value: &impl Serialize) -> Result<()> {
    update(path, &serde_json::to_string(value).map_err(|error| Error::io("write", path, error))?)
}

/// A file that has this text keeps its date, so that nothing after it runs again.
fn update(path: &str, text: &str) -> Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    std::fs::write(path, text).map_err(|error| Error::io("write", path, error))
}
