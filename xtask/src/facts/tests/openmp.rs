//! The compiler and the runtime that OpenMP suites test.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::{Dialect, names};
use offconf_probes::gpu::Vendor;
use offconf_probes::host::Command;
use offconf_probes::llvm::{self, Clang, OpenMp};
use offconf_probes::{Host, Target, Version, libraries};

use crate::error::{Error, Result};
use crate::facts::gpu::GpuFacts;
use crate::facts::named;
use crate::facts::needs::{Needs, Variant};
use crate::options::{Options, Path, opt};

#[derive(Debug)]
pub struct Offloading {
    pub clang: Clang,
    pub cxx: Option<Utf8PathBuf>,
    pub runtime: OpenMp,
    /// Whether its device runtime is that of `-Druntime-dir`, and not clang's.
    pub has_named_device_runtime: bool,
    /// Says so if the runtime is of another release than clang. Programs then fail in every test.
    pub mismatch: Option<String>,
    /// The runtime's folder, if it also holds an LLVM that is not the compiler's.
    pub foreign_llvm: Option<Utf8PathBuf>,
    pub has_lld: bool,
    /// Why the flags of a project's variant are of no use, by its name and the device's vendor.
    pub useless: BTreeMap<(String, Option<Vendor>), String>,
}

/// A shared library's table of dynamic symbols lies at its start.
const SYMBOL_NAMES_WITHIN: u64 = 4 << 20;

/// `None` if there is no clang.
pub fn find(
    host: &Host,
    options: &Options,
    needs: &Needs,
    target: &Target,
    gpu: &GpuFacts,
    build: &Utf8Path,
) -> Result<Option<Offloading>> {
    let (clang, runtime) = match named::program(host, options, opt::TEST_CC)? {
        Some(path) => (llvm::identify(host, &path)?.ok(), None),
        None => (gpu.clang.found().cloned(), gpu.openmp.clone()),
    };
    let Some(clang) = clang else { return Ok(None) };
    let mut found = Offloading {
        cxx: (named::program(host, options, opt::TEST_CXX)?)
            .or_else(|| names::twin(host, &clang.path, Dialect::Cxx))
            .or_else(|| clang.tool(host, "clang++")),
        runtime: runtime.unwrap_or_else(|| llvm::find_openmp(host, target, &clang)),
        has_named_device_runtime: false,
        mismatch: None,
        foreign_llvm: None,
        has_lld: clang.tool(host, "ld.lld").is_some(),
        useless: BTreeMap::new(),
        clang,
    };
    if let Some(library) = file_in(host, options, opt::RUNTIME_DIR, "libomptarget.so")? {
        take_named_runtime(host, target, library, &mut found)?;
    } else {
        let built = |file| build.join(file);
        replace(&mut found.runtime.libomptarget, needs.own_libomptarget.as_ref().map(built));
        replace(&mut found.runtime.libomp, needs.own_libomp.as_ref().map(built));
    }
    replace(&mut found.runtime.header, file_in(host, options, opt::OMP_HEADER_DIR, "omp.h")?);
    replace(&mut found.runtime.libomp, file_in(host, options, opt::OMP_LIBRARY_DIR, "libomp.so")?);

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

fn replace(piece: &mut Option<Utf8PathBuf>, other: Option<Utf8PathBuf>) {
    *piece = other.or(piece.take());
}

/// The file in the folder that an option names, which must be there.
fn file_in(host: &Host, options: &Options, key: Path, file: &str) -> Result<Option<Utf8PathBuf>> {
    let Some(folder) = options.get(key) else { return Ok(None) };
    if !host.is_file(&folder.join(file)) {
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
