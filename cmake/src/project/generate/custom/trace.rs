//! Finds the custom commands that a target needs: those that make its sources, and so on.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::CommandId;
use crate::project::generate::Generator;
use crate::project::genex::has_expression;
use crate::project::model::{CustomCommand, Target, TargetId};
use crate::{DirectoryId, Result, Value};

/// What makes each file of a folder.
#[derive(Default)]
pub struct Makers {
    commands: FxHashMap<Value, usize>,
    /// For the byproducts of custom targets and build events.
    targets: FxHashMap<Value, TargetId>,
    /// The command that a source stands for, in place of being compiled.
    of_main_dependency: FxHashMap<Value, usize>,
}

#[derive(Default)]
pub struct Traced {
    pub commands: IndexSet<CommandId>,
    /// The targets that those commands, and the target's own, need built.
    pub needed: Vec<TargetId>,
}

impl Makers {
    pub fn makes(&self, path: &Value) -> bool {
        self.commands.contains_key(path) || self.targets.contains_key(path)
    }

    pub fn is_main_dependency(&self, path: &Value) -> bool {
        self.of_main_dependency.contains_key(path)
    }
}

fn own_commands(target: &Target) -> impl Iterator<Item = &CustomCommand> {
    let events = [&target.events.pre_build, &target.events.pre_link, &target.events.post_build];
    target.command.as_deref().into_iter().chain(events.into_iter().flatten())
}

impl Generator<'_> {
    pub(in crate::project::generate) fn folder_commands(
        &self,
        directory: DirectoryId,
    ) -> Result<Rc<Makers>> {
        if let Some(known) = self.commands.folders.borrow().get(&directory) {
            return Ok(known.clone());
        }
        // An output's name may itself ask for the sources of this folder.
        self.commands.folders.borrow_mut().insert(directory, Rc::default());
        let (folder, mut makers) = (self.model.folder(directory), Makers::default());
        for (position, command) in folder.commands.iter().enumerate() {
            for texts in [&command.outputs, &command.byproducts] {
                for path in self.output_paths(command, texts)? {
                    makers.commands.entry(path).or_insert(position);
                }
            }
            if let Some(name) = command.main_dependency.as_ref().filter(|it| !has_expression(it)) {
                makers
                    .of_main_dependency
                    .entry(self.cx.source_path(directory, name))
                    .or_insert(position);
            }
        }
        for id in &folder.targets {
            for command in own_commands(&self.model[*id]) {
                makers.targets.extend(
                    self.output_paths(command, &command.byproducts)?
                        .into_iter()
                        .map(|it| (it, *id)),
                );
            }
        }
        let makers = Rc::new(makers);
        self.commands.folders.borrow_mut().insert(directory, makers.clone());
        Ok(makers)
    }

    pub(in crate::project::generate) fn trace(&self, id: TargetId) -> Result<Traced> {
        let (target, mut traced) = (&self.model[id], Traced::default());
        let (directory, makers) = (target.directory, self.folder_commands(target.directory)?);
        let mut waiting = VecDeque::new();
        for written in own_commands(target) {
            let command = self.evaluate_command(written, Some(id))?;
            traced.needed.extend(command.needed);
            waiting.extend(command.depends);
        }
        if makers.commands.is_empty() && makers.targets.is_empty() {
            return Ok(traced);
        }
        let mut found = Vec::new();
        for source in &self.sources(id)?.files {
            found.extend(makers.of_main_dependency.get(&source.path));
            waiting.push_back(source.path.clone());
            let entries =
                self.source_properties(id, &source.path).map(|it| it.entries("OBJECT_DEPENDS"));
            for file in
                self.items(&mut self.evaluation(self.scope(id)), entries.unwrap_or_default())?
            {
                waiting.push_back(self.dependency_path(directory, &file.text)?);
            }
        }
        loop {
            for position in found.drain(..) {
                if traced.commands.insert((directory, position)) {
                    let command = self.command((directory, position))?;
                    traced.needed.extend_from_slice(&command.needed);
                    waiting.extend(command.depends.iter().cloned());
                }
            }
            let Some(path) = waiting.pop_front() else { return Ok(traced) };
            found.extend(makers.commands.get(&path));
            traced.needed.extend(makers.targets.get(&path));
        }
    }
}
