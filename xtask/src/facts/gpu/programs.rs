//! What the compilers of CUDA and HIP sources in libraries and programs have in common.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::gpu::{self, Cause, Fault, GpuCompiler, Kind};
use offconf_probes::gpu::Arch;
use offconf_probes::hsa::Bitcode;
use offconf_probes::llvm::Clang;
use offconf_probes::{Host, Result};

use crate::facts::toolchain::Toolchain;
use crate::languages::Language;
use crate::options::{Options, opt};

/// The architectures that a compiler is tried with when none is named: the first that it has.
const SAMPLES: &[&str] = &["sm_80", "sm_75", "sm_52", "gfx90a", "gfx942", "gfx1100", "gfx906"];

/// A compiler that was seen to work, and what goes with its objects.
#[derive(Debug, Clone)]
pub struct Programs {
    pub compiler: GpuCompiler,
    /// The library files to link.
    pub runtime: Vec<Utf8PathBuf>,
    /// For C and C++ sources that call that runtime.
    pub include_flags: Vec<String>,
    /// Empty files that its commands expect in the build directory.
    pub build_files: Vec<String>,
    /// The user's flags and the standard that it was tried with.
    pub trial_flags: Vec<String>,
    /// HIP's device libraries.
    pub bitcode: Option<Bitcode>,
}

/// What a GPU compiler is chosen for.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub host: &'a Host,
    pub options: &'a Options,
    pub toolchain: &'a Toolchain,
    pub build: &'a Utf8Path,
    /// Those that the user named, of every vendor.
    pub archs: &'a [Arch],
}

impl Programs {
    pub fn new(compiler: GpuCompiler) -> Programs {
        Programs {
            compiler,
            runtime: Vec::new(),
            include_flags: Vec::new(),
            build_files: Vec::new(),
            trial_flags: Vec::new(),
            bitcode: None,
        }
    }

    /// A sentence that says what failed and what to try.
    pub fn refusal(&self, what: &str, fault: &Fault) -> String {
        refusal(&self.compiler, what, fault)
    }
}

impl Bench<'_> {
    /// The newest named architecture that `has` accepts, or else a common one.
    pub(super) fn sample(self, has: impl Fn(&Arch) -> bool) -> Option<Arch> {
        let named = self.archs.iter().filter(|arch| has(arch)).max().cloned();
        named.or_else(|| SAMPLES.iter().flat_map(|name| name.parse()).find(has))
    }

    /// `clang`, pointed at the target and cured of what its distribution did to it. `words` start
    /// it, if the user named it.
    pub(super) fn clang(self, kind: Kind, clang: &Clang, words: &[String]) -> Result<GpuCompiler> {
        let mut compiler = GpuCompiler::of_clang(kind, clang);
        if !words.is_empty() {
            compiler.command = words.to_vec();
            compiler.tools.extend(words.iter().filter(|word| word.starts_with('/')).cloned());
            compiler.tools.sort();
            compiler.tools.dedup();
        }
        let cures = gpu::cures(self.host, clang, &self.toolchain.clang_flags)?;
        compiler.command.extend_from_slice(&self.toolchain.clang_flags);
        let sysroot = self.toolchain.target.sysroot.iter();
        compiler.command.extend(sysroot.map(|root| format!("--sysroot={root}")));
        compiler.command.extend(cures.flags);
        compiler.remedies = cures.reasons;
        Ok(compiler)
    }

    /// The user's flags for a language, with the flag for `standard` unless they have one.
    pub(super) fn trial_flags(
        self,
        compiler: &GpuCompiler,
        language: Language,
        standard: Option<&str>,
    ) -> Vec<String> {
        let mut flags = self.options.get(opt::of_language(language).flags);
        let is_standard =
            |flag: &String| flag.trim_start_matches('-').split('=').next() == Some("std");
        if !compiler
            .command
            .iter()
            .chain(&compiler.environment_flags)
            .chain(&flags)
            .any(is_standard)
        {
            flags.extend(standard.map(|year| compiler.standard_flag(year)));
        }
        flags
    }
}

pub(super) fn refusal(compiler: &GpuCompiler, what: &str, fault: &Fault) -> String {
    let path = &compiler.path;
    let remedy = remedy(compiler.kind, fault.cause);
    match (&compiler.host_compiler, fault.cause) {
        (Some(host), Cause::HostCompiler | Cause::Target) => {
            format!("{path} refuses the host compiler {host}: {fault}; {remedy}")
        }
        _ => format!("{path} cannot {what}: {fault}; {remedy}"),
    }
}

fn remedy(kind: Kind, cause: Cause) -> &'static str {
    match (cause, kind) {
        (Cause::HostCompiler, _) => "name another with -Dcuda-host-compiler or CUDAHOSTCXX",
        (Cause::Target, _) => "name the target's g++ with -Dcuda-host-compiler",
        (Cause::CxxHeaders, _) => "install its libstdc++, or name another GCC with -Dgcc-toolchain",
        (Cause::Standard, Kind::Hip) => "name an older one with -Dhip-standard",
        (Cause::Standard, _) => "name an older one with -Dcuda-standard",
        (Cause::Bitcode, Kind::Hip) => "name the clang that came with this ROCm with -Dhipcxx",
        (_, Kind::Hip) => "check -Dhipflags, or choose with -Dhipcxx and -Drocm-root",
        (Cause::CLibrary, _) => {
            "name a newer toolkit with -Dcuda-root, or build against an older glibc with --sysroot"
        }
        (Cause::SplitToolkit, _) => {
            "install nvcc, nvvm, crt and the runtime of one release, or set -Dcuda-root"
        }
        (Cause::Header | Cause::Bitcode, Kind::Nvcc) => {
            "install the rest of the toolkit, or set -Dcuda-root"
        }
        (_, Kind::Nvcc) => "check -Dcudaflags and -Dcuda-host-compiler",
        (_, Kind::ClangCuda) => "check -Dcudaflags, or choose with -Dnvcc and -Dcuda-root",
    }
}
