//! Building on one node and running on another.

#[path = "../support/mod.rs"]
mod support;

mod bundle;
mod inputs;
mod nodes;
mod packing;
mod replacing;
mod slurm;
mod split;
mod suite;
