//! Runs CMake's language.
