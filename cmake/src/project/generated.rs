//! What a configured project builds, with every expression evaluated and every flag final.
//!
//! Commands run in the top build directory. A path inside it is relative to it, and any other is
//! absolute. Arguments are plain words: whoever writes them out does the quoting.

use std::ops::Range;

use crate::place::Place;

/// The group, if there is one, that `clean` builds first.
pub const BEFORE_CLEAN: &str = "CMakeFiles/clean.additional";

#[derive(Debug, Default)]
pub struct Generated {
    pub compiles: Vec<Compiles>,
    pub links: Vec<Link>,
    pub steps: Vec<CustomStep>,
    pub groups: Vec<Group>,
    pub files: Vec<File>,
    /// What a plain build makes, and so the members of `all`.
    pub defaults: Vec<String>,
    /// The name and the depth of each of `JOB_POOLS`.
    pub pools: Vec<(String, u32)>,
    /// What will build as CMake builds it, and is likely not to work.
    pub warnings: Vec<String>,
}

/// Sources of one target that share one command line.
#[derive(Debug, Clone)]
pub struct Compiles {
    pub target: String,
    /// As in `CMAKE_<LANG>_FLAGS`.
    pub language: String,
    /// What goes before the compiler. The compilation database leaves it out.
    pub launcher: Vec<String>,
    /// The compiler and its flags, without `stage`, source, output or depfile.
    pub command: Vec<String>,
    /// For each word of `command`, the line that put it there.
    pub origins: Vec<Place>,
    /// `-c`, or what takes its place, such as nvcc's `-ptx`.
    pub stage: &'static str,
    pub parts: Parts,
    /// The project asks for a compilation database, and not for this target in it.
    pub is_unlisted: bool,
    pub sources: Vec<Source>,
    /// Outputs and groups that must exist first.
    pub after: Vec<String>,
    /// Files whose change compiles them again, such as a precompiled header.
    pub depends: Vec<String>,
    pub pool: Option<String>,
    /// For Fortran.
    pub modules: Option<Modules>,
}

/// Where `<DEFINES>`, `<INCLUDES>` and `<FLAGS>` are in a command. A rule may lack any of them.
#[derive(Debug, Clone, Default)]
pub struct Parts {
    pub definitions: Range<usize>,
    pub includes: Range<usize>,
    pub flags: Range<usize>,
}

/// What it takes to compile Fortran sources in the order of their modules.
#[derive(Debug, Clone)]
pub struct Modules {
    /// Where the command writes module files.
    pub folder: String,
    /// The other targets whose modules the sources may use.
    pub visible: Vec<String>,
    pub is_flang: bool,
    /// Whether the sources need `-cpp`, which the compilation database leaves out.
    pub preprocess: bool,
}

#[derive(Debug, Clone)]
pub struct Source {
    /// Absolute.
    pub path: String,
    pub object: String,
    /// `OBJECT_OUTPUTS`. A source that has any is alone in its group.
    pub further_outputs: Vec<String>,
}

/// The archive, library or program of one target.
#[derive(Debug)]
pub struct Link {
    pub target: String,
    pub place: Place,
    /// The language whose compiler links it.
    pub language: String,
    pub file: String,
    /// Each symlink to that file, with the link's text.
    pub symlinks: Vec<(String, String)>,
    /// The device link's own object is not among them.
    pub objects: Vec<String>,
    pub method: Method,
    pub device_link: Option<DeviceLink>,
    /// Outputs and groups that must exist first.
    pub after: Vec<String>,
    /// Files whose change makes it again: its libraries, and `LINK_DEPENDS`.
    pub depends: Vec<String>,
    pub pre_link: Vec<ShellCommand>,
    pub post_build: Vec<ShellCommand>,
    pub byproducts: Vec<String>,
    pub pool: Option<String>,
}

#[derive(Debug)]
pub enum Method {
    /// `archiver qc FILE flags OBJECTS`, and then `ranlib FILE`.
    Archive { archiver: String, flags: Vec<String>, ranlib: Option<String> },
    /// `command -o FILE OBJECTS libraries`, with the flag that gives the rpath.
    Link { command: Vec<String>, libraries: Vec<String>, rpath: Rpath },
    /// The project gave a rule of its own, such as `CMAKE_C_ARCHIVE_CREATE`: lines for `sh`.
    Rule(Vec<String>),
}

#[derive(Debug, Default)]
pub struct Rpath {
    pub folders: Vec<String>,
    /// The text is padded with colons to this length, so that `install` can write another there.
    pub room: usize,
    /// How many words of `libraries` come before its flag. An rpath among the rest comes after it.
    pub position: usize,
}

/// `command -o object inputs libraries`.
#[derive(Debug)]
pub struct DeviceLink {
    pub command: Vec<String>,
    pub object: String,
    pub inputs: Vec<String>,
    pub libraries: Vec<String>,
    /// The files of the project among `libraries`.
    pub depends: Vec<String>,
}

/// Lines for `sh`, since projects write `>`, `|` and `&&` among a command's arguments.
#[derive(Debug, Clone)]
pub struct ShellCommand {
    /// Absolute.
    pub folder: String,
    pub lines: Vec<String>,
}

/// A custom command, or the commands of a custom target.
#[derive(Debug)]
pub struct CustomStep {
    pub place: Place,
    pub command: ShellCommand,
    pub comment: Option<String>,
    /// With the byproducts. The step runs every time if one of them is never written.
    pub outputs: Vec<String>,
    pub depends: Vec<String>,
    /// Outputs and groups that must exist first.
    pub after: Vec<String>,
    /// Its paths are absolute, or relative to the top build directory.
    pub depfile: Option<String>,
    /// `console` for a step that uses the terminal.
    pub pool: Option<String>,
}

/// A Ninja target that stands for outputs and other groups. Each target of the project needs one.
#[derive(Debug)]
pub struct Group {
    pub name: String,
    pub place: Place,
    pub members: Vec<String>,
}

/// Written with the Ninja file, and left untouched when nothing in it changes.
#[derive(Debug)]
pub struct File {
    pub path: String,
    pub place: Place,
    pub content: Vec<u8>,
    /// `None` leaves it to the umask.
    pub mode: Option<u32>,
}
