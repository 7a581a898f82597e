//! The commands that work on the interpreter itself.

mod include;
mod message;
mod meta;
mod policies;
mod print;
pub mod properties;
mod variables;

pub use self::include::{include, include_guard, needs_cmake};
pub use self::meta::Provider;
use crate::interpreter::Builtin;

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("cmake_diagnostic", policies::cmake_diagnostic),
    ("cmake_language", meta::cmake_language),
    ("cmake_minimum_required", policies::cmake_minimum_required),
    ("cmake_policy", policies::cmake_policy),
    ("get_cmake_property", properties::get_cmake_property),
    ("get_directory_property", properties::get_directory_property),
    ("get_property", properties::get_property),
    ("mark_as_advanced", variables::mark_as_advanced),
    ("message", message::message),
    ("option", variables::option),
    ("remove", variables::remove),
    ("set", variables::set),
    ("set_directory_properties", properties::set_directory_properties),
    ("set_property", properties::set_property),
    ("unset", variables::unset),
    ("variable_watch", variables::variable_watch),
];
