//! `offconf install`.

mod copy;
mod gather;

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use self::copy::Payload;
use super::{BuildArg, build, print};
use crate::build_dir::{BuildDir, Saved};
use crate::error::{Error, Result, check_format};
use crate::graph::install::List;
use crate::lexical;

const EXAMPLES: &str = "Examples:
  offconf install --prefix ~/.local
  DESTDIR=stage offconf install --strip --component runtime";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// Installs here instead of the configured prefix
    #[arg(long, value_name = "DIR")]
    prefix: Option<Utf8PathBuf>,
    /// Puts this folder in front of every path [default: $DESTDIR]
    #[arg(long, value_name = "DIR")]
    destdir: Option<Utf8PathBuf>,
    /// Installs only this component; can be repeated
    #[arg(long, value_name = "NAME")]
    component: Vec<String>,
    /// Removes symbols and debug information from programs and shared libraries
    #[arg(long)]
    strip: bool,
    /// Installs what is there, without building first
    #[arg(long)]
    no_build: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dir = args.build.open()?;
    if !args.no_build {
        build::build(&dir, &[])?;
    }
    let _lock = dir.share_outputs()?;
    let list = load(&dir)?;
    let prefix = args.prefix.as_deref().map(absolute).transpose()?.unwrap_or(list.prefix.clone());
    let from_variable = || Host::new(Environment::current()).var("DESTDIR").map(Utf8PathBuf::from);
    let destdir = args.destdir.or_else(from_variable).unwrap_or_else(|| "/".into());
    let destdir = absolute(&destdir)?;
    let staged = |path: &Utf8Path| destdir.join(path.as_str().trim_start_matches('/'));
    if staged(&prefix).canonicalize_utf8().is_ok_and(|real| real == dir.path) {
        let error = Error::new(format!("{prefix} is the build directory"));
        return Err(error.help("choose another folder with --prefix"));
    }

    let files = gather::files(&list, &dir.path, &prefix, &args.component)?;
    let strip = args.strip.then(|| find_strip(&dir, &list.strip)).transpose()?;
    for (path, payload) in &files {
        let to = staged(path);
        let changed = copy::put(payload, &to, strip.as_deref())?;
        print(&format!("{}: {to}\n", if changed { "installed" } else { "up to date" }))?;
    }

    // As CMake has it: paths without DESTDIR, and a list of its own for a choice of components.
    let suffix: String = args.component.iter().map(|name| format!("_{name}")).collect();
    let lines = Payload::Text(files.keys().map(|path| format!("{path}\n")).collect());
    copy::put(&lines, &dir.path.join(format!("install_manifest{suffix}.txt")), None)?;
    Ok(ExitCode::SUCCESS)
}

fn load(dir: &BuildDir) -> Result<List> {
    let path = dir.path.join(List::PATH);
    let failed = |cause: &dyn std::fmt::Display| {
        Error::io("read", &path, cause).help("run `offconf configure` to write it again")
    };
    let bytes = std::fs::read(&path).map_err(|error| failed(&error))?;
    let value: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|error| failed(&error))?;
    check_format(&path, value["format"].as_u64().unwrap_or(0), List::FORMAT)?;
    serde_json::from_value(value).map_err(|error| failed(&error))
}

fn absolute(path: &Utf8Path) -> Result<Utf8PathBuf> {
    let whole = camino::absolute_utf8(path).map_err(|error| Error::io("find", path, error))?;
    Ok(lexical::tidy(&whole))
}

/// Looks on the PATH of configure time first, as for every other tool.
fn find_strip(dir: &BuildDir, names: &[String]) -> Result<Utf8PathBuf> {
    let recorded = Saved::load(dir)?.map(|saved| saved.environment());
    let mut hosts = recorded.into_iter().chain([Environment::current()]).map(Host::new);
    hosts.find_map(|host| names.iter().find_map(|name| host.which(name))).ok_or_else(|| {
        Error::new(format!("cannot strip: none of {} was found", names.join(", ")))
            .help("configure with -Dstrip=PROGRAM")
    })
}
