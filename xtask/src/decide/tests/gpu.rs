//! What an OpenMP program needs to be built for NVIDIA's or AMD's GPUs.

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::cuda::Toolkit;
use offconf_probes::gpu::{Arch, Vendor};

use super::openmp::{OwnRuntime, folder};
use super::recipe::{Recipe, no_architecture};
use super::variants::Variant;
use crate::decide::Decisions;
use crate::decide::arch_flags::ptx_features;
use crate::facts::Facts;
use crate::facts::needs::llvm_family;
use crate::facts::tests::Offloading;

/// From this release on, clang links the device runtime as `-lompdevice`.
const FIRST_WITH_VENDOR_ARCHIVE: u64 = 21;
const VENDOR_ARCHIVE: &str = "libompdevice.a";

pub struct Gpu<'a> {
    pub facts: &'a Facts,
    pub decisions: &'a Decisions,
    pub found: &'a Offloading,
    pub triple: &'a str,
    pub variant: Variant<'a>,
    pub vendor: Vendor,
    pub release: u64,
}

impl Gpu<'_> {
    pub fn add(&self, own: Option<OwnRuntime>, recipe: &mut Recipe) -> Result<(), String> {
        let mut archs = self.decisions.archs_of(self.vendor);
        archs.retain(|arch| self.found.clang.knows(arch));
        match self.vendor {
            Vendor::Nvidia => self.add_toolkit(&mut archs, recipe)?,
            Vendor::Amd => self.add_rocm(own.is_some(), &mut archs, recipe)?,
        }
        if archs.is_empty() {
            return Err(no_architecture(self.vendor));
        }
        recipe.bitcode_dir = match own {
            Some(own) => Some(self.link_own_runtime(own, &mut archs, recipe)?),
            None => self.installed_runtime(&mut archs, recipe).map_err(|missing| {
                format!("the device runtime {missing} is missing; set -Druntime-dir")
            })?,
        };
        if let Some(folder) = recipe.bitcode_dir.as_ref().filter(|_| self.reads_bitcode()) {
            let is_old_name = self.release < 15 && self.vendor == Vendor::Amd;
            let family = if is_old_name { "amdgcn" } else { llvm_family(self.vendor) };
            recipe.flags.push(format!("--libomptarget-{family}-bc-path={folder}"));
        }

        if self.release < 15 || matches!(self.variant, Variant::OldDriver) {
            // The old driver builds for one architecture only. The oldest runs on the most GPUs.
            archs.truncate(1);
            recipe.flags.push(format!("-Xopenmp-target={}", self.triple));
            recipe.flags.push(format!("-march={}", archs[0]));
        } else {
            recipe.device_flags.extend(archs.iter().map(|arch| format!("--offload-arch={arch}")));
        }
        self.add_versions(&archs, recipe);
        recipe.exact_arch = !matches!(self.variant, Variant::JitLto);
        recipe.archs = archs;
        Ok(())
    }

    /// From release 16 on, clang takes AMD's device runtime from an archive alone.
    fn reads_bitcode(&self) -> bool {
        self.vendor == Vendor::Nvidia || self.release < 16
    }

    fn add_toolkit(&self, archs: &mut Vec<Arch>, recipe: &mut Recipe) -> Result<(), String> {
        let toolkit = self.facts.gpu.toolkit.found();
        let (Some(toolkit), Some(cuda)) = (toolkit, &self.decisions.cuda) else {
            return Err("no CUDA toolkit with ptxas was found; set -Dcuda-root".to_owned());
        };
        self.keep_loadable(toolkit, archs)?;
        let parts = [
            ("ptxas", &toolkit.ptxas),
            ("libdevice", &toolkit.libdevice),
            ("nvlink", &toolkit.nvlink),
        ];
        // With LTO the device code is one module, which needs no device linker.
        let needed = &parts[..if self.variant.is_lto() && self.release < 20 { 2 } else { 3 }];
        if let Some((name, _)) = needed.iter().find(|(_, path)| path.is_none()) {
            let root = &toolkit.root;
            return Err(format!("the CUDA toolkit in {root} has no {name}; set -Dcuda-root"));
        }
        recipe.flags.push(format!("--cuda-path={}", cuda.clang_path));
        // The PTX version is given, so a toolkit newer than clang is no news.
        recipe.flags.push("-Wno-unknown-cuda-version".to_owned());
        recipe.cuda_path = Some(cuda.clang_path.clone());
        Ok(())
    }

    /// A program with a cubin that the runtime cannot read links, and finds no device.
    fn keep_loadable(&self, toolkit: &Toolkit, archs: &mut Vec<Arch>) -> Result<(), String> {
        let (Some(cuda), Some(first)) = (&toolkit.version, archs.first().cloned()) else {
            return Ok(());
        };
        let llvm = &self.found.clang.version;
        archs.retain(|arch| self.found.runtime.loads_cubins(llvm, cuda, arch));
        if !archs.is_empty() {
            return Ok(());
        }
        let older = if cuda.major() >= 13 { "set -Dcuda-root to CUDA 12, or " } else { "" };
        Err(format!(
            "the OpenMP runtime of LLVM {llvm} cannot load the cubins that CUDA {cuda} writes for \
             {first}; {older}use LLVM 21.1.2 or later"
        ))
    }

    fn add_rocm(
        &self,
        has_own_runtime: bool,
        archs: &mut Vec<Arch>,
        recipe: &mut Recipe,
    ) -> Result<(), String> {
        if !self.found.has_lld {
            return Err(format!("LLVM {} has no ld.lld; install it", self.release));
        }
        // Under `-nogpulib`, older releases leave out globals that their device runtime needs.
        let gpu = &self.facts.gpu;
        let can_do_without =
            self.release >= if has_own_runtime { FIRST_WITH_VENDOR_ARCHIVE } else { 17 };
        if !can_do_without && let Some(first) = archs.first().cloned() {
            archs.retain(|arch| gpu.rocm_bitcode_for(std::slice::from_ref(arch)).is_some());
            if archs.is_empty() {
                return Err(format!(
                    "ROCm's device bitcode for {first} was not found; set -Dhsa-root"
                ));
            }
        }
        match gpu.rocm_bitcode_for(archs) {
            Some(rocm) => recipe.flags.push(format!("--rocm-device-lib-path={rocm}")),
            None => recipe.device_flags.push("-nogpulib".to_owned()),
        }
        Ok(())
    }

    /// Keeps the architectures that have a device runtime, and gives the folder of its bitcode.
    /// The error is the name of a missing file.
    fn installed_runtime(
        &self,
        archs: &mut Vec<Arch>,
        recipe: &mut Recipe,
    ) -> Result<Option<Utf8PathBuf>, String> {
        let runtime = &self.found.runtime;
        if self.release >= FIRST_WITH_VENDOR_ARCHIVE {
            let archive = folder(runtime.vendor_archives.get(&self.vendor));
            self.link_archive(&archive.ok_or(VENDOR_ARCHIVE)?, recipe);
        } else if !self.reads_bitcode() {
            let archive = runtime.device_archive.as_ref().ok_or("libomptarget.devicertl.a")?;
            recipe.link_flags.push(archive.to_string());
        }
        if !self.reads_bitcode() {
            return Ok(None);
        }
        let file = |arch: &Arch| match self.release {
            13 | 14 => runtime.device_bitcode.get(&self.runtime_name(arch)).cloned(),
            _ => runtime.device_runtime(arch).map(ToOwned::to_owned),
        };
        // Without LTO, NVIDIA code takes the bitcode too, and clang would fall back on its own.
        if self.release < FIRST_WITH_VENDOR_ARCHIVE || !self.variant.is_lto() {
            let wanted = self.runtime_name(&archs[0]);
            archs.retain(|arch| file(arch).is_some());
            if archs.is_empty() {
                return Err(wanted);
            }
        }
        Ok(folder(archs.iter().find_map(file).as_ref()))
    }

    /// Clang also asks for `-lompdevice`, which must be this same file.
    fn link_archive(&self, folder: &Utf8PathBuf, recipe: &mut Recipe) {
        for word in [format!("-L{folder}"), format!("{folder}/{VENDOR_ARCHIVE}")] {
            recipe.link_flags.extend([format!("-Xoffload-linker-{}", self.triple), word]);
        }
    }

    /// Makes a folder where clang finds one of the project's device libraries as its runtime.
    fn link_own_runtime(
        &self,
        OwnRuntime { library, folder }: OwnRuntime,
        archs: &mut Vec<Arch>,
        recipe: &mut Recipe,
    ) -> Result<Utf8PathBuf, String> {
        let bitcode = |arch: &Arch| self.decisions.bitcode_of(library, arch);
        archs.retain(|arch| bitcode(arch).is_some());
        let Some(first) = archs.first().and_then(bitcode) else {
            let reason = &self.decisions.bitcode.reason;
            return Err(format!("`{library}` is not built for {}: {reason}", self.vendor));
        };
        if self.release >= 20 || !self.reads_bitcode() {
            // One name serves every architecture.
            archs.retain(|arch| bitcode(arch) == Some(first));
        }
        let link =
            |name: &str, file: &String| (format!("{folder}/{name}"), format!("../../../../{file}"));
        let links =
            archs.iter().filter_map(|arch| Some(link(&self.runtime_name(arch), bitcode(arch)?)));
        recipe.links.extend(links.unique());
        let absolute = self.facts.build.join(folder);
        if self.release >= FIRST_WITH_VENDOR_ARCHIVE {
            // The linkers go by a file's content, and take bitcode under this name.
            recipe.links.push(link(VENDOR_ARCHIVE, first));
            self.link_archive(&absolute, recipe);
        } else if !self.reads_bitcode() {
            // With the runtime in the module already, nothing is taken from clang's archive.
            for word in ["-mlink-builtin-bitcode", self.facts.build.join(first).as_str()] {
                recipe.flags.extend([
                    format!("-Xopenmp-target={}", self.triple),
                    format!("-Xclang={word}"),
                ]);
            }
        }
        Ok(absolute)
    }

    /// The file that clang looks for in its bitcode folder.
    fn runtime_name(&self, arch: &Arch) -> String {
        let is_old_name = self.release < 14 && self.vendor == Vendor::Amd;
        let family = if is_old_name { "amdgcn" } else { llvm_family(self.vendor) };
        let processor = arch.processor();
        match self.variant {
            Variant::NewRuntime => format!("libomptarget-new-{family}-{processor}.bc"),
            _ if self.release >= 20 => format!("libomptarget-{family}.bc"),
            _ => format!("libomptarget-{family}-{processor}.bc"),
        }
    }

    /// Those of PTX and of AMD's code objects. Clang 14 has no flag that replaces its own choice.
    fn add_versions(&self, archs: &[Arch], recipe: &mut Recipe) {
        let devices = archs.iter().filter_map(|arch| self.decisions.devices.get(arch));
        let code_object = devices.clone().filter_map(|device| device.code_object).max();
        recipe.flags.extend(code_object.map(|version| format!("-mcode-object-version={version}")));

        let newest = self.found.clang.ptx_versions.iter().max().copied();
        let mut versions = Vec::new();
        for device in devices.filter(|_| self.release >= 15) {
            versions.extend(device.ptx.map(|ptx| (&device.arch, ptx.min(newest.unwrap_or(ptx)))));
        }
        recipe.ptx = versions.iter().map(|(_, ptx)| *ptx).max();
        recipe.flags.extend(ptx_features(&versions));
    }
}
