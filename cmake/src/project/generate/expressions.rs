//! Evaluates expressions, and answers what they ask of targets.

use std::rc::Rc;

use super::Generator;
use super::shell::Word;
use crate::project::genex::{Artifact, Evaluation, Expressions, Scope, Targets};
use crate::project::model::{Entry, TargetId};
use crate::{DirectoryId, Interpreter, Place, Result, Value, list};

impl Generator<'_> {
    pub fn evaluate(&self, text: &Value, place: Place, scope: &Scope) -> Result<Value> {
        Ok(self.evaluate_with_targets(text, place, scope)?.0)
    }

    /// Also gives the targets that must be built before the result is of use.
    pub fn evaluate_with_targets(
        &self,
        text: &Value,
        place: Place,
        scope: &Scope,
    ) -> Result<(Value, Vec<TargetId>)> {
        let mut evaluation = self.evaluation(scope.clone());
        let value = evaluation.text(text).map_err(|error| self.at(error, place))?;
        Ok((value, evaluation.needed))
    }

    /// A property of a target, without what its libraries add.
    pub fn evaluated(&self, id: TargetId, property: &str) -> Result<Option<Value>> {
        let Some(text) = self.model[id].properties.get(property) else { return Ok(None) };
        self.evaluate(&text, self.place_of(id, property), &self.scope(id)).map(Some)
    }

    pub(super) fn evaluation(&self, scope: Scope) -> Evaluation<'_> {
        Evaluation::new(self, scope)
    }

    /// The items of entries, each with its line.
    pub(super) fn items(&self, within: &mut Evaluation, entries: &[Entry]) -> Result<Vec<Word>> {
        let mut items = Vec::new();
        for entry in entries {
            let value = self.entry(within, entry)?;
            items.extend(list::values(&value).map(|text| Word::new(text, entry.place)));
        }
        Ok(items)
    }

    pub(super) fn entry(&self, within: &mut Evaluation, entry: &Entry) -> Result<Value> {
        let outer = std::mem::replace(&mut within.written_in, entry.directory);
        let value = within.text(&entry.value);
        within.written_in = outer;
        value.map_err(|error| self.at(error, entry.place))
    }

    /// The items of a target's own property.
    pub(super) fn own_items(&self, scope: Scope, id: TargetId, name: &str) -> Result<Vec<Word>> {
        self.items(&mut self.evaluation(scope), self.model[id].properties.entries(name))
    }
}

impl Targets for Generator<'_> {
    fn cx(&self) -> &Interpreter {
        self.cx
    }

    fn expressions(&self) -> &Expressions {
        &self.expressions
    }

    fn build_type(&self, directory: DirectoryId) -> Value {
        Generator::build_type(self, directory)
    }

    fn has_one_build_type(&self) -> bool {
        self.only_build_type.is_some()
    }

    fn artifact(&self, id: TargetId) -> Result<Rc<Artifact>> {
        Generator::artifact(self, id)
    }

    fn objects_of(&self, id: TargetId, sources: Option<&[Value]>) -> Result<Vec<Value>> {
        sources.map_or_else(|| self.objects(id), |sources| self.objects_of_sources(id, sources))
    }

    fn object_folder(&self, id: TargetId) -> Value {
        Generator::object_folder(self, id)
    }

    fn known_linker_language(&self, id: TargetId) -> Value {
        let known = self.linker_languages.borrow().get(&id).cloned();
        self.has_guessed_language.set(self.has_guessed_language.get() || known.is_none());
        known.unwrap_or_default()
    }

    fn property(&self, within: &mut Evaluation, id: TargetId, name: &Value) -> Result<Value> {
        self.whole_property(within, id, name)
    }

    fn has_feature(&self, id: TargetId, feature: &Value) -> Result<bool> {
        self.is_feature_available(id, feature)
    }

    fn is_source(&self, directory: DirectoryId, name: &Value) -> bool {
        let path = self.cx.source_path(directory, name);
        let lists_it = |id: &TargetId| {
            let listed = self.model[*id].properties.get("SOURCES").unwrap_or_default();
            let base = &self.cx.directory(directory).source_dir;
            list::items(&listed).any(|item| crate::paths::absolute(&item, base) == path)
        };
        self.cx.source_file(directory, name).is_some()
            || self.model.folder(directory).targets.iter().any(lists_it)
    }
}
