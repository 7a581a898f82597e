//! Tests on other nodes. Splitting and scheduling them is the work of the Python package
//! `offconf_cluster`, which travels with them. Here are its command line and the writing of bundles.

mod archive;
mod args;
pub mod bundle;
mod description;
mod libraries;

pub use self::archive::Destination;
pub use self::args::TestArgs;
