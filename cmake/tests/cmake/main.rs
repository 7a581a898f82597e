//! The language and its commands, held against real CMake.

mod peers;

mod embedding;
mod language;
mod text;
