//! Finding GPU software from a Cargo build script.
