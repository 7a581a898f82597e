//! Which files are made of each device library, given the tools that exist.
//!
//! A step whose tool is missing is dropped under `bitcode=auto`, unless a host target links the result.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_probes::gpu::{Arch, Vendor};
use schemars::JsonSchema;
use serde::Serialize;

use super::Decisions;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::gpu::GpuFacts;
use crate::facts::needs::{DeviceLibrary, Form};
use crate::options::{Options, Switch, opt};

/// By library, then by architecture.
pub type Decided = BTreeMap<String, BTreeMap<Arch, Steps>>;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Steps {
    /// Relative to the build directory.
    pub files: BTreeMap<Form, String>,
    /// What the manifest asks for and is not made, and why.
    pub dropped: Vec<String>,
}

/// A part of the machine that a step needs.
#[derive(Debug, Clone, Copy)]
pub enum Need {
    Opt,
    Ptxas,
    Lld,
    Packager,
    Libdevice,
    CudaHeaders,
    RocmLibraries,
}

impl Need {
    pub fn path<'a>(self, gpu: &'a GpuFacts, arch: &Arch) -> Option<&'a Utf8PathBuf> {
        let (llvm, toolkit) = (&gpu.llvm_tools, gpu.toolkit.found());
        match self {
            Need::Opt => llvm.get("opt"),
            Need::Lld => llvm.get("ld.lld"),
            Need::Packager => {
                llvm.get("llvm-offload-binary").or(llvm.get("clang-offload-packager"))
            }
            Need::RocmLibraries => gpu.rocm_bitcode_for(std::slice::from_ref(arch)),
            Need::Ptxas => toolkit?.ptxas.as_ref(),
            Need::Libdevice => toolkit?.libdevice.as_ref(),
            Need::CudaHeaders => toolkit?.include_dir.as_ref(),
        }
    }

    fn absence(self, gpu: &GpuFacts, arch: &Arch) -> String {
        let release = gpu.clang.found().map_or(0, |clang| clang.version.major());
        let of_llvm = |tool| format!("LLVM {release} has no {tool}; install it, or set -Dclang");
        let of_cuda = |part| format!("no CUDA toolkit with {part} was found; set -Dcuda-root");
        match self {
            Need::Opt => of_llvm("opt"),
            Need::Lld => of_llvm("ld.lld"),
            Need::Packager => of_llvm("clang-offload-packager or llvm-offload-binary"),
            Need::Ptxas => of_cuda("ptxas"),
            Need::Libdevice => of_cuda("libdevice"),
            Need::CudaHeaders => of_cuda("headers"),
            Need::RocmLibraries if gpu.rocm.found().is_some() => {
                format!("ROCm's device libraries lack {arch}; set -Dhsa-root to a newer ROCm")
            }
            Need::RocmLibraries => {
                "ROCm's device libraries were not found; set -Dhsa-root".to_owned()
            }
        }
    }
}

/// Each reason for a dropped step, once.
pub fn dropped(decided: &Decided) -> BTreeSet<&String> {
    decided.values().flat_map(BTreeMap::values).flat_map(|steps| &steps.dropped).collect()
}

pub fn decide(facts: &Facts, options: &Options, decisions: &Decisions) -> Result<Decided> {
    let (mut decided, mut problems) = (Decided::new(), Error::default());
    let switch = options.get(opt::BITCODE);
    for library in &facts.needs.device_libraries {
        let name = library.name.as_str();
        let link = library.linked_by.iter().find(|target| decisions.builds(target.as_str()));
        let mut by_arch = BTreeMap::new();
        // The reasons, each with whether the embedded forms suffer.
        let mut missing = BTreeMap::new();
        if decisions.bitcode.enabled {
            for arch in decisions.devices.keys().filter(|arch| library.builds_for(arch.vendor())) {
                by_arch.insert(arch.clone(), steps(&facts.gpu, library, arch, &mut missing));
            }
        } else if switch == Switch::Auto {
            missing.insert(format!("`{name}` is not built: {}", decisions.bitcode.reason), true);
        }
        for (reason, is_embedded) in missing {
            if switch == Switch::On {
                problems.add(library.name.error(format!("-Dbitcode=on, but {reason}")));
            } else if let Some(link) = link.filter(|_| is_embedded) {
                let error = link.error(format!("this links `{name}`, but {reason}"));
                problems.add(error.help("-Dbitcode=off builds it with no device code inside"));
            }
        }
        decided.insert(name.to_owned(), by_arch);
    }
    problems.or(decided)
}

fn steps(
    gpu: &GpuFacts,
    library: &DeviceLibrary,
    arch: &Arch,
    missing: &mut BTreeMap<String, bool>,
) -> Steps {
    let (mut files, mut dropped) = (BTreeMap::new(), Vec::new());
    let mut can_make = |what: &str, need: Need, is_embedded: bool| {
        let present = need.path(gpu, arch).is_some();
        if !present {
            let reason = format!("`{}` gets no {what}: {}", library.name, need.absence(gpu, arch));
            missing.insert(reason.clone(), is_embedded);
            dropped.push(reason);
        }
        present
    };
    let (code, from_vendor): (_, &[_]) = match arch.vendor() {
        Vendor::Nvidia => (
            "NVIDIA code",
            &[(library.cuda_headers, Need::CudaHeaders), (library.libdevice, Need::Libdevice)],
        ),
        Vendor::Amd => ("AMD code", &[(library.rocm_libraries, Need::RocmLibraries)]),
    };
    if from_vendor.iter().all(|(wanted, need)| !wanted || can_make(code, *need, true)) {
        if library.runs_opt {
            can_make("run of opt", Need::Opt, true);
        }
        let wanted = [&[Form::Bitcode], &library.emit[..], &library.embed].concat();
        for form in BTreeSet::from_iter(wanted).into_iter().filter(|f| f.exists_for(arch.vendor()))
        {
            let need = match form {
                Form::Bitcode | Form::Ptx => None,
                Form::Cubin => Some(Need::Ptxas),
                Form::CodeObject => Some(Need::Lld),
                Form::Package => Some(Need::Packager),
            };
            if need.is_none_or(|need| can_make(form.name(), need, library.embed.contains(&form))) {
                files.insert(form, library.file(arch, form));
            }
        }
    }
    Steps { files, dropped }
}
