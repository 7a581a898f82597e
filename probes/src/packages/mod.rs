//! Libraries and programs from pkg-config, llvm-config and install prefixes.

mod requirement;

pub use self::requirement::Requirement;
