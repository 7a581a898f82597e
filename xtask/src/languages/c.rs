//! C.

use offconf_probes::compiler::Dialect;

use super::row::{CompiledBy, Row};

pub const ROW: Row = Row {
    name: "c",
    title: "C",
    cmake_name: "C",
    suffixes: &["c"],
    compiled_by: CompiledBy::HostCompiler,
    dialect: Dialect::C,
    driver_name: "c",
    runtimes: &[],
};
