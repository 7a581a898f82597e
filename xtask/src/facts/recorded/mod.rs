//! Facts for tests that touch no machine. The clangs are what Debian's said of themselves.

use clap::{Args, FromArgMatches};
use offconf_probes::compiler::gpu::{GpuCompiler, Kind};
use offconf_probes::compiler::{Compiler, Dialect, Family};
use offconf_probes::cuda::{Driver, Toolkit};
use offconf_probes::host::Environment;
use offconf_probes::hsa::Bitcode;
use offconf_probes::libraries::Library;
use offconf_probes::llvm::{Clang, OpenMp, Tool};
use offconf_probes::{Host, Search, Target, Triple, Version};
use serde_json::json;

use super::Facts;
use super::gpu::Programs;
use super::needs::{Model, Needs};
use super::nodes::{ArchRequest, NodeFacts, RunNode};
use super::tests::{Offloading, TestFacts, Tools};
use super::toolchain::{Machine, Toolchain};
use crate::backends::Backend;
use crate::options::{self, Declarations, Options, Request};

/// An x86-64 machine with gcc 12, lit and FileCheck. Each method installs something more.
pub struct Recorded {
    pub facts: Facts,
    pub options: Options,
}

/// The options that these arguments of `configure` give, with no variable set.
pub fn options(declared: &Declarations, args: &[&str]) -> Options {
    let command = Request::augment_args(clap::Command::new("configure").no_binary_name(true));
    let request = Request::from_arg_matches(&command.get_matches_from(args)).unwrap();
    let host = &Host::new(Environment::default());
    options::resolve(host, host, &request, &mut Default::default(), declared).unwrap()
}

impl Recorded {
    pub fn new(needs: Needs, args: &[&str]) -> Recorded {
        let declared = Declarations {
            plugins: needs.plugins.iter().map(|it| (it.name.to_string(), it.backend)).collect(),
            dependencies: needs.dependencies.iter().map(|it| it.name.to_string()).collect(),
            ..Declarations::default()
        };
        Recorded::with_options(needs, options(&declared, args))
    }

    /// The build directory is `/build`.
    pub fn with_options(needs: Needs, options: Options) -> Recorded {
        let triple = Triple::new("x86_64-unknown-linux-gnu");
        let mut toolchain = Toolchain::new(Target { triple, ..Target::native() }, Machine::Target);
        toolchain.compilers.extend(Dialect::ALL.map(|dialect| (dialect, gcc(dialect))));
        toolchain.ar = "/usr/bin/ar".into();
        let tool = |name| Some(format!("/usr/bin/{name}").into());
        let mut facts = Facts {
            build: "/build".into(),
            checks: Default::default(),
            dependencies: Default::default(),
            gpu: Default::default(),
            nodes: NodeFacts { request: ArchRequest::of(&options).unwrap(), ..Default::default() },
            cuda: Err("no CUDA toolkit was found".to_owned()),
            hip: Err("no HIP runtime was found".to_owned()),
            fortran: Err("no Fortran compiler was found".to_owned()),
            tests: TestFacts {
                tools: Tools { lit: tool("lit"), filecheck: tool("FileCheck"), not: tool("not") },
                cc: gcc(Dialect::C).words(),
                cxx: gcc(Dialect::Cxx).words(),
                ..TestFacts::default()
            },
            warnings: Vec::new(),
            toolchain,
            needs,
        };
        let backends = facts.needs.backends(&options).into_iter();
        let with_library = backends.filter(|backend| backend.library.is_some());
        facts.gpu.libraries.extend(with_library.map(|backend| (backend, Search::absent())));
        Recorded { facts, options }
    }

    /// Clang 14, 15, 19 or 22, with its tools and its whole OpenMP runtime.
    pub fn clang(mut self, release: u64) -> Recorded {
        let said = match release {
            14 => include_str!("clang-14.json"),
            15 => include_str!("clang-15.json"),
            19 => include_str!("clang-19.json"),
            22 => include_str!("clang-22.json"),
            _ => panic!("clang {release} was not recorded"),
        };
        let clang: Clang = serde_json::from_str(said).unwrap();
        let (gpu, bin) = (&mut self.facts.gpu, clang.prefix().join("bin"));
        let linker = Tool { path: bin.join("llvm-link"), version: Some(clang.version.clone()) };
        gpu.llvm_link = Search::of(linker, "clang's folder");
        let tools = ["opt", "ld.lld", "clang-offload-packager"];
        gpu.llvm_tools = tools.map(|name| (name, bin.join(name))).into();
        if self.facts.needs.uses(Model::OpenMp) {
            gpu.openmp = Some(openmp(&clang));
            self.facts.tests.offloading = Some(Offloading {
                cxx: Some(bin.join("clang++")),
                has_lld: true,
                ..Offloading::new(clang.clone(), openmp(&clang))
            });
        }
        gpu.clang = Search::of(clang, "PATH");
        self
    }

    /// A whole toolkit in `/cuda`, whose ptxas says nothing, so that the tables decide.
    pub fn cuda(mut self, release: &str) -> Recorded {
        let piece = |path| Some(format!("/cuda/{path}").into());
        let toolkit = Toolkit {
            root: "/cuda".into(),
            version: Version::leading(release),
            include_dir: piece("include"),
            library_dir: piece("lib64"),
            libdevice: piece("nvvm/libdevice/libdevice.10.bc"),
            ptxas: piece("bin/ptxas"),
            nvlink: piece("bin/nvlink"),
            nvcc: piece("bin/nvcc"),
            suits_clang: true,
            ..Toolkit::default()
        };
        self.facts.gpu.toolkit = Search::of(toolkit, "PATH");
        if self.facts.needs.nvcc() {
            let (nvcc, cxx) = ("/cuda/bin/nvcc", gcc(Dialect::Cxx).driver);
            let command = [nvcc, "-ccbin", cxx.as_str(), "-forward-unknown-to-host-compiler"];
            let compiler = GpuCompiler {
                kind: Kind::Nvcc,
                path: nvcc.into(),
                version: Version::leading(release),
                clang: None,
                command: command.map(String::from).into(),
                host_compiler: Some(cxx),
                environment_flags: Vec::new(),
                tools: vec![nvcc.to_owned()],
                newest_standard: None,
                lto_fault: None,
                remedies: Vec::new(),
            };
            let runtime = vec!["/cuda/lib64/libcudart_static.a".into()];
            self.facts.cuda = Ok(Programs { runtime, ..Programs::new(compiler) });
        }
        let include_dirs = vec!["/cuda/include".into()];
        let path = "/cuda/lib64/stubs/libcuda.so".into();
        self.library(
            Backend::Cuda,
            Library { path, include_dirs, stub: true, ..Default::default() },
        )
    }

    /// The HSA runtime and the device bitcode, in `/rocm`.
    pub fn rocm(mut self) -> Recorded {
        let isas = ["90a", "942", "1100"].map(|isa| format!("oclc_isa_version_{isa}.bc"));
        let names = isas.into_iter().chain(["ocml.bc".to_owned()]).collect();
        let bitcode = Bitcode { folder: "/rocm/amdgcn/bitcode".into(), names };
        self.facts.gpu.rocm = Search::of(bitcode, "ROCM_PATH");
        let library = Library {
            path: "/rocm/lib/libhsa-runtime64.so".into(),
            include_dirs: vec!["/rocm/include".into()],
            run_dir: Some("/rocm/lib".into()),
            ..Library::default()
        };
        self.library(Backend::AmdGpu, library)
    }

    /// NVIDIA's driver on the machine that builds.
    pub fn driver(mut self, version: &str) -> Recorded {
        let driver = Driver { library: None, version: Version::leading(version) };
        self.facts.gpu.driver = Search::of(driver, "the kernel module");
        self
    }

    /// A node file with one GPU. For NVIDIA, `driver` is its version and the CUDA release that its
    /// library supports.
    pub fn node(mut self, name: &str, arch: &str, driver: Option<(&str, &str)>) -> Recorded {
        let (driver, cuda) = driver.unzip();
        let platform = if arch.starts_with("sm_") { "nvidia" } else { "amd" };
        let devices = json!([{ "name": "a GPU", "kind": "gpu", "arch": arch }]);
        let node = json!({
            "kind": "offconf-node", "format": 1, "name": "node", "target": "x86_64-linux-gnu",
            "gpus": { platform: {
                "state": "devices", "reason": "", "devices": devices, "driver": driver, "cuda": cuda,
            } },
        });
        let node = serde_json::from_value(node).unwrap();
        self.facts.nodes.nodes.push(RunNode { path: name.into(), node });
        self
    }

    /// Any other change.
    pub fn with(mut self, change: impl FnOnce(&mut Facts)) -> Recorded {
        change(&mut self.facts);
        self
    }

    fn library(mut self, backend: Backend, library: Library) -> Recorded {
        if let Some(search) = self.facts.gpu.libraries.get_mut(&backend) {
            *search = Search::of(Library { has_header: true, ..library }, "PATH");
        }
        self
    }
}

fn gcc(dialect: Dialect) -> Compiler {
    let path = camino::Utf8PathBuf::from("/usr/bin").join(dialect.gcc());
    Compiler {
        path: path.clone(),
        args: Vec::new(),
        family: Family::Gcc,
        version: Version::new(12, 2),
        triple: Triple::new("x86_64-linux-gnu"),
        driver: path,
        backend: None,
        assembler: Some("/usr/bin/as".into()),
        linker: Some("/usr/bin/ld".into()),
        sysroot: None,
        include_dirs: vec!["/usr/include".into()],
        library_dirs: vec!["/usr/lib".into()],
    }
}

/// As that release lays it out.
fn openmp(clang: &Clang) -> OpenMp {
    let (lib, bin) = (clang.library_dir(), clang.prefix().join("bin"));
    let mut runtime = OpenMp {
        libomptarget: Some(lib.join("libomptarget.so")),
        libomp: Some(lib.join("libomp.so")),
        header: Some(clang.resource_dir.join("include/omp.h")),
        linker_wrapper: Some(bin.join("clang-linker-wrapper")),
        packager: Some(bin.join("clang-offload-packager")),
        ..OpenMp::default()
    };
    let mut add = |folder: &camino::Utf8Path, name: String| {
        runtime.device_bitcode.insert(name.clone(), folder.join(name));
    };
    if clang.version.major() >= 21 {
        for (vendor, family) in clang.vendors.iter().zip(["nvptx", "amdgpu"]) {
            let folder = lib.join(vendor.triple());
            add(&folder, format!("libomptarget-{family}.bc"));
            runtime.vendor_archives.insert(*vendor, folder.join("libompdevice.a"));
        }
        return runtime;
    }
    for processor in &clang.processors {
        let family = if processor.starts_with("sm_") { "nvptx" } else { "amdgpu" };
        add(&lib, format!("libomptarget-{family}-{processor}.bc"));
        if clang.version.major() == 14 {
            add(&lib, format!("libomptarget-new-{family}-{processor}.bc"));
        }
    }
    OpenMp { device_archive: Some(lib.join("libomptarget.devicertl.a")), ..runtime }
}
