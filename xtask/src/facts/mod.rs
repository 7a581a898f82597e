//! Asks the machine what a project needs to know, and nothing more. A front end asks a [`Prober`].

pub mod checks;
pub mod dependencies;
mod foreign_paths;
pub mod gpu;
mod named;
pub mod needs;
pub mod nodes;
pub mod nvcc;
mod once;
mod prober;
#[cfg(test)]
pub mod recorded;
pub mod tests;
pub mod toolchain;

use camino::Utf8PathBuf;
use offconf_probes::Verdict;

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
    /// A working nvcc or why there is none, which matters only if one of its sources is built.
    pub nvcc: Verdict<nvcc::Nvcc>,
    pub tests: tests::TestFacts,
    pub warnings: Vec<String>,
}
