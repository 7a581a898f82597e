//! Options for `install`.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[Spec::new("prefix", Kind::Path, "/usr/local", "Where to install.")
    .aliases(&["CMAKE_INSTALL_PREFIX"])];
