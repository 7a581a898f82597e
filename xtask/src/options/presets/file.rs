//! Reading `CMakePresets.json` and the files that it includes.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use super::Presets;
use super::macros::Scope;
use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

const MOST_FILES: usize = 256;

/// Keys of a preset that only steer IDEs and what CMake prints.
const PASSED_OVER: &[&str] = &[
    "$comment",
    "vendor",
    "description",
    "architecture",
    "toolset",
    "cmakeExecutable",
    "graphviz",
    "warnings",
    "errors",
    "debug",
    "trace",
];
const READ: &[&str] = &[
    "name",
    "hidden",
    "inherits",
    "displayName",
    "condition",
    "generator",
    "binaryDir",
    "installDir",
    "toolchainFile",
    "cacheVariables",
    "environment",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    version: u32,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    configure_presets: Vec<Declared>,
}

/// A preset as it is written.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Declared {
    pub name: String,
    pub hidden: bool,
    pub inherits: Option<Names>,
    pub display_name: Option<String>,
    pub generator: Option<String>,
    pub binary_dir: Option<String>,
    pub install_dir: Option<String>,
    pub toolchain_file: Option<String>,
    pub cache_variables: BTreeMap<String, Option<CacheValue>>,
    pub environment: BTreeMap<String, Option<String>>,
    /// Holds `condition`, where `null` differs from none.
    #[serde(flatten)]
    pub rest: BTreeMap<String, Value>,
    #[serde(skip)]
    pub file: Utf8PathBuf,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected the name of a preset, or a list of names")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a string, true, false, null or an object with a `value`")]
pub enum CacheValue {
    Bool(bool),
    Text(String),
    Typed { value: Box<CacheValue> },
}

impl CacheValue {
    pub fn text(&self) -> &str {
        match self {
            CacheValue::Bool(true) => "TRUE",
            CacheValue::Bool(false) => "FALSE",
            CacheValue::Text(text) => text,
            CacheValue::Typed { value } => value.text(),
        }
    }
}

impl Declared {
    pub fn parents(&self) -> &[String] {
        match &self.inherits {
            Some(Names::One(name)) => std::slice::from_ref(name),
            Some(Names::Many(names)) => names,
            None => &[],
        }
    }

    pub fn error(&self, problem: &str) -> Error {
        Error::new(format!("the preset `{}` in {} {problem}", self.name, self.file))
    }
}

impl Presets {
    /// Adds the presets of a file and of those it includes, each file once.
    pub(super) fn add(&mut self, path: &Utf8Path, seen: &mut BTreeSet<Utf8PathBuf>) -> Result<()> {
        if !seen.insert(self.host.resolve(path).unwrap_or_else(|| path.to_owned())) {
            return Ok(());
        }
        if seen.len() > MOST_FILES {
            return Err(Error::new(format!("the presets include more than {MOST_FILES} files")));
        }
        let source = SourceFile::read(&self.host, path).map_err(Error::new)?;
        let file: File = serde_json::from_str(&source.text).map_err(|error| {
            let lines = source.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            Error::new(error.to_string()).at(&Place::new(&source, at..at + 1))
        })?;
        for mut preset in file.configure_presets {
            preset.file = path.to_owned();
            let known = || READ.iter().chain(PASSED_OVER).copied();
            if let Some(key) = preset.rest.keys().find(|key| !known().any(|known| known == *key)) {
                return Err(preset
                    .error(&format!("has an unknown key `{key}`"))
                    .suggest(key, known()));
            }
            if preset.name.is_empty() {
                return Err(Error::new(format!("a preset in {path} has no name")));
            }
            if let Some(twin) = self.find(&preset.name) {
                return Err(preset.error(&format!("is also defined in {}", twin.file)));
            }
            // From this version on, the macro means the file that it is written in.
            if file.version >= 12 {
                let Declared { binary_dir, install_dir, toolchain_file, environment, .. } =
                    &mut preset;
                let folder = source.folder().as_str().replace('$', "${dollar}");
                let fill = |text: &str| text.replace("${fileDir}", &folder);
                let texts = [binary_dir, install_dir, toolchain_file].into_iter();
                texts.chain(environment.values_mut()).flatten().for_each(|text| *text = fill(text));
                let values = preset.cache_variables.values_mut().flatten();
                values.for_each(|value| *value = CacheValue::Text(fill(value.text())));
            }
            self.declared.push(preset);
        }
        for include in file.include {
            let holder = Declared { file: path.to_owned(), ..Declared::default() };
            let include = Scope::new(self, &holder).expand(&include)?;
            self.add(&source.folder().join(include), seen)?;
        }
        Ok(())
    }
}
