//! `project`, its languages, and trial builds.

pub mod machine;
pub mod report;
mod state;

mod gpus;
pub mod languages;
mod programs;

mod cuda;
mod fortran;
mod hip;
mod identity;
mod standards;

mod system;

mod information;

mod compilers;

mod enable;
mod project;

pub mod trial;

pub use self::cuda::find_toolkit as find_cuda_toolkit;
pub use self::enable::{enable, is_enabled, working_compiler};
pub use self::machine::Machine;
pub use self::project::assume_project;
pub use self::state::{
    call, environment, is_probed, machine, mark_advanced, mark_probed, note, set_machine, store,
    words_of,
};
use crate::Builtin;

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("add_subdirectory", enable::add_subdirectory),
    ("enable_language", enable::enable_language),
    ("project", project::project),
    ("try_compile", trial::try_compile),
    ("try_run", trial::try_run),
];
