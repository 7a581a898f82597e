//! Reading CMake's own files: scripts and presets.
