//! The several things called libcuda: stub, placeholder, forward-compatibility copy and driver.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{CCCL, Toolkit};
use crate::libraries::{self, Library, Loader, System, elf, link_folders};
use crate::{Candidate, Host, Outcome, Rejected, Result, Search, Target, Triple, Verdict, Version};

const SONAME: &str = "libcuda.so.1";
pub(super) const STUBS: &str = "stubs";

/// Where drivers lie that a loader finds only through configuration that an image may lack.
/// `*` is Debian's name for the target.
const DRIVER_FOLDERS: &[&str] = &[
    "/usr/lib/wsl/lib",
    "/usr/lib/*/nvidia/current",
    "/usr/lib/*/nvidia",
    "/usr/lib/*/tegra",
    "/usr/local/nvidia/lib64",
    "/run/opengl-driver/lib",
];

/// The instruction by which a stub returns 34, `CUDA_ERROR_STUB_LIBRARY`: x86-64, Arm and POWER.
const RETURN_STUB_ERROR: [&[u8]; 3] =
    [&[0xb8, 0x22, 0, 0, 0], &[0x40, 0x04, 0x80, 0x52], &[0x22, 0, 0x60, 0x38]];

/// NVIDIA's driver as installed on a machine. Neither half proves that the machine has a GPU.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Driver {
    /// The real libcuda that the loader reaches. A container may have only the kernel's half.
    pub library: Option<Utf8PathBuf>,
    /// Such as 550.90.07. WSL and Jetson do not put it in any name.
    pub version: Option<Version>,
}

enum Libcuda {
    Stub,
    /// A newer driver library for an older kernel module. It works only on some GPUs.
    Compatibility,
    Real(Option<Version>),
}

/// A libcuda to link against: the toolkit's stub, else any in the linker's or the loader's folders.
pub fn find_driver_library(
    host: &Host,
    target: &Target,
    toolkit: Option<&Toolkit>,
) -> Result<Search<Library>> {
    let system = System::for_gpus(host, target);
    let loader = Loader::of(system);
    let stubs = toolkit.iter().flat_map(|toolkit| &toolkit.stubs);
    let linkable = link_folders(system).filter_map(|folder| file_in(system, folder, "libcuda.so"));
    let candidates = (stubs.map(|stub| Candidate::new(stub, "the toolkit")).chain(linkable)).chain(
        ["libcuda.so", SONAME].into_iter().flat_map(|name| installed(&loader, system, name)),
    );
    let mut search = Search::first_by_files(candidates, |candidate| {
        let kind = classify(system, &candidate.path)?;
        let header = toolkit.and_then(|toolkit| toolkit.include_dir.clone());
        let cccl = header.as_ref().and_then(|folder| system.folder(folder.join(CCCL)));
        Ok(Library {
            path: candidate.path.clone(),
            has_header: header.is_some(),
            header: header.as_ref().and_then(|folder| system.file(folder.join("cuda.h"))),
            has_rival_header: system.cpath_has(&["cuda.h"]),
            include_dirs: system.without_builtin(header.into_iter().chain(cccl).collect()),
            stub: matches!(kind, Libcuda::Stub),
            ..Library::default()
        })
    });
    // In a cross build, the build machine's own copies are expected to be of no use.
    if search.found().is_none() && !target.cross {
        let warn = |it: &Rejected| format!("cannot link {}: {}", it.candidate.path, it.reason);
        search.warnings.extend(search.rejected.first().map(warn));
    }
    Ok(search)
}

/// The driver of this machine, or of the image at [`Host::root`], from files alone.
pub fn find_driver(host: &Host, target: &Target) -> Result<Search<Driver>> {
    let system = System::for_gpus(host, target);
    if target.cross && host.root().is_none() {
        return Ok(Search::absent());
    }
    let kernel = kernel_version(system);
    let loader = Loader::of(system);
    let mut stub = None;
    let mut search = Search::first_by_files(installed(&loader, system, SONAME), |candidate| {
        let version = match classify(system, &candidate.path)? {
            Libcuda::Real(version) => version,
            Libcuda::Compatibility => return Err("it is a forward-compatibility copy".to_owned()),
            Libcuda::Stub => {
                stub.get_or_insert_with(|| candidate.clone());
                return Err("it is a stub, which is only good for linking".to_owned());
            }
        };
        match (version, kernel.clone()) {
            (Some(version), Some(kernel)) if version != kernel => {
                Err(format!("it is {version}, but the kernel module is {kernel}"))
            }
            (version, kernel) => {
                Ok(Driver { library: Some(candidate.path.clone()), version: version.or(kernel) })
            }
        }
    });
    if let (Outcome::Absent, Some(_)) = (&search.outcome, &kernel) {
        let value = Driver { library: None, version: kernel };
        search.outcome = Outcome::Found { value, origin: "the kernel module".into() };
    }
    search.warnings.extend(stub.map(|Candidate { path, origin }| {
        format!(
            "the loader reaches the stub {path} through {origin} before any driver, so CUDA calls \
             will fail with error 34; take that folder out"
        )
    }));
    Ok(search)
}

/// Whether a folder is called what toolkits call the one whose libraries are only for linking.
pub fn is_named_stubs(folder: &Utf8Path) -> bool {
    folder.ends_with(STUBS)
}

/// Whether a folder holds a stub of libcuda, for any CPU. Such a folder is good for linking, but in
/// an rpath or on the loader's path it hides the driver.
pub fn holds_stub(host: &Host, folder: &Utf8Path) -> bool {
    ["libcuda.so", SONAME].into_iter().any(|name| {
        let path = folder.join(name);
        let Some(cpu) = elf::read_cpu(host, &path) else { return false };
        let target = Target { triple: Triple::native().with_cpu(&cpu), ..Target::native() };
        matches!(classify(System::new(host, &target), &path), Ok(Libcuda::Stub))
    })
}

fn installed(loader: &Loader, system: System, name: &str) -> impl Iterator<Item = Candidate> {
    let multiarch = system.target.triple.multiarch();
    let folders =
        DRIVER_FOLDERS.iter().flat_map(move |dir| system.defaults(&dir.replace('*', &multiarch)));
    // Jetson's file is libcuda.so.1.1, and an image may lack the links that ldconfig makes.
    let unlisted = folders.filter_map(move |folder| {
        system.folder(&folder.path)?;
        file_in(system, folder.clone(), name)
            .or_else(|| file_in(system, folder, &format!("{name}.1")))
    });
    loader.candidates(name).chain(unlisted)
}

fn file_in(system: System, folder: Candidate, name: &str) -> Option<Candidate> {
    Some(Candidate { path: system.file(folder.path.join(name))?, ..folder })
}

fn classify(system: System, path: &Utf8Path) -> Verdict<Libcuda> {
    let System { host, target, .. } = system;
    if host.metadata(path).is_some_and(|file| file.len() == 0) {
        return Err("it is an empty placeholder for a container runtime to fill".to_owned());
    }
    let (library, init) = elf::read_with_code(host, path, Some("cuInit"))?;
    libraries::check(&library, target)?;
    let real = system.resolve(path).unwrap_or_else(|| path.to_owned());
    let version = real.file_name().and_then(|name| Version::after("libcuda.so.", name));
    let version = version.filter(|version| version.major() >= 100);
    let only_fails = init.len() < 64
        && RETURN_STUB_ERROR.iter().any(|code| init.windows(code.len()).any(|it| it == *code));
    let is_hollow = library.needed.is_empty() && !library.has_imports;
    let is_in = |name| real.ancestors().skip(1).take(2).any(|folder| folder.ends_with(name));
    Ok(if only_fails || version.is_none() && (is_hollow || is_in(STUBS)) {
        Libcuda::Stub
    } else if is_in("compat") {
        Libcuda::Compatibility
    } else {
        Libcuda::Real(version)
    })
}

/// From `NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build`.
fn kernel_version(system: System) -> Option<Version> {
    ["/proc/driver/nvidia/version", "/sys/module/nvidia/version"].iter().find_map(|file| {
        let text = system.text(&system.host.system(file), 4096)?;
        let mut numbers = text.lines().next()?.split_whitespace().filter(|word| word.contains('.'));
        numbers.find_map(Version::leading)
    })
}
