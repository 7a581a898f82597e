//! Building with Ninja.

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::{Environment, attend};

use crate::build_dir::{BuildDir, Lock, Saved};
use crate::error::{Error, Result};

/// Brings the configuration up to date and runs Ninja with these arguments.
pub fn build(dir: &BuildDir, args: &[String]) -> Result<()> {
    let _lock = dir.lock_outputs()?;
    super::require_same_tools(dir)?;
    super::refresh(dir)?;
    let ninja = ninja(dir)?;
    let job = duct::cmd(ninja.as_std_path(), args)
        .dir(&dir.path)
        .env(Lock::INHERITED, &dir.path)
        .full_env(Environment::current().iter());
    match attend(&job).map_err(|error| Error::io("run", &ninja, error))? {
        0 => Ok(()),
        _ => Err(Error::new("the build failed")),
    }
}

/// The chosen Ninja, or else the one on PATH now or at configure time.
pub fn ninja(dir: &BuildDir) -> Result<Utf8PathBuf> {
    let saved = Saved::load(dir)?;
    let chosen = saved
        .as_ref()
        .and_then(|saved| saved.choices.values.get("ninja"))
        .map(|choice| &choice.value);
    let names = match chosen.filter(|name| !name.is_empty()) {
        Some(name) => vec![name.as_str()],
        None => vec!["ninja", "ninja-build"],
    };
    let mut hosts = [Environment::current()]
        .into_iter()
        .chain(saved.iter().map(Saved::environment))
        .map(Host::new);
    hosts.find_map(|host| names.iter().find_map(|name| host.which(name))).ok_or_else(|| {
        Error::new(format!("`{}` was not found", names[0]))
            .help("install Ninja 1.10 or later, or configure with -Dninja=PROGRAM")
    })
}
