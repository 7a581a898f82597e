//! Vendor libraries, the CUDA toolkit and the device compiler.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::cuda::{self, Toolkit};
use offconf_probes::libraries::Library;
use offconf_probes::llvm::{self, Clang};
use offconf_probes::{Candidate, Search, hsa};

use super::Inquiry;
use super::toolchain::Toolchain;
use crate::error::Result;

#[derive(Debug)]
pub struct GpuFacts {
    pub toolkit: Search<Toolkit>,
    /// The vendor library of each back end in use, by the back end's name.
    pub libraries: BTreeMap<&'static str, Search<Library>>,
    pub clang: Search<Clang>,
    /// The tools of that clang's release that exist, by name.
    pub llvm_tools: BTreeMap<&'static str, Utf8PathBuf>,
}

const LLVM_TOOLS: &[&str] = &[
    "llvm-link",
    "llc",
    "opt",
    "ld.lld",
    "clang++",
    "clang-linker-wrapper",
    "clang-offload-wrapper",
    "clang-offload-packager",
    "llvm-offload-binary",
    "FileCheck",
    "not",
];

pub fn gather(inquiry: Inquiry, toolchain: &Toolchain) -> Result<GpuFacts> {
    let Inquiry { host, manifest, options, .. } = inquiry;
    let target = &toolchain.target;
    let uses = |name| manifest.plugins().iter().any(|(_, backend, _)| backend.name == name);
    let (mut toolkit, mut libraries) = (Search::absent(), BTreeMap::new());
    if uses("cuda") {
        toolkit = cuda::find_toolkit(host, target, &options.candidates("cuda-root"))?;
        libraries.insert("cuda", cuda::find_driver_library(host, target, toolkit.found())?);
    }
    if uses("amdgpu") {
        libraries
            .insert("amdgpu", hsa::find_runtime(host, target, &options.candidates("hsa-root"))?);
    }

    let identify = |candidate: &Candidate| llvm::identify(host, &candidate.path);
    let clang = match options.text("clang") {
        _ if manifest.device_libraries.is_empty() && !manifest.tests.need_clang() => {
            Search::absent()
        }
        Some(name) => {
            let path = host.which(name).unwrap_or_else(|| name.into());
            Search::first([Candidate::new(path, "-Dclang")], identify)?.required()
        }
        None => Search::first(llvm::clangs_on_path(host), identify)?,
    };
    let tool = |name: &&'static str| Some((*name, clang.found()?.tool(host, name)?));
    let llvm_tools = LLVM_TOOLS.iter().filter_map(tool).collect();
    Ok(GpuFacts { toolkit, libraries, clang, llvm_tools })
}
