//! Runs CMake's language.
//!
//! [`command_line::run`] is `cmake -P` and `cmake -E`. An [`Interpreter`] runs files for a caller
//! that wants to give them variables, and to read back what they set and what they looked at.

mod archive;
mod cache;
pub mod cache_file;
mod code;
pub mod command_line;
pub mod commands;
pub mod disk;
pub mod elf;
mod error;
pub mod hash;
mod interpreter;
pub mod json;
pub mod legacy_path;
pub mod list;
mod net;
pub mod numbers;
pub mod output;
pub mod paths;
mod place;
pub mod policy;
pub mod process;
pub mod project;
pub mod properties;
pub mod pure_path;
pub mod regex;
mod scopes;
mod setup;
mod symbol;
pub mod syntax;
pub mod template;
pub mod testing;
pub mod time;
pub mod tool;
pub mod value;
pub mod words;

pub use self::cache::{CacheEntry, CacheType};
pub use self::error::{Error, Frame, Problem, Result};
pub use self::interpreter::{
    Builtin, Consulted, Deferred, Directory, DirectoryId, Hooks, Interpreter, Isolation, LogLevel,
    Messages, Module, Reads, Start, Until,
};
pub use self::output::Stream;
pub use self::place::{FileId, Files, Place};
pub use self::policy::{Category, PolicyState};
pub use self::properties::Properties;
pub use self::setup::modules_beside;
pub use self::symbol::{Arg, Key, Name, Symbol};
pub use self::value::Value;

/// The release of CMake whose language this is.
pub const VERSION: &str = "4.5.2";
