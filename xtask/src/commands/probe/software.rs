//! The compilers and GPU software of this machine, as a project that needs everything finds them.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::{self, Compiler, Dialect, Family, Invocation};
use offconf_probes::gpu::{Arch, Ptx, Vendor};
use offconf_probes::libraries::folders_of;
use offconf_probes::llvm::{self, Clang, Needs};
use offconf_probes::{Candidate, Host, Outcome, Result, Search, Target, cuda};

use crate::backends::{Backend, Finder};
use crate::decide::explanations::{Explanation, tools};
use crate::decide::ptx_range::Demands;
use crate::decide::solver::Solver;
use crate::facts::gpu::GpuFacts;
use crate::facts::nodes::ask_min_ptx;
use crate::options::{Key, Text, opt};

/// What the user named with `-D`.
#[derive(Default)]
pub struct Named(pub BTreeMap<String, String>);

pub struct Software {
    pub cc: Search<Compiler>,
    pub gpu: GpuFacts,
    min_ptx: BTreeMap<Arch, Ptx>,
}

impl Named {
    pub fn options() -> impl Iterator<Item = &'static str> {
        let roots = Backend::ALL.into_iter().filter_map(opt::root_of).map(|root| root.spec.name);
        [opt::CLANG.spec.name, opt::LLVM_LINK.spec.name].into_iter().chain(roots)
    }

    /// Where a named runtime has its library. A toolkit's libcuda is no driver.
    pub fn library_dirs(&self) -> Vec<Utf8PathBuf> {
        let runtimes = Backend::ALL.into_iter().filter(|backend| *backend != Backend::Cuda);
        let roots = runtimes.filter_map(opt::root_of).flat_map(|root| self.paths(root));
        roots.flat_map(|root| folders_of(&root.path, &Target::native())).collect()
    }

    fn paths<T>(&self, key: Key<T>) -> Vec<Candidate> {
        let items = self.0.get(key.spec.name).into_iter().flat_map(|value| value.split(';'));
        let paths = items.filter_map(|item| camino::absolute_utf8(item).ok());
        paths.map(|path| Candidate::new(path, format!("-D{key}"))).collect()
    }

    fn program(&self, host: &Host, key: Text) -> Option<Candidate> {
        let given = self.paths(key).pop()?;
        Some(Candidate { path: host.which(&self.0[key.spec.name]).unwrap_or(given.path), ..given })
    }
}

impl Software {
    /// A probe that gets no answer leaves its own search broken, and the others go on.
    pub fn find(host: &Host, named: &Named) -> Software {
        let (target, cc) = (&Target::native(), or_broken(find_cc(host)));
        let toolkit = cuda::find_toolkit(host, target, &named.paths(opt::CUDA_ROOT))
            .and_then(|mut search| cuda::ask_assembler(host, &mut search).map(|()| search));
        let mut gpu = GpuFacts {
            clang: or_broken(find_clang(host, named, cc.found())),
            toolkit: or_broken(toolkit),
            driver: or_broken(cuda::find_driver(host, target)),
            ..GpuFacts::default()
        };
        for backend in Backend::ALL {
            let Some((library, root)) = backend.library.as_ref().zip(opt::root_of(backend)) else {
                continue;
            };
            let search = match library.finder {
                Finder::InRoots(find) => find(host, target, &named.paths(root)),
                Finder::InToolkit(find) => find(host, target, gpu.toolkit.found()),
            };
            gpu.libraries.insert(backend, or_broken(search));
        }
        let linker = named.program(host, opt::LLVM_LINK);
        gpu.llvm_link = or_broken(llvm::linker(host, linker, gpu.clang.found()));
        let mut min_ptx = BTreeMap::new();
        if let Err(error) = gpu.add_rocm(host, target, &named.paths(opt::HSA_ROOT)) {
            gpu.rocm = or_broken(Err(error));
        }
        if let Some(clang) = gpu.clang.found() {
            gpu.openmp = Some(llvm::find_openmp(host, target, clang));
            min_ptx = ask_min_ptx(host, clang, |_| true).unwrap_or_default();
        }
        Software { cc, gpu, min_ptx }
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
    result.unwrap_or_else(|error| Search {
        outcome: Outcome::Broken(error.to_string()),
        ..Search::absent()
    })
}

fn find_cc(host: &Host) -> Result<Search<Compiler>> {
    let given = host.var("CC").and_then(|value| shlex::split(&value)).unwrap_or_default();
    let (candidate, args) = match given.split_first() {
        Some((name, args)) => (host.which(name).map(|path| Candidate::new(path, "CC")), args),
        None => {
            let path = ["cc", "gcc", "clang"].into_iter().find_map(|name| host.which(name));
            (path.map(|path| Candidate::new(path, "PATH")), &[][..])
        }
    };
    Search::first(candidate, |Candidate { path, .. }| {
        compiler::identify(
            host,
            Invocation { path, args, dialect: Dialect::C, flags: &[], link_flags: &[] },
        )
    })
}

fn find_clang(host: &Host, named: &Named, cc: Option<&Compiler>) -> Result<Search<Clang>> {
    if let Some(named) = named.program(host, opt::CLANG) {
        return llvm::named(host, named);
    }
    let needs = Needs {
        vendors: Vendor::ALL.into(),
        tools: vec!["llvm-link"],
        openmp: true,
        ..Needs::default()
    };
    let cc = cc.filter(|cc| cc.family == Family::Clang).map(|cc| cc.driver.as_path());
    llvm::choose(host, &Target::native(), cc, &needs)
}
