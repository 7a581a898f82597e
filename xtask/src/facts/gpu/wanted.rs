//! What the manifest and the options need to know about GPU software. Nothing else is probed.

use offconf_probes::gpu::{Arch, Vendor};

use crate::backends::Backend;
use crate::facts::Inquiry;
use crate::manifest::sources::Language;
use crate::options::Switch;

pub struct Wanted {
    /// The back ends of the plugins that are not switched off.
    pub backends: Vec<&'static Backend>,
    /// The vendors that device code is built for.
    pub vendors: Vec<Vendor>,
    /// The architectures that the user named.
    pub archs: Vec<Arch>,
    pub bitcode: bool,
    pub openmp: bool,
    pub clang: bool,
    pub toolkit: bool,
    /// Whether any PTX is made, so that ptxas and the driver have a say.
    pub ptx: bool,
}

impl Wanted {
    pub fn of(Inquiry { manifest, options, .. }: Inquiry) -> Wanted {
        let plugins = manifest.plugins();
        let mut backends: Vec<&Backend> = Vec::new();
        for (name, backend, _) in &plugins {
            let is_new = backends.iter().all(|known| known.name != backend.name);
            if is_new && options.switch(&format!("plugin.{name}")) != Switch::Off {
                backends.push(backend);
            }
        }
        // A misspelt architecture is for the decisions to report.
        let names = options.text("arch").unwrap_or_default().split([',', ';', ' ']);
        let mut archs: Vec<Arch> = names.filter_map(|name| name.parse().ok()).collect();
        let serves = |backend: &Backend, vendor| backend.vendor == Some(vendor);
        let is_used = |vendor: &Vendor| match plugins.iter().any(|(_, it, _)| serves(it, *vendor)) {
            true => backends.iter().any(|backend| serves(backend, *vendor)),
            false => archs.iter().any(|arch| arch.vendor() == *vendor),
        };
        let vendors: Vec<_> = [Vendor::Nvidia, Vendor::Amd].into_iter().filter(is_used).collect();
        archs.retain(|arch| vendors.contains(&arch.vendor()));

        let bitcode =
            !manifest.device_libraries.is_empty() && options.switch("bitcode") != Switch::Off;
        let openmp = manifest.tests.need_clang();
        let mut sources = manifest.targets.iter().flat_map(|target| &target.sources);
        let nvcc = sources.any(|source| Language::of(source.as_str()) == Some(Language::Cuda));
        let (clang, nvidia) = (bitcode || openmp, vendors.contains(&Vendor::Nvidia));
        let (toolkit, ptx) = (nvidia || nvcc, nvidia && clang || nvcc);
        Wanted { backends, vendors, archs, bitcode, openmp, clang, toolkit, ptx }
    }
}
