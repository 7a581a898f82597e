//! Our own modules.

mod checks;

use crate::Module;

/// The module of this name, without `.cmake`.
pub fn find(name: &[u8]) -> Option<Module> {
    checks::find(name)
}
