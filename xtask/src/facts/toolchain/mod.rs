//! The host compilers, and the target that they build for.

mod choose;
mod compilers;
mod flags;
mod record;
mod target;

pub use self::compilers::Compilers;
pub use self::flags::{Linked, Machine, language_of};
pub use self::record::{Toolchain, compile_tools};
pub use self::target::{prefixes, rooted};
