//! Whether the device libraries are built.

use offconf_probes::gpu::Vendor;
use offconf_probes::llvm::{Clang, Tool};

use super::Choice;
use super::devices::Decided;
use super::ptx_range::Refusal;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::needs::{DeviceLibrary, Model, Needs};
use crate::options::{Options, Switch, opt};

pub fn decide(
    facts: &Facts,
    options: &Options,
    devices: &Decided,
    warnings: &mut Vec<String>,
) -> Result<Choice> {
    let off = |reason: String| Ok(Choice { enabled: false, reason });
    let switch = options.get(opt::BITCODE);
    if facts.needs.device_libraries.is_empty() {
        return off("the manifest has no device library".to_owned());
    } else if switch == Switch::Off {
        return off("-Dbitcode=off".to_owned());
    }
    let (missing, remedy) = match (facts.gpu.clang.found(), facts.gpu.llvm_link.found()) {
        (None, _) => ("no clang was found".to_owned(), "set -Dclang=PROGRAM"),
        (Some(clang), None) => {
            (format!("clang {} has no llvm-link", clang.version), "set -Dllvm-link=PROGRAM")
        }
        (Some(clang), Some(linker)) => {
            if let Some(mismatch) = linker_mismatch(clang, linker) {
                if linker.version.as_ref() < Some(&clang.version) || is_read_back(&facts.needs) {
                    return Err(mismatch.to_error());
                }
                warnings.push(mismatch.to_warning());
            }
            let has_nvidia = devices.devices.keys().any(|arch| arch.vendor() == Vendor::Nvidia);
            if let Some(fault) = facts.gpu.header_fault.as_ref().filter(|_| has_nvidia) {
                return Err(Error::new(fault).help(
                    "`cuda-headers` needs a pair that works: choose with -Dclang and -Dcuda-root",
                ));
            }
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

/// LLVM reads the bitcode of its own and earlier releases, and no other.
pub fn linker_mismatch(clang: &Clang, linker: &Tool) -> Option<Refusal> {
    let release = clang.version.major();
    let version = linker.version.as_ref().filter(|version| version.major() != release)?;
    let mut names = [
        format!("llvm-link {version} ({})", linker.path),
        format!("clang {} ({})", clang.version, clang.path),
    ];
    if version.major() > release {
        names.reverse();
    }
    let [reader, writer] = names;
    Some(Refusal {
        reason: format!("{reader} is older than {writer}, and cannot read its bitcode"),
        remedies: vec![format!(
            "name the llvm-link of LLVM {release}, or set -Dllvm-link empty to search"
        )],
        by_demand: false,
    })
}

/// Whether a tool of clang's release reads what llvm-link writes.
fn is_read_back(needs: &Needs) -> bool {
    let goes_on = |it: &DeviceLibrary| it.runs_opt || !it.emit.is_empty() || !it.embed.is_empty();
    needs.has_suites(Model::OpenMp) || needs.device_libraries.iter().any(goes_on)
}
