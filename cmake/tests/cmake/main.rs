//! The language and its commands, held against real CMake.

mod peers;

mod command_line;
mod embedding;
mod generated;
mod generator;
mod language;
mod system;
mod text;
