//! `project`, its languages, and trial builds.

use crate::Builtin;

pub const COMMANDS: &[(&str, Builtin)] = &[];
