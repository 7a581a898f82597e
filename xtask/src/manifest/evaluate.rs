//! Works out the value of a name when a manifest first asks for it.
//!
//! A variable, a check or a dependency rests on the names in its definition, and a cycle is an
//! error. A decision about GPUs rests on the whole manifest, which may itself ask for the decision.
//! It is made from a *draft*: a reading that leaves such conditions open and takes their branches.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::files::Files;
use super::limits::LONGEST_CHAIN;
use super::question::{self, Question, Stage};
use super::read::{Extent, Reader};
use super::scope::{ReadState, Scope};
use super::sources::SourceTree;
use super::table::Table;
use super::targets::TargetKind;
use super::values::{Value, Values};
use super::{Manifest, Outline, Text, checks, dependencies, names, variables};
use crate::error::{Error, Result};
use crate::facts::needs::{Check, Dependency};
use crate::languages::Language;

/// What a manifest asks of the machine. The answers are the values of built-in names.
pub trait Machine {
    /// The compiler of a language, if there is one. That of C comes with the target.
    fn compiler(&self, language: Language) -> Result<Values>;
    fn dependencies(&self, wanted: &[Dependency]) -> Result<Values>;
    /// Their dependencies have been asked for.
    fn checks(&self, batch: &[Check]) -> Result<Values>;
    fn decide(&self, manifest: &Manifest) -> Result<Decided>;
    /// Starts to look for what a draft needs, beside the checks and dependencies that follow.
    fn look_ahead(&self, draft: Manifest);
}

#[derive(Default)]
pub struct Decided {
    pub gpu_tools: Values,
    /// Those that are built, by name.
    pub plugins: IndexMap<String, Values>,
    pub device_code: Values,
}

/// What all readings of one configuration share.
pub struct Evaluator<'a> {
    files: &'a Files,
    tree: &'a SourceTree<'a>,
    library_kind: TargetKind,
    /// `None` before the options are known, and where only mistakes are sought.
    machine: Option<&'a dyn Machine>,
    values: RefCell<Values>,
    built_plugins: OnceCell<IndexMap<String, Values>>,
    has_looked_ahead: Cell<bool>,
    /// After a failure, the machine is asked nothing more.
    failure: RefCell<Error>,
}

/// One reading, which asks the machine only the questions before `limit`.
pub struct Reading<'a> {
    evaluator: &'a Evaluator<'a>,
    limit: Stage,
    state: ReadState,
    /// The questions being answered, each waiting for the next.
    path: RefCell<Vec<Question>>,
    unanswerable: RefCell<FxHashSet<Question>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        files: &'a Files,
        tree: &'a SourceTree<'a>,
        library_kind: TargetKind,
        mut options: Values,
        machine: Option<&'a dyn Machine>,
    ) -> Evaluator<'a> {
        let top = &files.list[0];
        options.set("project.source", Value::Text(top.source.folder().to_string()));
        options.set("project.build", Value::Text(top.build.to_string()));
        Evaluator {
            files,
            tree,
            library_kind,
            machine,
            values: RefCell::new(options),
            built_plugins: OnceCell::new(),
            has_looked_ahead: Cell::new(false),
            failure: RefCell::default(),
        }
    }

    pub fn reading(&'a self, limit: Stage, is_draft: bool) -> Reading<'a> {
        let state = ReadState::new(is_draft);
        Reading {
            evaluator: self,
            limit,
            state,
            path: RefCell::default(),
            unanswerable: RefCell::default(),
        }
    }

    /// Refuses a plugin whose decision changed what it was made from.
    pub fn confirm_plugins(&self, manifest: &Manifest) {
        let Some(assumed) = self.built_plugins.get() else { return };
        let Some(decided) = self.ask_machine(|machine| machine.decide(manifest)) else { return };
        for name in manifest.targets.iter().filter(|it| it.plugin.is_some()).map(|it| &it.name) {
            let is_used = self.known(&format!("plugins.{}", name.value)).is_some();
            if is_used && assumed.get(name.as_str()) != decided.plugins.get(name.as_str()) {
                let message = format!("the decision about `plugins.{}` is circular", name.value);
                let help = "its kind, its file's name and its dlopen form cannot rest on a plugin";
                self.failure.borrow_mut().add(name.error(message).help(help));
            }
        }
    }

    pub fn take_failure(&self) -> Error {
        self.failure.take()
    }

    fn known(&self, name: &str) -> Option<Rc<Value>> {
        self.values.borrow().by_name.get(name).cloned()
    }

    fn answer_to(&self, question: Question) -> Option<Rc<Value>> {
        self.known(&question.to_string())
    }

    fn ask_machine<T>(&self, ask: impl FnOnce(&dyn Machine) -> Result<T>) -> Option<T> {
        let machine = self.machine.filter(|_| self.failure.borrow().is_empty())?;
        let answer = ask(machine);
        self.failure.borrow_mut().keep(answer)
    }

    fn draft(&self, limit: Stage) -> Manifest {
        self.reading(limit, true).manifest(Extent::Targets)
    }
}

impl<'a> Reading<'a> {
    pub fn reader(&self) -> Reader<'_> {
        let Evaluator { files, tree, library_kind, .. } = *self.evaluator;
        Reader { files, tree, scope: self, library_kind }
    }

    pub fn manifest(&self, extent: Extent) -> Manifest {
        // In the order written, so that a long chain of variables waits for one at a time.
        for name in self.evaluator.files.outline.names("variables") {
            // With nothing waiting, there is no cycle to close.
            let _ = self.ask(Question::Value(name));
        }
        self.reader().manifest(extent)
    }

    /// Whether the question has its answer.
    fn ask(&self, question: Question) -> Result<bool> {
        if self.evaluator.answer_to(question).is_some() {
            return Ok(true);
        }
        if self.unanswerable.borrow().contains(&question) {
            return Ok(false);
        }
        self.enter(question)?;
        let values = self.answer(question);
        self.path.borrow_mut().pop();
        let Some(values) = values else {
            self.unanswerable.borrow_mut().insert(question);
            return Ok(false);
        };
        self.evaluator.values.borrow_mut().extend(values);
        Ok(true)
    }

    fn enter(&self, question: Question) -> Result<()> {
        let mut path = self.path.borrow_mut();
        if let Some(start) = path.iter().position(|waiting| *waiting == question) {
            let cycle = path[start..].iter().chain([&question]).join(" -> ");
            return Err(Error::new(format!("`{question}` rests on itself: {cycle}")).help(
                "a circular definition has no value; drop one of these references or conditions",
            ));
        }
        if path.len() == LONGEST_CHAIN {
            let message =
                format!("`{}` rests on a chain of more than {LONGEST_CHAIN} values", path[0]);
            return Err(Error::new(message).help("define each variable after those that it names"));
        }
        path.push(question);
        Ok(())
    }

    fn answer(&self, question: Question) -> Option<Values> {
        let evaluator = self.evaluator;
        match question {
            Question::Project(key) => {
                let text = self.complete(|| self.reader().root(0).table("project")?.string(key))?;
                Some(question::project_values(key, text))
            }
            Question::Value(name) => {
                let (variable, check) =
                    self.complete(|| (self.variable(name), self.check(name)))?;
                if variable.is_some() || check.is_none() {
                    return Some(Values::of(name, variable.unwrap_or(Value::EMPTY)));
                }
                let batch = self.batch(question, Reading::check)?;
                evaluator.ask_machine(|machine| machine.checks(&batch))
            }
            Question::Dependency(name) => {
                if self.complete(|| self.dependency(name))?.is_none() {
                    return Some(Values::of(question.to_string(), Value::Flag(false)));
                }
                let batch = self.batch(question, Reading::dependency)?;
                evaluator.ask_machine(|machine| machine.dependencies(&batch))
            }
            Question::Compiler(language) => {
                evaluator.ask_machine(|machine| machine.compiler(language))
            }
            Question::GpuTools => Some(self.decide(Stage::GpuTools)?.gpu_tools),
            Question::DeviceCode => Some(self.decide(Stage::DeviceCode)?.device_code),
            Question::Plugin(name) => {
                let is_on = self.complete(|| self.section_with("plugins", name).is_some())?;
                let built = if is_on { self.built_plugins()?.get(name).cloned() } else { None };
                Some(built.unwrap_or_else(|| Values::of(question.to_string(), Value::Flag(false))))
            }
            Question::BuiltPlugins => {
                let top = self.reader().root(0);
                let is_on = |name: &&String| {
                    let is_declared = evaluator.files.outline.has("plugins", name);
                    !is_declared
                        || top.value_of(&format!("plugins.{name}")).is_some_and(|it| it.is_true())
                };
                let built = self.built_plugins()?.keys();
                Some(Values::of(
                    "built.plugins",
                    self.complete(|| Value::list(built.filter(is_on)))?,
                ))
            }
        }
    }

    /// What `read` gives, unless it met a problem or something unknown.
    fn complete<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        let (value, is_complete) = self.state.watch(read);
        if is_complete { Some(value) } else { None }
    }

    /// The table of a section in which `name` is in force, and the name there.
    fn section_with(&self, section: &str, name: &str) -> Option<(Table<'_>, Text)> {
        let (reader, (_, files)) =
            (self.reader(), self.evaluator.files.outline.find(section, name)?);
        files.iter().filter(|file| reader.takes(**file)).find_map(|file| {
            let table = reader.root(*file).table(section)?;
            let key = table.key(name)?;
            Some((table, key))
        })
    }

    fn variable(&self, name: &str) -> Option<Value> {
        let (section, key) = self.section_with("variables", name)?;
        variables::read(&section, &key)
    }

    fn dependency(&self, name: &str) -> Option<Dependency> {
        let (section, key) = self.section_with("dependencies", name)?;
        section.keep(dependencies::read(key, &section.table(name)?))
    }

    fn check(&self, name: &str) -> Option<Check> {
        let (section, key) = self.section_with("checks", name)?;
        let table = section.table(name)?;
        let check = checks::read(key, &table)?;
        for used in &check.dependencies {
            table.value_of(&format!("dependencies.{used}"))?;
        }
        Some(check)
    }

    /// The check or dependency `wanted`, and all others of its kind that need no such probe first.
    /// Checks share compiler runs, and dependencies are looked for side by side.
    fn batch<T>(
        &self,
        wanted: Question,
        read: fn(&Reading<'a>, &str) -> Option<T>,
    ) -> Option<Vec<T>> {
        let (name, stage, section, question): (_, _, _, fn(_) -> _) = match wanted {
            Question::Value(name) => (name, Stage::Checks, "checks", Question::Value),
            Question::Dependency(name) => {
                (name, Stage::Dependencies, "dependencies", Question::Dependency)
            }
            _ => return None,
        };
        self.reaches(stage)?;
        let evaluator = self.evaluator;
        if !evaluator.has_looked_ahead.replace(true) {
            evaluator.machine?.look_ahead(evaluator.draft(Stage::Dependencies));
        }
        let (mut batch, others) = (vec![read(self, name)?], evaluator.reading(stage, false));
        for name in evaluator.files.outline.names(section).filter(|other| *other != name) {
            if evaluator.answer_to(question(name)).is_none()
                && let Some(Some(ready)) = others.complete(|| read(&others, name))
            {
                batch.push(ready);
            }
        }
        Some(batch)
    }

    fn reaches(&self, stage: Stage) -> Option<()> {
        if stage < self.limit { self.evaluator.ask_machine(|_| Ok(())) } else { None }
    }

    fn decide(&self, stage: Stage) -> Option<Decided> {
        self.reaches(stage)?;
        let draft = self.evaluator.draft(stage);
        self.evaluator.ask_machine(|machine| machine.decide(&draft))
    }

    fn built_plugins(&self) -> Option<&IndexMap<String, Values>> {
        let known = &self.evaluator.built_plugins;
        known.get().or_else(|| {
            let plugins = self.decide(Stage::Plugins)?.plugins;
            Some(known.get_or_init(|| plugins))
        })
    }
}

impl Scope for Reading<'_> {
    fn value(&self, name: &str) -> Result<Option<Rc<Value>>> {
        if let Some(value) = self.evaluator.known(name) {
            return Ok(Some(value));
        }
        let outline = &self.evaluator.files.outline;
        let Some(question) = Question::behind(name, outline) else {
            let is_switched_off =
                self.evaluator.machine.is_some() && names::is_own_option(name, outline);
            return Ok(if is_switched_off { Some(Rc::new(Value::EMPTY)) } else { None });
        };
        if !self.ask(question)? {
            return Ok(None);
        }
        let is_found = || self.evaluator.answer_to(question).is_some_and(|it| it.is_true());
        match self.evaluator.known(name) {
            None if matches!(question, Question::Dependency(_)) && is_found() => {
                Err(names::undefined(name, outline, Some(&self.evaluator.values.borrow())))
            }
            // What is absent has only empty fields.
            value => Ok(Some(value.unwrap_or_else(|| Rc::new(Value::EMPTY)))),
        }
    }

    fn template_value(&self, name: &str) -> Result<Option<String>> {
        let (evaluator, outline) = (self.evaluator, self.outline());
        let spelt = |name| -> Result<_> {
            Ok(Some(self.value(name)?.map(|it| it.spelt_for_cmake()).unwrap_or_default()))
        };
        if evaluator.known(name).is_some() || Question::behind(name, outline).is_some() {
            return spelt(name);
        }
        let is_answered =
            Question::behind_cmake_name(name, outline).map_or(Ok(true), |it| self.ask(it))?;
        if let Some(value) = evaluator.values.borrow().for_templates.get(name) {
            return Ok(Some(value.spelt_for_cmake()));
        }
        let project = spelt("project.name")?.unwrap_or_default();
        match question::for_cmake_name(name, &project) {
            Some(ours) => spelt(ours),
            // Without the machine, it is not known what is defined.
            None if !is_answered || evaluator.machine.is_none() => Ok(Some(String::new())),
            None => Ok(None),
        }
    }

    fn outline(&self) -> &Outline {
        &self.evaluator.files.outline
    }

    fn state(&self) -> &ReadState {
        &self.state
    }
}
