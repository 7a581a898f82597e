//! AMD's HSA runtime, and ROCm's device bitcode.

use camino::{Utf8Path, Utf8PathBuf};

use crate::libraries::package::Package;
use crate::libraries::{Library, System, folders_of};
use crate::llvm::Clang;
use crate::{Candidate, Host, Result, Search, Target, Version};

const RUNTIME: Package = Package {
    library: "libhsa-runtime64.so",
    headers: &["hsa.h", "hsa/hsa.h"],
    layouts: &[
        ("include/hsa", &["include/hsa", "include"]),
        ("hsa/include/hsa", &["hsa/include/hsa", "hsa/include"]),
        ("include", &["include"]),
    ],
    variables: &["hsa-runtime64_ROOT", "ROCM_PATH", "ROCM_ROOT", "ROCM_HOME", "HSA_PATH"],
    programs: &["rocminfo", "hipcc", "amdclang"],
    defaults: &[
        "/opt/rocm",
        "/opt/rocm/core",
        "/opt/rocm/core-*",
        "/opt/rocm/hsa",
        "/opt/rocm-*",
        "/usr/local",
        "/usr",
    ],
    version: rocm_version,
};

/// Variables that name the folder of device bitcode itself.
const BITCODE_VARIABLES: &[&str] = &["HIP_DEVICE_LIB_PATH", "ROCM_DEVICE_LIB_PATH"];

/// A `libhsa-runtime64.so` and an `hsa.h` from one prefix. Looks in `named`, if given; else in the
/// environment, on PATH and in the default folders.
pub fn find_runtime(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Library>> {
    Ok(RUNTIME.find(System::for_gpus(host, target), named))
}

/// The folder for clang's `--rocm-device-lib-path`.
///
/// The order is `named`, the variables, the copy that came with `clang`, the install of `runtime`,
/// and, unless something was named, every other place that might hold ROCm.
pub fn find_device_bitcode(
    host: &Host,
    target: &Target,
    named: &[Candidate],
    runtime: Option<&Library>,
    clang: &Clang,
) -> Search<Utf8PathBuf> {
    let system = System::for_gpus(host, target);
    let mut places = named.to_vec();
    places.extend(BITCODE_VARIABLES.iter().flat_map(|name| system.listed_in(name)));
    places.push(Candidate::new(&clang.resource_dir, "clang's resource folder"));
    places.push(Candidate::new(clang.prefix(), "clang's install"));
    let prefix = runtime.and_then(|runtime| runtime.prefix.as_ref());
    places.extend(prefix.map(|prefix| Candidate::new(prefix, "the HSA runtime")));
    let others = std::iter::once_with(|| RUNTIME.prefixes(system)).take(named.is_empty().into());
    Search::first_by_files(places.into_iter().chain(others.flatten()), |place| {
        let prefix = system.folder(&place.path).ok_or("it does not exist")?;
        let holds_bitcode = |folder: &Utf8PathBuf| {
            ["ocml.bc", "ockl.bc"].iter().any(|name| system.file(folder.join(name)).is_some())
        };
        let mut folders = bitcode_folders(system, &prefix).filter_map(|dir| system.folder(dir));
        Ok(folders.find(holds_bitcode).ok_or("it has no amdgcn/bitcode/ocml.bc")?)
    })
}

fn bitcode_folders(system: System, prefix: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let llvm = [prefix.join("lib/llvm"), prefix.join("llvm")];
    let resources = llvm.clone().into_iter().flat_map(move |llvm| {
        let clang = llvm.join("lib/clang");
        system.list(&clang).into_iter().rev().map(move |release| clang.join(release).join("lib"))
    });
    let bases =
        [prefix.to_owned()].into_iter().chain(llvm).chain(folders_of(prefix, system.target));
    bases.chain(resources).map(|base| base.join("amdgcn/bitcode")).chain([prefix.to_owned()])
}

/// ROCm's release, which is neither the library's version nor that of its CMake package.
fn rocm_version(system: System, prefix: &Utf8Path, library: &Utf8Path) -> Option<Version> {
    let stated = |name| Version::leading(system.text(&prefix.join(name), 256)?.trim());
    stated(".info/version").or_else(|| stated("core/.info/version")).or_else(|| {
        // libhsa-runtime64.so.1.14.60301 is from 6.3.1. Other packagers end the name in 0.
        let packed = Version::after(".so.", system.resolve(library)?.file_name()?)?.patch();
        let (major, minor, patch) = (packed / 10000, packed / 100 % 100, packed % 100);
        Version::leading(&format!("{major}.{minor}.{patch}")).filter(|_| major > 0)
    })
}
