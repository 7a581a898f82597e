//! Scripts for other nodes.

/// A bundle's `./run`. It is kept to what any Python can parse, so that it can say "too old".
pub const RUN: &str = include_str!("run.sh");
