//! Asking ptxas what it accepts, so that a release newer than any table still works.

use camino::Utf8Path;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Toolkit, versions};
use crate::gpu::Ptx;
use crate::host::Command;
use crate::search::each;
use crate::{Error, Host, Outcome, Result, Search, Version};

/// What ptxas says of itself. Whatever it does not say is left empty.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Assembler {
    /// In full, such as 12.4.131.
    pub version: Option<Version>,
    /// The `sm_` names that it assembles for.
    pub targets: Vec<String>,
    /// The newest PTX that it reads. This bounds PTX, whatever `cuda.h` says.
    pub max_ptx: Option<Ptx>,
}

/// Runs the ptxas of the toolkit found, and records its answers and any disagreement there.
///
/// A ptxas that cannot start is dropped from the toolkit with a warning. One that hangs or is
/// killed is an error.
pub fn ask_assembler(host: &Host, search: &mut Search<Toolkit>) -> Result<()> {
    let Outcome::Found { value: toolkit, .. } = &mut search.outcome else { return Ok(()) };
    let Some(ptxas) = toolkit.ptxas.clone() else { return Ok(()) };
    let assembler = match host.remember(&format!("ptxas {ptxas}"), |host| ask(host, &ptxas)) {
        Err(Error::Start { reason, .. }) => {
            search.warnings.push(format!("{ptxas} cannot be run: {reason}"));
            toolkit.ptxas = None;
            return Ok(());
        }
        answer => answer?,
    };
    if let Some(version) = &assembler.version {
        let disagreement = versions::disagreement(toolkit, &ptxas, version);
        search.warnings.extend(disagreement.map(|text| format!("{text}; ptxas bounds PTX")));
        if toolkit.version_source.as_ref().is_none_or(|source| !source.ends_with("cuda.h")) {
            (toolkit.version, toolkit.version_source) = (Some(version.release()), Some(ptxas));
        }
    }
    toolkit.assembler = Some(assembler);
    Ok(())
}

/// For a toolkit whose files state no release, asks its programs. One that cannot start says nothing.
pub fn ask_release(host: &Host, search: &mut Search<Toolkit>) -> Result<()> {
    let Outcome::Found { value: toolkit, .. } = &mut search.outcome else { return Ok(()) };
    for program in [toolkit.ptxas.clone(), toolkit.nvcc.clone()].into_iter().flatten() {
        if toolkit.version.is_some() {
            break;
        }
        let release = release_of(host, &program)?;
        (toolkit.version, toolkit.version_source) = release.map(|it| (it, program)).unzip();
    }
    Ok(())
}

/// The release that an nvcc or ptxas says it is of.
pub(super) fn release_of(host: &Host, program: &Utf8Path) -> Result<Option<Version>> {
    match host.ask(&Command::new(program).args(["--version"])) {
        Err(Error::Start { .. }) => Ok(None),
        answer => Ok(version_in(&answer?.stdout).map(|version| version.release())),
    }
}

fn version_in(banner: &str) -> Option<Version> {
    Version::after(", V", banner).or_else(|| Version::after("release", banner))
}

fn ask(host: &Host, ptxas: &Utf8Path) -> Result<Assembler> {
    // Every release names its newest PTX when it refuses a newer one; only 13.0 on can list them.
    let questions: [&[&str]; 3] =
        [&["--version"], &["--help"], &["--input-as-string", ".version 99.9", "-o", "/dev/null"]];
    let answers = each(&questions, |args| host.run(&Command::new(ptxas).args(*args)))?;
    let [version, help, refusal] =
        [0, 1, 2].map(|n| answers[n].stdout.clone() + &answers[n].stderr);
    Ok(Assembler {
        version: version_in(&version),
        targets: targets(&help),
        max_ptx: refusal
            .split_once("current version is '")
            .and_then(|(_, rest)| rest.split('\'').next()?.parse().ok()),
    })
}

/// The quoted names in the help's list of allowed values. Its prose has a few others.
fn targets(help: &str) -> Vec<String> {
    let lists = help.split("Allowed values").skip(1).filter_map(|rest| rest.split('.').next());
    let names = lists.flat_map(|list| list.split('\'')).filter(|name| name.starts_with("sm_"));
    names.unique().map(str::to_owned).collect()
}
