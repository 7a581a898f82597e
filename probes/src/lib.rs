//! Finds compilers, CUDA, HSA and LLVM on a machine, and keeps the evidence.
//!
//! Every probe looks through one [`Host`], which records the files and variables that an answer
//! rests on. A probe answers with a [`Search`]: found, absent or broken, with the candidates it
//! rejected. What to do about an answer is the caller's business.

pub mod build_script;
pub mod compiler;
pub mod cuda;
pub mod devices;
pub mod fortran;
pub mod gpu;
pub mod hip;
pub mod host;
pub mod hsa;
pub mod libraries;
pub mod llvm;
pub mod mpi;
pub mod node;
pub mod packages;
mod search;
mod target;
mod version;

pub use devices::opencl;
pub use host::{Error, Host, Result};
pub use search::{Candidate, Origin, Outcome, Rejected, Search, Verdict, each};
pub use target::{Target, Triple};
pub use version::{Version, macro_value};
