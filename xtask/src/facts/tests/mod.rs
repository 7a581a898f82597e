//! The tools and runtimes that test suites need.

mod flang;
pub mod lit_attributes;
pub mod lit_config;
mod openmp;
mod tools;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::{Dialect, Family, names};
use offconf_probes::libraries::Library;
use offconf_probes::{Host, Search, Version};

pub use self::flang::Flang;
pub use self::openmp::Offloading;
pub use self::tools::{Tools, find as find_tools};
use super::gpu::GpuFacts;
use super::named;
use super::needs::{Model, Needs, Suite};
use super::toolchain::Toolchain;
use crate::error::{Error, Result};
use crate::languages::Language;
use crate::options::{Options, opt};

/// Whatever no suite needs is absent.
#[derive(Debug, Default)]
pub struct TestFacts {
    pub tools: Tools,
    /// The one that the user named.
    pub fortran: Option<Utf8PathBuf>,
    pub offloading: Option<Offloading>,
    /// The commands that compile native and OpenCL tests. Either may be empty.
    pub cc: Vec<String>,
    pub cxx: Vec<String>,
    pub opencl: Search<Library>,
    pub sycl: Option<Sycl>,
}

#[derive(Debug)]
pub struct Sycl {
    pub compiler: Utf8PathBuf,
    /// The folder of its `libsycl.so`.
    pub library_dir: Option<Utf8PathBuf>,
    /// Whether that runtime is too old to know `ONEAPI_DEVICE_SELECTOR`.
    pub legacy: bool,
}

impl TestFacts {
    /// The flang of a model whose C and C++ are compiled by clang.
    pub fn flang_for(&self, model: Model) -> Option<&Flang> {
        let found =
            self.offloading.as_ref().filter(|_| matches!(model, Model::OpenMp | Model::Host));
        found?.flang.as_ref()
    }

    pub fn fortran_for(&self, model: Model) -> Option<&Utf8PathBuf> {
        self.fortran.as_ref().or(self.flang_for(model).map(|flang| &flang.path))
    }
}

const FIRST_LIBSYCL_WITH_SELECTOR: u64 = 6;

pub fn gather(
    host: &Host,
    options: &Options,
    needs: &Needs,
    toolchain: &Toolchain,
    gpu: &GpuFacts,
    build: &Utf8Path,
) -> Result<TestFacts> {
    check_paths(host, needs)?;
    let fortran = named::program(host, options, opt::TEST_FORTRAN)?;
    let mut facts = TestFacts { fortran, ..TestFacts::default() };
    if needs.uses(Model::OpenMp) || needs.has_suites(Model::Host) {
        facts.offloading = openmp::find(host, options, needs, toolchain, gpu, build)?;
    }
    if let Some(found) = &mut facts.offloading {
        found.flang = flang::find(host, facts.fortran.as_deref(), &found.clang)?;
    }
    if [Model::Native, Model::Host, Model::OpenCl].into_iter().any(|it| needs.has_suites(it)) {
        (facts.cc, facts.cxx) = host_compilers(host, options, toolchain)?;
    }
    if needs.uses(Model::Sycl) {
        facts.sycl = find_sycl(host, options)?;
    }
    let clang = facts.offloading.as_ref().map(|found| &found.clang).or(gpu.clang.found());
    if !needs.suites.is_empty() {
        facts.tools = tools::find(host, options, clang)?;
    }
    Ok(facts)
}

fn check_paths(host: &Host, needs: &Needs) -> Result<()> {
    let mut problems = Error::default();
    for Suite { name, folder, canary, model, .. } in &needs.suites {
        if *model == Model::Native && canary.is_none() {
            let error = folder.error(format!("the native suite `{name}` has no `canary`"));
            problems
                .add(error.help("name a test that passes only on the device with -Dtest-canary"));
        }
        if !host.is_dir(folder.as_str().into()) {
            problems.add(folder.error(format!("{folder} is not a folder")));
        }
        // Only its absence goes on the trail: an edited test is no reason to configure again.
        let is_missing = |path: &Utf8Path| !host.fork().is_file(path) && !host.is_file(path);
        if let Some(canary) = canary.as_ref().filter(|canary| is_missing(canary.as_str().into())) {
            problems.add(canary.error(format!("there is no file {canary}")));
        }
    }
    problems.or(())
}

fn host_compilers(
    host: &Host,
    options: &Options,
    toolchain: &Toolchain,
) -> Result<(Vec<String>, Vec<String>)> {
    let (mut cc, mut cxx) = (Vec::new(), Vec::new());
    let named_cc = named::program(host, options, opt::TEST_CC)?;
    if let (None, Some(own)) = (&named_cc, toolchain.compiler_if_any(Language::C)) {
        cc = toolchain.command(Language::C, options);
        if toolchain.compiler_if_any(Language::Cxx).is_some() {
            cxx = toolchain.command(Language::Cxx, options);
        } else if let Some(twin) = names::twin(host, &own.driver, Dialect::Cxx) {
            let target = if own.family == Family::Clang { &toolchain.clang_flags[..] } else { &[] };
            cxx = [vec![twin.into()], target.to_vec(), options.get(opt::CXXFLAGS)].concat();
        }
    } else if let Some(path) =
        named_cc.or_else(|| host.which("cc").filter(|_| !toolchain.target.cross))
    {
        cxx.extend(names::twin(host, &path, Dialect::Cxx).map(String::from));
        cc.push(path.into());
    }
    if let Some(named) = named::program(host, options, opt::TEST_CXX)? {
        cxx = vec![named.into()];
    }
    Ok((cc, cxx))
}

fn find_sycl(host: &Host, options: &Options) -> Result<Option<Sycl>> {
    let named = named::program(host, options, opt::SYCL_CXX)?;
    // An open-source build of DPC++ is a clang++ like any other, but for its `sycl-ls`.
    let built = || host.which(host.which("sycl-ls")?.with_file_name("clang++").as_str());
    let compiler = (named.or(named::program(host, options, opt::TEST_CXX)?))
        .or_else(|| host.which("icpx").or_else(built).or_else(|| host.which("dpcpp")));
    let Some(compiler) = compiler else { return Ok(None) };
    let real = host.resolve(&compiler);
    let prefixes = [Some(&compiler), real.as_ref()].into_iter().flatten();
    let library = (prefixes.flat_map(|path| path.ancestors().skip(2).take(2)))
        .find_map(|prefix| host.resolve(&prefix.join("lib/libsycl.so")));
    let release = library.as_ref().map(|path| Version::after(".so.", path.file_name()?));
    Ok(Some(Sycl {
        compiler,
        library_dir: library.as_ref().and_then(|path| path.parent()).map(Utf8Path::to_owned),
        legacy: release.flatten().is_some_and(|it| it.major() < FIRST_LIBSYCL_WITH_SELECTOR),
    }))
}
