//! Unchanged CMake projects, held against real CMake.

#[path = "../support/mod.rs"]
mod support;

mod lifecycle;
mod modules;
mod toolchain;
