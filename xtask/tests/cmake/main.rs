//! Unchanged CMake projects, held against real CMake.

#[path = "../support/mod.rs"]
mod support;

mod modules;
mod toolchain;
