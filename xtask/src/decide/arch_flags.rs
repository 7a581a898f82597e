//! The decided architectures, as one compile of a CUDA, HIP or OpenMP source takes them.

use itertools::Itertools;
use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::{GpuCompiler, Kind};
use offconf_probes::gpu::{Arch, Ptx, Vendor};

use super::Decisions;
use super::devices::Device;
use crate::error::{Error, Result};

impl Decisions {
    /// Oldest first. `gfx90a:xnack-` is left out beside `gfx90a`, whose code runs wherever its own
    /// does, since clang takes only one of the two.
    pub fn archs_of(&self, vendor: Vendor) -> Vec<Arch> {
        let archs = self.devices.keys().filter(|arch| arch.vendor() == vendor);
        archs.filter(|arch| self.stand_in(arch).is_none()).cloned().collect()
    }

    /// The flags that make a compiler build for all of its vendor's architectures. With `lto`, nvcc
    /// leaves the machine code to the device link.
    pub fn arch_flags(&self, compiler: &GpuCompiler, lto: bool) -> Verdict<Vec<String>> {
        if let Some(fault) = compiler.lto_fault.as_ref().filter(|_| lto) {
            return Err(fault.clone());
        }
        let vendor = compiler.vendor();
        match self.archs_of(vendor) {
            _ if vendor == Vendor::Nvidia && self.is_left_to_flags => Ok(Vec::new()),
            archs if archs.is_empty() => {
                Err(format!("no {vendor} architecture is built; add one to -Darch"))
            }
            archs => Ok(self.flags_for(compiler, &archs, lto)),
        }
    }

    /// The same for some of them.
    pub fn flags_for(&self, compiler: &GpuCompiler, archs: &[Arch], lto: bool) -> Vec<String> {
        let devices: Vec<&Device> = archs.iter().map(|arch| &self.devices[arch]).collect();
        let mut flags: Vec<_> = archs.iter().map(|arch| format!("--offload-arch={arch}")).collect();
        match compiler.kind {
            Kind::Nvcc => return devices.iter().flat_map(|device| for_nvcc(device, lto)).collect(),
            Kind::ClangCuda => flags.extend(ptx_flags(compiler, &devices)),
            Kind::Hip => {
                let generic = devices.iter().find(|device| device.arch.is_generic());
                let version = generic.and_then(|device| device.code_object);
                flags.extend(version.map(|version| format!("-mcode-object-version={version}")));
            }
        }
        flags
    }

    /// Clang wants all of one processor's architectures to name the same features. Gives a warning
    /// for each that is left out.
    pub(super) fn check_target_ids(&self) -> Result<Vec<String>> {
        let names =
            |arch: &Arch| arch.features().map(|it| it.trim_end_matches(['+', '-'])).join(" ");
        for [one, other] in self.archs_of(Vendor::Amd).iter().array_combinations() {
            if one.processor() == other.processor() && names(one) != names(other) {
                let message =
                    format!("clang cannot build for both {one} and {other} in one compile");
                return Err(Error::new(message).help("give both the same features in -Darch"));
            }
        }
        let warning = |arch| {
            let other = self.stand_in(arch)?;
            Some(format!(
                "HIP and OpenMP code is built for {other}, which serves {arch} too: clang takes only one of them"
            ))
        };
        Ok(self.devices.keys().filter_map(warning).collect())
    }

    /// Another architecture of the same processor that has only some of this one's features.
    fn stand_in(&self, arch: &Arch) -> Option<&Arch> {
        self.devices.keys().find(|other| {
            other.processor() == arch.processor()
                && other.features().count() < arch.features().count()
                && other.features().all(|feature| arch.features().contains(&feature))
        })
    }
}

fn for_nvcc(device: &Device, lto: bool) -> impl Iterator<Item = String> {
    let number = device.arch.as_str().trim_start_matches("sm_");
    let codes = [(if lto { "lto" } else { "sm" }, device.real), ("compute", device.virtual_)];
    let wanted = codes.into_iter().filter(|(_, is_wanted)| *is_wanted);
    wanted
        .map(move |(code, _)| format!("--generate-code=arch=compute_{number},code={code}_{number}"))
}

/// The PTX version of each architecture, and which of them embed it.
fn ptx_flags(clang: &GpuCompiler, devices: &[&Device]) -> Vec<String> {
    let mut flags = vec!["--no-cuda-include-ptx=all".to_owned()];
    let embedding = devices.iter().filter(|device| device.virtual_);
    flags.extend(embedding.map(|device| format!("--cuda-include-ptx={}", device.arch)));
    // Clang 14 has no flag that replaces its own choice.
    if clang.version.as_ref().is_some_and(|version| version.major() < 15) {
        return flags;
    }
    let versions = devices.iter().filter_map(|device| Some((&device.arch, device.ptx?)));
    flags.extend(ptx_features(&versions.collect::<Vec<_>>()));
    flags
}

/// Replaces clang's own choice of PTX version, for all architectures at once if they share one.
pub(super) fn ptx_features(versions: &[(&Arch, Ptx)]) -> Vec<String> {
    let feature = |ptx: Ptx| format!("--cuda-feature={}", ptx.feature());
    if let Ok(common) = versions.iter().map(|(_, ptx)| *ptx).all_equal_value() {
        return vec![feature(common)];
    }
    versions.iter().flat_map(|(arch, ptx)| [format!("-Xarch_{arch}"), feature(*ptx)]).collect()
}
