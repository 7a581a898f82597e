//! The build graph. A command stays a list of arguments until a writer quotes it.
//!
//! Outputs are relative to the build directory, where commands run. Everything else is absolute.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Graph {
    pub compiles: Vec<Compiles>,
    pub steps: Vec<Step>,
    /// Names for groups of outputs.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// What a plain `ninja` builds.
    pub defaults: Vec<String>,
    pub jobs: Vec<Job>,
    /// Written at configure time, and left untouched when nothing in them changes.
    #[serde(skip)]
    pub files: BTreeMap<String, Content>,
}

/// Sources that share one command line. Each has a depfile and an entry in the compilation database.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Compiles {
    /// The compiler and its flags, without `-c`, source, output or depfile.
    pub command: Vec<String>,
    /// The folder that relative sources start at.
    pub source_dir: String,
    pub sources: Vec<String>,
    pub object_dir: String,
    /// `.o` or `.bc`.
    pub suffix: &'static str,
    /// Outputs, such as generated headers, that must exist first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// See [`Step::tools`].
    #[serde(skip)]
    pub tools: Vec<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Step {
    /// A verb for the progress line.
    pub action: &'static str,
    /// Run in order until one fails.
    pub commands: Vec<Command>,
    pub inputs: Vec<String>,
    /// Further inputs, which [`Command::inputs_at`] leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    pub outputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depfile: Option<String>,
    /// Programs and libraries of the machine that the result rests on. They are not inputs, since a
    /// run node may lack them: the step is redone because their stamp is part of its command.
    #[serde(skip)]
    pub tools: Vec<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Command {
    pub args: Vec<String>,
    /// The index in `args` where the step's inputs go. A long list becomes an `@file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs_at: Option<usize>,
    /// The file that takes what the command prints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdout: Option<String>,
}

/// A Ninja target, such as `check`, that runs an offconf command in the build directory.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Job {
    pub name: String,
    pub args: Vec<String>,
    /// It builds first only on the configuring host, so a run node needs no build tool.
    pub runs_anywhere: bool,
}

#[derive(Debug, Clone)]
pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
    Script(String),
    /// A symlink to this path.
    Link(String),
}

impl Graph {
    /// Every machine file that some output rests on.
    pub fn tools(&self) -> BTreeSet<&str> {
        let compiles = self.compiles.iter().flat_map(|group| &group.tools);
        let mut tools = BTreeSet::new();
        tools.extend(
            compiles.chain(self.steps.iter().flat_map(|step| &step.tools)).map(String::as_str),
        );
        tools
    }
}

impl Compiles {
    /// The object of a source. It never lies outside `object_dir`.
    pub fn object(&self, source: &str) -> String {
        let mut object = String::with_capacity(self.object_dir.len() + source.len() + 4);
        self.push_object(source, &mut object);
        object
    }

    /// Calls `visit` with the path of each source and of its object, without allocating for each.
    pub fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&str, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut path, mut object) = (String::new(), String::new());
        self.sources.iter().try_for_each(|source| {
            path.clear();
            object.clear();
            if !source.starts_with('/') {
                path.extend([&self.source_dir, "/"]);
            }
            path.push_str(source);
            self.push_object(source, &mut object);
            visit(&path, &object)
        })
    }

    fn push_object(&self, source: &str, object: &mut String) {
        object.push_str(&self.object_dir);
        for part in source.split('/').filter(|part| !matches!(*part, "" | ".")) {
            object.extend(["/", if part == ".." { "__" } else { part }]);
        }
        object.push_str(self.suffix);
    }

    pub fn objects(&self) -> impl Iterator<Item = String> {
        self.sources.iter().map(|source| self.object(source))
    }
}

impl Command {
    pub fn new(args: impl IntoIterator<Item = impl ToString>) -> Command {
        Command::default().args(args)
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
