//! Vendor libraries, the CUDA toolkit and the device compiler.

mod compiler;
mod wanted;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::cuda::{self, Driver, Toolkit};
use offconf_probes::gpu::Vendor;
use offconf_probes::libraries::Library;
use offconf_probes::llvm::{Clang, OpenMp, Tool};
use offconf_probes::{Candidate, Outcome, Search, Target, hsa, opencl};

use self::wanted::Wanted;
use super::toolchain::Toolchain;
use super::{Inquiry, side_by_side};
use crate::error::Result;

/// Whatever the project does not need is absent, with no candidate tried.
#[derive(Debug, Default)]
pub struct GpuFacts {
    pub toolkit: Search<Toolkit>,
    /// The vendor library of each back end in use, by the back end's name.
    pub libraries: BTreeMap<&'static str, Search<Library>>,
    /// NVIDIA's driver on this machine. It is never a stub.
    pub driver: Search<Driver>,
    pub clang: Search<Clang>,
    /// One that the user named is here whatever its release.
    pub llvm_link: Search<Tool>,
    /// The tools of that clang's release that exist, by name.
    pub llvm_tools: BTreeMap<&'static str, Utf8PathBuf>,
    /// That clang's OpenMP runtime for the target.
    pub openmp: Option<OpenMp>,
    /// The folder for `--rocm-device-lib-path`.
    pub rocm_bitcode: Search<Utf8PathBuf>,
    /// Links to make in the build directory, each with the folder of `hsa.h` that it leads to.
    pub hsa_links: BTreeMap<String, Utf8PathBuf>,
}

impl GpuFacts {
    /// What the searches have to tell the user, whatever is decided.
    pub fn warnings(&self) -> Vec<String> {
        let libraries = self.libraries.values().map(|search| &search.warnings);
        let lists = [&self.toolkit.warnings, &self.driver.warnings, &self.clang.warnings];
        lists.into_iter().chain(libraries).flatten().cloned().collect()
    }
}

pub fn gather(inquiry: Inquiry, toolchain: &Toolchain) -> Result<GpuFacts> {
    let (target, wanted) = (&toolchain.target, &Wanted::of(inquiry)?);
    if !wanted.clang {
        return vendor_software(inquiry, target, wanted);
    }
    let (compiler, vendors) = side_by_side(
        || compiler::find(inquiry, toolchain, wanted),
        || vendor_software(inquiry, target, wanted),
    );
    let GpuFacts { toolkit, libraries, driver, hsa_links, .. } = vendors?;
    let mut facts = GpuFacts { toolkit, libraries, driver, hsa_links, ..compiler? };
    if let Some(clang) = facts.clang.found().filter(|_| wanted.vendors.contains(&Vendor::Amd)) {
        let runtime = facts.libraries.get("amdgpu").and_then(Search::found);
        let named = inquiry.options.candidates("hsa-root");
        facts.rocm_bitcode = hsa::find_device_bitcode(inquiry.host, target, &named, runtime, clang);
    }
    Ok(facts)
}

fn vendor_software(inquiry: Inquiry, target: &Target, wanted: &Wanted) -> Result<GpuFacts> {
    let Inquiry { host, options, .. } = inquiry;
    let mut facts = GpuFacts::default();
    if wanted.toolkit {
        let flavour = options.text("cuda-target").filter(|flavour| *flavour != "auto");
        let named = named_toolkit(inquiry, target);
        facts.toolkit = cuda::find_toolkit_for(host, target, &named, flavour)?;
        if wanted.ptx {
            cuda::ask_assembler(host, &mut facts.toolkit)?;
            facts.driver = cuda::find_driver(host, target)?;
        }
        cuda::ask_release(host, &mut facts.toolkit)?;
    }
    for backend in &wanted.backends {
        let named = options.candidates(backend.root_option);
        let search = match backend.name {
            "cuda" => cuda::find_driver_library(host, target, facts.toolkit.found())?,
            "amdgpu" => hsa::find_runtime(host, target, &named)?,
            "opencl" => opencl::find_loader(host, target, &named)?,
            _ => continue,
        };
        facts.libraries.insert(backend.name, search);
    }
    if let Some(Outcome::Found { value, .. }) =
        facts.libraries.get_mut("amdgpu").map(|search| &mut search.outcome)
    {
        facts.hsa_links.extend(serve_both_spellings(inquiry, value));
    }
    Ok(facts)
}

/// `cuda-root`, or else the toolkit around a named nvcc, so that the two never come apart.
fn named_toolkit(Inquiry { host, options, .. }: Inquiry, target: &Target) -> Vec<Candidate> {
    let mut named = options.candidates("cuda-root");
    if named.is_empty() {
        let nvcc = options.text("nvcc").and_then(|name| host.which(name));
        let root = nvcc.and_then(|nvcc| cuda::root_around(host, target, &nvcc));
        named.extend(root.map(|root| Candidate::new(root, options.origin("nvcc").to_string())));
    }
    named
}

/// With a bare `include/hsa.h`, a source that asks for `<hsa/hsa.h>` would get the system's, of
/// another release. A link named `hsa` in the build directory keeps it to this one.
fn serve_both_spellings(inquiry: Inquiry, runtime: &mut Library) -> Option<(String, Utf8PathBuf)> {
    let bare = runtime.include_dirs.first().filter(|folder| !folder.ends_with("hsa"))?.clone();
    runtime.include_dirs.insert(0, inquiry.build.join("hsa-include"));
    Some(("hsa-include/hsa".to_owned(), bare))
}
