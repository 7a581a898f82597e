//! The command line that builds an OpenMP offload program for a test target.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::gpu::{Arch, Vendor};

use super::recipe::{Attempt, Destination, Recipe, no_architecture};
use super::variants::Variant;
use crate::backends::Backend;
use crate::decide::Decisions;
use crate::facts::Facts;
use crate::facts::needs::Suite;
use crate::facts::tests::Offloading;
use crate::options::{Options, opt};

/// One GPU target of one suite.
struct Gpu<'a> {
    facts: &'a Facts,
    decisions: &'a Decisions,
    found: &'a Offloading,
    device: &'a Destination,
    variant: Variant<'a>,
    vendor: Vendor,
    release: u64,
}

pub fn recipe(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    suite: &Suite,
    device: &Destination,
    backend: Backend,
    variant: Variant,
) -> Attempt {
    let found = facts.tests.offloading.as_ref().ok_or_else(|| match options.get(opt::TEST_CC) {
        Some(name) => format!("-Dtest-cc={name} is not a clang"),
        None => "no clang was found; set -Dclang".to_owned(),
    })?;
    let release = found.clang.version.major();
    let flags = variant.flags(found, backend)?;
    variant.check_wanted(suite, options)?;
    let runtime = &found.runtime;
    if let missing @ [_, ..] = &runtime.missing()[..] {
        let elsewhere = if runtime.libomptarget.is_none() { ", or set -Druntime-dir" } else { "" };
        return Err(format!(
            "clang {release} has no {}; install that{elsewhere}",
            missing.join(", ")
        ));
    }

    let toolchain = &facts.toolchain;
    let mut recipe = Recipe {
        cc: vec![found.clang.path.to_string()],
        cxx: found.cxx.iter().map(ToString::to_string).collect(),
        target_flags: vec![format!("-fopenmp-targets={}", device.triple)],
        flags: toolchain.clang_flags.clone(),
        library_dirs: [&runtime.libomptarget, &runtime.libomp]
            .into_iter()
            .filter_map(folder)
            .collect(),
        ..Recipe::default()
    };
    recipe.library_dirs.dedup();
    let headers =
        folder(&runtime.header).filter(|it| *it != found.clang.resource_dir.join("include"));
    recipe.flags.extend(headers.map(|headers| format!("-I{headers}")));
    recipe.link_flags.extend(recipe.library_dirs.iter().map(|folder| format!("-L{folder}")));
    if toolchain.target.cross {
        // GNU ld would look for the runtime's own libraries, and `--sysroot` breaks the device link.
        let flag = if found.has_lld { "-fuse-ld=lld" } else { "-Wl,--allow-shlib-undefined" };
        recipe.link_flags.push(flag.to_owned());
    }
    let mut library = suite.device_library.as_deref();
    if let Variant::Own(own) = variant {
        recipe.environment = own.environment.clone();
        recipe.features = own.features.clone();
        library = own.device_library.as_deref().or(library);
    }
    if let Some(vendor) = backend.vendor {
        let gpu = Gpu { facts, decisions, found, device, variant, vendor, release };
        gpu.add(suite, library, &mut recipe)?;
    }
    recipe.flags.extend(flags);
    Ok(recipe)
}

fn folder(file: &Option<Utf8PathBuf>) -> Option<Utf8PathBuf> {
    file.as_deref()?.parent().map(Utf8Path::to_owned)
}

impl Gpu<'_> {
    fn add(&self, suite: &Suite, library: Option<&str>, recipe: &mut Recipe) -> Result<(), String> {
        let takes_bitcode = match self.vendor {
            Vendor::Nvidia => self.add_toolkit(recipe).map(|()| true)?,
            Vendor::Amd => self.add_rocm(library.is_some(), recipe)?,
        };
        let mut archs = self.decisions.archs_of(self.vendor);
        archs.retain(|arch| self.found.clang.processors.iter().any(|it| it == arch.processor()));
        let wanted = archs.first().map(|arch| self.runtime_name(arch));
        let wanted = wanted.ok_or_else(|| no_architecture(self.vendor))?;
        recipe.bitcode_dir = match library {
            Some(library) => Some(self.link_own_runtime(suite, library, &mut archs, recipe)?),
            None => self.installed_runtime(takes_bitcode, &mut archs, recipe),
        };
        if archs.is_empty() {
            return Err(format!("the device runtime {wanted} is missing; set -Druntime-dir"));
        }
        let family =
            if self.release < 15 && self.vendor == Vendor::Amd { "amdgcn" } else { self.family() };
        if let Some(folder) = &recipe.bitcode_dir {
            recipe.flags.push(format!("--libomptarget-{family}-bc-path={folder}"));
        }

        if self.release < 15 || matches!(self.variant, Variant::OldDriver) {
            // The old driver builds for one architecture only. The oldest runs on the most GPUs.
            archs.truncate(1);
            recipe.flags.push(format!("-Xopenmp-target={}", self.device.triple));
            recipe.flags.push(format!("-march={}", archs[0]));
        } else {
            recipe.flags.extend(archs.iter().map(|arch| format!("--offload-arch={arch}")));
        }
        self.add_ptx(&archs, recipe);
        recipe.exact_arch = !matches!(self.variant, Variant::JitLto);
        recipe.archs = archs;
        Ok(())
    }

    fn add_toolkit(&self, recipe: &mut Recipe) -> Result<(), String> {
        let toolkit = self.facts.gpu.toolkit.found();
        let (Some(toolkit), Some(cuda)) = (toolkit, &self.decisions.cuda) else {
            return Err("no CUDA toolkit with ptxas was found; set -Dcuda-root".to_owned());
        };
        let parts = [
            ("ptxas", &toolkit.ptxas),
            ("libdevice", &toolkit.libdevice),
            ("nvlink", &toolkit.nvlink),
        ];
        // With LTO the device code is one module, which needs no device linker.
        let needed = &parts[..if self.variant.is_lto() && self.release < 20 { 2 } else { 3 }];
        if let Some((name, _)) = needed.iter().find(|(_, path)| path.is_none()) {
            return Err(format!(
                "the CUDA toolkit in {} has no {name}; set -Dcuda-root",
                toolkit.root
            ));
        }
        recipe.flags.push(format!("--cuda-path={}", cuda.clang_path));
        // The PTX version is given, so a toolkit newer than clang is no news.
        recipe.flags.push("-Wno-unknown-cuda-version".to_owned());
        Ok(())
    }

    /// Says whether clang will then link the device runtime's bitcode, as it does with ROCm's.
    fn add_rocm(&self, own_runtime: bool, recipe: &mut Recipe) -> Result<bool, String> {
        if !self.found.has_lld {
            return Err(format!("LLVM {} has no ld.lld; install it", self.release));
        }
        if let Some(rocm) = self.facts.gpu.rocm_bitcode.found() {
            recipe.flags.push(format!("--rocm-device-lib-path={rocm}"));
            return Ok(true);
        }
        // Under `-nogpulib`, older releases leave out globals that their device runtime needs.
        let archive = self.found.runtime.device_archive.as_ref();
        if own_runtime || self.release < if archive.is_some() { 17 } else { 21 } {
            return Err("ROCm's device bitcode was not found; set -Dhsa-root".to_owned());
        }
        recipe.flags.push("-nogpulib".to_owned());
        recipe.link_flags.extend(archive.map(ToString::to_string));
        Ok(false)
    }

    /// Keeps the architectures that have a device runtime, and gives the folder of its bitcode.
    fn installed_runtime(
        &self,
        takes_bitcode: bool,
        archs: &mut Vec<Arch>,
        recipe: &mut Recipe,
    ) -> Option<Utf8PathBuf> {
        let runtime = &self.found.runtime;
        let file = |arch: &Arch| match self.release {
            13 | 14 => runtime.device_bitcode.get(&self.runtime_name(arch)).map(AsRef::as_ref),
            _ => runtime.device_runtime(arch),
        };
        let archive = runtime.vendor_archives.get(&self.vendor).filter(|_| self.release >= 21);
        if let Some(archive) = archive {
            // Clang also asks for `-lompdevice`, which must be this same file.
            let folder = format!("-L{}", archive.parent().unwrap_or(archive));
            let words = ["-Xoffload-linker", &folder, "-Xoffload-linker", archive.as_str()];
            recipe.link_flags.extend(words.map(String::from));
        }
        // Without LTO, NVIDIA code takes the bitcode too, and clang would fall back on its own.
        let archive_is_enough = match archive {
            Some(_) => self.vendor == Vendor::Amd || self.variant.is_lto(),
            None => {
                !takes_bitcode
                    && runtime.device_archive.is_some()
                    && runtime.device_bitcode.is_empty()
            }
        };
        if !archive_is_enough {
            archs.retain(|arch| file(arch).is_some());
        }
        let file: &Utf8Path = archs.iter().find_map(file).filter(|_| takes_bitcode)?;
        file.parent().map(Utf8Path::to_owned)
    }

    /// Makes a folder where clang finds one of the project's device libraries as its runtime.
    fn link_own_runtime(
        &self,
        suite: &Suite,
        library: &str,
        archs: &mut Vec<Arch>,
        recipe: &mut Recipe,
    ) -> Result<Utf8PathBuf, String> {
        archs.retain(|arch| self.decisions.bitcode_of(library, arch).is_some());
        if archs.is_empty() {
            let reason = &self.decisions.bitcode.reason;
            return Err(format!("`{library}` is not built for {}: {reason}", self.vendor));
        }
        // From clang 20 on, one name serves every architecture.
        archs.truncate(if self.release < 20 { archs.len() } else { 1 });
        let folder = format!("test/{}/{}/device-runtime", suite.name, self.device.name);
        recipe.links.extend(archs.iter().filter_map(|arch| {
            let file = self.decisions.bitcode_of(library, arch)?;
            Some((format!("{folder}/{}", self.runtime_name(arch)), format!("../../../../{file}")))
        }));
        Ok(self.facts.build.join(folder))
    }

    fn family(&self) -> &'static str {
        match (self.vendor, self.release) {
            (Vendor::Nvidia, _) => "nvptx",
            (Vendor::Amd, ..14) => "amdgcn",
            (Vendor::Amd, _) => "amdgpu",
        }
    }

    /// The file that clang looks for in its bitcode folder.
    fn runtime_name(&self, arch: &Arch) -> String {
        let (family, processor) = (self.family(), arch.processor());
        match self.variant {
            Variant::NewRuntime => format!("libomptarget-new-{family}-{processor}.bc"),
            _ if self.release >= 20 => format!("libomptarget-{family}.bc"),
            _ => format!("libomptarget-{family}-{processor}.bc"),
        }
    }

    /// Clang 14 has no flag that replaces its own choice.
    fn add_ptx(&self, archs: &[Arch], recipe: &mut Recipe) {
        let newest = self.found.clang.ptx_versions.iter().max().copied();
        let feature = |arch: &Arch| {
            let ptx = self.decisions.devices.get(arch)?.ptx.filter(|_| self.release >= 15)?;
            Some(format!("--cuda-feature={}", ptx.min(newest.unwrap_or(ptx)).feature()))
        };
        let features: Vec<_> =
            archs.iter().filter_map(|arch| Some((arch, feature(arch)?))).collect();
        match &features[..] {
            [(_, first), rest @ ..] if rest.iter().all(|(_, other)| other == first) => {
                recipe.flags.push(first.clone());
            }
            _ => recipe.flags.extend(
                features
                    .into_iter()
                    .flat_map(|(arch, feature)| [format!("-Xarch_{arch}"), feature]),
            ),
        }
    }
}
