//! Answers to the manifest's checks.

use super::Inquiry;
use super::dependencies::Found;
use super::toolchain::Toolchain;
use crate::error::Result;

/// By check name, as CMake spells them: `1` or empty, or a size.
pub type Answers = std::collections::BTreeMap<String, String>;

pub fn answer(_inquiry: Inquiry, _toolchain: &Toolchain, _dependencies: &Found) -> Result<Answers> {
    Ok(Answers::new())
}
