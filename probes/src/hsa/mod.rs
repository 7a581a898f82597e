//! AMD's HSA runtime, and ROCm's device bitcode.

mod bitcode;

use camino::Utf8Path;

pub use self::bitcode::{Bitcode, find_device_bitcode, lowered_code_object};
use crate::libraries::package::Package;
use crate::libraries::{Library, System};
use crate::{Candidate, Host, Result, Search, Target, Version};

pub(crate) const RUNTIME: Package = Package {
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

/// The library's own number in ROCm 6.3, for packagers who state no release.
const LIBRARY_OF_ROCM_6_3: (u64, u64) = (1, 14);

/// A `libhsa-runtime64.so` and an `hsa.h` from one prefix, or failing that the library alone. Looks
/// in `named`, if given; else in the environment, on PATH and in the default folders.
pub fn find_runtime(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Library>> {
    Ok(RUNTIME.find_even_without_header(System::for_gpus(host, target), named))
}

/// The newest version of code objects that a runtime loads, if it is too old for some.
pub fn newest_code_object(host: &Host, target: &Target, runtime: &Library) -> Option<u32> {
    let is_old = match &runtime.version {
        Some(release) => *release < Version::new(6, 3),
        None => {
            let real = System::for_gpus(host, target).resolve(&runtime.path)?;
            let own = Version::after(".so.", real.file_name()?)?;
            own.minor() > 0 && (own.major(), own.minor()) < LIBRARY_OF_ROCM_6_3
        }
    };
    is_old.then_some(5)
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
