//! `offconf options`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::cache_file;
use offconf_probes::Host;
use offconf_probes::host::Environment;

use super::explain::plan_head;
use crate::build_dir::BuildDir;
use crate::error::{Error, Result, say};
use crate::from_cmake;
use crate::manifest::{self, Manifest};
use crate::options::{Setting, reference};
use crate::pipeline::needs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  offconf options              every option of ./build, with its value and origin
  offconf options cuda flags   what the options with these words in a name mean")]
pub struct Args {
    /// Describes only the options that have one of these words in their name or CMake's
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// The build directory [default: build, if it is configured]
    #[arg(short = 'B', value_name = "DIR")]
    build: Option<Utf8PathBuf>,
    /// Lists the defaults of the project in this folder instead
    #[arg(short = 'S', value_name = "DIR", conflicts_with = "build")]
    source: Option<Utf8PathBuf>,
    /// Prints the reference of the manual
    #[arg(long, hide = true)]
    markdown: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.markdown {
        return super::print(&reference::markdown());
    }
    let dir = match (&args.build, &args.source) {
        (Some(build), _) => Some(BuildDir::open(build)?),
        (None, None) => BuildDir::open("build".as_ref()).or(BuildDir::open(".".as_ref())).ok(),
        (None, Some(_)) => None,
    };
    let cache = dir.as_ref().map(|dir| dir.path.join(cache_file::NAME));
    if let Some(cache) = cache.filter(|cache| cache.exists()) {
        return super::print(&from_cmake::cache::listing(&cache, &args.words)?);
    }
    let (manifest, settings) = match (dir, &args.source) {
        (Some(dir), _) => {
            let Head { source, options } = plan_head::read(&dir)?;
            // The manifest only adds descriptions, so the values are listed without it too.
            let described = (!args.words.is_empty()).then(|| load(&source).ok());
            (described.flatten().unwrap_or_default(), options)
        }
        (None, None) if !Utf8Path::new(manifest::FILE_NAME).exists() => (Manifest::default(), None),
        (None, source) => (load(source.as_deref().unwrap_or(".".as_ref()))?, None),
    };
    if settings.is_none() {
        say(format_args!("note: no build directory was read, so these are the defaults"));
    }
    super::print(&reference::list(&needs::declarations(&manifest), settings, &args.words)?)
}

fn load(folder: &Utf8Path) -> Result<Manifest> {
    let absolute = folder.canonicalize_utf8().map_err(|error| Error::io("open", folder, error))?;
    let host = Host::new(Environment::current());
    manifest::declarations(&host, &absolute)
}

#[derive(serde::Deserialize)]
struct Head {
    source: Utf8PathBuf,
    options: Option<BTreeMap<String, Setting>>,
}
