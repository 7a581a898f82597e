//! Putting a bundle together: what the tests need, the tools, and the libraries of both.

// What travels.
mod files;
mod libraries;
mod listing;
mod needs;
mod plain;
mod privacy;
mod records;
mod sources;
mod tools;

// How it is laid out.
mod configs;
mod description;
mod entries;
mod layout;
mod pack;

// Writing it.
mod archive;
mod destination;
mod earlier;
mod form;

pub use self::destination::Destination;
pub use self::listing::Listing;
pub use self::pack::{Compiled, pack};
pub use self::plain::Unpacked;
