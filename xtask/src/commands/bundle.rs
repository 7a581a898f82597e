//! `offconf bundle`.

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::{Deferral, defer_signals};

use super::{BuildArg, test};
use crate::build_dir::expand_home;
use crate::cluster::bundle::{self, Destination, Listing};
use crate::error::{Error, Result, say};
use crate::runner::lit::{self, Mode, Outcome, Settings};
use crate::runner::{Suites, report};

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
    let destination = Destination::new(&expand_home(&args.out)?)?;
    let (configured, _lock) = test::prepare(dir, true)?;
    let suites = Suites::load(&configured.dir.path.join("test"))?;
    let selection = suites.select(&args.names)?;

    let signals = defer_signals();
    let notes = tempfile::Builder::new().prefix("offconf-").tempdir();
    let notes = notes.map_err(|error| Error::io("make", "a temporary folder", error))?;
    let folder = Utf8Path::from_path(notes.path())
        .ok_or_else(|| Error::new("the path in TMPDIR is not UTF-8"))?;
    let settings =
        Settings { jobs: args.jobs, listing: Some(folder.to_owned()), ..Settings::default() };
    let Outcome { results, lit_package, .. } = lit::run(&selection, &settings, Mode::Record)?;
    if !results.errors().is_empty() {
        report::print(&results);
        return Ok(not_written(&signals));
    }
    for test in results.tests.iter().filter(|test| test.code.is_failure()) {
        say(format_args!("warning: {} did not build, and will not pass", test.id));
    }
    let listing = Listing::load(folder)?;
    // Until the bundle is written, Ctrl-C has nothing to clear away.
    drop((notes, signals));
    let bundle = bundle::pack(&configured, &selection, &listing, &lit_package.unwrap_or_default())?;
    let signals = defer_signals();
    match destination.write(&bundle.entries, &signals) {
        Err(_) if signals.signal().is_some() => return Ok(not_written(&signals)),
        written => written?,
    }
    say(format_args!("{}wrote {}, with {} files", bundle.summary, args.out, bundle.files));
    Ok(ExitCode::SUCCESS)
}

fn not_written(signals: &Deferral) -> ExitCode {
    let code = Error::new("no bundle was written").report();
    signals.signal().map_or(code, |signal| ExitCode::from(128 + signal as u8))
}
