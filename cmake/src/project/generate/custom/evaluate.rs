//! A custom command with its expressions evaluated, and its targets replaced by their files.

use std::rc::Rc;

use super::CommandId;
use crate::project::generate::{Generator, shell};
use crate::project::genex::{Evaluation, Scope};
use crate::project::model::{CustomCommand, TargetId, TargetKind};
use crate::{DirectoryId, PolicyState, Result, Value, list, paths, pure_path};

/// The arguments that stay the shell's own, even under `VERBATIM`.
const OPERATORS: &[&str] =
    &["<", ">", "<<", ">>", "|", "||", "&&", "&>", "1>", "2>", "2>&1", "1>&2"];

const LAUNCHER: &str = "RULE_LAUNCH_CUSTOM";

/// Its paths are absolute.
#[derive(Default)]
pub struct Command {
    pub folder: Value,
    pub lines: Vec<String>,
    pub outputs: Vec<Value>,
    pub byproducts: Vec<Value>,
    pub depends: Vec<Value>,
    /// The targets that must be built before it runs.
    pub needed: Vec<TargetId>,
}

impl Generator<'_> {
    pub(super) fn command(&self, id: CommandId) -> Result<Rc<Command>> {
        if let Some(known) = self.commands.commands.borrow().get(&id) {
            return Ok(known.clone());
        }
        let command =
            Rc::new(self.evaluate_command(&self.model.folder(id.0).commands[id.1], None)?);
        self.commands.commands.borrow_mut().insert(id, command.clone());
        Ok(command)
    }

    /// `head` is the target of a build event.
    pub(super) fn evaluate_command(
        &self,
        written: &CustomCommand,
        head: Option<TargetId>,
    ) -> Result<Command> {
        let mut within = self.evaluation(Scope { head, ..Scope::folder(written.directory) });
        self.evaluate_parts(&mut within, written).map_err(|error| self.at(error, written.place))
    }

    fn evaluate_parts(&self, within: &mut Evaluation, written: &CustomCommand) -> Result<Command> {
        let directory = written.directory;
        let folder = within.text(&written.working_dir.clone().unwrap_or_default())?;
        let mut command = Command {
            folder: paths::absolute(&folder, &self.cx.directory(directory).binary_dir),
            outputs: self.output_paths(written, &written.outputs)?,
            byproducts: self.output_paths(written, &written.byproducts)?,
            ..Command::default()
        };
        within.needed.clear();
        let own = within.scope.head.and_then(|id| self.model[id].properties.get(LAUNCHER));
        let launcher = own.or_else(|| self.inherited(directory, LAUNCHER));
        let launcher = within.text(&launcher.unwrap_or_default())?;
        for words in &written.lines {
            let Some(line) = self.shell_line(within, written, words)? else { continue };
            let output = command.outputs.first().map(|it| shell::quote(it)).unwrap_or_default();
            let launcher = launcher.text().replace("<OUTPUT>", &output);
            command.lines.push(if launcher.is_empty() {
                line
            } else {
                format!("{launcher} {line}")
            });
        }
        for text in written.main_dependency.iter().chain(&written.depends) {
            for name in list::values(&within.text(text)?) {
                let Some(id) = self.target_of_dependency(written, &name)? else {
                    command.depends.push(self.dependency_path(directory, &name)?);
                    continue;
                };
                within.needed.push(id);
                if self.has_file(id) {
                    command.depends.push(self.artifact(id)?.file());
                }
            }
        }
        command.needed = std::mem::take(&mut within.needed);
        Ok(command)
    }

    pub(super) fn output_paths(
        &self,
        written: &CustomCommand,
        texts: &[Value],
    ) -> Result<Vec<Value>> {
        let (scope, folder) =
            (Scope::folder(written.directory), &self.cx.directory(written.directory).binary_dir);
        let mut all = Vec::new();
        for text in texts {
            let names = self.evaluate(text, written.place, &scope)?;
            all.extend(list::items(&names).map(|name| paths::absolute(&name, folder)));
        }
        Ok(all)
    }

    fn shell_line(
        &self,
        within: &mut Evaluation,
        written: &CustomCommand,
        texts: &[Value],
    ) -> Result<Option<String>> {
        let mut words = Vec::new();
        for text in texts {
            let value = within.text(text)?;
            if written.expands_lists {
                words.extend(list::values(&value));
            } else {
                words.push(value);
            }
        }
        let Some((first, arguments)) = words.split_first().filter(|(first, _)| !first.is_empty())
        else {
            return Ok(None);
        };
        let target = self.model.find(written.directory, first);
        within.needed.extend(target.filter(|id| self.model[*id].kind == TargetKind::Executable));
        let program =
            self.program(written.directory, first)?.unwrap_or_else(|| vec![first.clone()]);
        let is_operator = |word: &Value| OPERATORS.iter().any(|operator| word == operator);
        let exact =
            |word: &Value| if is_operator(word) { word.to_string() } else { shell::quote(word) };
        // Without `VERBATIM` only spaces are escaped.
        let argument = |word: &Value| {
            if written.is_verbatim { exact(word) } else { word.text().replace(' ', "\\ ") }
        };
        let line: Vec<String> =
            program.iter().map(exact).chain(arguments.iter().map(argument)).collect();
        Ok(Some(line.join(" ")))
    }

    /// The file of the program target of this name, after its emulator. A program that is built
    /// for another machine and has no emulator is left for the shell to find.
    pub fn program(&self, directory: DirectoryId, name: &Value) -> Result<Option<Vec<Value>>> {
        let found = self.model.find(directory, name);
        let Some(id) = found.filter(|id| self.model[*id].kind == TargetKind::Executable) else {
            return Ok(None);
        };
        let mut words = Vec::new();
        if self.is_on(directory, "CMAKE_CROSSCOMPILING") && !self.model[id].is_imported() {
            words =
                list::split(&self.evaluated(id, "CROSSCOMPILING_EMULATOR")?.unwrap_or_default());
            if words.is_empty() {
                return Ok(None);
            }
        }
        words.push(self.artifact(id)?.file());
        Ok(Some(words))
    }

    pub(in crate::project::generate) fn has_file(&self, id: TargetId) -> bool {
        !matches!(
            self.model[id].kind,
            TargetKind::Utility | TargetKind::Interface | TargetKind::Object
        )
    }

    /// The target that `DEPENDS` means, by its name or by the path of its file.
    fn target_of_dependency(
        &self,
        written: &CustomCommand,
        name: &Value,
    ) -> Result<Option<TargetId>> {
        let last = pure_path::file_name(name);
        let is_old = written.policies.get(212) != PolicyState::New;
        let last = last.strip_suffix(b".exe").filter(|_| is_old).unwrap_or(last);
        let Some(id) = self.model.find(written.directory, last) else { return Ok(None) };
        if !name.starts_with(b"/") {
            return Ok(Some(id));
        }
        let is_its_file = self.has_file(id)
            && self.artifact(id)?.folder == paths::folder(&paths::absolute(name, b"/"));
        Ok(is_its_file.then_some(id))
    }

    /// A relative name is a source if there is one, or else lies in the binary folder.
    pub(in crate::project::generate) fn dependency_path(
        &self,
        directory: DirectoryId,
        name: &Value,
    ) -> Result<Value> {
        let found = if name.starts_with(b"/") { None } else { self.find_source(directory, name)? };
        Ok(found.unwrap_or_else(|| paths::absolute(name, &self.cx.directory(directory).binary_dir)))
    }
}
