//! The device compiler, and the tools and OpenMP runtime that go with it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::Family;
use offconf_probes::compiler::gpu::cures;
use offconf_probes::cuda::Toolkit;
use offconf_probes::gpu::Vendor;
use offconf_probes::llvm::{self, Clang, OpenMp, Shortfall, Tool};
use offconf_probes::{Result as Probed, Search, hsa};

use super::cuda_compiler::try_headers;
use super::needs::LlvmNeeds;
use super::programs::Bench;
use crate::error::Result;
use crate::facts::named;
use crate::languages::Language;
use crate::options::opt;

const TOOLS: &[&str] = &["opt", "ld.lld", "clang-offload-packager", "llvm-offload-binary"];

/// The fields of [`super::GpuFacts`] that go with one clang.
#[derive(Clone, Default)]
pub struct Llvm {
    pub clang: Search<Clang>,
    pub llvm_link: Search<Tool>,
    pub llvm_tools: BTreeMap<&'static str, Utf8PathBuf>,
    pub openmp: Option<OpenMp>,
    pub cures: Vec<String>,
    pub remedies: Vec<String>,
    pub header_fault: Option<String>,
}

/// `toolkit` is given if the clang must read its headers, or builds OpenMP code with it.
pub fn find_llvm(bench: Bench, needs: &LlvmNeeds, toolkit: Option<&Toolkit>) -> Result<Llvm> {
    let Bench { host, options, toolchain, .. } = bench;
    let trials = Trials { bench, needs, toolkit };
    let faults = RefCell::new(Vec::new());
    let clang = find_clang(bench, needs, |clang| {
        let (shortfall, fault) = trials.run(clang)?;
        faults.borrow_mut().extend(fault.map(|fault| (clang.path.clone(), fault)));
        Ok(shortfall)
    })?;

    let mut found = Llvm::default();
    if let Some(clang) = clang.found() {
        let tool = |name: &&'static str| Some((*name, clang.tool(host, name)?));
        found.llvm_tools = TOOLS.iter().filter_map(tool).collect();
        if needs.clang.openmp {
            found.openmp = Some(llvm::find_openmp(host, &toolchain.target, clang));
        }
        let cures = cures(host, clang, &toolchain.clang_flags)?;
        (found.cures, found.remedies) = (cures.flags, cures.reasons);
        found.header_fault = trials.header_fault(clang)?;
        let faults = faults.take();
        if let Some((_, first)) =
            faults.first().filter(|_| faults.iter().all(|it| it.0 != clang.path))
        {
            found.remedies.push(format!("it is taken because {first}"));
        }
    }
    let named = named::candidate(host, options, opt::LLVM_LINK);
    found.llvm_link = llvm::linker(host, named, clang.found())?;
    Ok(Llvm { clang, ..found })
}

/// What only running a clang, or reading its runtime, shows of it.
struct Trials<'a> {
    bench: Bench<'a>,
    needs: &'a LlvmNeeds,
    toolkit: Option<&'a Toolkit>,
}

impl Trials<'_> {
    /// What it lacks, and the first fault in words.
    fn run(&self, clang: &Clang) -> Probed<(Shortfall, Option<String>)> {
        let (headers, bitcode) = (self.header_fault(clang)?, self.bitcode_fault(clang)?);
        let cubins = self.cubin_fault(clang);
        let failed = self.needs.failed.get(&clang.binary).cloned();
        let lack = |fault: &Option<String>, what: &str| fault.as_ref().map(|_| what.to_owned());
        let needed = [
            lack(&headers, "support for the toolkit's headers"),
            lack(&bitcode, "support for ROCm's bitcode"),
            lack(&failed, "the means to build an offloading program"),
        ];
        let shortfall = Shortfall {
            needed: needed.into_iter().flatten().collect(),
            wished: Vec::from_iter(lack(&cubins, "a runtime that loads the toolkit's cubins")),
        };
        Ok((shortfall, headers.or(bitcode).or(failed).or(cubins)))
    }

    fn header_fault(&self, clang: &Clang) -> Probed<Option<String>> {
        let toolkit = self.toolkit.filter(|it| self.needs.cuda_headers && it.include_dir.is_some());
        let Some(toolkit) = toolkit else { return Ok(None) };
        let (release, name) = (&clang.version, toolkit.describe());
        let fault = try_headers(self.bench, clang, toolkit)?.err();
        Ok(fault.map(|fault| format!("clang {release} cannot read the headers of {name}: {fault}")))
    }

    fn bitcode_fault(&self, clang: &Clang) -> Probed<Option<String>> {
        if !self.needs.rocm_libraries {
            return Ok(None);
        }
        let Bench { host, options, toolchain, .. } = self.bench;
        let named = named::folders(options, opt::HSA_ROOT);
        let search = hsa::find_device_bitcode(host, &toolchain.target, &named, None, clang)?;
        let first = search.rejected.first().filter(|_| search.found().is_none());
        Ok(first.map(|first| {
            format!("ROCm's bitcode is in {}, and {}", first.candidate.path, first.reason)
        }))
    }

    fn cubin_fault(&self, clang: &Clang) -> Option<String> {
        let toolkit = self.toolkit.filter(|_| self.needs.clang.openmp)?;
        let arch = self.bench.sample(|arch| arch.vendor() == Vendor::Nvidia)?;
        let (release, cuda) = (&clang.version, toolkit.version.as_ref()?);
        let runtime = llvm::find_openmp(self.bench.host, &self.bench.toolchain.target, clang);
        let loads = runtime.loads_cubins(release, cuda, &arch);
        (!loads)
            .then(|| format!("the runtime of LLVM {release} cannot load cubins from CUDA {cuda}"))
    }
}

fn find_clang(
    bench: Bench,
    needs: &LlvmNeeds,
    trial: impl Fn(&Clang) -> Probed<Shortfall>,
) -> Result<Search<Clang>> {
    let Bench { host, options, toolchain, .. } = bench;
    if let Some(named) = named::candidate(host, options, opt::CLANG) {
        return Ok(llvm::named(host, named)?);
    }
    // With no device library to build, the architectures are decided for the tests' own clang.
    if needs.only_for_tests
        && let Some(named) = named::candidate(host, options, opt::TEST_CC)
    {
        let search = llvm::named(host, named)?;
        if search.found().is_some() {
            return Ok(search);
        }
    }
    let cc = toolchain.compiler_if_any(Language::C).filter(|cc| cc.family == Family::Clang);
    // With `CC="ccache clang"` the program that is started is no compiler by itself.
    let cc = cc.map(|cc| if cc.args.is_empty() { &cc.path } else { &cc.driver }.as_path());
    Ok(llvm::choose_by_trial(host, &toolchain.target, cc, &needs.clang, trial)?)
}
