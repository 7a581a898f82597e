//! The configure presets of `CMakePresets.json` and `CMakeUserPresets.json`.

mod file;
mod macros;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use camino::Utf8PathBuf;
use offconf_probes::Host;

use self::file::Declared;
use self::macros::Scope;
use crate::error::{Error, Result};
use crate::lexical;

const FILES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];
/// The limit on presets that inherit from each other, and on variables that use each other.
const MOST_NESTED: usize = 64;

pub struct Presets {
    host: Host,
    source: Utf8PathBuf,
    declared: Vec<Declared>,
}

/// A preset with all that it inherits, and no macros left.
#[derive(Clone)]
pub struct Preset {
    pub name: String,
    pub generator: Option<String>,
    pub build: Option<Utf8PathBuf>,
    pub variables: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
}

/// A request's `Debug` text is stored, so the environment goes in as a digest.
impl fmt::Debug for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let environment = blake3::hash(format!("{:?}", self.environment).as_bytes());
        write!(f, "{} {:?} {environment}", self.name, self.variables)
    }
}

impl Presets {
    pub fn read(host: Host, source: Utf8PathBuf) -> Result<Presets> {
        let paths = FILES.iter().map(|name| source.join(name));
        let paths: Vec<_> = paths.filter(|path| host.metadata(path).is_some()).collect();
        if paths.is_empty() {
            return Err(Error::new(format!("there is no {} in {source}", FILES[1])));
        }
        let (mut presets, mut seen) =
            (Presets { host, source, declared: Vec::new() }, BTreeSet::new());
        paths.iter().try_for_each(|path| presets.add(path, &mut seen))?;
        Ok(presets)
    }

    pub fn get(&self, name: &str) -> Result<Preset> {
        let Some(declared) = self.find(name) else {
            let shown = self.declared.iter().filter(|preset| !preset.hidden);
            let error = Error::usage(format!("there is no configure preset `{name}`"));
            return Err(error.suggest(name, shown.map(|preset| preset.name.as_str())));
        };
        if declared.hidden {
            return Err(declared.error("is hidden: it is only there to inherit from"));
        }
        let preset = self.inherit(declared)?;
        if !self.is_enabled(&preset)? {
            return Err(preset.error("is disabled here by its condition"));
        }
        let mut scope = Scope::new(self, &preset);
        let mut variables = BTreeMap::new();
        for (name, value) in &preset.cache_variables {
            if let Some(value) = value {
                variables.insert(name.clone(), scope.expand(value.text())?);
            }
        }
        let fields = [
            ("CMAKE_INSTALL_PREFIX", &preset.install_dir),
            ("CMAKE_TOOLCHAIN_FILE", &preset.toolchain_file),
        ];
        for (name, value) in fields {
            if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
                variables.insert(name.to_owned(), scope.expand(value)?);
            }
        }
        let mut environment = BTreeMap::new();
        for (name, text) in &preset.environment {
            if let Some(text) = text {
                environment.insert(name.clone(), scope.own_variable(name, text)?);
            }
        }
        let build = preset.binary_dir.as_ref().map(|text| scope.expand(text)).transpose()?;
        let build = build.map(|folder| lexical::tidy(&self.source.join(folder)));
        Ok(Preset {
            name: name.to_owned(),
            generator: preset.generator.clone(),
            build,
            variables,
            environment,
        })
    }

    /// The presets that can be used here, one to a line.
    pub fn list(&self) -> Result<String> {
        let mut text = String::from("Available configure presets:\n\n");
        for declared in self.declared.iter().filter(|preset| !preset.hidden) {
            if self.is_enabled(&self.inherit(declared)?)? {
                let title = declared.display_name.as_ref().map(|title| format!(" - {title}"));
                let _ = writeln!(text, "  \"{}\"{}", declared.name, title.unwrap_or_default());
            }
        }
        Ok(text)
    }

    fn find(&self, name: &str) -> Option<&Declared> {
        self.declared.iter().find(|preset| preset.name == name)
    }

    fn is_enabled(&self, preset: &Declared) -> Result<bool> {
        let condition = preset.rest.get("condition");
        condition.map_or(Ok(true), |condition| Scope::new(self, preset).holds(condition))
    }

    fn inherit(&self, preset: &Declared) -> Result<Declared> {
        self.merge(preset, &mut BTreeMap::new())
    }

    /// A preset's own fields win, then those of its first parent. `merged` holds the ancestors seen
    /// so far, and `None` for those on the way here.
    fn merge(
        &self,
        own: &Declared,
        merged: &mut BTreeMap<String, Option<Declared>>,
    ) -> Result<Declared> {
        match merged.get(&own.name) {
            Some(Some(done)) => return Ok(done.clone()),
            Some(None) => return Err(own.error("inherits from itself")),
            None if merged.values().filter(|done| done.is_none()).count() == MOST_NESTED => {
                return Err(own.error(&format!("is more than {MOST_NESTED} presets deep")));
            }
            None => merged.insert(own.name.clone(), None),
        };
        let mut preset = own.clone();
        for name in own.parents() {
            let missing = || {
                let error = own.error(&format!("inherits from `{name}`, which does not exist"));
                error.suggest(name, self.declared.iter().map(|preset| preset.name.as_str()))
            };
            let mut parent = self.merge(self.find(name).ok_or_else(missing)?, merged)?;
            parent.rest.retain(|_, value| !value.is_null());
            preset = Declared {
                generator: preset.generator.or(parent.generator),
                binary_dir: preset.binary_dir.or(parent.binary_dir),
                install_dir: preset.install_dir.or(parent.install_dir),
                toolchain_file: preset.toolchain_file.or(parent.toolchain_file),
                cache_variables: parent
                    .cache_variables
                    .into_iter()
                    .chain(preset.cache_variables)
                    .collect(),
                environment: parent.environment.into_iter().chain(preset.environment).collect(),
                rest: parent.rest.into_iter().chain(preset.rest).collect(),
                ..preset
            };
        }
        merged.insert(own.name.clone(), Some(preset.clone()));
        Ok(preset)
    }
}
