//! The tools and runtimes that test suites need.

mod openmp;
mod tools;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::Family;
use offconf_probes::libraries::Library;
use offconf_probes::{Search, Version, opencl};

pub use self::openmp::Offloading;
pub use self::tools::Tools;
use super::Inquiry;
use super::gpu::GpuFacts;
use super::toolchain::Toolchain;
use crate::error::{Error, Result};
use crate::manifest::sources::Language;
use crate::manifest::suites::{Model, Suite};
use crate::options::Options;

/// Whatever no suite needs is absent.
#[derive(Debug, Default)]
pub struct TestFacts {
    pub tools: Tools,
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

const FIRST_LIBSYCL_WITH_SELECTOR: u64 = 6;

pub fn model(suite: &Suite, options: &Options) -> Model {
    suite.model.or_else(|| Model::named(options.text("test-model")?)).unwrap_or(Model::OpenMp)
}

pub fn gather(inquiry: Inquiry, toolchain: &Toolchain, gpu: &GpuFacts) -> Result<TestFacts> {
    let Inquiry { host, manifest, options, .. } = inquiry;
    let suites = &manifest.tests.suites;
    if suites.is_empty() {
        return Ok(TestFacts::default());
    }
    check_paths(inquiry)?;
    let uses = |wanted| suites.iter().any(|suite| model(suite, options) == wanted);
    let mut facts = TestFacts { fortran: named(inquiry, "test-fortran")?, ..TestFacts::default() };
    if uses(Model::OpenMp) {
        facts.offloading = openmp::find(inquiry, toolchain, gpu)?;
    }
    if uses(Model::Native) || uses(Model::OpenCl) {
        (facts.cc, facts.cxx) = host_compilers(inquiry, toolchain)?;
    }
    if uses(Model::OpenCl) {
        let named = options.candidates("opencl-root");
        facts.opencl = opencl::find_loader(host, &toolchain.target, &named)?;
    }
    if uses(Model::Sycl) {
        facts.sycl = find_sycl(inquiry)?;
    }
    let clang = facts.offloading.as_ref().map(|found| &found.clang).or(gpu.clang.found());
    facts.tools = tools::find(inquiry, clang)?;
    Ok(facts)
}

fn check_paths(Inquiry { host, manifest, .. }: Inquiry) -> Result<()> {
    let mut problems = Error::default();
    for suite in &manifest.tests.suites {
        if !host.is_dir(&suite.folder) {
            let error = Error::new(format!("{} is not a folder", suite.folder));
            problems.add(suite.place.iter().fold(error, Error::at));
        }
        // Only its absence goes on the trail: an edited test is no reason to configure again.
        let missing = |path: &Utf8Path| !host.fork().is_file(path) && !host.is_file(path);
        if let Some(canary) = suite.canary.as_ref().filter(|canary| missing(&canary.path())) {
            problems.add(canary.error(format!("there is no file {}", canary.path())));
        }
    }
    problems.or(())
}

/// The program that an option names.
fn named(Inquiry { host, options, .. }: Inquiry, option: &str) -> Result<Option<Utf8PathBuf>> {
    let Some(name) = options.text(option) else { return Ok(None) };
    let script =
        Some(Utf8PathBuf::from(name)).filter(|it| name.ends_with(".py") && host.is_file(it));
    host.which(name).or(script).map(Some).ok_or_else(|| {
        Error::new(format!("-D{option}={name}: there is no such program"))
            .help("correct that option, or set it empty to search")
    })
}

fn host_compilers(inquiry: Inquiry, toolchain: &Toolchain) -> Result<(Vec<String>, Vec<String>)> {
    let Inquiry { host, options, .. } = inquiry;
    let alone = |path: Utf8PathBuf| vec![path.into_string()];
    let (named_cc, named_cxx) = (named(inquiry, "test-cc")?, named(inquiry, "test-cxx")?);
    let (cc, cxx) = match (named_cc, &toolchain.cc) {
        (None, Some(cc)) => {
            let beside = || {
                let target =
                    if cc.family == Family::Clang { &toolchain.clang_flags[..] } else { &[] };
                let compiler = alone(cxx_beside(inquiry, &cc.driver)?);
                Some([&compiler, target, &options.words("cxxflags")].concat())
            };
            let cxx = toolchain.cxx.as_ref().map(|_| toolchain.command(Language::Cxx, options));
            (Some(toolchain.command(Language::C, options)), cxx.or_else(beside))
        }
        (named, _) => {
            let cc = named.or_else(|| host.which("cc").filter(|_| !toolchain.target.cross));
            let cxx = cc.as_deref().and_then(|cc| cxx_beside(inquiry, cc));
            (cc.map(alone), cxx.map(alone))
        }
    };
    Ok((cc.unwrap_or_default(), named_cxx.map(alone).or(cxx).unwrap_or_default()))
}

/// The C++ driver that goes with a C one: `g++-12` for `gcc-12`.
fn cxx_beside(inquiry: Inquiry, cc: &Utf8Path) -> Option<Utf8PathBuf> {
    let name = cc.file_name()?;
    let pairs = [("clang", "clang++"), ("gcc", "g++"), ("icx", "icpx"), ("cc", "c++")];
    let (c, cxx) = pairs.into_iter().find(|(c, _)| name.contains(c))?;
    Some(cc.with_file_name(name.replace(c, cxx))).filter(|path| inquiry.host.is_program(path))
}

fn find_sycl(inquiry: Inquiry) -> Result<Option<Sycl>> {
    let host = inquiry.host;
    // An open-source build of DPC++ is a clang++ like any other, but for its `sycl-ls`.
    let built = || host.which(host.which("sycl-ls")?.with_file_name("clang++").as_str());
    let compiler = (named(inquiry, "sycl-cxx")?.or(named(inquiry, "test-cxx")?))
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
