//! The configure presets of `CMakePresets.json` and `CMakeUserPresets.json`.

mod file;
mod lineage;
mod macros;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use offconf_probes::Host;

use self::file::{CacheValue, Declared, File};
use self::lineage::Lineage;
use self::macros::Scope;
use crate::error::{Error, Result};
use crate::lexical;

const FILES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];
const MOST_FILES: usize = 256;

pub struct Presets {
    host: Host,
    source: Utf8PathBuf,
    declared: IndexMap<String, Declared>,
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
            (Presets { host, source, declared: IndexMap::new() }, BTreeSet::new());
        paths.iter().try_for_each(|path| presets.add(path, &mut seen))?;
        Ok(presets)
    }

    pub fn get(&self, name: &str) -> Result<Preset> {
        let Some(declared) = self.declared.get(name) else {
            let error = Error::usage(format!("there is no configure preset `{name}`"));
            return Err(error.suggest(name, self.shown().map(|preset| preset.name.as_str())));
        };
        if declared.hidden {
            return Err(declared.error("is hidden: it is only there to inherit from"));
        }
        let lineage = Lineage::of(declared, &self.declared)?;
        let scope = &mut Scope::new(&self.host, &self.source, &lineage.presets);
        if !scope.holds(lineage.condition)? {
            return Err(declared.error("is disabled here by its condition"));
        }
        self.expand(&lineage.presets, scope)
    }

    /// The presets that can be used here, one to a line.
    pub fn list(&self) -> Result<String> {
        let mut text = String::from("Available configure presets:\n\n");
        for declared in self.shown() {
            let Lineage { presets, condition, .. } = Lineage::of(declared, &self.declared)?;
            let scope = &mut Scope::new(&self.host, &self.source, &presets);
            let mut is_usable = scope.holds(condition);
            if matches!(is_usable, Ok(true)) && presets.iter().any(|it| it.mentions_vendor) {
                is_usable = self.expand(&presets, scope).map(|_| true);
            }
            if !scope.is_foreign && is_usable? {
                let title = declared.display_name.as_ref().map(|title| format!(" - {title}"));
                let _ = writeln!(text, "  \"{}\"{}", declared.name, title.unwrap_or_default());
            }
        }
        Ok(text)
    }

    fn shown(&self) -> impl Iterator<Item = &Declared> {
        self.declared.values().filter(|preset| !preset.hidden)
    }

    /// Adds the presets of a file and of those it includes, each file once.
    fn add(&mut self, path: &Utf8Path, seen: &mut BTreeSet<Utf8PathBuf>) -> Result<()> {
        if !seen.insert(self.host.resolve(path).unwrap_or_else(|| path.to_owned())) {
            return Ok(());
        }
        if seen.len() > MOST_FILES {
            return Err(Error::new(format!("the presets include more than {MOST_FILES} files")));
        }
        let file = File::read(&self.host, path)?;
        for preset in file.configure_presets {
            if let Some(twin) = self.declared.get(&preset.name) {
                return Err(preset.error(&format!("is also defined in {}", twin.file)));
            }
            self.declared.insert(preset.name.clone(), preset);
        }
        for include in file.include {
            let holder = Declared { file: path.to_owned(), ..Declared::default() };
            let include = Scope::new(&self.host, &self.source, &[&holder]).expand(&include)?;
            self.add(&path.parent().unwrap_or(path).join(include), seen)?;
        }
        Ok(())
    }

    fn expand(&self, lineage: &[&Declared], scope: &mut Scope) -> Result<Preset> {
        let (mut cache, mut own_variables) = (BTreeMap::new(), BTreeMap::new());
        for preset in lineage.iter().rev() {
            cache.extend(&preset.cache_variables);
            own_variables.extend(&preset.environment);
        }
        let mut variables = BTreeMap::new();
        for (name, value) in cache {
            if let Some(CacheValue(text)) = value {
                variables.insert(name.clone(), scope.expand(text)?);
            }
        }
        let fields = [
            ("CMAKE_INSTALL_PREFIX", scope.field(|it| it.install_dir.as_ref())),
            ("CMAKE_TOOLCHAIN_FILE", scope.field(|it| it.toolchain_file.as_ref())),
        ];
        for (name, value) in fields {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                variables.insert(name.to_owned(), scope.expand(value)?);
            }
        }
        let mut environment = BTreeMap::new();
        for (name, text) in own_variables {
            if let Some(text) = text {
                environment.insert(name.clone(), scope.own_variable(name, text)?);
            }
        }
        let build = scope.field(|it| it.binary_dir.as_ref()).map(|text| scope.expand(text));
        Ok(Preset {
            name: lineage[0].name.clone(),
            generator: scope.field(|it| it.generator.clone()),
            build: build.transpose()?.map(|folder| lexical::tidy(&self.source.join(folder))),
            variables,
            environment,
        })
    }
}
