//! Writing a manifest from a CMake project.
