//! Writers: a plan in, text out. Each destination has its own escaping.

pub mod cmake_cache;
pub mod compile_commands;
pub mod environment;
pub mod ninja;
pub mod shell;
pub mod summary;
