//! What the manifest and the options need to know about GPU software. Nothing else is probed.

use offconf_probes::gpu::{Arch, Vendor};

use crate::backends::Backend;
use crate::error::Result;
use crate::facts::{Inquiry, nodes};
use crate::manifest::device::{DeviceLibrary, Form};
use crate::manifest::sources::Language;
use crate::options::Switch;

pub struct Wanted {
    /// The back ends of the plugins that are not switched off.
    pub backends: Vec<Backend>,
    /// The vendors that clang builds device code for.
    pub vendors: Vec<Vendor>,
    /// Their architectures that the user or a node file names.
    pub archs: Vec<Arch>,
    /// The LLVM tools that the device libraries go through.
    pub tools: Vec<&'static str>,
    pub bitcode: bool,
    pub openmp: bool,
    pub clang: bool,
    pub toolkit: bool,
    /// Whether any PTX is made, so that ptxas and the driver have a say.
    pub ptx: bool,
}

impl Wanted {
    pub fn of(inquiry: Inquiry) -> Result<Wanted> {
        let Inquiry { manifest, options, .. } = inquiry;
        let is_off = |plugin: &str| options.switch(&format!("plugin.{plugin}")) == Switch::Off;
        let plugins = manifest.plugins();
        let mut backends: Vec<Backend> = Vec::new();
        for (name, backend, _) in &plugins {
            if !is_off(name) && backends.iter().all(|known| known.name != backend.name) {
                backends.push(*backend);
            }
        }
        let has_plugin = |vendor| backends.iter().any(|backend| backend.vendor == Some(vendor));

        let libraries = match options.switch("bitcode") {
            Switch::Off => &[],
            _ => &manifest.device_libraries[..],
        };
        let (bitcode, openmp) = (!libraries.is_empty(), manifest.tests.need_clang());
        let clang = bitcode || openmp;
        let mut archs = if clang { nodes::requested_archs(inquiry)? } else { Vec::new() };
        let is_used = |vendor: &Vendor| {
            let has_code = openmp || libraries.iter().any(|library| library.builds_for(*vendor));
            let is_named =
                options.text("arch").is_some() && archs.iter().any(|it| it.vendor() == *vendor);
            let no_gpu_plugins = plugins.iter().all(|(_, backend, _)| backend.vendor.is_none());
            has_code && (has_plugin(*vendor) || no_gpu_plugins || is_named)
        };
        let vendors: Vec<_> = Vendor::ALL.into_iter().filter(is_used).collect();
        archs.retain(|arch| vendors.contains(&arch.vendor()));

        let built = manifest.targets.iter();
        let built = built.filter(|target| target.plugin.is_none() || !is_off(target.name.as_str()));
        let nvcc = (built.flat_map(|target| &target.sources))
            .any(|source| Language::of(source.as_str()) == Some(Language::Cuda));
        let ptx = nvcc || vendors.contains(&Vendor::Nvidia);
        let toolkit = ptx || has_plugin(Vendor::Nvidia);
        let for_amd = match archs.is_empty() {
            true => vendors.contains(&Vendor::Amd),
            false => archs.iter().any(|arch| arch.vendor() == Vendor::Amd),
        };
        let tools = tools(libraries, options.text("llvm-link").is_none(), for_amd);
        Ok(Wanted { backends, vendors, archs, tools, bitcode, openmp, clang, toolkit, ptx })
    }
}

fn tools(libraries: &[DeviceLibrary], find_linker: bool, for_amd: bool) -> Vec<&'static str> {
    let optimises =
        |library: &DeviceLibrary| library.internalize.is_some() || !library.opt.is_empty();
    let has_code_objects = |library: &DeviceLibrary| {
        library.emit.contains(&Form::CodeObject) || library.embed.contains(&Form::CodeObject)
    };
    let needs = [
        ("llvm-link", find_linker && !libraries.is_empty()),
        ("opt", libraries.iter().any(optimises)),
        ("ld.lld", for_amd && libraries.iter().any(has_code_objects)),
    ];
    needs.into_iter().filter(|(_, is_needed)| *is_needed).map(|(name, _)| name).collect()
}
