//! `project`, its languages, and trial builds.

pub mod machine;
mod state;

pub mod languages;
mod programs;

mod cuda;
mod identity;
mod information;
mod standards;
mod system;

mod enable;
mod project;

pub mod trial;

pub use self::cuda::note;
pub use self::enable::{enable, is_enabled, working_compiler};
pub use self::machine::Machine;
pub use self::programs::search as search_program;
pub use self::project::assume_project;
pub use self::state::{call, is_probed, machine, mark_advanced, mark_probed, set_machine, store};
use crate::Builtin;

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("add_subdirectory", enable::add_subdirectory),
    ("enable_language", enable::enable_language),
    ("project", project::project),
    ("try_compile", trial::try_compile),
    ("try_run", trial::try_run),
];
