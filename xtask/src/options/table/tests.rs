//! Options for test suites.

use super::Spec;

pub const OPTIONS: &[Spec] = &[];
