//! The compilers and GPU software of this machine, as a project that needs everything finds them.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::{self, Compiler, Dialect, Family, Invocation};
use offconf_probes::cuda::{self, Driver, Toolkit};
use offconf_probes::gpu::{Arch, Ptx, Vendor};
use offconf_probes::libraries::{Library, folders_of};
use offconf_probes::llvm::{self, Clang, Needs, OpenMp, Tool};
use offconf_probes::{Candidate, Host, Outcome, Result, Search, Target, hsa, opencl};

use crate::decide::explanations::{Explanation, tools};
use crate::decide::ptx_range::Demands;
use crate::decide::solver::Solver;
use crate::facts::nodes::ask_min_ptx;

/// What the user named with `-D`.
#[derive(Default)]
pub struct Named(BTreeMap<String, String>);

#[derive(Default)]
pub struct Software {
    pub cc: Search<Compiler>,
    pub clang: Search<Clang>,
    pub llvm_link: Search<Tool>,
    pub openmp: Option<OpenMp>,
    pub toolkit: Search<Toolkit>,
    pub libcuda: Search<Library>,
    pub driver: Search<Driver>,
    pub hsa: Search<Library>,
    pub rocm_bitcode: Search<Utf8PathBuf>,
    pub opencl: Search<Library>,
    min_ptx: BTreeMap<Arch, Ptx>,
}

impl Named {
    pub const OPTIONS: [&str; 5] = ["clang", "llvm-link", "cuda-root", "hsa-root", "opencl-root"];

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), value.to_owned());
    }

    /// Where a named runtime has its library.
    pub fn library_dirs(&self) -> Vec<Utf8PathBuf> {
        let roots = self.paths("hsa-root").into_iter().chain(self.paths("opencl-root"));
        roots.flat_map(|root| folders_of(&root.path, &Target::native())).collect()
    }

    fn paths(&self, option: &str) -> Vec<Candidate> {
        let items = self.0.get(option).into_iter().flat_map(|value| value.split(';'));
        let paths = items.filter_map(|item| camino::absolute_utf8(item).ok());
        paths.map(|path| Candidate::new(path, format!("-D{option}"))).collect()
    }

    fn program(&self, host: &Host, option: &str) -> Option<Candidate> {
        let given = self.paths(option).pop()?;
        Some(Candidate { path: host.which(&self.0[option]).unwrap_or(given.path), ..given })
    }
}

impl Software {
    /// A probe that gets no answer leaves its own search broken, and the others go on.
    pub fn find(host: &Host, named: &Named) -> Software {
        let target = &Target::native();
        let mut found = Software { cc: or_broken(find_cc(host)), ..Software::default() };
        found.clang = or_broken(find_clang(host, named, found.cc.found()));
        found.llvm_link =
            or_broken(match (named.program(host, "llvm-link"), found.clang.found()) {
                (Some(named), _) => {
                    Search::first([named], |named| llvm::identify_tool(host, &named.path))
                        .map(Search::required)
                }
                (None, Some(clang)) => llvm::find_linker(host, clang),
                (None, None) => Ok(Search::absent()),
            });
        found.toolkit = or_broken(
            cuda::find_toolkit(host, target, &named.paths("cuda-root"))
                .and_then(|mut search| cuda::ask_assembler(host, &mut search).map(|()| search)),
        );
        found.libcuda = or_broken(cuda::find_driver_library(host, target, found.toolkit.found()));
        found.driver = or_broken(cuda::find_driver(host, target));
        let hsa_roots = named.paths("hsa-root");
        found.hsa = or_broken(hsa::find_runtime(host, target, &hsa_roots));
        found.opencl = or_broken(opencl::find_loader(host, target, &named.paths("opencl-root")));
        if let Some(clang) = found.clang.found() {
            found.openmp = Some(llvm::find_openmp(host, target, clang));
            found.rocm_bitcode =
                hsa::find_device_bitcode(host, target, &hsa_roots, found.hsa.found(), clang);
            found.min_ptx = ask_min_ptx(host, clang, |_| true).unwrap_or_default();
        }
        found
    }

    pub fn solver(&self) -> Solver<'_> {
        Solver { clang: self.clang.found(), toolkit: self.toolkit.found(), min_ptx: &self.min_ptx }
    }

    /// Whether something here compiles device code for this vendor.
    pub fn compiles_for(&self, vendor: Vendor) -> bool {
        let has_nvcc = self.toolkit.found().is_some_and(|toolkit| toolkit.nvcc.is_some());
        self.clang.found().is_some() || vendor == Vendor::Nvidia && has_nvcc
    }

    pub fn records(&self) -> Vec<Explanation> {
        let cc = self.cc.found().zip(self.cc.origin());
        let absent =
            || Explanation::new("cc", "none", "no C compiler was found; only building needs one");
        let mut records = vec![
            cc.map_or_else(absent, |(cc, origin)| tools::compiler("cc", cc, origin)),
            tools::clang(&self.clang, self.openmp.as_ref()),
        ];
        records.extend(self.clang.found().map(|_| tools::llvm_link(&self.llvm_link)));
        records.extend([
            tools::toolkit(&self.toolkit),
            tools::libcuda(&self.libcuda),
            tools::driver(&self.driver),
            tools::hsa(&self.hsa, &self.rocm_bitcode),
            tools::opencl(&self.opencl),
        ]);
        records.extend(Vendor::ALL.into_iter().filter_map(|vendor| self.reach(vendor)));
        records
    }

    /// The architectures that the tools found can build for together.
    fn reach(&self, vendor: Vendor) -> Option<Explanation> {
        let solver = self.compiles_for(vendor).then(|| self.solver())?;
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
    if let Some(named) = named.program(host, "clang") {
        return Ok(Search::first([named], |named| llvm::identify(host, &named.path))?.required());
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
