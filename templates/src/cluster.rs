//! Scripts for other nodes.

/// A bundle's `./run`. Any Python can parse its start, and so can be told that it is too old.
pub const RUN: &str = include_str!("run.sh");
