//! Asks the machine what the manifest needs to know, and nothing more.

pub mod checks;
pub mod dependencies;
pub mod gpu;
pub mod nodes;
pub mod nvcc;
pub mod tests;
pub mod toolchain;

use offconf_probes::Host;

use crate::error::Result;
use crate::manifest::Manifest;
use crate::options::Options;

/// What a probe may consult.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub host: &'a Host,
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    /// The build directory, which is absolute.
    pub build: &'a camino::Utf8Path,
}

#[derive(Debug)]
pub struct Facts {
    pub toolchain: toolchain::Toolchain,
    pub checks: checks::Answers,
    pub dependencies: dependencies::Found,
    pub gpu: gpu::GpuFacts,
    pub nodes: nodes::NodeFacts,
    pub nvcc: nvcc::NvccFacts,
    pub tests: tests::TestFacts,
}

pub fn gather(inquiry: Inquiry) -> Result<Facts> {
    let toolchain = toolchain::find(inquiry)?;
    let (host_side, device_side) = side_by_side(
        || -> Result<_> {
            let dependencies = dependencies::find(inquiry, &toolchain)?;
            Ok((checks::answer(inquiry, &toolchain, &dependencies)?, dependencies))
        },
        || -> Result<_> {
            let gpu = gpu::gather(inquiry, &toolchain)?;
            let nvcc = nvcc::gather(inquiry, &toolchain, &gpu)?;
            Ok((tests::gather(inquiry, &toolchain, &gpu)?, nvcc, gpu))
        },
    );
    let ((checks, dependencies), (tests, nvcc, gpu)) = (host_side?, device_side?);
    let nodes = nodes::gather(inquiry, &toolchain, &gpu)?;
    Ok(Facts { toolchain, checks, dependencies, gpu, nodes, nvcc, tests })
}

/// Runs two pieces of work at once.
pub fn side_by_side<A, B: Send>(a: impl FnOnce() -> A, b: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let b = scope.spawn(b);
        (a(), b.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
