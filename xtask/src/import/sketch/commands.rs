//! Custom commands as generators, and custom targets as groups.

use camino::Utf8Path;
use itertools::Itertools;

use super::Sketcher;
use crate::import::differences::Aspect;
use crate::import::document::{Table, literal};
use crate::import::effects::{CustomStep, Link, script};
use crate::write::shell;

impl<'a> Sketcher<'a> {
    pub(super) fn name_generators(&mut self) {
        for output in self.run.effects.commands.keys() {
            let stem = Utf8Path::new(output).file_name().unwrap_or_default();
            let name = self.unique(&format!("make-{stem}"));
            self.generator_names.insert(output, name);
        }
    }

    pub(super) fn generators(&mut self) -> Table {
        let mut section = Table::default();
        for (output, step) in &self.run.effects.commands {
            let is_named = |file: &String| {
                let name = Utf8Path::new(file).file_name().unwrap_or_default();
                let stem = name.split('.').next().unwrap_or(name);
                step.words.iter().any(|word| word.rsplit('/').next().unwrap_or(word).contains(stem))
            };
            if step.has_expansions {
                self.gap(Aspect::Command, output, "it leaves patterns or variables to the shell");
            } else if !step.outputs.iter().any(is_named) {
                let detail =
                    "it may never write that file, which CMake allows and a manifest does not";
                self.gap(Aspect::Command, output, detail);
            }
            let table = self.generator(step);
            section.set(&self.generator_names[output.as_str()], table);
        }
        section
    }

    /// A custom target that only stands for other things.
    pub(super) fn groups(&mut self) -> Table {
        let mut section = Table::default();
        for (name, members) in &self.run.groups {
            let members =
                members.iter().map(|it| self.generator_names.get(it.as_str()).unwrap_or(it));
            section.list(name, members.cloned());
        }
        for name in &self.run.jobs {
            let detail = "it runs commands every time, which a manifest cannot";
            self.gap(Aspect::CustomTarget, name, detail);
        }
        section
    }

    fn generator(&mut self, step: &CustomStep) -> Table {
        let (build, mut table) = (&self.run.build, Table::default());
        let inside = |file: &str| {
            self.text(Utf8Path::new(file).strip_prefix(build).map_or(file, Utf8Path::as_str))
        };
        let mut outputs = step.outputs.iter().map(|file| inside(file)).collect_vec();
        let (mut words, mut stdout) = (&step.words[..], None);
        if let [before @ .., sign, file] = words
            && sign == ">"
            && !before.iter().any(|word| script::is_operator(word))
        {
            let file = inside(Utf8Path::new(&step.folder).join(file).as_str());
            if let Some(at) = outputs.iter().position(|output| *output == file) {
                (words, stdout) = (before, Some(outputs.remove(at)));
            }
        }
        let mut needs = step.needs.clone();
        match words {
            [program, args @ ..] if !args.iter().any(|word| script::is_operator(word)) => {
                if let Some(name) = self.named_program(program, &step.folder) {
                    needs.remove(&name);
                    table.set("program", name);
                } else {
                    let path = Utf8Path::new(&step.folder).join(program);
                    table.set("script", self.path(path.as_str()));
                }
                table.list("args", args.iter().map(|word| self.text(word)));
            }
            _ => {
                table.set("program", self.program("sh"));
                table.list("args", self.for_shell(words, &step.folder));
            }
        }
        table.list("inputs", step.inputs.iter().map(|file| self.file(file)));
        table.list("outputs", outputs);
        table.set_any("stdout", stdout);
        table.set_any("depfile", step.depfile.as_deref().map(literal));
        table.set_any("dir", (step.folder != *build).then(|| self.path(&step.folder)));
        table.list("needs", needs);
        table.set_any("default", (!step.is_default).then_some(false));
        table
    }

    /// The executable or the dependency that a command starts with. A script of the project is neither.
    pub(super) fn named_program(&mut self, word: &str, folder: &str) -> Option<String> {
        let path = crate::lexical::tidy(&Utf8Path::new(folder).join(word));
        let is_at_path = |(_, link): &(_, &Link)| self.run.build.join(&link.files[0]) == path;
        if let Some((name, _)) =
            self.run.effects.links().find(is_at_path).filter(|_| word.contains('/'))
        {
            return Some(name.clone());
        }
        let is_own =
            word.contains('/') && (self.is_near(&path) || path.starts_with(&self.run.build));
        (!is_own).then(|| self.program(word))
    }

    /// Words with references are the script's parameters, so that no value is read as shell code.
    fn for_shell(&mut self, words: &[String], folder: &str) -> Vec<String> {
        let (mut script, mut parameters) = (Vec::new(), Vec::new());
        for (at, word) in words.iter().enumerate() {
            let starts = at == 0 || script::ends_command(&words[at - 1]);
            let found = (starts && word.starts_with('/'))
                .then(|| self.named_program(word, folder))
                .flatten();
            let text = match found.filter(|name| self.dependencies.get(name).is_some()) {
                Some(name) => format!("${{dependencies.{name}.path}}"),
                None => self.text(word),
            };
            if script::is_operator(word) {
                script.push(text);
            } else if text == literal(word) {
                script.push(literal(&shell::quote(word)));
            } else {
                parameters.extend((!parameters.contains(&text)).then(|| text.clone()));
                let number = parameters.iter().position(|known| *known == text).unwrap_or(0) + 1;
                let name = if number < 10 { number.to_string() } else { format!("{{{number}}}") };
                script.push(literal(&format!("\"${name}\"")));
            }
        }
        let script = if script.is_empty() { ":".to_owned() } else { script.join(" ") };
        ["-c".to_owned(), script, "sh".to_owned()].into_iter().chain(parameters).collect()
    }
}
