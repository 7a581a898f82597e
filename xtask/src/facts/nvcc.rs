//! Whether the toolkit's nvcc can compile the project's `.cu` sources.

use super::Inquiry;
use super::gpu::GpuFacts;
use super::toolchain::Toolchain;
use crate::error::Result;

#[derive(Debug, Default)]
pub struct NvccFacts {}

pub fn gather(_inquiry: Inquiry, _toolchain: &Toolchain, _gpu: &GpuFacts) -> Result<NvccFacts> {
    Ok(NvccFacts {})
}
