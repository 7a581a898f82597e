//! Facts on demand. Each is worked out once, when any thread first asks for it.

use std::thread::ScopedJoinHandle;

use camino::Utf8Path;
use offconf_probes::compiler::checks::{Answer, Check};
use offconf_probes::compiler::{Compiler, Dialect};
use offconf_probes::cuda::{self, Toolkit};
use offconf_probes::fortran::Fortran;
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::libraries::Library;
use offconf_probes::{Host, Search, Target, Verdict, each};

use super::checks::{self, Answers};
use super::dependencies::{self, Dependency, Found, PackageFinder};
use super::gpu::{
    self, Bench, GpuFacts, GpuNeeds, Llvm, LlvmNeeds, Programs, cuda_compiler, hip_compiler,
};
use super::needs::{self, Needs};
use super::nodes::{self, ArchRequest, RunNode};
use super::once::{Once, OnceEach, outcome_of, side_by_side};
use super::toolchain::{Compilers, Machine, Toolchain};
use super::{Facts, foreign_paths, fortran, named, tests};
use crate::backends::{Backend, Finder};
use crate::error::{Error, Result};
use crate::languages::Language;
use crate::options::{Options, opt};

pub struct Prober<'a> {
    /// Its trail takes all that the answers rest on.
    pub host: Host,
    pub find_package: Option<&'a PackageFinder<'a>>,
    options: &'a Options,
    build: &'a Utf8Path,
    warnings: Vec<String>,
    known: Known,
}

#[derive(Default)]
struct Known {
    nodes: Once<Vec<RunNode>>,
    for_target: Once<Compilers>,
    for_build_machine: Once<Compilers>,
    dependencies: OnceEach<needs::Dependency, Dependency>,
    toolkit: Once<Search<Toolkit>>,
    toolkit_for_ptx: Once<Search<Toolkit>>,
    libraries: OnceEach<Backend, Search<Library>>,
    fortran: Once<Verdict<Fortran>>,
    llvm: OnceEach<LlvmNeeds, Llvm>,
    native_gpus: Once<nodes::Gpus>,
}

impl<'a> Prober<'a> {
    /// `build` is the build directory, which is absolute and need not exist.
    pub fn new(host: Host, options: &'a Options, build: &'a Utf8Path) -> Result<Prober<'a>> {
        let root = options.get(opt::ROOT);
        if let Some(root) = root.as_ref().filter(|root| !host.is_dir(root)) {
            let error = Error::new(format!("--root names {root}, which is not a folder"));
            return Err(error.help("name a node image, or search this machine with -Uroot"));
        }
        let host = host.with_root(root).with_timeout(options.get(opt::PROBE_TIMEOUT));
        let prober = |(host, warnings)| Prober {
            host,
            options,
            build,
            warnings,
            find_package: None,
            known: Known::default(),
        };
        // A fault here comes up again, and is reported, when the project asks for the target.
        if foreign_paths::is_any_set(&host)
            && let Ok(target) = prober((host.fork(), Vec::new())).target()
            && target.cross
        {
            return Ok(prober(foreign_paths::leave_out(host, target)));
        }
        Ok(prober((host, Vec::new())))
    }

    pub fn options(&self) -> &Options {
        self.options
    }

    /// Settles the target for a project that has compilers of its own, so that none is looked for.
    /// It has no effect once something has asked for the target.
    pub fn assume_target(&self, target: Target) {
        _ = self.known.for_target.get(|| Ok(Compilers::none_for(target)));
    }

    /// The target and its C compiler, without the other compilers.
    pub fn toolchain_so_far(&self) -> Result<&Toolchain> {
        Ok(&self.compilers()?.toolchain)
    }

    /// The machine that the C compiler builds for, or with none the one that the options name.
    pub fn target(&self) -> Result<&Target> {
        Ok(&self.compilers()?.toolchain.target)
    }

    /// The host compiler that compiles a language, or its host half.
    pub fn compiler(&self, language: Language) -> Result<&Compiler> {
        self.compilers()?.find(&self.host, self.options, language.row().dialect)?
    }

    /// The same, where having none is no error. One that the user named must still work.
    pub fn compiler_if_any(&self, language: Language) -> Result<Option<&Compiler>> {
        Ok(self.compilers()?.find(&self.host, self.options, language.row().dialect)?.ok())
    }

    /// The checks of one call share compiler runs. It is an error if no program can be built.
    pub fn check(&self, dialect: Dialect, checks: &[Check]) -> Result<Vec<Answer>> {
        self.compilers()?.check(&self.host, self.options, dialect, checks)
    }

    /// [`Prober::check`] by name, with the flags of the dependencies that each check names.
    pub fn answers(&self, checks: &[needs::Check], found: &Found) -> Result<Answers> {
        checks::answer(&self.host, self.target()?, checks, found, |dialect, checks| {
            self.check(dialect, checks)
        })
    }

    /// Every required dependency that is missing is reported at once.
    pub fn dependencies(&self, wanted: &[needs::Dependency]) -> Result<Found> {
        self.compilers()?;
        let results = each(wanted, |wanted| {
            let find = || dependencies::find(self, wanted);
            Ok(self.known.dependencies.get(wanted.clone(), find))
        })?;
        let (mut found, mut problems) = (Found::new(), Error::default());
        for (wanted, result) in wanted.iter().zip(results) {
            found.extend(problems.keep(result).map(|one| (wanted.name.value.clone(), one)));
        }
        problems.or(found)
    }

    /// The files given with `--node`.
    pub fn nodes(&self) -> Result<&[RunNode]> {
        Ok(self.known.nodes.get(|| nodes::load(&self.host, self.options))?)
    }

    pub fn toolkit(&self) -> Result<&Search<Toolkit>> {
        self.known.toolkit.get(|| gpu::find_toolkit(&self.host, self.options, self.target()?))
    }

    /// The toolkit, with what its ptxas accepts.
    pub fn toolkit_for_ptx(&self) -> Result<&Search<Toolkit>> {
        self.known.toolkit_for_ptx.get(|| {
            let mut search = self.toolkit()?.clone();
            cuda::ask_assembler(&self.host, &mut search)?;
            Ok(search)
        })
    }

    /// The vendor library of a back end. The host has none.
    pub fn library(&self, backend: Backend) -> Result<Search<Library>> {
        let Some((library, root)) = backend.row().library.as_ref().zip(opt::root_of(backend))
        else {
            return Ok(Search::absent());
        };
        self.known.libraries.get(backend, || {
            let (host, target) = (&self.host, self.target()?);
            Ok(match library.finder {
                Finder::InRoots(find) => find(host, target, &named::folders(self.options, root))?,
                Finder::InToolkit(find) => find(host, target, self.toolkit()?.found())?,
            })
        })
    }

    /// A Fortran compiler that works, or why there is none.
    pub fn fortran(&self) -> Result<&Verdict<Fortran>> {
        self.known.fortran.get(|| fortran::find(&self.host, self.options, self.toolchain_so_far()?))
    }

    /// All that `needs` asks for. Whatever was asked before costs nothing.
    pub fn facts(&self, needs: Needs) -> Result<Facts> {
        // Without the compiler that says what the target is, every other search is in vain.
        if needs.languages.contains(&Language::C) {
            self.compiler(Language::C)?;
        }
        let archs = ArchRequest::of(self.options)?.named_or_of(self.nodes()?);
        let bench = self.bench(&archs)?;
        let host_side = || -> Result<_> {
            let toolchain = self.toolchain(&needs)?;
            let dependencies = self.dependencies(&needs.dependencies)?;
            let checks = self.answers(&needs.checks, &dependencies)?;
            for dialect in needs.dialects() {
                self.check(dialect, &[])?;
            }
            Ok((toolchain, dependencies, checks))
        };
        let device_side = || -> Result<_> {
            let gpu = self.gpu(bench, &needs)?;
            Ok((self.tests(&needs, &gpu)?, gpu))
        };
        let has = |language| needs.languages.contains(&language);
        let (host_side, device_side, cuda, hip, fortran) = std::thread::scope(|threads| {
            let start = |language| {
                has(language).then(|| {
                    let needs = &needs;
                    threads.spawn(move || self.programs(bench, needs, language))
                })
            };
            let (cuda, hip) = (start(Language::Cuda), start(Language::Hip));
            let fortran = has(Language::Fortran).then(|| threads.spawn(|| self.fortran().cloned()));
            let (host_side, device_side) = side_by_side(host_side, device_side);
            (host_side, device_side, if_needed(cuda), if_needed(hip), if_needed(fortran))
        });
        let ((mut toolchain, dependencies, checks), (tests, gpu)) = (host_side?, device_side?);
        let (cuda, hip, fortran) = (cuda?, hip?, fortran?);
        toolchain.clang_flags.extend_from_slice(&gpu.cures);
        let (host, clang) = (&self.host, gpu.clang.found());
        let nodes =
            nodes::gather(host, self.options, self.nodes()?, &toolchain.target, clang, || {
                let ask = || Ok(nodes::ask_this_machine(host, &gpu.library_dirs()));
                self.known.native_gpus.get(ask).cloned()
            })?;
        let (build, warnings) = (self.build.to_owned(), self.warnings.clone());
        Ok(Facts {
            needs,
            build,
            toolchain,
            checks,
            dependencies,
            gpu,
            nodes,
            cuda,
            hip,
            fortran,
            tests,
            warnings,
        })
    }

    fn compilers(&self) -> Result<&Compilers> {
        self.known.for_target.get(|| {
            Compilers::new(&self.host, self.options, Machine::Target, self.nodes()?, self.build)
        })
    }

    fn toolchain(&self, needs: &Needs) -> Result<Toolchain> {
        let (host, options) = (&self.host, self.options);
        let mut toolchain = self.compilers()?.complete(host, options, needs)?;
        if toolchain.target.cross && needs.build_tools {
            let find = || Compilers::new(host, options, Machine::Build, &[], self.build);
            let own = self.known.for_build_machine.get(find)?;
            toolchain.build_machine = Some(Box::new(own.complete(host, options, needs)?));
            own.check(host, options, Dialect::C, &[])?;
        }
        Ok(toolchain)
    }

    fn bench<'b>(&'b self, archs: &'b [Arch]) -> Result<Bench<'b>> {
        let Prober { host, options, build, .. } = self;
        Ok(Bench { host, options, build, archs, toolchain: self.toolchain_so_far()? })
    }

    /// The compiler of CUDA or HIP sources.
    fn programs(
        &self,
        bench: Bench,
        needs: &Needs,
        language: Language,
    ) -> Result<Verdict<Programs>> {
        let standard = needs.standards.get(&language).map(String::as_str);
        if language == Language::Hip {
            return hip_compiler::find(bench, standard);
        }
        let (cxx, toolkit) =
            side_by_side(|| self.compiler_if_any(language), || self.toolkit_for_ptx());
        cuda_compiler::find(bench, cxx?, toolkit?.found(), standard)
    }

    /// The clang that best meets `needs`, with its tools.
    fn llvm(&self, bench: Bench, needs: &LlvmNeeds) -> Result<Llvm> {
        self.known.llvm.get(needs.clone(), || {
            let toolkit = match needs.clang.openmp && needs.clang.vendors.contains(&Vendor::Nvidia)
            {
                _ if needs.cuda_headers => self.toolkit_for_ptx()?.found(),
                true => self.toolkit()?.found(),
                false => None,
            };
            gpu::find_llvm(bench, needs, toolkit)
        })
    }

    fn gpu(&self, bench: Bench, needs: &Needs) -> Result<GpuFacts> {
        let (host, target) = (&self.host, self.target()?);
        let wanted = GpuNeeds::of(needs, self.options, self.nodes()?)?;
        let vendor_software = || -> Result<GpuFacts> {
            let mut facts = GpuFacts::default();
            if wanted.ptx {
                facts.toolkit = self.toolkit_for_ptx()?.clone();
                facts.driver = cuda::find_driver(host, target)?;
            } else if wanted.toolkit {
                facts.toolkit = self.toolkit()?.clone();
            }
            for backend in wanted.backends.iter().filter(|backend| backend.library.is_some()) {
                facts.add_library(*backend, self.library(*backend)?, self.build);
            }
            Ok(facts)
        };
        let Some(of_llvm) = &wanted.llvm else { return vendor_software() };
        let (llvm, facts) = side_by_side(|| self.llvm(bench, of_llvm), vendor_software);
        let mut facts = facts?;
        facts.add_llvm(llvm?);
        if wanted.rocm_bitcode {
            facts.add_rocm(host, target, &named::folders(self.options, opt::HSA_ROOT))?;
        }
        Ok(facts)
    }

    fn tests(&self, needs: &Needs, gpu: &GpuFacts) -> Result<tests::TestFacts> {
        if needs.suites.is_empty() && needs.offload.is_empty() {
            return Ok(tests::TestFacts::default());
        }
        let mut facts = tests::gather(
            &self.host,
            self.options,
            needs,
            &self.toolchain(needs)?,
            gpu,
            self.build,
        )?;
        if needs.has_suites(needs::Model::OpenCl) {
            facts.opencl = self.library(Backend::OpenCl)?;
        }
        Ok(facts)
    }
}

/// The answer of a search that is started only for a project with such sources.
fn if_needed<T>(search: Option<ScopedJoinHandle<Result<Verdict<T>>>>) -> Result<Verdict<T>> {
    search.map_or_else(|| Ok(Err("no source needs it".to_owned())), outcome_of)
}
