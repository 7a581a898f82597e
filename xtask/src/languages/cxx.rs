//! C++.

use offconf_probes::compiler::Dialect;

use super::row::{CompiledBy, Row, Runtime};

pub const ROW: Row = Row {
    name: "c++",
    title: "C++",
    cmake_name: "CXX",
    suffixes: &["cc", "cpp", "cxx", "c++", "C", "CPP", "cp"],
    compiled_by: CompiledBy::HostCompiler,
    dialect: Dialect::Cxx,
    driver_name: "c++",
    runtimes: &[Runtime::Cxx],
};
