//! What is known about GPUs: architectures, PTX versions, CUDA releases and their drivers.

mod arch;
mod ptx;
mod release;
mod tables;

pub use arch::{Arch, Form, Vendor};
pub use ptx::Ptx;
pub use release::Release;
