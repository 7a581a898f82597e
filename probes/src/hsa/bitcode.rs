//! ROCm's device libraries, and the version of code objects that they and the runtime allow.

use camino::{Utf8Path, Utf8PathBuf};

use super::RUNTIME;
use crate::compiler::diagnostics;
use crate::gpu::{Arch, Vendor};
use crate::host::Command;
use crate::libraries::{Library, System, folders_of};
use crate::llvm::Clang;
use crate::{Candidate, Host, Result, Search, Target, Verdict};

/// Variables that name the folder of device bitcode itself.
const VARIABLES: &[&str] = &["HIP_DEVICE_LIB_PATH", "ROCM_DEVICE_LIB_PATH"];

/// The libraries, and the switches that give them IEEE arithmetic. Newer releases lack some.
const LIBRARIES: &[&str] = &[
    "ocml.bc",
    "ockl.bc",
    "oclc_daz_opt_off.bc",
    "oclc_unsafe_math_off.bc",
    "oclc_finite_only_off.bc",
    "oclc_correctly_rounded_sqrt_on.bc",
];

/// The last version of code objects that needs no file of its own among the libraries.
const PLAIN_CODE_OBJECT: u32 = 4;

/// A folder of ROCm's device libraries that a clang can read.
#[derive(Debug, Clone)]
pub struct Bitcode {
    /// For clang's `--rocm-device-lib-path`.
    pub folder: Utf8PathBuf,
    pub names: Vec<String>,
}

impl Bitcode {
    /// Whether it has the file that clang links for this architecture.
    pub fn covers(&self, arch: &Arch) -> bool {
        self.names.contains(&isa_file(arch))
    }

    /// What clang's driver links into HIP code, for sources that it does not link them into.
    pub fn files(&self, arch: &Arch, code_object: u32) -> Vec<Utf8PathBuf> {
        let wave64 = if arch.wavefront() == 64 { "on" } else { "off" };
        let mut names: Vec<String> = LIBRARIES.iter().map(ToString::to_string).collect();
        names.push(format!("oclc_wavefrontsize64_{wave64}.bc"));
        names.push(isa_file(arch));
        names.push(format!("oclc_abi_version_{code_object}00.bc"));
        names.retain(|name| self.names.contains(name));
        names.iter().map(|name| self.folder.join(name)).collect()
    }

    fn newest_code_object(&self) -> u32 {
        let version = |name: &String| {
            name.strip_prefix("oclc_abi_version_")?.strip_suffix("00.bc")?.parse().ok()
        };
        self.names.iter().filter_map(version).fold(PLAIN_CODE_OBJECT, u32::max)
    }
}

fn isa_file(arch: &Arch) -> String {
    format!("oclc_isa_version_{}.bc", arch.processor().trim_start_matches("gfx"))
}

/// The version of code objects to ask `clang` for, if its own is too new for the device libraries
/// or for a runtime that loads `loadable` at most.
pub fn lowered_code_object(
    clang: &Clang,
    bitcode: Option<&Bitcode>,
    loadable: Option<u32>,
) -> Option<u32> {
    let limit = bitcode.map(Bitcode::newest_code_object).into_iter().chain(loadable).min();
    limit.filter(|limit| *limit < clang.code_object())
}

/// The first device libraries that `clang` can read.
///
/// The order is `named`, the variables, the copy that came with `clang`, the install of `runtime`,
/// and, unless something was named, every other place that might hold ROCm.
pub fn find_device_bitcode(
    host: &Host,
    target: &Target,
    named: &[Candidate],
    runtime: Option<&Library>,
    clang: &Clang,
) -> Result<Search<Bitcode>> {
    let system = System::for_gpus(host, target);
    let mut places = named.to_vec();
    places.extend(VARIABLES.iter().flat_map(|name| system.listed_in(name)));
    places.push(Candidate::new(&clang.resource_dir, "clang's resource folder"));
    places.push(Candidate::new(clang.prefix(), "clang's install"));
    let prefix = runtime.and_then(|runtime| runtime.prefix.as_ref());
    places.extend(prefix.map(|prefix| Candidate::new(prefix, "the runtime")));
    let others = std::iter::once_with(|| RUNTIME.prefixes(system)).take(named.is_empty().into());
    let folders = places.into_iter().chain(others.flatten()).filter_map(|place| {
        let prefix = system.folder(&place.path)?;
        let mut folders = bitcode_folders(system, &prefix).filter_map(|dir| system.folder(dir));
        Some(place.with(folders.find(|folder| system.file(folder.join("ocml.bc")).is_some())?))
    });
    Search::first(folders, |Candidate { path, .. }| {
        let bitcode = || Bitcode { folder: path.clone(), names: system.list(path) };
        Ok(load(host, clang, &path.join("ocml.bc"))?.map(|()| bitcode()))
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

/// Has the front end link a function of `file`, which fails for the bitcode of a later LLVM.
fn load(host: &Host, clang: &Clang, file: &Utf8Path) -> Result<Verdict<()>> {
    let source = "float __ocml_sin_f32(float); float f(float x) { return __ocml_sin_f32(x); }";
    let command = Command::new(&clang.binary)
        .args(["-cc1", "-triple", Vendor::Amd.triple(), "-w", "-emit-llvm-bc", "-o", "/dev/null"])
        .args(["-mlink-builtin-bitcode", file.as_str(), "-x", "c", "-"])
        .stdin(source);
    host.remember(&format!("{} reads {file}", clang.binary), |host| {
        host.metadata(file);
        let output = host.run(&command)?;
        if output.succeeded() {
            return Ok(Ok(()));
        }
        let said = diagnostics::cause(&output.stderr).unwrap_or("it printed nothing");
        Ok(Err(format!("clang {} cannot read it: {said}", clang.version)))
    })
}
