//! The build graph. A command stays a list of arguments until a writer quotes it.
//!
//! Outputs are relative to the build directory, where commands run. Everything else is absolute.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::project::{Command, Compiles, Content};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Graph {
    pub compiles: Vec<Compiles>,
    pub steps: Vec<Step>,
    /// Names for groups of outputs.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// What a plain `ninja` builds.
    pub defaults: Vec<String>,
    pub jobs: Vec<Job>,
    /// The name of each pool, and how many of its steps may run at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pools: Vec<(String, u32)>,
    /// Written at configure time, and left untouched when nothing in them changes.
    #[serde(skip)]
    pub files: BTreeMap<String, Content>,
}

#[derive(Debug, Default, Hash, Serialize, JsonSchema)]
pub struct Step {
    /// A verb for the progress line.
    pub action: &'static str,
    /// Run in order until one fails.
    pub commands: Vec<Command>,
    pub inputs: Vec<String>,
    /// Further inputs, which [`Command::inputs_at`] leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    /// Outputs and aliases that must exist first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    pub outputs: Vec<String>,
    /// For the progress line, in place of the action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depfile: Option<String>,
    /// Programs and libraries of the machine that the result rests on. They are not inputs, since a
    /// run node may lack them: the step is redone because their stamp is part of its command.
    #[serde(skip)]
    pub tools: Vec<String>,
    /// A CMake project's own command: its outputs may be there before it runs, or never be written.
    #[serde(skip)]
    pub is_custom: bool,
}

/// A Ninja target, such as `check`, that runs an offconf command in the build directory.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Job {
    pub name: String,
    pub args: Vec<String>,
    /// It builds first only on the configuring host, so a run node needs no build tool.
    pub runs_anywhere: bool,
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

    /// The names of all that a plain build makes or reads.
    pub fn in_plain_build(&self) -> BTreeSet<String> {
        let mut needs: BTreeMap<String, Vec<&Vec<String>>> = BTreeMap::new();
        for (name, members) in &self.aliases {
            needs.entry(name.clone()).or_default().push(members);
        }
        for step in &self.steps {
            let lists = [&step.inputs, &step.depends, &step.after];
            for output in &step.outputs {
                needs.entry(output.clone()).or_default().extend(lists);
            }
        }
        for group in &self.compiles {
            needs.extend(group.objects().map(|it| (it, vec![&group.depends, &group.after])));
        }
        let (mut reached, mut open) = (BTreeSet::new(), Vec::from_iter(&self.defaults));
        while let Some(name) = open.pop() {
            open.extend(needs.remove(name).into_iter().flatten().flatten());
            reached.insert(name.clone());
        }
        reached
    }

    pub(super) fn add_json(&mut self, name: String, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(value)
            .map_err(|error| Error::io("write", &name, error))?;
        self.files.insert(name, Content::Text(text + "\n"));
        Ok(())
    }

    /// Gives `outputs` a name, unless one of them already has it.
    pub(super) fn alias(&mut self, name: &str, outputs: Vec<String>) {
        if !outputs.iter().any(|output| output == name) {
            self.aliases.insert(name.to_owned(), outputs);
        }
    }
}
