//! `offconf bundle`.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::{Environment, attend};

use super::{BuildArg, test};
use crate::cluster::{Destination, bundle};
use crate::error::{Error, Result, say};
use crate::runner::lit::{self, Mode, Settings};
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
    let destination = Destination::new(&args.out)?;
    let (configured, _lock) = test::prepare(dir, true)?;
    let dir = &configured.dir;
    let suites = Suites::load(&dir.path.join("test"))?;
    let selection = suites.select(&args.names)?;
    let settings = Settings { jobs: args.jobs, ..Settings::default() };
    let recorded = lit::run(&selection, &settings, Mode::Record)?;
    if !recorded.results.errors().is_empty() {
        report::print(&recorded.results);
        return Err(Error::new("no bundle was written"));
    }
    for test in recorded.results.tests.iter().filter(|test| test.code.is_failure()) {
        say(format_args!("warning: {} did not build, and will not pass", test.id));
    }
    let listing = dir.private(&format!("bundle-{}.json", std::process::id()));
    let lit_package = recorded.lit_package.unwrap_or_default();
    let paths = [&dir.path.join("lit"), &listing, &destination.path, &suites.folder, &lit_package];
    let start = "import sys; sys.path[0] = sys.argv[1]; from offconf_cluster import pack; \
        sys.exit(pack.main(sys.argv[2:]))";
    let words = ["-c", start].into_iter().chain(paths.map(|path| path.as_str())).map(String::from);
    let python = lit::python(&Host::new(Environment::current()))?;
    let job =
        duct::cmd(python.as_std_path(), words.chain(selection.suites.iter().map(|it| it.id())));
    let code = attend(&job).map_err(|error| Error::io("run", &python, error))?;
    let code = ExitCode::from(code as u8);
    let entries = (code == ExitCode::SUCCESS).then(|| bundle::entries(dir, &listing));
    let _ = std::fs::remove_file(&listing);
    let Some(entries) = entries.transpose()? else {
        Error::new("no bundle was written").report();
        return Ok(code);
    };
    destination.write(&entries)?;
    say(format_args!("wrote {}, with {} files", args.out, entries.len()));
    Ok(ExitCode::SUCCESS)
}
