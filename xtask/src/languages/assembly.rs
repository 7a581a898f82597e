//! Assembly, which the C compiler takes.

use offconf_probes::compiler::Dialect;

use super::row::{CompiledBy, Row};

pub const ROW: Row = Row {
    name: "assembly",
    title: "assembly",
    cmake_name: "ASM",
    suffixes: &["s", "S", "sx"],
    compiled_by: CompiledBy::HostCompiler,
    dialect: Dialect::C,
    driver_name: "assembler-with-cpp",
    runtimes: &[],
};
