//! Configures, builds and tests projects that offload work to GPUs.
//!
//! A workspace gets `cargo xtask configure` from an xtask whose `main` calls [`main`].

// Each layer imports only from those above it.
mod characters;
mod lexical;
mod place;

mod error;

mod backends;
mod languages;

mod fortran;

mod cmake;

mod options;

mod facts;

mod decide;

mod manifest;

mod project;

mod describe;

mod from_cmake;
mod from_manifest;

mod graph;

mod plan;

mod write;

mod pipeline;

mod build_dir;

mod configure;

mod runner;

mod cluster;
mod import;

mod commands;

use std::process::ExitCode;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    commands::run().unwrap_or_else(|error| error.report())
}
