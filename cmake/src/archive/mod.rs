//! Makes, lists and unpacks tar, zip and 7z archives.

mod create;
mod date;
mod extract;
mod format;
mod read;
mod write;

pub use create::Creation;
pub use extract::Extraction;
pub use format::{Compression, Format, check_encoding};
