//! HIP.

use offconf_probes::compiler::Dialect;

use super::row::{CompiledBy, Row, Runtime};

pub const ROW: Row = Row {
    name: "hip",
    title: "HIP",
    cmake_name: "HIP",
    suffixes: &["hip"],
    compiled_by: CompiledBy::DeviceClang,
    dialect: Dialect::Cxx,
    driver_name: "hip",
    runtimes: &[Runtime::Hip, Runtime::Cxx],
};
