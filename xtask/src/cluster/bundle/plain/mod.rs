//! Plain tests in a bundle: what travels with each, and making it all work in another place.

mod contents;
mod gather;
mod names;
mod rpaths;
mod stored;
mod unpacked;

pub use self::gather::gather;
pub use self::rpaths::Rpaths;
pub use self::stored::Stored;
pub use self::unpacked::Unpacked;
