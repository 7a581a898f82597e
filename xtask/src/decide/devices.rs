//! The GPU architectures to build for, and the PTX version of each.

use std::collections::BTreeMap;

use offconf_probes::gpu::{Arch, Ptx, Vendor};
use schemars::JsonSchema;
use serde::Serialize;

use super::Grounds;
use super::plugins::Plugin;
use crate::backends;
use crate::error::{Error, Result};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Device {
    #[serde(skip)]
    pub arch: Arch,
    /// Null for AMD.
    #[schemars(with = "Option<String>")]
    pub ptx: Option<Ptx>,
    pub lane_mask_bits: u32,
    pub wavefront: u32,
    /// The width of the mask that clang passes to `__kmpc_syncwarp`.
    pub syncwarp_mask_bits: u32,
    pub unified_shared_memory: bool,
    /// Whether nvcc embeds a cubin for it. CMake's `80-virtual` says no.
    pub real: bool,
    /// Whether nvcc embeds PTX for it. CMake's `80-real` says no.
    #[serde(rename = "virtual")]
    pub virtual_: bool,
    pub reason: String,
}

pub fn decide(
    grounds: Grounds,
    plugins: &BTreeMap<String, Plugin>,
) -> Result<BTreeMap<String, Device>> {
    let Some(clang) = grounds.facts.gpu.clang.found() else { return Ok(BTreeMap::new()) };
    let mut names = grounds.options.list("arch");
    if names.is_empty() {
        let built = plugins.values().filter(|plugin| plugin.build);
        names.extend(
            built
                .filter_map(|plugin| backends::named(plugin.backend))
                .flat_map(|b| b.default_archs),
        );
        names.retain(|name| clang.processors.iter().any(|known| known == name));
    }
    let toolkit = grounds.facts.gpu.toolkit.found().and_then(|toolkit| toolkit.version.as_ref());
    let ptx = toolkit.map_or(Ptx(78), |cuda| Ptx(((cuda.major() - 4) * 10 + cuda.minor()) as u32));
    let ptx = clang.ptx_versions.iter().copied().filter(|known| *known <= ptx).max();
    let device = |name: &str| {
        let arch: Arch = name.parse().map_err(Error::usage)?;
        let device = Device {
            ptx: ptx.filter(|_| arch.vendor() == Vendor::Nvidia),
            lane_mask_bits: arch.lane_mask_bits(),
            wavefront: arch.wavefront(),
            syncwarp_mask_bits: if clang.version.major() >= 14 {
                64
            } else {
                arch.lane_mask_bits()
            },
            unified_shared_memory: arch.has_unified_shared_memory(),
            real: !name.ends_with("-virtual"),
            virtual_: !name.ends_with("-real"),
            reason: grounds.options.origin("arch").to_owned(),
            arch,
        };
        Ok((device.arch.to_string(), device))
    };
    names.into_iter().map(device).collect()
}
