//! The devices of this machine, asked of the vendors' own libraries with no vendor tool.
//!
//! A driver may hang or crash, so each is loaded in a child process under a time limit: [`Query`]
//! starts this program again, and the child calls [`answer_in_child`].

mod amd;
mod answer;
mod api;
mod kernel;
pub mod level_zero;
mod nvidia;
pub mod opencl;
mod platform;
mod query;
mod row;

pub use self::answer::{Answer, Device, DeviceKind, State};
pub use self::api::MOST_DEVICES;
pub use self::platform::Platform;
pub use self::query::{Query, answer_in_child};
