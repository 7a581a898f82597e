//! The compiler and the runtime that OpenMP suites test.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::{Dialect, names};
use offconf_probes::gpu::Vendor;
use offconf_probes::host::Command;
use offconf_probes::llvm::{self, Abilities, Clang, OpenMp};
use offconf_probes::{Host, Target, Version, libraries};

use super::flang::Flang;
use crate::error::{Error, Result};
use crate::facts::gpu::GpuFacts;
use crate::facts::named;
use crate::facts::needs::{Model, Needs, Variant};
use crate::facts::toolchain::Toolchain;
use crate::options::{Options, Path, opt};

#[derive(Debug)]
pub struct Offloading {
    pub clang: Clang,
    pub cxx: Option<Utf8PathBuf>,
    pub flang: Option<Flang>,
    pub runtime: OpenMp,
    /// Whether its libomp calls tools through OMPT.
    pub has_host_ompt: bool,
    /// Whether its device runtime is that of `-Druntime-dir`, and not clang's.
    pub has_named_device_runtime: bool,
    /// Says so if the runtime is of another release than clang. Programs then fail in every test.
    pub mismatch: Option<String>,
    /// The runtime's folder, if it also holds an LLVM that is not the compiler's.
    pub foreign_llvm: Option<Utf8PathBuf>,
    pub has_lld: bool,
    pub has_spirv_link: bool,
    /// The linker plugin that LTO for the host needs, if it is missing.
    pub missing_lto_plugin: Option<String>,
    /// The programs of its release that tests run, by name.
    pub programs: BTreeMap<String, Utf8PathBuf>,
    /// The vendors whose GPUs have LLVM's C library, and those that have its profiling runtime.
    pub with_libc: Vec<Vendor>,
    pub with_profiling: Vec<Vendor>,
    /// Why the flags of a project's variant are of no use, by its name and the device's vendor.
    pub useless: BTreeMap<(String, Option<Vendor>), String>,
}

impl Offloading {
    /// With none of the optional pieces.
    pub fn new(clang: Clang, runtime: OpenMp) -> Offloading {
        Offloading {
            clang,
            cxx: None,
            flang: None,
            runtime,
            has_host_ompt: false,
            has_named_device_runtime: false,
            mismatch: None,
            foreign_llvm: None,
            has_lld: false,
            has_spirv_link: false,
            missing_lto_plugin: None,
            programs: BTreeMap::new(),
            with_libc: Vec::new(),
            with_profiling: Vec::new(),
            useless: BTreeMap::new(),
        }
    }
}

const PROGRAMS: [&str; 3] =
    ["llvm-offload-device-info", "llvm-omp-kernel-replay", "offload-tblgen"];

/// A shared library's table of dynamic symbols lies at its start.
const SYMBOL_NAMES_WITHIN: u64 = 4 << 20;

/// `None` if there is no clang.
pub fn find(
    host: &Host,
    options: &Options,
    needs: &Needs,
    toolchain: &Toolchain,
    gpu: &GpuFacts,
    build: &Utf8Path,
) -> Result<Option<Offloading>> {
    let target = &toolchain.target;
    let (clang, runtime) = match named::program(host, options, opt::TEST_CC)? {
        Some(path) => (llvm::identify(host, &path)?.ok(), None),
        None if needs.uses(Model::OpenMp) => (gpu.clang.found().cloned(), gpu.openmp.clone()),
        None => (clang_for_threads(host, options, target)?, None),
    };
    let Some(clang) = clang else { return Ok(None) };
    let runtime = runtime.unwrap_or_else(|| llvm::find_openmp(host, target, &clang));
    let mut found = Offloading {
        cxx: (named::program(host, options, opt::TEST_CXX)?)
            .or_else(|| names::twin(host, &clang.path, Dialect::Cxx))
            .or_else(|| clang.tool(host, "clang++")),
        has_lld: clang.tool(host, "ld.lld").is_some(),
        has_spirv_link: host.which("spirv-link").is_some(),
        missing_lto_plugin: missing_lto_plugin(host, &clang)?,
        ..Offloading::new(clang, runtime)
    };
    let built = |file: &Option<String>| file.as_ref().map(|file| build.join(file));
    let own_header = needs.suites.iter().find_map(|suite| built(&suite.own_header));
    let (own_libomptarget, own_libomp) = (built(&needs.own_libomptarget), built(&needs.own_libomp));
    let named = file_in(host, options, opt::RUNTIME_DIR, "libomptarget.so", &own_libomptarget)?;
    if let Some(library) = named.filter(|it| Some(it) != own_libomptarget.as_ref()) {
        take_named_runtime(host, target, library, &mut found)?;
    } else {
        if own_libomptarget.is_some() {
            found.runtime.abilities = Abilities::default();
        }
        replace(&mut found.runtime.libomptarget, own_libomptarget.clone());
        replace(&mut found.runtime.libomp, own_libomp.clone());
        replace(&mut found.runtime.header, own_header.clone());
    }
    let OpenMp { header, libomp, .. } = &mut found.runtime;
    replace(header, file_in(host, options, opt::OMP_HEADER_DIR, "omp.h", &own_header)?);
    replace(libomp, file_in(host, options, opt::OMP_LIBRARY_DIR, "libomp.so", &own_libomp)?);
    // Nothing that the build makes is looked at, or each build would set off a configure.
    let installed = libomp.as_ref().filter(|_| *libomp != own_libomp);
    found.has_host_ompt = installed.is_some_and(|library| Abilities::of(host, library).ompt);
    if found.runtime.libomptarget != own_libomptarget {
        add_extras(host, target, &mut found);
    }

    for variant in needs.variants.iter().filter(|variant| !variant.flags.is_empty()) {
        for backend in needs.plugins.iter().map(|plugin| plugin.backend) {
            if variant.backends.contains(&backend)
                && let Some(reason) = try_flags(host, &found.clang, variant, backend.vendor)?
            {
                found.useless.insert((variant.name.clone(), backend.vendor), reason);
            }
        }
    }
    Ok(Some(found))
}

/// For a project with no device code, where nothing else has looked for one.
fn clang_for_threads(host: &Host, options: &Options, target: &Target) -> Result<Option<Clang>> {
    if let Some(path) = named::program(host, options, opt::CLANG)? {
        return Ok(llvm::identify(host, &path)?.ok());
    }
    let needs = llvm::Needs { openmp: true, ..Default::default() };
    Ok(llvm::choose(host, target, None, &needs)?.found().cloned())
}

/// Notes what tests may ask for, beyond a runtime that works.
fn add_extras(host: &Host, target: &Target, found: &mut Offloading) {
    let Offloading { clang, runtime, .. } = found;
    // Beside the runtime in an install, and in LLVM's build tree.
    let near = runtime.libomptarget.iter().flat_map(|library| library.ancestors().skip(1).take(3));
    let near: Vec<_> = near.flat_map(|folder| [folder.to_owned(), folder.join("bin")]).collect();
    for name in PROGRAMS.into_iter().filter(|_| !target.cross) {
        let program = host.which_in(name, &near).or_else(|| clang.tool(host, name));
        found.programs.extend(program.map(|path| (name.to_owned(), path)));
    }
    for (vendor, archive) in &runtime.vendor_archives {
        if host.is_file(&archive.with_file_name("libc.a")) {
            found.with_libc.push(*vendor);
        }
        let own = clang.resource_dir.join("lib").join(runtime.triple(*vendor));
        if host.is_file(&own.join("libclang_rt.profile.a")) {
            found.with_profiling.push(*vendor);
        }
    }
}

/// From release 20 on, clang leaves LTO for the host device to the system's linker.
fn missing_lto_plugin(host: &Host, clang: &Clang) -> Result<Option<String>> {
    if clang.version.major() < 20 {
        return Ok(None);
    }
    let plan = host.ask(&Command::new(&clang.path).args(["-###", "-flto", "-xc", "/dev/null"]))?;
    let plugin = plan.stderr.split('"').find(|word| word.ends_with("/LLVMgold.so"));
    Ok(plugin.filter(|path| !host.is_file(Utf8Path::new(path))).map(String::from))
}

fn replace(piece: &mut Option<Utf8PathBuf>, other: Option<Utf8PathBuf>) {
    *piece = other.or(piece.take());
}

/// The file in the folder that an option names, which must be there unless the build makes it.
fn file_in(
    host: &Host,
    options: &Options,
    key: Path,
    file: &str,
    to_be_built: &Option<Utf8PathBuf>,
) -> Result<Option<Utf8PathBuf>> {
    let Some(folder) = options.get(key) else { return Ok(None) };
    if *to_be_built != Some(folder.join(file)) && !host.is_file(&folder.join(file)) {
        return Err(Error::new(format!("-D{key}={folder}: there is no {file} in that folder"))
            .help("correct that option, or set it empty to use the compiler's own"));
    }
    Ok(Some(folder.join(file)))
}

/// Puts the runtime around `library` in place of clang's.
fn take_named_runtime(
    host: &Host,
    target: &Target,
    library: Utf8PathBuf,
    found: &mut Offloading,
) -> Result<()> {
    let elf = libraries::judge(host, &library, target)
        .map_err(|reason| Error::new(format!("-Druntime-dir: cannot use {library}: {reason}")))?;
    let Offloading { clang, runtime, .. } = found;
    let folder = library.parent().unwrap_or(&library);

    // The layouts of an install, of a package, and of LLVM's build tree.
    let resources = host.list(&folder.join("clang"));
    let resources = resources.iter().map(|release| format!("clang/{release}/include"));
    let near = [".", "../include", "../runtime/src", "../openmp/runtime/src"].map(String::from);
    let near: Vec<Utf8PathBuf> = near
        .into_iter()
        .chain(resources)
        .map(|name| folder.join(name).components().collect())
        .collect();
    let nearest = |file| near.iter().map(|folder| folder.join(file)).find(|it| host.is_file(it));
    replace(&mut runtime.header, nearest("omp.h"));
    replace(&mut runtime.libomp, nearest("libomp.so"));
    found.has_named_device_runtime = runtime.take_device_runtime(host, target, &near);

    if host.resolve(folder) != host.resolve(&clang.library_dir())
        && host.list(folder).iter().any(|name| name.starts_with("libLLVM"))
    {
        found.foreign_llvm = Some(folder.to_owned());
    }
    // Before LLVM 15 the soname has no version, and the entry point that clang now calls is absent.
    let is_old = || {
        let start = host.read_start(&library, SYMBOL_NAMES_WITHIN).unwrap_or_default();
        !String::from_utf8_lossy(&start).contains("__tgt_target_kernel")
    };
    let own = clang.version.major();
    let other = match elf.soname.and_then(|name| Version::after(".so.", &name)) {
        Some(release) if release.major() != own => Some(release.major().to_string()),
        None if own >= 15 && is_old() => Some("14 or earlier".to_owned()),
        _ => None,
    };
    found.mismatch = other.map(|release| {
        let found = format!("is clang {own}, but {library} is from LLVM {release}");
        format!("the test compiler {} {found}; set -Dtest-cc to that release's", clang.path)
    });
    runtime.abilities = Abilities::of(host, &library);
    runtime.libomptarget = Some(library);
    Ok(())
}

/// Compares what clang's driver would do with and without a variant's flags.
fn try_flags(
    host: &Host,
    clang: &Clang,
    variant: &Variant,
    vendor: Option<Vendor>,
) -> Result<Option<String>> {
    let triple = vendor.map_or(clang.triple.to_string(), |vendor| vendor.triple().to_owned());
    let mut base = format!("-### -save-temps -fopenmp -fopenmp-targets={triple} -x c /dev/null");
    if let Some(vendor) = vendor {
        let arch = match vendor {
            Vendor::Nvidia => "sm_80",
            Vendor::Amd => "gfx90a",
        };
        base += &format!(" -nogpulib -Xopenmp-target={triple} -march={arch}");
    }
    let base = Command::new(&clang.path).args(base.split(' '));
    let flags = &variant.flags;
    let (plain, changed) = (host.ask(&base)?, host.ask(&base.clone().args(flags))?);
    let release = clang.version.major();
    let mut complaints = changed.stderr.lines().filter(|line| !plain.stderr.contains(line));
    if let Some((_, error)) = complaints.find_map(|line| line.split_once(": error: ")) {
        return Ok(Some(format!("clang {release} refuses its flags: {error}")));
    }
    let jobs = |text: &str| -> Vec<String> {
        let lines = text.lines().filter(|line| line.starts_with(" \""));
        let words = lines.flat_map(str::split_whitespace);
        // The compilation unit's id is a hash of the command line.
        words.filter(|word| !word.contains("-cuid=")).map(str::to_owned).collect()
    };
    // The trial leaves the device libraries out, so it cannot see a flag that moves them.
    let moves_library = flags.iter().any(|flag| flag.contains("-path="));
    let only_flags = variant.environment.is_empty() && variant.device_library.is_none();
    let before = jobs(&plain.stderr);
    if only_flags && !moves_library && !before.is_empty() && before == jobs(&changed.stderr) {
        return Ok(Some(format!("its flags change nothing on clang {release}")));
    }
    Ok(None)
}
