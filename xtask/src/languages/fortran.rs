//! Fortran.

use offconf_probes::compiler::Dialect;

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
    driver_name: "f95-cpp-input",
    runtimes: &[Runtime::Fortran],
};
