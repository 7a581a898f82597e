//! The compiler and the runtime that OpenMP suites test.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Version;
use offconf_probes::gpu::Vendor;
use offconf_probes::host::Command;
use offconf_probes::libraries;
use offconf_probes::llvm::{self, Clang, OpenMp};

use super::{cxx_beside, named};
use crate::error::{Error, Result};
use crate::facts::Inquiry;
use crate::facts::gpu::GpuFacts;
use crate::facts::toolchain::Toolchain;
use crate::manifest::suites::Variant;

#[derive(Debug)]
pub struct Offloading {
    pub clang: Clang,
    pub cxx: Option<Utf8PathBuf>,
    pub runtime: OpenMp,
    /// Says so if the runtime is of another release than clang. Programs then fail in every test.
    pub mismatch: Option<String>,
    /// The runtime's folder, if it also holds an LLVM that is not the compiler's.
    pub foreign_llvm: Option<Utf8PathBuf>,
    /// `libompdevice.a`, the form that the device runtime has from LLVM 21 on.
    pub device_archives: BTreeMap<Vendor, Utf8PathBuf>,
    pub has_lld: bool,
    /// Why the flags of a manifest's variant are of no use, by its name and the device's vendor.
    pub useless: BTreeMap<(String, Option<Vendor>), String>,
}

/// A shared library's table of dynamic symbols lies at its start.
const SYMBOL_NAMES_WITHIN: u64 = 4 << 20;

/// `None` if there is no clang.
pub fn find(inquiry: Inquiry, toolchain: &Toolchain, gpu: &GpuFacts) -> Result<Option<Offloading>> {
    let Inquiry { host, manifest, options, .. } = inquiry;
    let (clang, runtime) = match (named(inquiry, "test-cc")?, gpu.clang.found()) {
        (Some(path), _) => {
            let Ok(clang) = llvm::identify(host, &path)? else { return Ok(None) };
            (clang, None)
        }
        (None, Some(clang)) => (clang.clone(), gpu.openmp.clone()),
        (None, None) => return Ok(None),
    };
    let mut runtime = runtime.unwrap_or_else(|| llvm::find_openmp(host, &toolchain.target, &clang));
    let mismatch = take_named_runtime(inquiry, toolchain, &clang, &mut runtime)?;
    for (option, file, slot) in [
        ("omp-header-dir", "omp.h", &mut runtime.header),
        ("omp-library-dir", "libomp.so", &mut runtime.libomp),
    ] {
        if let Some(folder) = options.path(option) {
            *slot = Some(required(inquiry, option, &folder, file)?);
        }
    }

    let mut useless = BTreeMap::new();
    for variant in manifest.tests.variants.iter().filter(|it| !it.settings.flags.is_empty()) {
        for (_, backend, _) in manifest.plugins() {
            if variant.settings.serves(backend.name) {
                let reason = try_flags(inquiry, &clang, variant, backend.vendor)?;
                useless.extend(reason.map(|it| ((variant.name.value.clone(), backend.vendor), it)));
            }
        }
    }
    let foreign_llvm = options.path("runtime-dir").filter(|folder| {
        host.resolve(folder) != host.resolve(&clang.library_dir())
            && host.list(folder).iter().any(|name| name.starts_with("libLLVM"))
    });
    let archive = |vendor: Vendor| {
        let folders = options.path("runtime-dir").into_iter().chain([clang.library_dir()]);
        let mut paths = folders.map(|folder| folder.join(vendor.triple()).join("libompdevice.a"));
        Some((vendor, paths.find(|path| host.is_file(path))?))
    };
    let vendors = [Vendor::Nvidia, Vendor::Amd].into_iter().filter(|_| clang.version.major() >= 21);
    Ok(Some(Offloading {
        foreign_llvm,
        device_archives: vendors.filter_map(archive).collect(),
        cxx: (named(inquiry, "test-cxx")?.or_else(|| cxx_beside(inquiry, &clang.path)))
            .or_else(|| clang.tool(host, "clang++")),
        has_lld: clang.tool(host, "ld.lld").is_some(),
        clang,
        runtime,
        mismatch,
        useless,
    }))
}

/// Puts the runtime in `-Druntime-dir`, or the project's own, in place of clang's. Gives a
/// warning if it is of another release.
fn take_named_runtime(
    inquiry: Inquiry,
    toolchain: &Toolchain,
    clang: &Clang,
    runtime: &mut OpenMp,
) -> Result<Option<String>> {
    let Inquiry { host, manifest, options, build } = inquiry;
    let Some(folder) = options.path("runtime-dir") else {
        let artifacts = || manifest.targets.iter().filter_map(|target| target.artifact.as_ref());
        for (file, slot) in
            [("/libomptarget.so", &mut runtime.libomptarget), ("/libomp.so", &mut runtime.libomp)]
        {
            let mut made =
                artifacts().flat_map(|it| it.links.iter().map(|(link, _)| link).chain([&it.file]));
            *slot = made
                .find(|it| it.value.ends_with(file))
                .map(|it| build.join(&it.value))
                .or(slot.take());
        }
        return Ok(None);
    };
    let library = required(inquiry, "runtime-dir", &folder, "libomptarget.so")?;
    let elf = libraries::judge(host, &library, &toolchain.target)
        .map_err(|reason| Error::new(format!("-Druntime-dir: cannot use {library}: {reason}")))?;
    runtime.libomptarget = Some(library.clone());

    // The layouts of an install, of a package, and of LLVM's build tree.
    let resources = host.list(&folder.join("clang"));
    let resources = resources.iter().map(|release| format!("clang/{release}/include"));
    let near = [".", "../include", "../runtime/src", "../openmp/runtime/src"].map(String::from);
    let near: Vec<_> = near.into_iter().chain(resources).map(|name| folder.join(name)).collect();
    for (file, slot) in [
        ("omp.h", &mut runtime.header),
        ("libomp.so", &mut runtime.libomp),
        ("libomptarget.devicertl.a", &mut runtime.device_archive),
    ] {
        let mut paths = near.iter().map(|folder| folder.join(file).components().collect());
        *slot = paths.find(|path: &Utf8PathBuf| host.is_file(path)).or(slot.take());
    }
    let names = host.list(&folder).into_iter();
    let bitcode = names.filter(|name| name.starts_with("libomptarget-") && name.ends_with(".bc"));
    let bitcode: BTreeMap<_, _> = bitcode.map(|name| (name.clone(), folder.join(name))).collect();
    if !bitcode.is_empty() {
        runtime.device_bitcode = bitcode;
    }

    // Before LLVM 15 the soname has no version, and the entry point that clang now calls is absent.
    let is_old = || {
        let start = host.read_start(&library, SYMBOL_NAMES_WITHIN).unwrap_or_default();
        !String::from_utf8_lossy(&start).contains("__tgt_target_kernel")
    };
    let own = clang.version.major();
    let release = match elf.soname.and_then(|name| Version::after(".so.", &name)) {
        Some(release) => (release.major() != own).then(|| release.major().to_string()),
        None => (own >= 15 && is_old()).then(|| "14 or earlier".to_owned()),
    };
    Ok(release.map(|release| {
        let found = format!("is clang {own}, but {library} is from LLVM {release}");
        format!("the test compiler {} {found}; set -Dtest-cc to that release's", clang.path)
    }))
}

fn required(inquiry: Inquiry, option: &str, folder: &Utf8Path, file: &str) -> Result<Utf8PathBuf> {
    Some(folder.join(file)).filter(|path| inquiry.host.is_file(path)).ok_or_else(|| {
        Error::new(format!("-D{option}={folder}: there is no {file} in that folder"))
            .help("correct that option, or set it empty to use the compiler's own")
    })
}

/// Compares what clang's driver would do with and without a variant's flags.
fn try_flags(
    inquiry: Inquiry,
    clang: &Clang,
    variant: &Variant,
    vendor: Option<Vendor>,
) -> Result<Option<String>> {
    let triple = vendor.map_or(clang.triple.to_string(), |vendor| vendor.triple().to_owned());
    let mut base = format!("-### -save-temps -fopenmp -fopenmp-targets={triple} -x c /dev/null");
    if let Some(vendor) = vendor {
        let arch = if vendor == Vendor::Nvidia { "sm_80" } else { "gfx90a" };
        base += &format!(" -nogpulib -Xopenmp-target={triple} -march={arch}");
    }
    let base = Command::new(&clang.path).args(base.split(' '));
    let flags = &variant.settings.flags;
    let (plain, changed) = (inquiry.host.ask(&base)?, inquiry.host.ask(&base.clone().args(flags))?);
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
    let settings = &variant.settings;
    let only_flags = settings.environment.is_empty() && settings.device_library.is_none();
    let before = jobs(&plain.stderr);
    let same =
        only_flags && !moves_library && !before.is_empty() && before == jobs(&changed.stderr);
    Ok(same.then(|| format!("its flags change nothing on clang {release}")))
}
