//! Building on one node and running on another.

#[path = "../support/mod.rs"]
mod support;

mod bundle;
mod nodes;
mod slurm;
mod split;
mod suite;
