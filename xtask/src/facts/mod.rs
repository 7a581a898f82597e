//! Asks the machine what a project needs to know, and nothing more. A front end asks a [`Prober`].

pub mod checks;
pub mod dependencies;
mod foreign_paths;
mod fortran;
pub mod gpu;
pub mod named;
pub mod needs;
pub mod nodes;
mod once;
mod prober;
#[cfg(test)]
pub mod recorded;
mod supplied;
pub mod tests;
pub mod toolchain;

use camino::Utf8PathBuf;
use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::Kind;
use offconf_probes::fortran::Fortran;
use offconf_probes::gpu::Vendor;

pub use self::once::side_by_side;
pub use self::prober::Prober;

/// What a project needs, and what was found of it. Decisions rest on this and the options alone.
#[derive(Debug)]
pub struct Facts {
    pub needs: needs::Needs,
    /// The build directory, which is absolute.
    pub build: Utf8PathBuf,
    pub toolchain: toolchain::Toolchain,
    pub checks: checks::Answers,
    pub dependencies: dependencies::Found,
    pub gpu: gpu::GpuFacts,
    pub nodes: nodes::NodeFacts,
    /// The compilers of CUDA, HIP and Fortran sources, or why there is none.
    pub cuda: Verdict<gpu::Programs>,
    pub hip: Verdict<gpu::Programs>,
    pub fortran: Verdict<Fortran>,
    pub tests: tests::TestFacts,
    pub warnings: Vec<String>,
}

impl Facts {
    /// The compiler of CUDA or of HIP sources, if the project has such and one works.
    pub fn programs(&self, vendor: Vendor) -> Option<&gpu::Programs> {
        match vendor {
            Vendor::Nvidia => self.cuda.as_ref().ok(),
            Vendor::Amd => self.hip.as_ref().ok(),
        }
    }

    /// Whether nvcc compiles the `.cu` sources. It writes only its own toolkit's PTX.
    pub fn has_nvcc(&self) -> bool {
        self.cuda.as_ref().is_ok_and(|cuda| cuda.compiler.kind == Kind::Nvcc)
    }
}
