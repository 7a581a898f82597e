//! Whether the device libraries are built.

use super::devices::Decided;
use super::{Choice, Grounds};
use crate::error::{Error, Result};
use crate::options::Switch;

pub fn decide(grounds: Grounds, devices: &Decided, warnings: &mut Vec<String>) -> Result<Choice> {
    let Grounds { manifest, options, facts, .. } = grounds;
    let off = |reason: String| Ok(Choice { enabled: false, reason });
    let switch = options.switch("bitcode");
    if manifest.device_libraries.is_empty() {
        return off("the manifest has no device library".to_owned());
    } else if switch == Switch::Off {
        return off("-Dbitcode=off".to_owned());
    }
    let (missing, remedy) = match (facts.gpu.clang.found(), facts.gpu.llvm_link.found()) {
        (None, _) => ("no clang was found".to_owned(), "set -Dclang=PROGRAM"),
        (Some(clang), None) => {
            (format!("clang {} has no llvm-link", clang.version), "set -Dllvm-link=PROGRAM")
        }
        (Some(clang), Some(_)) => {
            warnings.extend(check_linker(grounds)?);
            if !devices.devices.is_empty() {
                let reason = format!("compiled by clang {}, merged by llvm-link", clang.version);
                return Ok(Choice { enabled: true, reason });
            }
            ("there is no architecture to build for".to_owned(), "set -Darch")
        }
    };
    match switch {
        Switch::On => Err(Error::new(format!("-Dbitcode=on, but {missing}"))
            .help(format!("{remedy}, or -Dbitcode=auto to go on without the device libraries"))),
        _ => off(format!("{missing}; {remedy}")),
    }
}

/// LLVM reads the bitcode of its own and earlier releases, and no other. Gives a warning.
fn check_linker(grounds: Grounds) -> Result<Option<String>> {
    let Grounds { manifest, facts, .. } = grounds;
    let Some((clang, linker)) = facts.gpu.clang.found().zip(facts.gpu.llvm_link.found()) else {
        return Ok(None);
    };
    let release = clang.version.major();
    let Some(version) = linker.version.as_ref().filter(|version| version.major() != release) else {
        return Ok(None);
    };
    let names = [
        format!("llvm-link {version} ({})", linker.path),
        format!("clang {} ({})", clang.version, clang.path),
    ];
    let is_older = version.major() < release;
    let [reader, writer] = if is_older { [&names[0], &names[1]] } else { [&names[1], &names[0]] };
    let message = format!("{reader} is older than {writer}, and cannot read its bitcode");
    let remedy =
        format!("name the llvm-link of LLVM {release}, or set -Dllvm-link empty to search");
    let is_read_back = manifest.tests.need_clang()
        || manifest.device_libraries.iter().any(|library| {
            !library.emit.is_empty()
                || !library.embed.is_empty()
                || !library.opt.is_empty()
                || library.internalize.is_some()
        });
    match is_older || is_read_back {
        true => Err(Error::new(message).help(remedy)),
        false => Ok(Some(format!("{message}; {remedy}"))),
    }
}
