//! CUDA C++.

use offconf_probes::compiler::Dialect;

use super::row::{CompiledBy, Row, Runtime};

pub const ROW: Row = Row {
    name: "cuda",
    title: "CUDA",
    cmake_name: "CUDA",
    suffixes: &["cu"],
    compiled_by: CompiledBy::Nvcc,
    dialect: Dialect::Cxx,
    driver_name: "cuda",
    runtimes: &[Runtime::Cuda, Runtime::Cxx],
};
