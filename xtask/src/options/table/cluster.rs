//! Options for tests that run on other nodes.

use super::Spec;

pub const OPTIONS: &[Spec] = &[];
