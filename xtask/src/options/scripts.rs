//! Options from CMake scripts: `-C` and the toolchain file.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::choices::Choice;
use super::key::Syntax;
use super::origin::Origin;
use super::resolve::{Definition, Resolver, list_from_variable};
use super::value::join_words;
use crate::cmake::{self, Assignment, Effects, Start};
use crate::error::Result;

impl Resolver<'_> {
    /// The script's cache entries become choices. It is read once, as in CMake.
    pub fn run_cache_script(&mut self, path: &Utf8Path) -> Result<()> {
        let effects = self.run(path)?;
        self.forget(|name| effects.uncached.contains(name));
        let lost = effects.variables.iter().filter(|(name, _)| {
            !effects.cache.contains_key(*name)
                && !effects.read.contains(*name)
                && self.is_alias(name)
        });
        let lost: Vec<_> = lost
            .map(|(name, set)| {
                format!("{}: {name} is not a CACHE entry, so it has no effect", line(set))
            })
            .collect();
        self.notes.extend(lost);
        let cached = effects.cache.iter().map(|(name, set)| definition(name, set));
        let environment = self.environment_of(&effects);
        environment.into_iter().chain(cached).for_each(|definition| self.choose(definition));
        Ok(())
    }

    /// Adds what the file sets to `chosen`. The user's own choice stands, unless the file built on
    /// it, as in `string(APPEND CMAKE_C_FLAGS ...)`.
    pub fn run_toolchain_file(
        &mut self,
        path: &Utf8Path,
        chosen: &mut BTreeMap<String, Choice>,
    ) -> Result<()> {
        let effects = self.run(path)?;
        let mut definitions = self.environment_of(&effects);
        let environment_count = definitions.len();
        definitions.extend(effects.cache.iter().map(|(name, set)| definition(name, set)));
        // Plain variables in lower case, such as `target` and `prefix`, are the file's own.
        let plain = effects.variables.iter().filter(|(name, _)| {
            self.is_alias(name) || name.starts_with("CMAKE_") && !name.starts_with("CMAKE_MATCH_")
        });
        definitions.extend(plain.map(|(name, set)| definition(name, set)));

        for (index, definition) in definitions.iter().enumerate() {
            let interpreted = self.interpret(definition, chosen);
            let Some(interpreted) = self.problems.keep(interpreted) else { continue };
            let Some(options) = interpreted else {
                self.judge_unknown(definition);
                continue;
            };
            let built_on = effects.inherited.contains(&definition.name);
            for (name, mut choice) in options {
                self.find_on_script_path(&name, &mut choice.value, &effects);
                match self.choices.values.get(&name).filter(|_| !built_on) {
                    Some(own) if own.value != choice.value && index >= environment_count => {
                        let (winner, loser) = (&own.origin, &choice.origin);
                        self.notes
                            .push(format!("{winner} overrides {} in {loser}", choice.spelling));
                    }
                    Some(_) => {}
                    None => drop(chosen.insert(name, choice)),
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, path: &Utf8Path) -> Result<Effects> {
        let mut cache = self.choices.script_values.clone();
        for (name, entry) in &self.catalogue.entries {
            let Some(choice) = self.choices.values.get(name) else { continue };
            let value = match entry.syntax {
                Syntax::Command => shlex::split(&choice.value).unwrap_or_default().join(";"),
                Syntax::Bool => choice.value.to_uppercase(),
                _ => choice.value.clone(),
            };
            // An alias that only says part of the option is not what the user set.
            let is_plain =
                |alias: &&str| super::translate::rule(alias).is_none() || *alias == choice.spelling;
            cache.extend(
                entry
                    .spellings(name)
                    .filter(is_plain)
                    .map(|alias| (alias.to_owned(), value.clone())),
            );
        }
        let start = Start { source: &self.declared.folder, build: self.build, cache };
        let mut effects = cmake::run(self.project, path, start)?;
        self.read.extend(effects.read.iter().cloned());
        self.notes.append(&mut effects.messages);
        Ok(effects)
    }

    fn is_alias(&self, name: &str) -> bool {
        let is_capital = name.contains(char::is_uppercase);
        is_capital && !self.catalogue.named(name).is_empty()
            || super::translate::rule(name).is_some()
    }

    /// A variable that the script sets reaches the option that reads it, and nothing else.
    fn environment_of(&mut self, effects: &Effects) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for (variable, set) in &effects.environment {
            let mut entries = self.catalogue.entries.iter();
            match entries.find(|(_, entry)| entry.variable == Some(variable)) {
                Some((name, entry)) => {
                    let value = list_from_variable(entry, &set.value);
                    definitions.push(Definition { value, ..definition(name, set) });
                }
                None => self
                    .notes
                    .push(format!("{}: only the script sees ENV{{{variable}}}", line(set))),
            }
        }
        definitions
    }

    /// A file that changes PATH means the programs that it names to be found there.
    fn find_on_script_path(&self, name: &str, value: &mut String, effects: &Effects) {
        let Some(path) = effects.environment.get("PATH") else { return };
        let folders: Vec<Utf8PathBuf> = path
            .value
            .split(':')
            .filter(|folder| folder.starts_with('/'))
            .map(Into::into)
            .collect();
        let find = |program: &mut String| {
            if let Some(found) = self.machine.which_in(program, &folders) {
                *program = found.into();
            }
        };
        match self.catalogue.entries.get(name).map(|entry| entry.syntax) {
            Some(Syntax::Program) => find(value),
            Some(Syntax::Command) => {
                let mut words = shlex::split(value).unwrap_or_default();
                words.iter_mut().take(1).for_each(find);
                *value = join_words(&words);
            }
            _ => {}
        }
    }
}

fn definition(name: &str, set: &Assignment) -> Definition {
    Definition {
        name: name.to_owned(),
        value: set.value.clone(),
        origin: Origin::Script(line(set)),
        base: set.place.file.folder().to_owned(),
        place: Some(set.place.clone()),
    }
}

/// `file:line`.
fn line(set: &Assignment) -> String {
    let place = set.place.to_string();
    place.rsplit_once(':').map_or(&*place, |(line, _column)| line).to_owned()
}
