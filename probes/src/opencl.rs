//! The OpenCL loader and its headers.
