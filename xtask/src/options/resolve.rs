//! From a request to the values in force: a choice, else the toolchain file, else a variable, else
//! the default.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use globset::Glob;
use offconf_probes::Host;

use super::catalogue::{Catalogue, Entry};
use super::choices::{Choice, Inherited};
use super::edits::Edit;
use super::key::Syntax;
use super::opt::{BUILD_TYPE, TOOLCHAIN};
use super::value::Written;
use super::{Choices, Declarations, Options, Origin, Request, Setting, foreign, translate};
use crate::cmake;
use crate::error::{Error, Result};
use crate::lexical;
use crate::place::Place;

/// A name and a value, wherever they were written.
pub(super) struct Definition {
    pub name: String,
    pub value: String,
    pub origin: Origin,
    /// Where relative paths start.
    pub base: Utf8PathBuf,
    pub place: Option<Place>,
}

pub(super) struct Resolver<'a> {
    pub project: &'a Host,
    pub machine: &'a Host,
    pub declared: &'a Declarations,
    pub build: &'a Utf8Path,
    pub catalogue: &'a Catalogue,
    pub choices: &'a mut Choices,
    /// The variables that scripts looked at. These may be defined without being options.
    pub read: BTreeSet<String>,
    pub without_effect: BTreeSet<String>,
    pub notes: Vec<String>,
    pub problems: Error,
    here: Utf8PathBuf,
    unknown: Vec<Definition>,
}

/// The same as [`resolve`] for the CMake project in `folder`. It declares no options to us, and no
/// variable is read here: the project itself runs the toolchain file, and takes its compilers and
/// flags.
pub fn resolve_for_cmake(
    project: &Host,
    request: &Request,
    choices: &mut Choices,
    folder: &Utf8Path,
) -> Result<Options> {
    let declared = Declarations { folder: folder.to_owned(), ..Declarations::default() };
    resolve(project, &Host::new(Default::default()), request, choices, &declared)
}

/// Adds the request to `choices` and gives the values then in force. `project` takes the files
/// read, and `machine` the variables.
pub fn resolve(
    project: &Host,
    machine: &Host,
    request: &Request,
    choices: &mut Choices,
    declared: &Declarations,
) -> Result<Options> {
    let here = camino::absolute_utf8(".").unwrap_or_else(|_| declared.folder.clone());
    let build = &lexical::tidy(&here.join(request.build_folder(project)?));
    let mut resolver = Resolver {
        project,
        machine,
        declared,
        build,
        catalogue: &Catalogue::new(declared)?,
        choices,
        read: BTreeSet::new(),
        without_effect: BTreeSet::new(),
        notes: Vec::new(),
        problems: Error::default(),
        here,
        unknown: Vec::new(),
    };
    resolver.take(request);
    let settings = resolver.settings();
    resolver.finish(settings)
}

impl Definition {
    /// How a message names it.
    fn shown(&self) -> String {
        let value = self.value.replace('\n', "\\n");
        match &self.origin {
            Origin::Flag(flag) => format!("{flag} {value}"),
            Origin::Define(name) => format!("-D{name}={value}"),
            Origin::Preset(_) => format!("{}={value} in {}", self.name, self.origin),
            _ => format!("{}={value}", self.name),
        }
    }

    pub fn locate(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    /// Hands the value to `read`, and puts any error where it was written.
    pub fn read<T>(&self, host: &Host, read: impl FnOnce(&Written) -> Result<T>) -> Result<T> {
        let written = Written { text: &self.value, shown: &self.shown(), base: &self.base, host };
        read(&written).map_err(|error| self.locate(error))
    }
}

impl Resolver<'_> {
    fn take(&mut self, request: &Request) {
        if let Some(preset) = &request.preset {
            for (name, value) in &preset.variables {
                let origin = Origin::Preset(preset.name.clone());
                let base = self.declared.folder.clone();
                self.choose(Definition { base, ..self.typed(name, value, origin) });
            }
        }
        for edit in &request.edits.0 {
            let done = match edit {
                Edit::Define(text) => self.define(text),
                Edit::Undefine(glob) => self.undefine(glob),
                Edit::Script(path) => {
                    let script = self.typed("-C", path, Origin::Flag("-C".to_owned()));
                    let path = script.read(self.project, |path| {
                        path.normalise(&Entry::built_in(&TOOLCHAIN.spec))
                    });
                    path.and_then(|path| self.run_cache_script(path.as_ref()))
                }
            };
            self.problems.keep(done);
        }
        for (flag, option, value) in request.flags() {
            self.choose(self.typed(option, &value, Origin::Flag(flag.to_owned())));
        }
    }

    fn typed(&self, name: &str, value: &str, origin: Origin) -> Definition {
        Definition {
            name: name.into(),
            value: value.into(),
            origin,
            base: self.here.clone(),
            place: None,
        }
    }

    /// `-D NAME[:TYPE]=value`. The table knows the type.
    fn define(&mut self, text: &str) -> Result<()> {
        let Some((name, value)) = text.split_once('=') else {
            return Err(Error::usage(format!("-D{text} has no value")).help("write -DNAME=VALUE"));
        };
        let name = name.split(':').next().unwrap_or(name).trim();
        // CMake drops single quotes around a whole value, and recipes rely on that.
        let inner = value.strip_prefix('\'').and_then(|value| value.strip_suffix('\''));
        let is_cmakes = name.starts_with(char::is_uppercase);
        let value = inner.filter(|inner| is_cmakes && !inner.contains('\'')).unwrap_or(value);
        self.choose(self.typed(name, value, Origin::Define(name.to_owned())));
        Ok(())
    }

    fn undefine(&mut self, pattern: &str) -> Result<()> {
        let glob = Glob::new(pattern).map_err(|error| Error::usage(format!("-U: {error}")))?;
        let glob = glob.compile_matcher();
        let is_known = self.spellings().any(|name| name == pattern)
            || self.choices.values.contains_key(pattern)
            || self.choices.script_values.contains_key(pattern)
            || foreign::is_without_effect(pattern);
        if !is_known && !pattern.contains(['*', '?', '[', '{']) && self.is_misspelt(pattern) {
            return Err(self
                .suggest(Error::usage(format!("-U{pattern}: there is no such option")), pattern));
        }
        self.forget(|name| glob.is_match(name));
        Ok(())
    }

    pub fn forget(&mut self, matches: impl Fn(&str) -> bool) {
        let entries = &self.catalogue.entries;
        let names_option = |name: &str| {
            matches(name)
                || entries.get(name).is_some_and(|entry| entry.spellings(name).any(&matches))
        };
        self.choices
            .values
            .retain(|name, choice| !names_option(name) && !matches(&choice.spelling));
        self.choices.inherited.retain(|name, _| !names_option(name));
        self.choices.script_values.retain(|name, _| !matches(name));
        self.unknown.retain(|definition| !matches(&definition.name));
    }

    /// Records what the user asked for.
    pub fn choose(&mut self, definition: Definition) {
        match self.interpret(&definition, &self.choices.values) {
            Err(error) => self.problems.add(error),
            Ok(Some(chosen)) => {
                if chosen.is_empty() {
                    self.without_effect.insert(definition.name);
                }
                self.choices.values.extend(chosen);
            }
            Ok(None) => {
                self.choices
                    .script_values
                    .insert(definition.name.clone(), definition.value.clone());
                self.unknown.push(definition);
            }
        }
    }

    /// The options that a definition sets on top of `before`, or `None` if its name is no option.
    pub fn interpret(
        &self,
        definition: &Definition,
        before: &BTreeMap<String, Choice>,
    ) -> Result<Option<Vec<(String, Choice)>>> {
        let Definition { name: spelling, origin, .. } = definition;
        let named = self.catalogue.named(spelling);
        let rule = translate::rule(spelling);
        if named.is_empty() && rule.is_none() {
            return Ok(None);
        }
        let values = definition.read(self.project, |written| {
            let archs = before.get("arch").map_or("", |choice| &choice.value);
            let translated = rule.map(|rule| rule.apply(written, &self.declared.plugins, archs));
            let mut values = translated.transpose()?.unwrap_or_default();
            for (name, entry) in named.iter().filter(|(_, entry)| rule.is_none() || entry.is_own) {
                values.push(((*name).to_owned(), written.normalise(entry)?));
            }
            Ok(values)
        })?;
        let choice = |value| Choice { value, spelling: spelling.clone(), origin: origin.clone() };
        Ok(Some(values.into_iter().map(|(name, value)| (name, choice(value))).collect()))
    }

    fn settings(&mut self) -> BTreeMap<String, Setting> {
        let catalogue = self.catalogue;
        self.locate_toolchain();
        let mut chosen = self.choices.values.clone();
        let toolchain =
            self.setting(TOOLCHAIN.spec.name, &catalogue.entries[TOOLCHAIN.spec.name], &chosen);
        if !toolchain.value.is_empty() {
            let applied = self.run_toolchain_file(toolchain.value.as_ref(), &mut chosen);
            if self.problems.keep(applied).is_none() {
                // The file might have gone on to read them.
                self.unknown.clear();
            }
        }
        let others = catalogue.entries.iter().filter(|(name, _)| *name != TOOLCHAIN.spec.name);
        let settings =
            others.map(|(name, entry)| (name.clone(), self.setting(name, entry, &chosen)));
        settings.chain([(TOOLCHAIN.spec.name.to_owned(), toolchain)]).collect()
    }

    /// CMake also looks for a relative toolchain file in the build and source folders.
    fn locate_toolchain(&mut self) {
        let Some(choice) = self.choices.values.get_mut(TOOLCHAIN.spec.name) else { return };
        let path = Utf8Path::new(&choice.value);
        let Ok(relative) = path.strip_prefix(&self.here) else { return };
        let places =
            [path.to_owned(), self.build.join(relative), self.declared.folder.join(relative)];
        if let Some(found) = places.into_iter().find(|path| self.project.is_file(path)) {
            choice.value = found.into();
        }
    }

    fn setting(&mut self, name: &str, entry: &Entry, chosen: &BTreeMap<String, Choice>) -> Setting {
        if let Some(Choice { value, origin, .. }) = chosen.get(name) {
            // The project may have changed since the choice was made.
            let shown = format!("{name}={value} in the saved options (-U{name} forgets it)");
            let saved =
                Written { text: value, shown: &shown, base: &self.here, host: self.project };
            if entry.is_own || !entry.choices.is_empty() {
                self.problems.keep(saved.normalise(entry));
            }
            return Setting::new(value, origin.clone());
        }
        let inherited = entry.variable.and_then(|variable| self.inherit(name, entry, variable));
        let (value, origin) = (inherited.or_else(|| self.project_default(name, entry)))
            .unwrap_or_else(|| (entry.default.clone(), Origin::Default));
        Setting::new(&value, origin)
    }

    /// The project may name the build type.
    fn project_default(&mut self, name: &str, entry: &Entry) -> Option<(String, Origin)> {
        let text = self.declared.build_type.as_ref().filter(|_| name == BUILD_TYPE.spec.name)?;
        let typed = self.typed(name, &text.value, Origin::Project);
        let definition = Definition { place: text.place.clone(), ..typed };
        let value = definition.read(self.project, |written| written.normalise(entry));
        Some((self.problems.keep(value)?, definition.origin))
    }

    /// The value and origin that a variable gives. As in CMake, a compiler or its flags outlast the
    /// shell that set them, and search paths do not. Unlike there, a new value is taken up.
    fn inherit(&mut self, name: &str, entry: &Entry, variable: &str) -> Option<(String, Origin)> {
        let before = self.choices.inherited.remove(name);
        let Some(text) = self.machine.var(variable) else {
            let lasts = name == TOOLCHAIN.spec.name
                || !matches!(entry.syntax, Syntax::Path | Syntax::Paths | Syntax::Text);
            let is_unset = || self.machine.trail().vars.get(variable) == Some(&None);
            let before = before.filter(|_| lasts && is_unset())?;
            self.choices.inherited.insert(name.to_owned(), before.clone());
            return Some((before.value, Origin::EarlierVariable(variable.to_owned())));
        };
        let origin = Origin::Variable(variable.to_owned());
        let value = match before {
            Some(before) if before.text == text => before.value,
            _ => {
                let definition =
                    self.typed(variable, &list_from_variable(entry, &text), origin.clone());
                self.problems
                    .keep(definition.read(self.project, |written| written.normalise(entry)))?
            }
        };
        self.choices.inherited.insert(name.to_owned(), Inherited { text, value: value.clone() });
        Some((value, origin))
    }

    fn finish(mut self, settings: BTreeMap<String, Setting>) -> Result<Options> {
        for definition in std::mem::take(&mut self.unknown) {
            self.judge_unknown(&definition);
        }
        if !self.without_effect.is_empty() {
            let names: Vec<_> = self.without_effect.into_iter().collect();
            self.notes.push(format!("these have no effect here: {}", names.join(", ")));
        }
        self.problems.or(Options { settings, notes: self.notes })
    }

    /// Deals with a name that is no option. Scripts may have names of their own, short of a slip.
    pub fn judge_unknown(&mut self, definition: &Definition) {
        let Definition { name, value, place, .. } = definition;
        let shown = definition.shown();
        let is_refused = foreign::is_refused(name);
        let mut problems = std::mem::take(&mut self.problems);
        if is_refused && !cmake::is_off(value) {
            let message =
                format!("{shown}: offconf has nothing like it, and it would change the build");
            let help = "leave it out; `offconf options` lists what there is";
            problems.add(definition.locate(Error::usage(message).help(help)));
        } else if self.read.contains(name) {
            // A script gives it a meaning.
        } else if is_refused
            || foreign::is_without_effect(name)
            || place.is_some() && !self.is_misspelt(name)
        {
            self.without_effect.insert(name.clone());
        } else {
            let error = Error::usage(format!("{shown}: there is no such option"));
            problems.add_with(|| definition.locate(self.suggest(error, name)));
        }
        self.problems = problems;
    }

    fn spellings(&self) -> impl Iterator<Item = &str> {
        let translated = translate::RULES.iter().map(|(name, _)| *name);
        self.catalogue.spellings().chain(translated).chain(foreign::names())
    }

    /// Whether a name is so near a known one that it must be a slip.
    pub fn is_misspelt(&self, name: &str) -> bool {
        let most = (name.len() / 5).min(2);
        self.spellings().any(|known| strsim::osa_distance(name, known) <= most)
    }

    fn suggest(&self, error: Error, name: &str) -> Error {
        // A known family with an unknown member, such as `plugin.rocm`, lists the members.
        let family = name.rfind('.').map_or("\0", |dot| &name[..=dot]);
        let members: Vec<_> = self.spellings().filter(|known| known.starts_with(family)).collect();
        if !members.is_empty() {
            return error.help(format!("this project has {}", members.join(", ")));
        }
        error.suggest(name, self.spellings()).help("`offconf options` lists them all")
    }
}

/// Variables split paths with `:`, and options with `;`.
pub(super) fn list_from_variable(entry: &Entry, text: &str) -> String {
    if matches!(entry.syntax, Syntax::Paths) { text.replace(':', ";") } else { text.to_owned() }
}
