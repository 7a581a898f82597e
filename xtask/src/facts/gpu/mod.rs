//! Vendor libraries, the CUDA toolkit and the device compiler.

pub(super) mod cuda_compiler;
pub(super) mod hip_compiler;
mod llvm;
mod needs;
mod nvcc;
mod programs;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::cuda::{self, Driver, Toolkit};
use offconf_probes::gpu::Arch;
use offconf_probes::libraries::Library;
use offconf_probes::llvm::{Clang, OpenMp, Tool};
use offconf_probes::{Candidate, Host, Outcome, Result as Probed, Search, Target, hsa};

pub use self::llvm::{Llvm, find_llvm};
pub use self::needs::{GpuNeeds, LlvmNeeds};
pub use self::programs::{Bench, Programs};
use super::named;
use crate::backends::Backend;
use crate::error::Result;
use crate::options::{Options, opt};

/// Whatever the project does not need is absent, with no candidate tried.
#[derive(Debug, Default)]
pub struct GpuFacts {
    pub toolkit: Search<Toolkit>,
    /// The vendor library of each back end in use.
    pub libraries: BTreeMap<Backend, Search<Library>>,
    /// NVIDIA's driver on this machine. It is never a stub.
    pub driver: Search<Driver>,
    pub clang: Search<Clang>,
    /// One that the user named is here whatever its release.
    pub llvm_link: Search<Tool>,
    /// The tools of that clang's release that exist, by name.
    pub llvm_tools: BTreeMap<&'static str, Utf8PathBuf>,
    /// That clang's OpenMP runtime for the target.
    pub openmp: Option<OpenMp>,
    /// ROCm's device libraries, if that clang can read any.
    pub rocm: Search<hsa::Bitcode>,
    /// The version of AMD's code objects, where that clang's own is too new for this ROCm.
    pub code_object: Option<u32>,
    /// What that clang needs in order to compile GPU sources, beyond the target's flags.
    pub cures: Vec<String>,
    /// What was changed or passed over to get a clang that works, for the user to hear.
    pub remedies: Vec<String>,
    /// Why that clang cannot read the toolkit's headers, if a device library has it try.
    pub header_fault: Option<String>,
    /// The architectures that a trial compile failed for, with why.
    pub refuted: BTreeMap<Arch, String>,
    /// Links to make in the build directory, each with the folder of `hsa.h` that it leads to.
    pub hsa_links: BTreeMap<String, Utf8PathBuf>,
}

impl GpuFacts {
    /// The vendor library of a back end, if it is in use and was found.
    pub fn library(&self, backend: Backend) -> Option<&Library> {
        self.libraries.get(&backend)?.found()
    }

    /// The folder of ROCm's device libraries, if they have what each of `archs` needs.
    pub fn rocm_bitcode_for(&self, archs: &[Arch]) -> Option<&Utf8PathBuf> {
        let bitcode = self.rocm.found()?;
        archs.iter().all(|arch| bitcode.covers(arch)).then_some(&bitcode.folder)
    }

    pub fn add_llvm(&mut self, found: Llvm) {
        Llvm {
            clang: self.clang,
            llvm_link: self.llvm_link,
            llvm_tools: self.llvm_tools,
            openmp: self.openmp,
            cures: self.cures,
            remedies: self.remedies,
            header_fault: self.header_fault,
        } = found;
    }

    /// Looks for the device libraries of its clang, and for the code objects that will load.
    pub fn add_rocm(&mut self, host: &Host, target: &Target, named: &[Candidate]) -> Probed<()> {
        let Some(clang) = self.clang.found() else { return Ok(()) };
        let runtime = match self.libraries.get(&Backend::AmdGpu) {
            Some(search) => search.found().cloned(),
            None => hsa::find_runtime(host, target, named)?.found().cloned(),
        };
        self.rocm = hsa::find_device_bitcode(host, target, named, runtime.as_ref(), clang)?;
        let loadable = runtime.and_then(|runtime| hsa::newest_code_object(host, target, &runtime));
        self.code_object = hsa::lowered_code_object(clang, self.rocm.found(), loadable);
        Ok(())
    }

    /// The folders of those libraries that the loader does not search by itself.
    pub fn library_dirs(&self) -> Vec<Utf8PathBuf> {
        self.libraries.values().filter_map(|search| search.found()?.run_dir.clone()).collect()
    }

    /// What the searches have to tell the user, whatever is decided.
    pub fn warnings(&self) -> Vec<String> {
        let libraries = self.libraries.values().map(|search| &search.warnings);
        let lists = [&self.toolkit.warnings, &self.driver.warnings, &self.clang.warnings];
        lists.into_iter().chain(libraries).flatten().cloned().collect()
    }

    pub fn add_library(&mut self, backend: Backend, mut search: Search<Library>, build: &Utf8Path) {
        // With a bare `include/hsa.h`, a source that asks for `<hsa/hsa.h>` would get the system's,
        // of another release. A link named `hsa` in the build directory keeps it to this one.
        if let (Backend::AmdGpu, Outcome::Found { value, .. }) = (backend, &mut search.outcome)
            && let Some(bare) = value.include_dirs.first().filter(|folder| !folder.ends_with("hsa"))
        {
            self.hsa_links.insert("hsa-include/hsa".to_owned(), bare.clone());
            value.include_dirs.insert(0, build.join("hsa-include"));
        }
        self.libraries.insert(backend, search);
    }
}

/// In `cuda-root`, or else that of a named nvcc, so that the two never come apart.
pub fn find_toolkit(host: &Host, options: &Options, target: &Target) -> Result<Search<Toolkit>> {
    let named = named::folders(options, opt::CUDA_ROOT);
    let flavour = options.get(opt::CUDA_TARGET);
    let nvcc = if named.is_empty() { cuda_compiler::named_nvcc(host, options)? } else { None };
    let mut search = match nvcc {
        Some(nvcc) => cuda::find_toolkit_of(host, target, &nvcc, flavour.as_deref())?,
        None => cuda::find_toolkit_for(host, target, &named, flavour.as_deref())?,
    };
    cuda::ask_release(host, &mut search)?;
    Ok(search)
}
