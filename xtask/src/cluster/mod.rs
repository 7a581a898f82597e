//! Tests on other nodes. The work is done by the Python package `offconf_cluster`, which also
//! travels in bundles; this is its command line.

mod args;

pub use self::args::TestArgs;
