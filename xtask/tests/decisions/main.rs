//! Decisions, node files, device queries, `probe` and `explain`.

#[path = "../support/mod.rs"]
mod support;

mod archs;
mod assert_that;
mod differential;
mod explain;
mod fixtures;
mod nodes;
mod plugins;
mod probe;
mod ptx;
mod queries;
mod runtime;
