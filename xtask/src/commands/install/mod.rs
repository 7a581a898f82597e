//! `offconf install`.

mod copy;
mod gather;
pub mod script;

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use self::copy::Payload;
use super::{BuildArg, print};
use crate::build_dir::{BuildDir, Saved, expand_home, same_bytes};
use crate::configure::{Configured, Goal};
use crate::error::{Error, Result, check_format};
use crate::lexical;
use crate::project::install::List;

const EXAMPLES: &str = "Examples:
  offconf install --prefix ~/.local
  DESTDIR=stage offconf install --strip --component runtime";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    #[command(flatten)]
    choices: Choices,
    /// Does not build first, and refuses what is out of date
    #[arg(long)]
    no_build: bool,
}

/// What to install, and where.
#[derive(Debug, Default, clap::Args)]
pub struct Choices {
    /// Installs here instead of the configured prefix
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<Utf8PathBuf>,
    /// Puts this folder in front of every path [default: $DESTDIR]
    #[arg(long, value_name = "DIR")]
    destdir: Option<Utf8PathBuf>,
    /// Installs only this component; can be repeated
    #[arg(long, value_name = "NAME")]
    pub component: Vec<String>,
    /// Removes symbols and debug information from programs and shared libraries
    #[arg(long)]
    pub strip: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut configured = Configured::load(args.build.open()?)?;
    if !args.no_build {
        configured.build(&Goal::Targets(Vec::new()), &[])?;
    }
    let _lock = configured.dir.share_outputs()?;
    configured.reload_if_replaced()?;
    if !configured.saved.source.is_cmake {
        return install_list(&configured, args.choices);
    }
    if args.no_build {
        configured.catch_up();
    }
    match configured.staleness(&Goal::Targets(Vec::new())) {
        Some(stale) => Err(stale.into()),
        None => script::run(&configured.dir.path, &args.choices, &[]),
    }
}

/// Installs a manifest's project. The caller holds the lock on the outputs.
pub fn install_list(configured: &Configured, args: Choices) -> Result<ExitCode> {
    let dir = &configured.dir;
    let list = load(dir)?;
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
    let sources = files.values().filter_map(Payload::source).map(ToString::to_string);
    if let Some(stale) = configured.staleness(&Goal::Targets(sources.collect())) {
        return Err(stale.into());
    }
    let suffix: String = args.component.iter().map(|name| format!("_{name}")).collect();
    let manifest = dir.path.join(format!("install_manifest{suffix}.txt"));
    let source = configured.source();
    if staged(&prefix).canonicalize_utf8().is_ok_and(|real| source.starts_with(real)) {
        for (path, payload) in &files {
            refuse_source(payload, &staged(path), &source, || is_listed(&manifest, path))?;
        }
    }
    let strip = args.strip.then(|| find_strip(&configured.saved, &list.strip)).transpose()?;
    for (path, payload) in &files {
        let to = staged(path);
        let changed = copy::put(payload, &to, strip.as_deref())?;
        print(&format!("{}: {to}\n", if changed { "installed" } else { "up to date" }))?;
    }

    // As CMake has it: paths without DESTDIR, and a list of its own for a choice of components.
    let lines = Payload::Text(files.keys().map(|path| format!("{path}\n")).collect());
    copy::put(&lines, &manifest, None)?;
    Ok(ExitCode::SUCCESS)
}

/// With the prefix at or above the source folder, what is already at `to` may be the user's work.
fn refuse_source(
    payload: &Payload,
    to: &Utf8Path,
    source: &Utf8Path,
    was_installed: impl Fn() -> bool,
) -> Result<()> {
    let is_source = to.canonicalize_utf8().is_ok_and(|real| real.starts_with(source));
    let is_same = |from: &Utf8Path| same_bytes(from.as_ref(), to.as_ref()).unwrap_or(false);
    if !is_source || payload.source().is_some_and(is_same) || was_installed() {
        return Ok(());
    }
    let error = Error::new(format!("{to} is among the sources, and offconf did not install it"));
    Err(error.help("nothing was installed; move it, or choose another folder with --prefix"))
}

fn is_listed(manifest: &Utf8Path, path: &Utf8Path) -> bool {
    std::fs::read_to_string(manifest).is_ok_and(|text| text.lines().any(|line| line == path))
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
    let whole = camino::absolute_utf8(expand_home(path)?)
        .map_err(|error| Error::io("find", path, error))?;
    Ok(lexical::tidy(&whole))
}

/// Looks on the PATH of configure time first, as for every other tool.
fn find_strip(saved: &Saved, names: &[String]) -> Result<Utf8PathBuf> {
    let mut hosts = [saved.environment(), Environment::current()].map(Host::new).into_iter();
    hosts.find_map(|host| names.iter().find_map(|name| host.which(name))).ok_or_else(|| {
        Error::new(format!("cannot strip: none of {} was found", names.join(", ")))
            .help("configure with -Dstrip=PROGRAM")
    })
}
