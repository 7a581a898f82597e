//! Recording one call of a build tool, for `test --build-only`.
//!
//! The Python package `offconf_cluster` catches such calls inside lit, and replays their records.
//! That half stays in Python, since a bundle for another CPU has nothing else.

mod accesses;
mod binaries;
mod record;
mod recorder;
mod syscalls;
mod trace;

pub use self::binaries::{built_in_paths, constant_texts, names_a_source};
pub use self::record::{Inputs, Left, Record, Version};
pub use self::recorder::{Request, record};
