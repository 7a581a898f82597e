//! Finders of programs and libraries.

mod imported;

pub mod git;
pub mod mpi;
pub mod opencl;
pub mod pkg_config;
pub mod python;
pub mod zlib;
