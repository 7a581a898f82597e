//! What differs between back ends. Each is a variant of [`Backend`] and a module with its [`Row`].

mod amdgpu;
mod cuda;
mod host;
mod level_zero;
mod opencl;
mod row;

use std::fmt;

pub use self::row::{Finder, Row, VendorLibrary};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Backend {
    Host,
    Cuda,
    AmdGpu,
    OpenCl,
    LevelZero,
}

impl Backend {
    pub const ALL: [Backend; 5] =
        [Backend::Host, Backend::Cuda, Backend::AmdGpu, Backend::OpenCl, Backend::LevelZero];

    pub const fn row(self) -> &'static Row {
        match self {
            Backend::Host => &host::ROW,
            Backend::Cuda => &cuda::ROW,
            Backend::AmdGpu => &amdgpu::ROW,
            Backend::OpenCl => &opencl::ROW,
            Backend::LevelZero => &level_zero::ROW,
        }
    }

    pub fn named(name: &str) -> Option<Backend> {
        Backend::ALL.into_iter().find(|backend| backend.name == name)
    }
}

/// The names that a project may give as a back end.
pub const NAMES: &[&str] = &{
    let (mut names, mut at) = ([""; Backend::ALL.len()], 0);
    while at < names.len() {
        names[at] = Backend::ALL[at].row().name;
        at += 1;
    }
    names
};

impl std::ops::Deref for Backend {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.row()
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl serde::Serialize for Backend {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
