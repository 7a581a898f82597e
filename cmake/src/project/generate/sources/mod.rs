//! The sources of a target, their languages, and the objects made of them.

mod objects;
mod unity;

use std::collections::BTreeSet;
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

pub use self::objects::Unit;
use super::Generator;
use super::memo::Memo;
use super::shell::Word;
use super::usage::Requirement;
use crate::project::commands::with_implied_suffixes;
use crate::project::genex::Usage;
use crate::project::model::{Model, TargetId, TargetKind, Traced};
use crate::{DirectoryId, Error, Place, PolicyState, Result, Value, list, numbers, paths};

pub struct Known {
    listed: Memo<Sources>,
    units: Memo<[Unit]>,
    languages: Memo<[Value]>,
}

impl Known {
    pub fn new(model: &Model) -> Known {
        let subject = "the list of sources";
        let (listed, units) = (Memo::new(model, subject), Memo::new(model, subject));
        Known { listed, units, languages: Memo::new(model, subject) }
    }
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<Source>,
    /// The objects that it takes from elsewhere.
    pub objects: Vec<Value>,
    /// The targets that its list of sources needs built, such as the makers of those objects.
    pub needed: Vec<TargetId>,
    /// Those of its files, also of one that is not compiled.
    languages: BTreeSet<Value>,
}

#[derive(Clone)]
pub struct Source {
    pub path: Value,
    /// Empty for a file that is not compiled.
    pub language: Value,
    pub place: Place,
}

impl<'a> Generator<'a> {
    pub fn sources(&self, id: TargetId) -> Result<Rc<Sources>> {
        self.sources.listed.get(self.model, id, || self.list_sources(id))
    }

    pub(super) fn source_properties(&self, id: TargetId, path: &[u8]) -> Option<&'a Traced> {
        Some(&self.cx.source_file(self.model[id].directory, path)?.properties)
    }

    fn list_sources(&self, id: TargetId) -> Result<Sources> {
        let (target, mut within) = (&self.model[id], self.evaluation(self.scope(id)));
        let mut names = self.required_with_repeats(&mut within, id, Requirement::Sources)?;
        let mut sources =
            Sources { needed: std::mem::take(&mut within.needed), ..Sources::default() };
        if target.compiles() {
            for item in self.direct_libraries(id, Usage::Link)?.iter() {
                let Some(used) = item.target else { continue };
                if self.model[used].kind == TargetKind::Object && target.kind != TargetKind::Object
                {
                    names.extend(self.objects(used)?.iter().map(|it| Word::new(it, item.place)));
                    sources.needed.push(used);
                }
            }
        }
        let mut made = FxHashSet::default();
        for used in sources.needed.iter().filter(|used| **used != id) {
            made.extend(self.objects(*used)?);
        }
        let mut seen = FxHashSet::default();
        for set in &target.file_sets {
            for header in
                self.items(&mut within, target.properties.entries(set.files_property()))?
            {
                let path = self.locate(id, &header)?;
                if seen.insert(path.clone()) {
                    let own = self.source_properties(id, &path);
                    sources.languages.extend(own.and_then(|it| it.filled("LANGUAGE")));
                    sources.files.push(Source {
                        path,
                        language: Value::EMPTY,
                        place: header.place,
                    });
                }
            }
        }
        let commands = self.folder_commands(target.directory)?;
        let mut last_suffix = (Value::EMPTY, Value::EMPTY);
        for name in names {
            let is_made = made.contains(&name.text);
            let path = if is_made { name.text.clone() } else { self.locate(id, &name)? };
            if !seen.insert(path.clone()) {
                continue;
            }
            let properties = self.source_properties(id, &path);
            let is_on = |name| properties.is_some_and(|it| it.is_on(name));
            let suffix = &path[path.rfind_byte(b'.').unwrap_or(0)..];
            if last_suffix.0[..] != *suffix {
                let language = self.cx.language_of_suffix(target.directory, suffix);
                last_suffix = (suffix.into(), language.unwrap_or_default());
            }
            let own = properties.and_then(|it| it.filled("LANGUAGE"));
            let mut language = own.unwrap_or_else(|| last_suffix.1.clone());
            if !sources.languages.contains(&language) {
                sources.languages.insert(language.clone());
            }
            let is_object = is_on("EXTERNAL_OBJECT") || matches!(suffix, b".o" | b".obj" | b".lo");
            if !target.compiles() || is_on("HEADER_FILE_ONLY") || commands.is_main_dependency(&path)
            {
                language = Value::EMPTY;
            } else if is_object {
                sources.objects.push(path.clone());
                language = Value::EMPTY;
            }
            sources.files.push(Source { path, language, place: name.place });
        }
        Ok(sources)
    }

    /// The path of a source that exists, or that the build makes.
    fn locate(&self, id: TargetId, name: &Word) -> Result<Value> {
        let directory = self.model[id].directory;
        if let Some(path) = self.find_source(directory, &name.text)? {
            return Ok(path);
        }
        if self.cx.directory(directory).policies.get(115) != PolicyState::New {
            for longer in with_implied_suffixes(&name.text) {
                if let Some(path) = self.find_source(directory, &longer)? {
                    return Ok(path);
                }
            }
        }
        let path = self.cx.source_path(directory, &name.text);
        self.cx.consult(path.path());
        let error =
            Error::new(format!("the source {path} of `{}` does not exist", self.model[id].name));
        Err(self.at(
            error.help("if the build makes it, name it as the OUTPUT of a custom command"),
            name.place,
        ))
    }

    pub(super) fn find_source(&self, directory: DirectoryId, name: &[u8]) -> Result<Option<Value>> {
        let (folders, file) = (self.cx.directory(directory), self.cx.source_file(directory, name));
        let is_marked = file.is_some_and(|file| file.properties.is_on("GENERATED"));
        let known = file.and_then(|file| file.path.clone());
        if is_marked {
            return Ok(Some(known.unwrap_or_else(|| paths::absolute(name, &folders.binary_dir))));
        }
        for folder in [&folders.source_dir, &folders.binary_dir] {
            let path = known.clone().unwrap_or_else(|| paths::absolute(name, folder));
            let is_made =
                self.model.generated.contains(&path) || self.generated_files.contains(&path);
            if is_made || self.disk.exists(&path) || self.folder_commands(directory)?.makes(&path) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The languages of the objects in its file, sorted.
    pub fn languages(&self, id: TargetId) -> Result<Vec<Value>> {
        Ok(self.shared_languages(id)?.to_vec())
    }

    fn shared_languages(&self, id: TargetId) -> Result<Rc<[Value]>> {
        self.sources.languages.get(self.model, id, || {
            if self.model[id].is_imported() {
                let listed = self.imported(id, "IMPORTED_LINK_INTERFACE_LANGUAGES");
                return Ok(list::split(&listed.unwrap_or_default()));
            }
            if !self.model[id].compiles() {
                return Ok(Vec::new());
            }
            let sources = self.sources(id)?;
            let mut languages = sources.languages.clone();
            for maker in sources.needed.iter().filter(|it| **it != id) {
                if self.objects(*maker)?.first().is_some_and(|it| sources.objects.contains(it)) {
                    languages.extend(self.languages(*maker)?);
                }
            }
            Ok(languages.into_iter().filter(|language| !language.is_empty()).collect())
        })
    }

    /// The languages that its static libraries bring.
    fn languages_of_libraries(&self, id: TargetId) -> Result<BTreeSet<Value>> {
        let mut languages = BTreeSet::new();
        for used in self.used_targets(id, Usage::Link)?.iter().filter(|it| **it != id) {
            if self.model[*used].kind == TargetKind::Static {
                for language in self.shared_languages(*used)?.iter() {
                    if !languages.contains(language) {
                        languages.insert(language.clone());
                    }
                }
            }
        }
        Ok(languages)
    }

    /// The languages of all that goes into its link.
    pub(super) fn linked_languages(&self, id: TargetId) -> Result<BTreeSet<Value>> {
        let mut languages = self.languages_of_libraries(id)?;
        languages.extend(self.languages(id)?);
        Ok(languages)
    }

    /// Empty if nothing tells.
    pub fn linker_language(&self, id: TargetId) -> Result<Value> {
        if let Some(known) = self.linker_languages.borrow().get(&id) {
            return Ok(known.clone());
        }
        let target = &self.model[id];
        let language = match target.properties.filled("LINKER_LANGUAGE") {
            _ if target.properties.is_on("HAS_CXX") => "CXX".into(),
            Some(language) => language,
            None => self.preferred_language(id)?,
        };
        self.linker_languages.borrow_mut().insert(id, language.clone());
        Ok(language)
    }

    fn preferred_language(&self, id: TargetId) -> Result<Value> {
        let (target, mut languages) = (&self.model[id], self.languages(id)?);
        let setting = |language: &Value, end: &str| {
            self.variable(target.directory, format!("CMAKE_{language}_LINKER_PREFERENCE{end}"))
        };
        // Every language has the same archiver.
        if target.kind.is_linked() || languages.is_empty() {
            let brought = self.languages_of_libraries(id)?.into_iter();
            languages.extend(brought.filter(|it| crate::value::is_on(&setting(it, "_PROPAGATES"))));
        }
        let preference =
            |language: &Value| numbers::leading_integer(&setting(language, "")).map(|it| it.0);
        Ok(languages.into_iter().max_by_key(preference).unwrap_or_default())
    }
}
