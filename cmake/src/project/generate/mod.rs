//! From what a project declared to the commands that build it.
//!
//! A [`Generator`] answers questions about targets, and works each answer out once.

mod artifact;
mod compile;
mod components;
mod custom;
mod dependencies;
mod disk;
mod expressions;
mod files;
mod groups;
mod headers;
mod libraries;
mod link;
mod linked_names;
mod memo;
mod properties;
mod refused;
mod rules;
pub mod shell;
mod sources;
pub mod support;
mod usage;

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::libraries::LinkItem;
pub use self::link::Rpaths;
use self::memo::Memo;
use self::shell::Word;
use super::generated::Generated;
pub use super::genex::{Artifact, Usage};
use super::genex::{Expressions, Scope};
use super::model::{Entry, Model, TargetId};
use crate::{Builtin, DirectoryId, Error, Interpreter, Place, Result, Value, list, paths, value};

pub const COMMANDS: &[(&str, Builtin)] = &[("file", files::file)];

pub struct Generator<'a> {
    pub cx: &'a Interpreter,
    model: &'a Model,
    expressions: Expressions,
    /// The build type, if all folders have the same.
    only_build_type: Option<Value>,
    /// The outputs of `file(GENERATE)`.
    generated_files: FxHashSet<Value>,
    artifacts: Memo<Artifact>,
    libraries: libraries::Known,
    requirements: usage::Known,
    sources: sources::Known,
    commands: custom::Known,
    disk: disk::Disk,
    in_use: properties::InUse,
    linker_languages: RefCell<FxHashMap<TargetId, Value>>,
    /// Whether `$<LINK_LANGUAGE>` was asked for before it was known.
    has_guessed_language: Cell<bool>,
    /// The properties that `$<TARGET_PROPERTY>` is in the middle of.
    open_properties: RefCell<Vec<(TargetId, Value)>>,
}

impl<'a> Generator<'a> {
    pub fn new(cx: &'a mut Interpreter) -> Result<Generator<'a>> {
        add_current_folders(cx);
        headers::add_verifying_targets(cx)?;
        linked_names::warn_of_deprecated(cx)?;
        Generator::of(cx)
    }

    /// For the model as it is.
    fn of(cx: &'a Interpreter) -> Result<Generator<'a>> {
        let model = cx.model();
        let build_type = |id| cx.directory_variable(id, "CMAKE_BUILD_TYPE").cloned();
        let first = build_type(DirectoryId::default()).unwrap_or_default();
        let is_shared = cx.directory_ids().all(|id| build_type(id).unwrap_or_default() == first);
        let mut generator = Generator {
            cx,
            model,
            expressions: Expressions::default(),
            only_build_type: is_shared.then_some(first),
            generated_files: FxHashSet::default(),
            artifacts: Memo::new(model, "the file name"),
            libraries: libraries::Known::new(model),
            requirements: usage::Known::new(model),
            sources: sources::Known::new(model),
            commands: custom::Known::default(),
            disk: disk::Disk::default(),
            in_use: properties::InUse::new(model),
            linker_languages: RefCell::default(),
            has_guessed_language: Cell::new(false),
            open_properties: RefCell::default(),
        };
        generator.generated_files = generator.paths_of_generated_files()?;
        for id in model.target_ids().filter(|id| model[*id].compiles()) {
            generator.linker_language(id).map_err(|error| generator.at(error, model[id].place))?;
        }
        if generator.has_guessed_language.get() {
            generator.libraries = libraries::Known::new(model);
            generator.sources = sources::Known::new(model);
        }
        Ok(generator)
    }

    pub fn run(&self) -> Result<Generated> {
        let mut generated = Generated::default();
        self.check_supported()?;
        self.check_linked_names()?;
        self.consult_configure_depends();
        self.add_generated_files(&mut generated)?;
        let order = self.order_targets()?;
        for id in self.model.target_ids().filter(|id| self.is_built(*id)) {
            let added = self.add_target(id, &order, &mut generated);
            added.map_err(|error| self.at(error, self.model[id].place))?;
        }
        self.add_custom_steps(&order, &mut generated)?;
        self.add_unclaimed_sources(&mut generated);
        self.add_cleaning(&mut generated)?;
        self.add_names(&mut generated)?;
        generated.pools = self.job_pools()?;
        Ok(generated)
    }

    fn add_target(
        &self,
        id: TargetId,
        order: &dependencies::Order,
        generated: &mut Generated,
    ) -> Result<()> {
        self.add_ordering(id, order, generated)?;
        if !self.model[id].compiles() {
            return self.add_custom_target(id, order, generated);
        }
        self.check_compatible(id)?;
        self.add_compiles(id, order, generated)?;
        self.add_link(id, order, generated)
    }

    /// A change to one of these files makes the next build configure again.
    fn consult_configure_depends(&self) {
        for directory in self.cx.directory_ids().map(|id| self.cx.directory(id)) {
            let listed = directory.properties.get("CMAKE_CONFIGURE_DEPENDS");
            for name in listed.into_iter().flat_map(list::values) {
                self.cx.consult(paths::absolute(&name, &directory.source_dir).path());
            }
        }
    }

    pub fn model(&self) -> &'a Model {
        self.model
    }

    /// As the project spelled it.
    pub fn build_type(&self, directory: DirectoryId) -> Value {
        self.only_build_type.clone().unwrap_or_else(|| self.variable(directory, "CMAKE_BUILD_TYPE"))
    }

    /// The name, and then the name with the build type after it if there is one.
    fn with_build_type(&self, directory: DirectoryId, name: &str) -> Vec<String> {
        let mut names = vec![name.to_owned()];
        let build_type = self.build_type(directory);
        if !build_type.is_empty() {
            names.push(format!("{name}_{}", build_type.text().to_uppercase()));
        }
        names
    }

    /// As the folder left it. An unset one is empty.
    pub fn variable(&self, directory: DirectoryId, name: impl crate::Name) -> Value {
        self.cx.directory_variable(directory, name).cloned().unwrap_or_default()
    }

    fn is_on(&self, directory: DirectoryId, name: impl crate::Name) -> bool {
        value::is_on(&self.variable(directory, name))
    }

    /// The line that set a variable, if one did.
    fn variable_place(&self, directory: DirectoryId, name: &str) -> Place {
        self.cx.directory_variable_line(directory, name).unwrap_or_default()
    }

    /// A variable that holds text for the shell.
    fn variable_flags(&self, directory: DirectoryId, name: &str) -> Vec<Word> {
        let place = self.variable_place(directory, name);
        shell::split(&self.variable(directory, name), place)
    }

    /// A variable that holds a list of words.
    fn variable_words(&self, directory: DirectoryId, name: &str, place: Place) -> Vec<Word> {
        list::values(&self.variable(directory, name)).map(|text| Word::new(text, place)).collect()
    }

    /// The line that set a property.
    fn place_of(&self, id: TargetId, property: &str) -> Place {
        let target = &self.model[id];
        target.properties.entries(property).first().map_or(target.place, |entry| entry.place)
    }

    /// The scope in which a target's own properties are evaluated.
    pub fn scope(&self, id: TargetId) -> Scope {
        Scope { head: Some(id), owner: Some(id), ..Scope::folder(self.model[id].directory) }
    }

    /// Gives the error this line, unless it has one.
    pub fn at(&self, error: Error, place: Place) -> Error {
        if place == Place::default() {
            return error;
        }
        error.through(|| vec![self.cx.files().frame(place, b"")])
    }

    /// An absolute path, as [`Generated`] has it.
    pub fn relative(&self, path: &[u8]) -> String {
        let top = &self.cx.directory(DirectoryId::default()).binary_dir;
        let path = match path.strip_prefix(&top[..]) {
            Some([]) => b".",
            Some([b'/', inside @ ..]) => inside,
            _ => path,
        };
        String::from_utf8_lossy(path).into_owned()
    }
}

/// Whether the path is that folder or lies in it.
fn is_within(path: &[u8], folder: &[u8]) -> bool {
    matches!(path.strip_prefix(folder), Some([] | [b'/', ..]))
}

/// Carries out `CMAKE_INCLUDE_CURRENT_DIR_IN_INTERFACE`.
fn add_current_folders(cx: &mut Interpreter) {
    for id in cx.directory_ids() {
        let wanted = cx.directory_variable(id, "CMAKE_INCLUDE_CURRENT_DIR_IN_INTERFACE");
        if !wanted.is_some_and(|it| value::is_on(it)) {
            continue;
        }
        let (binary, source) = (&cx.directory(id).binary_dir, &cx.directory(id).source_dir);
        let value = Value::from(format!("$<BUILD_INTERFACE:{binary};{source}>"));
        for target in cx.model().folder(id).targets.clone() {
            let target = &mut cx.model_mut()[target];
            if target.is_linkable() {
                let entry = Entry { value: value.clone(), place: target.place, directory: id };
                target.properties.append("INTERFACE_INCLUDE_DIRECTORIES", entry);
            }
        }
    }
}
