//! The run nodes.

use super::Inquiry;
use super::gpu::GpuFacts;
use super::toolchain::Toolchain;
use crate::error::Result;

#[derive(Debug, Default)]
pub struct NodeFacts {}

pub fn gather(_inquiry: Inquiry, _toolchain: &Toolchain, _gpu: &GpuFacts) -> Result<NodeFacts> {
    Ok(NodeFacts {})
}
