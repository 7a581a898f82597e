//! What a project and its options need to know about GPU software. Nothing else is probed.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_probes::gpu::Vendor;
use offconf_probes::llvm;

use crate::backends::Backend;
use crate::error::Result;
use crate::facts::needs::{DeviceLibrary, Form, Model, Needs};
use crate::facts::nodes::{ArchRequest, RunNode};
use crate::options::{Options, opt};

pub struct GpuNeeds {
    /// The back ends of the plugins that are not switched off.
    pub backends: BTreeSet<Backend>,
    /// `None` if no clang is needed.
    pub llvm: Option<LlvmNeeds>,
    pub rocm_bitcode: bool,
    pub toolkit: bool,
    /// Whether any PTX is made, so that ptxas and the driver have a say.
    pub ptx: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct LlvmNeeds {
    pub clang: llvm::Needs,
    /// That clang builds no device library.
    pub only_for_tests: bool,
    /// It reads the CUDA toolkit's headers.
    pub cuda_headers: bool,
    /// It links ROCm's bitcode into a device library.
    pub rocm_libraries: bool,
    /// See [`Needs::failed_clangs`].
    pub failed: BTreeMap<Utf8PathBuf, String>,
}

impl GpuNeeds {
    pub fn of(needs: &Needs, options: &Options, nodes: &[RunNode]) -> Result<GpuNeeds> {
        let (backends, libraries) = (needs.backends(options), needs.bitcode(options));
        let request = ArchRequest::of(options)?;
        let has_plugin = |vendor| backends.iter().any(|backend| backend.vendor == Some(vendor));
        let is_used = |vendor: &Vendor| {
            let is_named = request.named.keys().any(|arch| arch.vendor() == *vendor);
            needs.clang_for(*vendor, options)
                && (has_plugin(*vendor)
                    || !needs.has_gpu_plugins()
                    || is_named
                    || !needs.offload.is_empty())
        };
        let vendors: Vec<_> = Vendor::ALL.into_iter().filter(is_used).collect();
        let mut archs = request.named_or_of(nodes);
        archs.retain(|arch| vendors.contains(&arch.vendor()));

        let ptx = needs.nvcc() || vendors.contains(&Vendor::Nvidia);
        let rocm_bitcode = vendors.contains(&Vendor::Amd);
        let builds_for = |vendor| {
            vendors.contains(&vendor)
                && (request.leaves_open(vendor)
                    || request.every.is_some()
                    || request.native
                    || archs.iter().any(|arch| arch.vendor() == vendor))
        };
        let reads_headers = |it: &DeviceLibrary| it.cuda_headers && it.builds_for(Vendor::Nvidia);
        let cuda_headers = builds_for(Vendor::Nvidia) && libraries.iter().any(reads_headers);
        let links_rocm = |it: &DeviceLibrary| it.rocm_libraries && it.builds_for(Vendor::Amd);
        let rocm_libraries = builds_for(Vendor::Amd) && libraries.iter().any(links_rocm);
        let has_code_objects = |library: &DeviceLibrary| {
            library.emit.contains(&Form::CodeObject) || library.embed.contains(&Form::CodeObject)
        };
        let mut tools = Vec::new();
        if !libraries.is_empty() && options.get(opt::LLVM_LINK).is_none() {
            tools.push("llvm-link");
        }
        if libraries.iter().any(|library| library.runs_opt) {
            tools.push("opt");
        }
        if builds_for(Vendor::Amd) && libraries.iter().any(has_code_objects) {
            tools.push("ld.lld");
        }
        let min_ptx = libraries.iter().filter_map(|library| library.min_ptx).max();
        let min_ptx = min_ptx.filter(|_| vendors.contains(&Vendor::Nvidia));
        let clang = llvm::Needs {
            ptx: options.get(opt::PTX).and_then(|ptx| ptx.parse().ok()).or(min_ptx),
            openmp: needs.uses(Model::OpenMp),
            archs,
            vendors,
            tools,
        };
        let llvm = LlvmNeeds {
            clang,
            only_for_tests: libraries.is_empty(),
            cuda_headers,
            rocm_libraries,
            failed: needs.failed_clangs.clone(),
        };
        Ok(GpuNeeds {
            llvm: Some(llvm).filter(|_| needs.clang(options)),
            toolkit: ptx || has_plugin(Vendor::Nvidia),
            backends,
            rocm_bitcode,
            ptx,
        })
    }
}
