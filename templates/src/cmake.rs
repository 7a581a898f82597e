//! Text for CMake to read.
