//! The compilers and GPU software of this machine, as a project that needs everything finds them.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::Compiler;
use offconf_probes::gpu::{Arch, Ptx, Vendor};
use offconf_probes::libraries::folders_of;
use offconf_probes::llvm::Needs;
use offconf_probes::{Host, Outcome, Search, Target, cuda};

use crate::backends::Backend;
use crate::decide::explanations::{Explanation, tools};
use crate::decide::ptx_range::Demands;
use crate::decide::solver::Solver;
use crate::error::Result;
use crate::facts::gpu::{self, Bench, GpuFacts, Llvm, LlvmNeeds};
use crate::facts::nodes::ask_min_ptx;
use crate::facts::toolchain::{Machine, Toolchain};
use crate::facts::{Prober, named};
use crate::languages::Language;
use crate::options::{Options, opt};

pub struct Software {
    pub cc: Search<Compiler>,
    pub gpu: GpuFacts,
    min_ptx: BTreeMap<Arch, Ptx>,
}

/// Where a named runtime has its library. A toolkit's libcuda is no driver.
pub fn named_library_dirs(options: &Options) -> Vec<Utf8PathBuf> {
    let runtimes = Backend::ALL.into_iter().filter(|backend| *backend != Backend::Cuda);
    let roots = runtimes.filter_map(opt::root_of).flat_map(|root| options.get(root));
    roots.flat_map(|root| folders_of(&root, &Target::native())).collect()
}

impl Software {
    /// A probe that gets no answer leaves its own search broken, and the others go on.
    pub fn find(host: &Host, options: &Options) -> Result<Software> {
        let (target, build) = (&Target::native(), "/".into());
        let cc = or_broken(find_cc(&Prober::new(host.fork(), options, build)?));
        // Whatever that compiler builds for, the rest is about this machine.
        let prober = Prober::new(host.fork(), options, build)?;
        prober.assume_target(target.clone());
        let mut gpu = GpuFacts {
            toolkit: or_broken(prober.toolkit_for_ptx().cloned()),
            driver: or_broken(cuda::find_driver(host, target).map_err(Into::into)),
            ..GpuFacts::default()
        };
        for backend in Backend::ALL.into_iter().filter(|backend| backend.library.is_some()) {
            gpu.libraries.insert(backend, or_broken(prober.library(backend)));
        }

        let mut toolchain = Toolchain::new(target.clone(), Machine::Target);
        toolchain.compilers.extend(cc.found().map(|cc| (Language::C.row().dialect, cc.clone())));
        let bench = Bench { host, options, toolchain: &toolchain, build, archs: &[] };
        let (vendors, tools) = (Vendor::ALL.into(), vec!["llvm-link"]);
        let clang = Needs { vendors, tools, openmp: true, ..Needs::default() };
        let needs = LlvmNeeds { clang, ..LlvmNeeds::default() };
        let found = gpu::find_llvm(bench, &needs, gpu.toolkit.found());
        gpu.add_llvm(
            found.unwrap_or_else(|error| Llvm { clang: or_broken(Err(error)), ..Llvm::default() }),
        );
        if let Err(error) = gpu.add_rocm(host, target, &named::folders(options, opt::HSA_ROOT)) {
            gpu.rocm = or_broken(Err(error.into()));
        }
        let asked = gpu.clang.found().and_then(|clang| ask_min_ptx(host, clang, |_| true).ok());
        Ok(Software { cc, gpu, min_ptx: asked.unwrap_or_default() })
    }

    pub fn solver(&self) -> Solver<'_> {
        Solver::new(&self.gpu, &self.min_ptx)
    }

    /// Whether something here compiles device code for this vendor.
    pub fn compiles_for(&self, vendor: Vendor) -> bool {
        let has_nvcc = self.gpu.toolkit.found().is_some_and(|toolkit| toolkit.nvcc.is_some());
        self.gpu.clang.found().is_some() || vendor == Vendor::Nvidia && has_nvcc
    }

    pub fn records(&self) -> Vec<Explanation> {
        let gpu = &self.gpu;
        let cc = match self.cc.found().zip(self.cc.origin()) {
            Some((cc, origin)) => tools::compiler(opt::CC, cc, origin),
            None => {
                Explanation::new("cc", "none", "no C compiler was found; only building needs one")
            }
        };
        let mut records = vec![cc, tools::clang(&gpu.clang, gpu.openmp.as_ref())];
        records.extend(gpu.clang.found().map(|_| tools::llvm_link(&gpu.llvm_link)));
        records.extend([tools::toolkit(&gpu.toolkit), tools::driver(&gpu.driver)]);
        records.extend(Backend::ALL.into_iter().filter_map(|backend| tools::library(gpu, backend)));
        let vendors = Vendor::ALL.into_iter().filter(|vendor| self.compiles_for(*vendor));
        records.extend(vendors.filter_map(|vendor| self.reach(vendor)));
        records
    }

    /// The architectures that the tools found can build for together.
    fn reach(&self, vendor: Vendor) -> Option<Explanation> {
        let solver = self.solver();
        let archs = solver
            .candidates()
            .into_iter()
            .filter(|arch| arch.vendor() == vendor && arch.is_plain());
        let solved: Vec<_> = archs
            .filter_map(|arch| Some((solver.solve(&arch, &Demands::default()).ok()?, arch)))
            .collect();
        let ((_, first), (solution, last)) = (solved.first()?, solved.last()?);
        let ptx = solution.ptx.map(|ptx| format!("; for {last}, PTX {ptx}: {}", solution.reason));
        let reason = format!("{first} to {last}{}", ptx.unwrap_or_default());
        let evidence = solved.iter().map(|(_, arch)| arch.to_string()).collect();
        Some(Explanation {
            evidence,
            ..Explanation::new(format!("{vendor} architectures"), solved.len(), reason)
        })
    }
}

fn or_broken<T>(result: Result<Search<T>>) -> Search<T> {
    result.unwrap_or_else(|error| {
        let reason = error.to_string();
        let reason = reason.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Search { outcome: Outcome::Broken(reason.to_owned()), ..Search::absent() }
    })
}

fn find_cc(prober: &Prober) -> Result<Search<Compiler>> {
    let origin = if prober.options().written(opt::CC).is_empty() { "PATH" } else { "CC" };
    let found = prober.compiler_if_any(Language::C)?.cloned();
    Ok(found.map_or_else(Search::absent, |cc| Search::of(cc, origin)))
}
