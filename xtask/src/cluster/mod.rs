//! Building tests on one node to run them on another.

pub mod split;

pub mod bundle;
