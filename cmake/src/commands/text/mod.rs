//! The text commands.

pub const COMMANDS: &[(&str, crate::Builtin)] = &[];
