//! The tools and runtimes that test suites need.

use super::Inquiry;
use super::gpu::GpuFacts;
use super::toolchain::Toolchain;
use crate::error::Result;

#[derive(Debug, Default)]
pub struct TestFacts {}

pub fn gather(_inquiry: Inquiry, _toolchain: &Toolchain, _gpu: &GpuFacts) -> Result<TestFacts> {
    Ok(TestFacts {})
}
