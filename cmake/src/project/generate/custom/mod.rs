//! Custom commands, custom targets and build events.

mod evaluate;
mod trace;

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::evaluate::Command;
pub use self::trace::Traced;
use super::dependencies::Order;
use super::{Generator, shell};
use crate::hash::Algorithm;
use crate::project::generated::{CustomStep, Generated, Group, Link, ShellCommand};
use crate::project::model::{CustomCommand, TargetId};
use crate::{DirectoryId, Place, PolicyState, Result, Value, paths};

/// A folder, and a position among its commands.
pub type CommandId = (DirectoryId, usize);

#[derive(Default)]
pub struct Known {
    folders: RefCell<FxHashMap<DirectoryId, Rc<trace::Makers>>>,
    commands: RefCell<FxHashMap<CommandId, Rc<Command>>>,
}

impl Generator<'_> {
    /// Adds the commands whose outputs some target needs.
    pub(super) fn add_custom_steps(&self, order: &Order, generated: &mut Generated) -> Result<()> {
        let mut users = IndexMap::<CommandId, Vec<TargetId>>::new();
        for id in self.model.target_ids() {
            order.traced(id).commands.iter().for_each(|it| users.entry(*it).or_default().push(id));
        }
        let (mut waits, mut codegen) = (FxHashMap::default(), Vec::new());
        for ((directory, position), users) in &users {
            let written = &self.model.folder(*directory).commands[*position];
            let command = self.command((*directory, *position))?;
            let mut step = self.custom_step(written, &command)?;
            if !written.has_explicit_depends_only {
                if !waits.contains_key(users) {
                    waits.insert(users, order.before_all_of(self, users)?);
                }
                step.after = waits[users].clone();
            }
            if written.is_codegen {
                codegen.extend_from_slice(&step.outputs);
            }
            if step.command.lines.is_empty() {
                let members = [&step.depends[..], &step.after].concat();
                let group = |name| Group { name, place: step.place, members: members.clone() };
                generated.groups.extend(step.outputs.into_iter().map(group));
            } else {
                generated.steps.push(step);
            }
        }
        if self.cx.directory(DirectoryId::default()).policies.get(171) == PolicyState::New {
            let (name, place) = ("codegen".to_owned(), Default::default());
            generated.groups.push(Group { name, place, members: codegen });
        }
        Ok(())
    }

    /// Gives a step to each `GENERATED` source that no command names, since Ninja wants one.
    /// Some target that its users depend on is taken to write it.
    pub(super) fn add_unclaimed_sources(&self, generated: &mut Generated) {
        let outputs = generated.steps.iter().flat_map(|step| &step.outputs);
        let names = generated.groups.iter().map(|group| &group.name);
        let written = generated.files.iter().map(|file| &file.path);
        let mut claimed: FxHashSet<String> = outputs.chain(names).chain(written).cloned().collect();
        let byproducts: FxHashSet<_> =
            generated.links.iter().flat_map(|link| &link.byproducts).collect();
        let (place, top) =
            (Place::default(), &self.cx.directory(DirectoryId::default()).binary_dir);
        for compiles in &generated.compiles {
            for source in compiles
                .sources
                .iter()
                .filter(|it| self.model.generated.contains(it.path.as_bytes()))
            {
                let path = self.relative(source.path.as_bytes());
                if !claimed.insert(path.clone()) {
                    continue;
                }
                if !byproducts.contains(&path) {
                    generated.steps.push(CustomStep {
                        place,
                        command: ShellCommand {
                            folder: top.to_string(),
                            lines: vec![":".to_owned()],
                        },
                        comment: Some(format!("Waiting for {path}")),
                        outputs: vec![path],
                        depends: Vec::new(),
                        after: compiles.after.clone(),
                        depfile: None,
                        pool: None,
                    });
                } else if path != source.path {
                    generated.groups.push(Group {
                        name: source.path.clone(),
                        place,
                        members: vec![path],
                    });
                }
            }
        }
    }

    /// Also serves an interface library that has sources.
    pub(super) fn add_custom_target(
        &self,
        id: TargetId,
        order: &Order,
        generated: &mut Generated,
    ) -> Result<()> {
        let target = &self.model[id];
        let mut members = self.outputs_of_commands(order.traced(id))?;
        let folder = &self.cx.directory(target.directory).binary_dir;
        if let Some(written) = &target.command {
            let mut step = self.custom_step(written, &self.evaluate_command(written, Some(id))?)?;
            let (before, after) = (
                self.events(id, &target.events.pre_build)?,
                self.events(id, &target.events.post_build)?,
            );
            let byproducts = before.iter().chain(&after).flat_map(|event| &event.byproducts);
            step.outputs.extend(byproducts.map(|path| self.relative(path)));
            // Each event has its own folder.
            let line = |event: &Command| {
                format!("(cd {} && {})", shell::quote(&event.folder), event.lines.join(" && "))
            };
            step.command.lines.splice(..0, before.iter().map(line));
            step.command.lines.extend(after.iter().map(line));
            if step.command.lines.is_empty() {
                members.extend(step.depends);
            } else {
                // This output is never written, so the commands run every time.
                let always =
                    self.relative(format!("{folder}/CMakeFiles/{}", target.name).as_bytes());
                step.outputs.insert(0, always);
                step.after = [order.before_linking(self, id), members.clone()].concat();
                members.extend_from_slice(&step.outputs);
                generated.steps.push(step);
            }
        }
        members.extend(order.before_linking(self, id));
        generated.groups.push(Group { name: self.output_of(id)?, place: target.place, members });
        Ok(())
    }

    pub(super) fn add_build_events(&self, id: TargetId, link: &mut Link) -> Result<()> {
        let events = &self.model[id].events;
        for (written, is_before) in
            [(&events.pre_build, true), (&events.pre_link, true), (&events.post_build, false)]
        {
            for event in self.events(id, written)? {
                link.byproducts.extend(event.byproducts.iter().map(|path| self.relative(path)));
                let list = if is_before { &mut link.pre_link } else { &mut link.post_build };
                list.push(ShellCommand { folder: event.folder.to_string(), lines: event.lines });
            }
        }
        Ok(())
    }

    fn events(&self, id: TargetId, written: &[CustomCommand]) -> Result<Vec<Command>> {
        let mut events = written
            .iter()
            .map(|it| self.evaluate_command(it, Some(id)))
            .collect::<Result<Vec<_>>>()?;
        events.retain(|event| !event.lines.is_empty());
        Ok(events)
    }

    /// With their byproducts.
    pub(super) fn outputs_of_commands(&self, traced: &Traced) -> Result<Vec<String>> {
        let mut outputs = Vec::new();
        for id in &traced.commands {
            let command = self.command(*id)?;
            outputs.extend(
                command.outputs.iter().chain(&command.byproducts).map(|it| self.relative(it)),
            );
        }
        Ok(outputs)
    }

    fn custom_step(&self, written: &CustomCommand, command: &Command) -> Result<CustomStep> {
        let (directory, scope) =
            (written.directory, crate::project::genex::Scope::folder(written.directory));
        let evaluated = |text: &Option<Value>| {
            text.as_ref().map(|it| self.evaluate(it, written.place, &scope)).transpose()
        };
        let mut lines = command.lines.clone();
        let depfile = evaluated(&written.depfile)?.filter(|it| !it.is_empty() && !lines.is_empty());
        let pool = match &written.job_pool {
            _ if written.uses_terminal => Some("console".into()),
            Some(pool) => Some(pool.clone()),
            None => self.cx.directory_variable(directory, "CMAKE_JOB_POOL_CUSTOM_COMMAND").cloned(),
        };
        let outputs = command.outputs.iter().chain(&command.byproducts).map(|it| self.relative(it));
        Ok(CustomStep {
            place: written.place,
            depfile: depfile.map(|path| self.depfile_for_ninja(written, &path, &mut lines)),
            command: ShellCommand { folder: command.folder.to_string(), lines },
            comment: evaluated(&written.comment)?.map(|text| text.to_string()),
            outputs: outputs.collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            depends: command.depends.iter().map(|path| self.relative(path)).collect(),
            after: Vec::new(),
            pool: pool.filter(|pool| !pool.is_empty()).map(|pool| pool.to_string()),
        })
    }

    /// Under policy CMP0116 a depfile's paths start at its folder, so a last line makes them whole.
    fn depfile_for_ninja(
        &self,
        written: &CustomCommand,
        path: &Value,
        lines: &mut Vec<String>,
    ) -> String {
        let (top, own) =
            (self.cx.directory(DirectoryId::default()), self.cx.directory(written.directory));
        if written.policies.get(116) != PolicyState::New {
            return self.relative(&paths::absolute(path, &top.binary_dir));
        }
        let path = paths::absolute(path, &own.binary_dir);
        let copy =
            Value::from(format!("{}/CMakeFiles/d/{}.d", top.binary_dir, Algorithm::Md5.hex(&path)));
        let program = self.variable(written.directory, "CMAKE_COMMAND");
        let [program, folder, from, to] =
            [&program, &own.binary_dir, &path, &copy].map(|it| shell::quote(it));
        lines.push(format!("{program} -E absolute_depfile {folder} {from} {to}"));
        self.relative(&copy)
    }
}
