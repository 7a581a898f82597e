//! The pieces that a clang needs to build and run OpenMP offload programs.

mod abilities;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::abilities::Abilities;
use super::{Clang, Install};
use crate::gpu::{Arch, Vendor};
use crate::libraries::{self, System, folders_of, under};
use crate::{Host, Target, Version};

/// Distributions package these apart from clang, so any may be missing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct OpenMp {
    /// The target's offload runtime, of clang's own release, and its host runtime.
    pub libomptarget: Option<Utf8PathBuf>,
    pub libomp: Option<Utf8PathBuf>,
    /// `omp.h`.
    pub header: Option<Utf8PathBuf>,
    /// `libomptarget.devicertl.a`, which has the device runtime of every architecture.
    pub device_archive: Option<Utf8PathBuf>,
    /// The device runtime's `libomptarget-*.bc` files, by name.
    pub device_bitcode: BTreeMap<String, Utf8PathBuf>,
    /// `libompdevice.a`, the form that the device runtime has from LLVM 21 on.
    pub vendor_archives: BTreeMap<Vendor, Utf8PathBuf>,
    /// `clang-linker-wrapper`, or before clang 15 `clang-offload-wrapper`.
    pub linker_wrapper: Option<Utf8PathBuf>,
    /// `clang-offload-packager`, or the tool that does its job in this release.
    pub packager: Option<Utf8PathBuf>,
    /// Those of `libomptarget`.
    #[serde(default)]
    pub abilities: Abilities,
}

impl OpenMp {
    /// The device runtime's bitcode for an architecture. From clang 20 on, one serves each vendor.
    pub fn device_runtime(&self, arch: &Arch) -> Option<&Utf8Path> {
        let families: &[&str] = match arch.vendor() {
            Vendor::Nvidia => &["nvptx", "new-nvptx"],
            Vendor::Amd => &["amdgpu", "amdgcn", "new-amdgpu"],
        };
        let mut names = families.iter().flat_map(|family| {
            [
                format!("libomptarget-{family}-{}.bc", arch.processor()),
                format!("libomptarget-{family}.bc"),
            ]
        });
        names.find_map(|name| self.device_bitcode.get(&name)).map(Utf8PathBuf::as_path)
    }

    /// The vendor's triple as this runtime spells it. Clang 23 takes two for AMD, and a program
    /// must be built for the one that its device runtime was.
    pub fn triple(&self, vendor: Vendor) -> &str {
        let files = self.vendor_archives.values().chain(self.device_bitcode.values());
        let mut folders = files.filter_map(|file| file.parent()?.file_name());
        folders.find(|name| vendor_of(name) == Some(vendor)).unwrap_or(vendor.triple())
    }

    /// Whether it can load what a toolkit of this release assembles for `arch`. Blackwell brought
    /// a new form of cubin, which CUDA 13 writes for every architecture. LLVM learnt the first in
    /// 21.1.0 and the second in 21.1.2.
    pub fn loads_cubins(&self, llvm: &Version, toolkit: &Version, arch: &Arch) -> bool {
        let is_blackwell = Version::after("sm_", arch.as_str()).is_some_and(|it| it.major() >= 100);
        let is_early_21 = llvm.major() == 21 && (llvm.minor(), llvm.patch()) < (1, 2);
        if self.abilities.reads_only_old_cubins {
            toolkit.major() < 13 && !is_blackwell
        } else {
            toolkit.major() < 13 || is_blackwell || !is_early_21
        }
    }

    /// Takes the whole device runtime from these library folders, so that two are never mixed.
    /// If they hold none it changes nothing, and says so.
    pub fn take_device_runtime(
        &mut self,
        host: &Host,
        target: &Target,
        folders: &[Utf8PathBuf],
    ) -> bool {
        let system = System::new(host, target);
        let (mut bitcode, mut archives) = (BTreeMap::new(), BTreeMap::new());
        let mut places = folders.to_vec();
        for folder in folders {
            // LLVM's own build gives each triple a folder, the host's among them.
            let is_hosts = folder.file_name().is_some_and(|name| name.contains("-linux-"));
            let lib = folder.parent().filter(|_| is_hosts).unwrap_or(folder);
            // A build tree may keep `amdgcn` from before `amdgpu`.
            for name in system.list(lib).into_iter().sorted().rev() {
                let (own, vendor) = (lib.join(&name), vendor_of(&name));
                if let Some(vendor) = vendor
                    && let Some(archive) = system.file(own.join("libompdevice.a"))
                {
                    archives.entry(vendor).or_insert(archive);
                }
                if vendor.is_some() || name.starts_with("spirv64-") {
                    places.push(own);
                }
            }
        }
        for folder in &places {
            for name in system.list(folder) {
                if name.starts_with("libomptarget-") && name.ends_with(".bc") {
                    bitcode.entry(name.clone()).or_insert(folder.join(name));
                }
            }
        }
        let archive =
            folders.iter().find_map(|it| system.file(it.join("libomptarget.devicertl.a")));
        if bitcode.is_empty() && archives.is_empty() && archive.is_none() {
            return false;
        }
        (self.device_bitcode, self.vendor_archives, self.device_archive) =
            (bitcode, archives, archive);
        true
    }

    /// The names of the missing pieces that every offload program needs, whatever its device.
    pub fn missing(&self) -> Vec<&'static str> {
        let pieces = [
            ("libomptarget", &self.libomptarget),
            ("libomp", &self.libomp),
            ("omp.h", &self.header),
            ("clang-linker-wrapper", &self.linker_wrapper),
            ("clang-offload-packager", &self.packager),
        ];
        pieces.into_iter().filter(|(_, path)| path.is_none()).map(|(name, _)| name).collect()
    }
}

fn vendor_of(triple: &str) -> Option<Vendor> {
    let ending = |triple: &'static str| triple.trim_start_matches(|c| c != '-');
    Vendor::ALL.into_iter().find(|vendor| triple.ends_with(ending(vendor.triple())))
}

/// Looks in `clang`'s install, or its twin in the sysroot, and then where the user points.
pub fn find_openmp(host: &Host, target: &Target, clang: &Clang) -> OpenMp {
    let system = System::new(host, target);
    let install = clang.install();
    let libomptarget = offload_runtime(system, install);
    let beside = libomptarget.as_deref().and_then(Utf8Path::parent).map(Utf8Path::to_owned);
    let libomp = (beside.clone().into_iter().chain(runtime_folders(system, install)))
        .filter_map(|folder| system.file(folder.join("libomp.so")))
        .find(|path| libraries::judge(host, path, target).is_ok());

    // These are the same for every host CPU, so the build machine's copies serve a cross build.
    let folders: Vec<_> = beside.into_iter().chain([clang.library_dir()]).dedup().collect();
    let resources = [Some(clang.resource_dir.clone()), in_sysroot(target, &clang.resource_dir)];
    let prefixes = folders.iter().filter_map(|folder| folder.parent().map(Utf8Path::to_owned));
    let mut headers = resources.into_iter().flatten().chain(prefixes);
    let tool = |names: &[&str]| names.iter().find_map(|name| clang.tool(host, name));
    let (wrappers, packagers): (&[&str], &[&str]) = match install.major {
        ..15 => (&["clang-offload-wrapper"], &["clang-offload-bundler"]),
        15..22 => (&["clang-linker-wrapper"], &["clang-offload-packager"]),
        22.. => (&["clang-linker-wrapper"], &["llvm-offload-binary", "clang-offload-packager"]),
    };
    let mut found = OpenMp {
        header: headers.find_map(|prefix| system.file(prefix.join("include/omp.h"))),
        linker_wrapper: tool(wrappers),
        packager: tool(packagers),
        abilities: libomptarget.as_ref().map(|it| Abilities::of(host, it)).unwrap_or_default(),
        libomptarget,
        libomp,
        ..OpenMp::default()
    };
    found.take_device_runtime(host, target, &folders);
    found
}

/// The target's libomptarget of this release. One of another release links, and then crashes.
pub(super) fn offload_runtime(system: System, install: Install) -> Option<Utf8PathBuf> {
    let folders = runtime_folders(system, install).into_iter();
    folders.filter_map(|folder| system.file(folder.join("libomptarget.so"))).find(|path| {
        libraries::judge(system.host, path, system.target).is_ok_and(|library| {
            let release = library.soname.and_then(|name| Version::after(".so.", &name));
            release.is_none_or(|release| release.major() == install.major)
        })
    })
}

fn runtime_folders(system: System, install: Install) -> Vec<Utf8PathBuf> {
    let target = system.target;
    let own = [in_sysroot(target, install.prefix()), Some(install.prefix().to_owned())];
    let debian = in_sysroot(target, format!("/usr/lib/llvm-{}", install.major).as_ref());
    let mut folders = Vec::new();
    for prefix in own.into_iter().chain([debian]).flatten().chain(target.prefixes.iter().cloned()) {
        folders.extend(folders_of(&prefix, target));
        // LLVM's own build puts the runtimes in a folder for each triple.
        let triples = [target.triple.canonical(), format!("{}-pc-linux-gnu", target.triple.cpu())];
        folders.extend(triples.map(|triple| prefix.join("lib").join(triple)));
    }
    folders.extend(system.host.var_paths("LIBRARY_PATH"));
    folders
}

fn in_sysroot(target: &Target, path: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(under(target.sysroot.as_ref()?, path))
}
