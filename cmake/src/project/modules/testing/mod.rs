//! The modules that add tests.

pub mod ctest;
pub mod google_test;
