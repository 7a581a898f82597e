//! `project`, its languages, and trial builds.

pub mod machine;
mod state;

mod languages;
mod programs;

mod cuda;
mod identity;
mod information;
mod standards;
mod system;

mod enable;
mod project;

pub use self::enable::{enable, is_enabled, working_compiler};
pub use self::machine::Machine;
pub use self::state::{is_probed, mark_probed, set_machine};
use crate::Builtin;

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("add_subdirectory", enable::add_subdirectory),
    ("enable_language", enable::enable_language),
    ("project", project::project),
];
