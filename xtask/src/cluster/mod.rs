//! Writing bundles.

mod archive;
pub mod bundle;
mod description;
mod libraries;

pub use self::archive::Destination;
