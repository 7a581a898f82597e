//! Unchanged CMake projects, held against real CMake.

#[path = "../support/mod.rs"]
mod support;

mod compare;

mod lifecycle;
mod modules;
mod projects;
mod toolchain;
