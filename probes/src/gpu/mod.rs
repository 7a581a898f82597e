//! What is known about GPUs: architectures and PTX versions.

mod arch;
mod ptx;

pub use arch::{Arch, Vendor};
pub use ptx::Ptx;
