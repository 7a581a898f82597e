//! The system commands.

pub const COMMANDS: &[(&str, crate::Builtin)] = &[];
