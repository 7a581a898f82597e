//! Fortran.

use offconf_probes::compiler::Dialect;
use serde::{Deserialize, Serialize};

use super::row::{CompiledBy, Row, Runtime};

pub const ROW: Row = Row {
    name: "fortran",
    title: "Fortran",
    cmake_name: "Fortran",
    suffixes: &[
        "f", "for", "ftn", "fpp", "f90", "f95", "f03", "f08", "F", "FOR", "FTN", "FPP", "F90",
        "F95", "F03", "F08",
    ],
    compiled_by: CompiledBy::Fortran,
    dialect: Dialect::C,
    force_flag: "-xf95-cpp-input",
    runtimes: &[Runtime::Fortran],
};

/// The compilers differ in their flags, and in the files that they write for modules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FortranFamily {
    Gnu,
    Flang,
}

impl FortranFamily {
    /// The words that make it write modules to `folder`.
    pub fn module_flags(self, folder: &str) -> Vec<String> {
        match self {
            FortranFamily::Gnu => vec![format!("-J{folder}")],
            FortranFamily::Flang => vec!["-module-dir".to_owned(), folder.to_owned()],
        }
    }
}
