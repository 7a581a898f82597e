//! Options for how host code is built.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[
    Spec::new(
        "build-type",
        Kind::Choice(&["Release", "Debug", "RelWithDebInfo", "MinSizeRel", "None"]),
        "Release",
        "Optimisation and debug flags.",
    )
    .aliases(&["CMAKE_BUILD_TYPE"]),
    Spec::new("ninja", Kind::Program, "", "The Ninja that `build` runs.")
        .aliases(&["CMAKE_MAKE_PROGRAM"]),
];
