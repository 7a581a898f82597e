//! pkg-config and CMake package files for an installed project.
