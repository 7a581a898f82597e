//! The commands that compile a target's sources.

mod flags;
mod fortran;
mod gpu;
mod includes;
mod linters;
mod precompiled;
mod standards;

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use indexmap::IndexMap;

pub use self::flags::{Step, split_options};
pub use self::gpu::Architecture;
use super::dependencies::Order;
use super::shell::{self, Word};
use super::sources::Unit;
use super::usage::Requirement;
use super::{Generator, rules};
use crate::commands::text::string::edit;
use crate::project::generated::{Compiles, File, Generated, Parts, Source};
use crate::project::genex::{Evaluation, Scope};
use crate::project::model::{TargetId, TargetKind, Traced};
use crate::{Error, Result, Value, bail, paths};

/// A source with none of these has the command of its target.
const OF_SOURCE: &[&str] = &[
    "COMPILE_",
    "Fortran_",
    "INCLUDE_DIRECTORIES",
    "JOB_POOL_",
    "LANGUAGE",
    "OBJECT_DEPENDS",
    "SKIP_PRE",
];

/// What all of a target's sources in one language get.
struct Settings {
    id: TargetId,
    language: String,
    definitions: Vec<Word>,
    includes: Vec<Word>,
    flags: Vec<Word>,
    after: Vec<String>,
}

impl Generator<'_> {
    pub(super) fn add_compiles(
        &self,
        id: TargetId,
        order: &Order,
        generated: &mut Generated,
    ) -> Result<()> {
        let units = self.units(id)?;
        let mut by_language = IndexMap::<&Value, Vec<&Unit>>::new();
        for unit in units.iter() {
            by_language.entry(&unit.source.language).or_default().push(unit);
            if let Some(content) = unit.content.clone() {
                let (path, place) = (self.relative(&unit.source.path), unit.source.place);
                generated.files.push(File { path, place, content, mode: None });
            }
        }
        for (language, units) in by_language {
            let settings = self.settings(id, &language.text(), order)?;
            let header = self.add_precompiled(&settings, generated)?;
            let mut plain = Vec::new();
            for unit in units {
                let properties = self.source_properties(id, &unit.source.path);
                let source = self.source_of(id, unit, properties)?;
                let is_special =
                    |name: &Value| OF_SOURCE.iter().any(|it| name.starts_with(it.as_bytes()));
                let Some(properties) = properties.filter(|it| it.names().any(is_special)) else {
                    plain.push(source);
                    continue;
                };
                let header =
                    header.as_ref().filter(|_| !properties.is_on("SKIP_PRECOMPILE_HEADERS"));
                let compiles = self.compiles(&settings, properties, header, vec![source])?;
                self.add_with_linters(id, compiles, generated)?;
            }
            if !plain.is_empty() {
                let compiles =
                    self.compiles(&settings, &Traced::default(), header.as_ref(), plain)?;
                self.add_with_linters(id, compiles, generated)?;
            }
        }
        Ok(())
    }

    fn for_language(&self, id: TargetId, language: &str) -> Evaluation<'_> {
        self.evaluation(Scope { language: language.into(), ..self.scope(id) })
    }

    fn settings(&self, id: TargetId, language: &str, order: &Order) -> Result<Settings> {
        let (target, mut within) = (&self.model[id], self.for_language(id, language));
        let mut definitions =
            self.required_with_repeats(&mut within, id, Requirement::Definitions)?;
        let is_loaded = matches!(target.kind, TargetKind::Shared | TargetKind::Module);
        if is_loaded || target.kind == TargetKind::Executable && target.is_linkable() {
            let usual = || edit::to_identifier(format!("{}_EXPORTS", target.name).as_bytes());
            let symbol = target.properties.get("DEFINE_SYMBOL").unwrap_or_else(usual);
            let place = self.place_of(id, "DEFINE_SYMBOL");
            definitions.extend(crate::list::values(&symbol).map(|it| Word::new(it, place)));
        }
        let mut after = order.before_compiling(self, id);
        if language == "Fortran" {
            // A module may come from any command of a target that this one depends on.
            after.extend(order.before_linking(self, id));
        }
        Ok(Settings {
            id,
            language: language.to_owned(),
            definitions,
            includes: self.include_flags(&mut within, id, language)?,
            flags: self.target_flags(&mut within, id, language)?,
            after,
        })
    }

    fn source_of(&self, id: TargetId, unit: &Unit, properties: Option<&Traced>) -> Result<Source> {
        let outputs = properties.map_or(&[][..], |it| it.entries("OBJECT_OUTPUTS"));
        let outputs = self.items(&mut self.evaluation(self.scope(id)), outputs)?;
        let folder = &self.cx.directory(self.model[id].directory).binary_dir;
        let path = |output: &Word| self.relative(&paths::absolute(&output.text, folder));
        Ok(Source {
            path: unit.source.path.text().into_owned(),
            object: self.relative(&unit.object),
            further_outputs: outputs.iter().map(path).collect(),
        })
    }

    /// The command for sources that have these properties.
    fn compiles(
        &self,
        settings: &Settings,
        own: &Traced,
        header: Option<&precompiled::Header>,
        sources: Vec<Source>,
    ) -> Result<Compiles> {
        let (id, language) = (settings.id, settings.language.as_str());
        let (target, mut within) = (&self.model[id], self.for_language(id, language));
        let directory = target.directory;

        let mut definitions = Vec::new();
        for name in self.with_build_type(directory, "COMPILE_DEFINITIONS") {
            definitions.extend(self.items(&mut within, own.entries(name))?);
        }
        let definitions =
            [definition_flags(&settings.definitions), definition_flags(&definitions)].concat();

        let folders = self.items(&mut within, own.entries("INCLUDE_DIRECTORIES"))?;
        let mut includes = self.folder_flags(&mut within, id, language, folders)?;
        includes.extend_from_slice(&settings.includes);

        let mut flags = Vec::new();
        if let [entry, ..] = own.entries("LANGUAGE")
            && target.is_new(119)
        {
            let name = format!("CMAKE_{language}_COMPILE_OPTIONS_EXPLICIT_LANGUAGE");
            flags = self.variable_words(directory, &name, entry.place);
        }
        flags.extend_from_slice(&settings.flags);
        if language == "Fortran" {
            flags.extend(self.fortran_source_flags(id, own));
        }
        if let (Some(text), [entry, ..]) = (own.get("COMPILE_FLAGS"), own.entries("COMPILE_FLAGS"))
        {
            flags.extend(shell::split_from_ninja(
                &self.evaluate(&text, entry.place, &within.scope)?,
                entry.place,
            ));
        }
        flags.extend(self.items(&mut within, own.entries("COMPILE_OPTIONS"))?);
        flags.extend(header.iter().flat_map(|header| header.flags.clone()));

        let mut depends: Vec<String> = header.iter().flat_map(|it| it.files.clone()).collect();
        for file in self.items(&mut within, own.entries("OBJECT_DEPENDS"))? {
            depends.push(self.relative(&self.dependency_path(directory, &file.text)?));
        }
        let (command, stage) =
            self.compile_command(id, language, [&definitions, &includes, &flags])?;
        let mut launcher = self.rule_launcher(id, "RULE_LAUNCH_COMPILE")?;
        launcher.extend(self.own_items(
            within.scope.clone(),
            id,
            &format!("{language}_COMPILER_LAUNCHER"),
        )?);
        rules::check_filled(&launcher, "RULE_LAUNCH_COMPILE")?;
        if let Some(word) = launcher.iter().chain(&command).find(|word| word.needs_shell) {
            let error = Error::new(format!(
                "the compile flag {} needs a shell, which is not supported",
                word.text
            ));
            let error = error.help("quote it, or get its value with `execute_process`");
            return Err(self.at(error, word.place));
        }
        let pool =
            own.filled("JOB_POOL_COMPILE").or_else(|| target.properties.filled("JOB_POOL_COMPILE"));
        Ok(Compiles {
            target: target.name.to_string(),
            language: language.to_owned(),
            launcher: shell::texts(&launcher),
            origins: command.iter().map(|word| word.place).collect(),
            command: shell::texts(&command),
            stage,
            is_unlisted: self.in_use.database
                && !target.properties.is_on("EXPORT_COMPILE_COMMANDS"),
            parts: Parts {
                definitions: range_of(&definitions, &command),
                includes: range_of(&includes, &command),
                flags: range_of(&flags, &command),
            },
            sources,
            after: settings.after.clone(),
            depends,
            pool: pool.map(|pool| pool.to_string()),
            modules: (language == "Fortran").then(|| self.modules(id, own)).transpose()?,
        })
    }

    /// The language's rule without its source and its object, and the flag that says what it makes.
    fn compile_command(
        &self,
        id: TargetId,
        language: &str,
        [definitions, includes, flags]: [&[Word]; 3],
    ) -> Result<(Vec<Word>, &'static str)> {
        let (target, name) = (&self.model[id], format!("CMAKE_{language}_COMPILE_OBJECT"));
        let [line] = &self.rule(target.directory, &name)?[..] else {
            bail!("a {name} of several commands is not supported")
        };
        let compiler = self.compiler(target.directory, language, "COMPILE");
        let mode = self.cuda_mode(id);
        let values = [
            ("DEFINES", definitions),
            ("INCLUDES", includes),
            ("FLAGS", flags),
            ("CUDA_COMPILE_MODE", &mode),
            (&format!("CMAKE_{language}_COMPILER"), &compiler),
        ];
        let mut words = self.expand(target.directory, line, &values);
        let has_stage = rules::remove(&mut words, &["-c", "<SOURCE>"]).is_some()
            || rules::remove(&mut words, &["<SOURCE>"]).is_some()
                && rules::remove(&mut words, &["-c"]).is_some();
        rules::remove(&mut words, &["-o", "<OBJECT>"]);
        rules::check_filled(&words, &name)?;
        let stage = match self.cuda_stage(id)? {
            Some((flag, _)) if language == "CUDA" => self.cuda_stage_flag(id, flag)?,
            _ if has_stage => "-c",
            _ => bail!("a {name} without `-c` is not supported"),
        };
        Ok((words, stage))
    }
}

/// Where these words stand in the command.
fn range_of(part: &[Word], command: &[Word]) -> Range<usize> {
    let found = command.windows(part.len().max(1)).position(|row| row == part);
    found.map_or(0..0, |start| start..start + part.len())
}

/// Sorted, and each once. As in CMake, a macro with parameters or a `#` is left out.
fn definition_flags(definitions: &[Word]) -> Vec<Word> {
    let mut sorted = BTreeMap::new();
    for word in definitions {
        let text = word.text.strip_prefix(b"-D").unwrap_or(&word.text);
        let has_parameters = text.find_byteset("(=").is_some_and(|at| text[at] == b'(');
        if !has_parameters && !text.contains(&b'#') {
            sorted.entry(text).or_insert(word.place);
        }
    }
    sorted.into_iter().map(|(text, place)| Word::new([b"-D", text].concat(), place)).collect()
}
