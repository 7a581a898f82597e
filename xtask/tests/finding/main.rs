//! Finding toolkits, libraries and compilers, on made-up machines and with real ones.

#[path = "../support/mod.rs"]
mod support;

#[path = "../decisions/assert_that.rs"]
mod assert_that;
mod clang;
mod cuda_choice;
mod cuda_layouts;
mod driver;
mod libraries;
mod machine;
mod odd_files;
mod real_toolkits;
mod rocm;
mod roots;
