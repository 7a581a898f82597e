//! `offconf bundle`.

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::{Deferral, defer_signals};

use super::BuildArg;
use super::test::{self, Chosen, Filters};
use crate::build_dir::expand_home;
use crate::cluster::bundle::{self, Compiled, Destination, Listing};
use crate::error::{Error, Result, say};
use crate::runner::lit::{self, Mode, Outcome, Settings};
use crate::runner::results::Results;
use crate::runner::{Selection, report};

const EXAMPLES: &str = "Examples:
  offconf bundle -o tests.tar.xz          then, on the run node:
  tar xf tests.tar.xz && tests/run
  offconf bundle cuda -o /scratch/tests   one back end's tests, as a folder";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Back ends, plugins, test targets, suites or plain tests [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Packs only the tests whose name matches
    #[arg(long, value_name = "REGEX")]
    filter: Option<String>,
    #[command(flatten)]
    filters: Filters,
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
    let available = test::available(&configured.dir, false)?;
    let chosen = available.choose(&args.names, args.filter.as_deref(), &args.filters)?;
    let mut compiled = None;
    if let Some(selection) = chosen.lit.as_ref().filter(|lit| !lit.suites.is_empty()) {
        let signals = defer_signals();
        let (results, lit) = compile(selection, &args, &chosen)?;
        if !results.problems.is_empty() || !results.errors().is_empty() && chosen.plain.is_none() {
            report::print(&results);
            return Ok(not_written(&signals));
        }
        compiled = Some(lit).filter(|_| !results.tests.is_empty());
    } else if chosen.plain.is_none() {
        return Err(Error::new("no test is left, so no bundle was written"));
    }
    // Until the bundle is written, Ctrl-C has nothing to clear away.
    let bundle = bundle::pack(&configured, compiled.as_ref(), chosen.plain.clone())?;
    let signals = defer_signals();
    match destination.write(&bundle.entries, &signals) {
        Err(_) if signals.signal().is_some() => return Ok(not_written(&signals)),
        written => written?,
    }
    say(format_args!("{}wrote {}, with {} files", bundle.summary, args.out, bundle.files));
    Ok(ExitCode::SUCCESS)
}

fn compile<'a>(
    selection: &'a Selection,
    args: &'a Args,
    chosen: &Chosen,
) -> Result<(Results, Compiled<'a>)> {
    let notes = tempfile::Builder::new().prefix("offconf-").tempdir();
    let notes = notes.map_err(|error| Error::io("make", "a temporary folder", error))?;
    let folder = Utf8Path::from_path(notes.path())
        .ok_or_else(|| Error::new("the path in TMPDIR is not UTF-8"))?;
    let settings = Settings {
        filter: args.filter.clone(),
        jobs: args.jobs,
        lit: chosen.lit_arguments(&args.filters),
        listing: Some(folder.to_owned()),
        ..Settings::default()
    };
    let Outcome { results, lit_package, .. } = lit::run(selection, &settings, Mode::Record)?;
    for test in results.tests.iter().filter(|test| test.code.is_failure()) {
        say(format_args!("warning: {} did not build, and will not pass", test.id));
    }
    let mut arguments = args.filters.lit_arguments();
    arguments.extend(args.filter.iter().map(|filter| format!("--filter={filter}")));
    let (listing, package) = (Listing::load(folder)?, lit_package.unwrap_or_default());
    Ok((results, Compiled { selection, arguments, listing, package }))
}

fn not_written(signals: &Deferral) -> ExitCode {
    let code = Error::new("no bundle was written").report();
    signals.signal().map_or(code, |signal| ExitCode::from(128 + signal as u8))
}
