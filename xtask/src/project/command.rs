//! Commands that a project runs during the build.

use schemars::JsonSchema;
use serde::Serialize;

use super::named::Named;

#[derive(Debug, Default, Clone, Hash, Serialize, JsonSchema)]
pub struct Command {
    pub args: Vec<String>,
    /// The index in `args` where the step's inputs go. A long list becomes an `@file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs_at: Option<usize>,
    /// The file that takes what the command prints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdout: Option<String>,
    /// A link through a compiler, whose linker is asked to list what it reads.
    #[serde(skip)]
    pub is_link: bool,
    /// The program is offconf itself, which `args` leaves out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub runs_offconf: bool,
}

/// Commands that make files.
#[derive(Debug, Default)]
pub struct Generator {
    /// Run in order until one fails.
    pub commands: Vec<Command>,
    /// Where they run. Absolute.
    pub folder: String,
    pub inputs: Vec<String>,
    /// Further files and Ninja targets whose change runs it again.
    pub depends: Vec<String>,
    pub outputs: Vec<Named>,
    pub depfile: Option<String>,
    /// Outputs and groups that must exist first.
    pub after: Vec<String>,
    /// The programs of the machine that it runs.
    pub tools: Vec<String>,
    /// Whether it may leave an output as it is, or unwritten, as a custom command of CMake may.
    /// With an output that is never written, it runs at every build.
    pub is_lenient: bool,
    /// For the progress line.
    pub comment: Option<String>,
    pub pool: Option<String>,
}

impl Command {
    pub fn new(args: impl IntoIterator<Item = impl ToString>) -> Command {
        Command::default().args(args)
    }

    pub fn offconf(args: impl IntoIterator<Item = impl ToString>) -> Command {
        Command { runs_offconf: true, ..Command::new(args) }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl ToString>) -> Command {
        self.args.extend(args.into_iter().map(|arg| arg.to_string()));
        self
    }

    /// Puts the step's inputs here.
    pub fn inputs(self) -> Command {
        Command { inputs_at: Some(self.args.len()), ..self }
    }
}

/// The words that make a compiler give its linker a flag with a value. `-Wl,` would split the value
/// at its commas.
pub fn for_linker(flag: &str, value: &str) -> Vec<String> {
    if value.contains(',') {
        return ["-Xlinker", flag, "-Xlinker", value].map(String::from).into();
    }
    vec![format!("-Wl,{flag},{value}")]
}
