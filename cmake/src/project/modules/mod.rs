//! Our own modules.

use crate::Module;

/// The module of this name, without `.cmake`.
pub fn find(_: &[u8]) -> Option<Module> {
    None
}
