//! `offconf bundle`.

use std::process::ExitCode;

use camino::Utf8PathBuf;

use super::{BuildArg, test};
use crate::cluster::{Destination, bundle};
use crate::error::{Error, Result, say};

const EXAMPLES: &str = "Examples:
  offconf bundle -o tests.tar.xz          then, on the run node:
  tar xf tests.tar.xz && tests/run
  offconf bundle cuda -o /scratch/tests   one plugin's targets, as a folder";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Plugins, test targets or suites [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// A folder, or an archive that ends in .tar, .tar.gz or .tar.xz
    #[arg(short, long = "output", value_name = "OUT")]
    out: Utf8PathBuf,
    /// How many tests are compiled at once
    #[arg(short, long, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dir = args.build.open()?;
    let destination = Destination::new(&args.out)?;
    let _lock = test::prepare(&dir, true)?;
    let listing = dir.private(&format!("bundle-{}.json", std::process::id()));
    let paths = [&listing, &destination.path, &dir.path.join("test")].map(|path| path.to_string());
    let jobs = args.jobs.map(|jobs| format!("--jobs={jobs}"));
    let words: Vec<String> = paths.into_iter().chain(args.names).chain(jobs).collect();

    let code = test::python(&dir, "offconf_cluster.pack", &words)?;
    let entries = (code == ExitCode::SUCCESS).then(|| bundle::entries(&dir, &listing));
    let _ = std::fs::remove_file(&listing);
    let Some(entries) = entries.transpose()? else {
        Error::new("no bundle was written").report();
        return Ok(code);
    };
    destination.write(&entries)?;
    say(format_args!("wrote {}, with {} files", args.out, entries.len()));
    Ok(ExitCode::SUCCESS)
}
