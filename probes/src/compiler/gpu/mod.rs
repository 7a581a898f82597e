//! The compilers of CUDA and HIP sources, and the proof that one works.

mod cures;
mod fault;

use camino::Utf8PathBuf;

pub use self::cures::{Cures, cures, gcc_with_headers, keep_on_host};
pub use self::fault::{Cause, Fault};
use super::identify;
use super::nvcc::is_lto_flag;
use super::trial::Trial;
use crate::cuda::Toolkit;
use crate::gpu::{Arch, Vendor};
use crate::llvm::Clang;
use crate::{Host, Result, Version};

/// A kernel that uses the vendor's headers and its mathematics.
const KERNEL: &str = "__global__ void trial(float *out) { out[threadIdx.x] = sinf(*out); }\n";

/// Device code that needs no header, which leaves only the back end and its tools to work.
const BARE: &str = "__attribute__((device, used)) int trial(int *in) { return in[1] + 1; }\n";

/// nvcc asks its host compiler for the target without any flags, and then preprocesses with them.
const SAME_TYPES: &str = "#ifdef __CHAR_UNSIGNED__
static_assert((char)-1 > 0, \"nvcc took the wrong target\");
#endif
#if defined(OFFCONF_CPU) && OFFCONF_CPU != 1
#error nvcc took the wrong target
#endif
";

/// Makes nvcc skip the header that it always includes.
pub(super) const WITHOUT_NVCC_HEADERS: &str = "-D__CUDA_RUNTIME_H__";

/// Flags that choose how far nvcc goes, which a trial does itself.
const PHASES: &[&str] = &["-c", "--compile", "-dc", "--device-c", "-dw", "--device-w"];

/// The C++ standards, oldest first, each with the name of its draft.
const STANDARDS: &[[&str; 2]] = &[
    ["98", "98"],
    ["03", "03"],
    ["11", "0x"],
    ["14", "1y"],
    ["17", "1z"],
    ["20", "2a"],
    ["23", "2b"],
    ["26", "2c"],
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Nvcc,
    ClangCuda,
    /// A clang, or hipcc.
    Hip,
}

#[derive(Debug, Clone)]
pub struct GpuCompiler {
    pub kind: Kind,
    pub path: Utf8PathBuf,
    pub version: Option<Version>,
    /// It, or the one behind hipcc. nvcc has none.
    pub clang: Option<Clang>,
    /// nvcc's.
    pub host_compiler: Option<Utf8PathBuf>,
    /// The program with all that it needs on this machine, and no language, architecture or flag
    /// of the user's.
    pub command: Vec<String>,
    /// What nvcc's own variables add to every command.
    pub environment_flags: Vec<String>,
    /// The files that its output rests on.
    pub tools: Vec<String>,
    /// The newest C++ standard that it takes, if newer ones are to be lowered to that.
    pub newest_standard: Option<String>,
    /// Why it cannot optimise device code at link time, if it cannot.
    pub lto_fault: Option<String>,
    /// What was changed to make it work, for the user to hear.
    pub remedies: Vec<String>,
}

/// How much of a compiler a proof covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The headers are read, which takes most of the time, and does so for each architecture.
    Headers,
    /// No header is read, and code is made and packed for each architecture.
    Tools,
}

/// The place of a C++ standard, such as `17` or `2b`, in their history.
pub fn age_of_standard(year: &str) -> Option<usize> {
    STANDARDS.iter().position(|names| names.contains(&year))
}

impl GpuCompiler {
    /// A compiler that is clang itself, with no flag yet.
    pub fn of_clang(kind: Kind, clang: &Clang) -> GpuCompiler {
        GpuCompiler {
            kind,
            path: clang.path.clone(),
            version: Some(clang.version.clone()),
            host_compiler: None,
            command: vec![clang.path.to_string()],
            environment_flags: Vec::new(),
            tools: vec![clang.path.to_string(), clang.binary.to_string()],
            clang: Some(clang.clone()),
            newest_standard: None,
            lto_fault: None,
            remedies: Vec::new(),
        }
    }

    pub fn vendor(&self) -> Vendor {
        match self.kind {
            Kind::Nvcc | Kind::ClangCuda => Vendor::Nvidia,
            Kind::Hip => Vendor::Amd,
        }
    }

    /// Whether its clang has an architecture. For nvcc, the toolkit says.
    pub fn knows(&self, arch: &Arch) -> bool {
        self.clang.as_ref().is_none_or(|clang| clang.knows(arch))
    }

    /// `year`, or the newest that it takes if that is older.
    pub fn standard<'a>(&'a self, year: &'a str) -> &'a str {
        let newest = self.newest_standard.as_deref();
        newest.filter(|newest| age_of_standard(newest) < age_of_standard(year)).unwrap_or(year)
    }

    /// A flag that makes the proof of nvcc fail unless its host compiler builds for this CPU.
    pub fn expect_cpu(cpu: &str) -> Option<String> {
        Some(format!("-DOFFCONF_CPU={}", identify::macro_of_cpu(cpu)?))
    }

    /// The flag for [`GpuCompiler::standard`]. The names of drafts work in more clangs than years do.
    pub fn standard_flag(&self, year: &str) -> String {
        let year = self.standard(year);
        let name = match (self.kind, age_of_standard(year).map(|age| STANDARDS[age])) {
            (_, None) => year,
            (Kind::Nvcc, Some(["98", _])) => "03",
            (Kind::ClangCuda | Kind::Hip, Some(["23" | "26", draft])) => draft,
            (_, Some([year, _])) => year,
        };
        format!("-std=c++{name}")
    }

    /// Compiles a small source with `flags`, which name the architectures.
    pub fn prove(
        &self,
        host: &Host,
        toolkit: Option<&Toolkit>,
        flags: &[String],
        reach: Reach,
    ) -> Result<Result<(), Fault>> {
        let (stage, source): (&[&str], _) = match (self.kind, reach) {
            (Kind::Nvcc, Reach::Headers) => (&["-fatbin"], format!("{SAME_TYPES}{KERNEL}")),
            (Kind::Nvcc, Reach::Tools) => (&["-fatbin", WITHOUT_NVCC_HEADERS], BARE.to_owned()),
            (Kind::ClangCuda, Reach::Headers) => {
                (&["--cuda-device-only", "-fsyntax-only"], KERNEL.to_owned())
            }
            (Kind::Hip, Reach::Headers) => {
                (&["--cuda-device-only", "-c"], format!("#include <hip/hip_runtime.h>\n{KERNEL}"))
            }
            (Kind::ClangCuda | Kind::Hip, Reach::Tools) => (&["-nogpuinc", "-c"], BARE.to_owned()),
        };
        let is_kept = |flag: &&String| !is_lto_flag(flag) && !PHASES.contains(&flag.as_str());
        let mut command: Vec<_> =
            self.command.iter().chain(flags).filter(is_kept).cloned().collect();
        if self.kind != Kind::Nvcc {
            keep_on_host(&mut command);
        }
        // A project's warnings are for its own sources.
        command.extend(stage.iter().chain(&["-w"]).map(ToString::to_string));
        let trial = Trial {
            command: &command,
            suffix: if self.kind == Kind::Hip { "hip" } else { "cu" },
            source: &source,
            tools: &self.tools,
            toolkit: toolkit.filter(|_| self.kind == Kind::ClangCuda),
            is_nvcc: self.kind == Kind::Nvcc,
        };
        Ok(trial.run(host)?.map_err(|said| Fault::of(&said)))
    }
}
