//! AMD's HIP runtime, and the clangs that may compile for it.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use crate::compiler::{Dialect, diagnostics, names};
use crate::host::Command;
use crate::hsa::{self, Bitcode};
use crate::libraries::package::Package;
use crate::libraries::{Library, System};
use crate::llvm::{self, Clang};
use crate::{Candidate, Error, Host, Origin, Result, Search, Target, Version, macro_value};

const RUNTIME: Package = Package {
    library: "libamdhip64.so",
    headers: &["hip/hip_runtime.h"],
    layouts: &[("include", &["include"]), ("hip/include", &["hip/include"])],
    variables: &["hip_ROOT", "HIP_PATH", "ROCM_PATH", "ROCM_ROOT", "ROCM_HOME"],
    programs: &["hipcc", "hipconfig", "amdclang"],
    defaults: hsa::RUNTIME.defaults,
    version: stated_version,
};

/// Where ROCm keeps its own clang, under its prefix.
const OWN_CLANGS: &[&str] = &["lib/llvm/bin/clang++", "llvm/bin/clang++", "bin/amdclang++"];

/// What hipcc reads to choose its clang, besides the variables that every tool rests on.
const HIPCC_VARIABLES: &[&str] = &["HIP_PATH", "ROCM_PATH", "HIP_PLATFORM", "HIP_COMPILER"];
const HIPCC_FILES: &[&str] = &["hipcc.pl", "hipvars.pm", "hipcc.bin", ".hipVersion"];

/// A `libamdhip64.so` and its headers from one prefix. Looks in `named`, if given; else in the
/// environment, on PATH and in the default folders.
pub fn find_runtime(host: &Host, target: &Target, named: &[Candidate]) -> Search<Library> {
    RUNTIME.find(System::for_gpus(host, target), named)
}

/// The clangs to try for a runtime: its own, the one that its hipcc starts, and those on PATH.
pub fn compilers(host: &Host, runtime: &Library) -> Result<Vec<Candidate>> {
    let prefix = runtime.prefix.as_deref().unwrap_or("/".into());
    let named = host.var_paths("HIP_CLANG_PATH").into_iter();
    let mut all: Vec<_> =
        named.map(|dir| Candidate::new(dir.join("clang++"), "HIP_CLANG_PATH")).collect();
    all.extend(OWN_CLANGS.iter().map(|path| Candidate::new(prefix.join(path), "ROCm")));
    all.retain(|clang| host.is_program(&clang.path));
    let hipcc = prefix.join("bin/hipcc");
    if all.is_empty() && host.is_program(&hipcc) {
        let behind = behind_hipcc(host, &hipcc)?;
        all.extend(behind.map(|clang| Candidate::new(clang, "the choice of hipcc")));
    }
    let on_path =
        llvm::clangs_on_path(host).filter_map(|c| names::twin(host, &c.path, Dialect::Cxx));
    all.extend(on_path.map(|clang| Candidate::new(clang, Origin::Path)));
    Ok(all.into_iter().unique_by(|clang| host.resolve(&clang.path)).collect())
}

/// The clang that a hipcc starts, if it starts one.
pub fn behind_hipcc(host: &Host, hipcc: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    // With no architecture it would ask this machine for its GPUs.
    let args = ["--offload-arch=gfx906", "-nogpulib", "-###", "-c", "-x", "hip", "/dev/null"];
    let answer = host.remember(&format!("hipcc {hipcc}"), |host| {
        HIPCC_VARIABLES.iter().for_each(|name| drop(host.var(name)));
        for name in HIPCC_FILES {
            host.metadata(&hipcc.with_file_name(name));
        }
        let said = host.run(&Command::new(hipcc).args(args).steady())?.stderr;
        let job = diagnostics::jobs(&said).find(|job| job.iter().any(|word| word == "-cc1"));
        let clang = job.map(|job| Utf8Path::new(&job[0]).with_file_name("clang++"));
        let clang = clang.filter(|clang| host.is_program(clang));
        if clang.is_none() {
            host.mark_volatile();
        }
        Ok(clang)
    });
    match answer {
        Err(Error::Start { .. }) => Ok(None),
        answer => answer,
    }
}

/// The device libraries that `clang` can read, starting with those of `runtime`.
pub fn find_bitcode(
    host: &Host,
    target: &Target,
    clang: &Clang,
    runtime: &Library,
) -> Result<Search<Bitcode>> {
    hsa::find_device_bitcode(host, target, &[], Some(runtime), clang)
}

/// The version of code objects to ask `clang` for, if its own is too new for this ROCm.
pub fn code_object(clang: &Clang, runtime: &Library, bitcode: Option<&Bitcode>) -> Option<u32> {
    let loadable = match runtime.version.as_ref().map(|it| (it.major(), it.minor())) {
        Some(release) if release < (5, 3) => Some(4),
        Some(release) if release < (6, 3) => Some(5),
        _ => None,
    };
    hsa::lowered_code_object(clang, bitcode, loadable)
}

/// What makes a clang use this runtime and these device libraries, and no other.
pub fn flags(clang: &Clang, runtime: &Library, bitcode: Option<&Bitcode>) -> Vec<String> {
    let mut flags = Vec::new();
    flags.extend(runtime.prefix.iter().map(|prefix| format!("--rocm-path={prefix}")));
    flags.extend(runtime.version.iter().map(|version| format!("--hip-version={version}")));
    flags.extend(bitcode.map(|bitcode| format!("--rocm-device-lib-path={}", bitcode.folder)));
    let code_object = code_object(clang, runtime, bitcode);
    flags.extend(code_object.map(|version| format!("-mcode-object-version={version}")));
    // Clang puts ROCm's headers last, where a distribution's own copy would hide them.
    flags.extend(runtime.include_args());
    flags
}

fn stated_version(system: System, prefix: &Utf8Path, _library: &Utf8Path) -> Option<Version> {
    let mut headers = RUNTIME.layouts.iter().map(|(folder, _)| prefix.join(folder));
    let text = headers.find_map(|dir| system.text(&dir.join("hip/hip_version.h"), 8 << 10))?;
    let number = |part| macro_value(&text, &format!("HIP_VERSION_{part}"));
    Version::leading(&[number("MAJOR")?, number("MINOR")?, number("PATCH")?].join("."))
}
