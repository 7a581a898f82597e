//! Finding the manifest's dependencies.

use camino::Utf8PathBuf;

use super::Inquiry;
use super::toolchain::Toolchain;
use crate::error::Result;

/// By dependency name.
pub type Found = std::collections::BTreeMap<String, Dependency>;

#[derive(Debug, Default, serde::Serialize, schemars::JsonSchema)]
pub struct Dependency {
    pub found: bool,
    pub version: Option<String>,
    pub compile_flags: Vec<String>,
    pub link_flags: Vec<String>,
    /// Library files: a change to one relinks its users, and a shared one's folder joins their rpath.
    #[schemars(with = "Vec<String>")]
    pub libraries: Vec<Utf8PathBuf>,
    /// The path of a program.
    #[schemars(with = "Option<String>")]
    pub path: Option<Utf8PathBuf>,
    /// Further answers, such as LLVM's `rtti` and the variables of a .pc file.
    pub values: std::collections::BTreeMap<String, String>,
    pub reason: String,
}

pub fn find(_inquiry: Inquiry, _toolchain: &Toolchain) -> Result<Found> {
    Ok(Found::new())
}
