//! The text that offconf ships, and renderers that escape what goes into it. Nothing here looks at
//! the machine.

pub mod cluster;
pub mod cmake;
pub mod exports;
pub mod lit;
pub mod starter;
