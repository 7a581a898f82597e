//! The release of a toolkit, as its files state it.

use camino::{Utf8Path, Utf8PathBuf};

use super::Toolkit;
use crate::libraries::System;
use crate::{Version, macro_value};

/// The most of any of these files that is read. `CUDA_VERSION` comes early in a 1 MB header.
const MAX_BYTES: u64 = 64 << 10;

/// Every file that states a release, the most trusted first: `version.txt` outlives upgrades.
pub(super) fn stated(system: System, toolkit: &Toolkit) -> Vec<(Utf8PathBuf, Version)> {
    // The build machine's header still tells the release in a cross build that lacks the target's.
    let own = toolkit.include_dir.iter().cloned();
    let others = ["include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"];
    let others = others.iter().filter(|_| system.target.cross).map(|dir| toolkit.root.join(dir));
    let read = |path: Utf8PathBuf, parse: fn(&str) -> Option<Version>| {
        let version = parse(&system.text(&path, MAX_BYTES)?)?;
        Some((path, version.release()))
    };
    let in_parts = |name, parse| toolkit.parts.iter().find_map(|part| read(part.join(name), parse));
    let claims = [
        own.chain(others).find_map(|folder| read(folder.join("cuda.h"), from_header)),
        in_parts("version.json", from_json),
        in_parts("version.txt", |text| Version::after("CUDA Version", text)),
    ];
    claims.into_iter().flatten().collect()
}

/// A warning if `source` states another release than the one in use.
pub(super) fn disagreement(toolkit: &Toolkit, source: &Utf8Path, says: &Version) -> Option<String> {
    let (used, from) = (toolkit.version.as_ref()?, toolkit.version_source.as_ref()?);
    if *used == says.release() {
        return None;
    }
    Some(format!("the CUDA versions disagree: {from} says {used}, but {source} says {says}"))
}

fn from_header(text: &str) -> Option<Version> {
    let number = Version::leading(macro_value(text, "CUDA_VERSION")?)?.major();
    Some(Version::of_cuda(number)).filter(|_| (1000..1_000_000).contains(&number))
}

fn from_json(text: &str) -> Option<Version> {
    let json: serde_json::Value = serde_json::from_str(text).ok()?;
    Version::leading(json.pointer("/cuda/version")?.as_str()?.trim())
}
