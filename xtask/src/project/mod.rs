//! The resolved project: what a front end makes, and all that the graph is made from.
//!
//! Every flag here is final and every condition is settled. Outputs are relative to the build
//! directory, where commands run, and other paths are absolute.

mod command;
mod compiles;
pub mod device;
pub mod install;
mod named;
mod platform;
pub mod suites;
mod target;

use camino::Utf8PathBuf;

pub use self::command::{Command, Generator, for_linker};
pub use self::compiles::{Compiles, GENERATED_FOLDER, Modules, SourceFiles};
pub use self::named::Named;
pub use self::platform::{OutsideLibrary, Platform, Rpath, from_origin};
pub use self::target::{
    DeviceLink, Link, LinkItem, Method, Product, Relink, Symlink, Target, TargetId,
};

#[derive(Debug)]
pub struct Project {
    /// Absolute.
    pub build: Utf8PathBuf,
    /// Each shared library comes before the targets that link it.
    pub targets: Vec<Target>,
    pub device_libraries: Vec<device::DeviceLibrary>,
    pub generators: Vec<Generator>,
    pub groups: Vec<Group>,
    pub files: Vec<File>,
    /// Further outputs and groups that a plain build makes.
    pub defaults: Vec<String>,
    /// The name of each of Ninja's pools, and how many of its steps may run at once.
    pub pools: Vec<(String, u32)>,
    /// A project with none has targets of its own for installing and testing.
    pub install: Option<install::List>,
    pub suites: Option<suites::Suites>,
    /// Files under the build directory that the project reads, so something must make them.
    pub expected: Vec<Named>,
}

/// A Ninja target that stands for outputs and other targets.
#[derive(Debug)]
pub struct Group {
    pub name: Named,
    pub members: Vec<String>,
    /// Whether a plain build makes its members.
    pub by_default: bool,
}

/// Written at configure time, and left untouched when nothing in it changes.
#[derive(Debug)]
pub struct File {
    pub path: Named,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
    Script(String),
    /// With exactly these permissions, whatever the umask.
    WithMode(Vec<u8>, u32),
    /// A symlink to this path.
    Link(String),
}
