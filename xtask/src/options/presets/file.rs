//! One file of presets, as it is written.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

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
pub struct File {
    version: u32,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub configure_presets: Vec<Declared>,
}

/// A preset as it is written.
#[derive(Default, Deserialize)]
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
    /// Outside its condition.
    #[serde(skip)]
    pub mentions_vendor: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected the name of a preset, or a list of names")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
#[serde(from = "WrittenValue")]
pub struct CacheValue(pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, true, false, null or an object with a `value`")]
enum WrittenValue {
    Bool(bool),
    Text(String),
    Typed { value: CacheValue },
}

impl From<WrittenValue> for CacheValue {
    fn from(written: WrittenValue) -> CacheValue {
        match written {
            WrittenValue::Bool(flag) => CacheValue(flag.to_string().to_uppercase()),
            WrittenValue::Text(text) => CacheValue(text),
            WrittenValue::Typed { value } => value,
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

impl File {
    pub fn read(host: &Host, path: &Utf8Path) -> Result<File> {
        let source = SourceFile::read(host, path).map_err(Error::new)?;
        let mut file: File = serde_json::from_str(&source.text).map_err(|error| {
            let lines = source.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            Error::new(error.to_string()).at(&Place::new(&source, at..at + 1))
        })?;
        let folder = source.folder().as_str().replace('$', "${dollar}");
        for preset in &mut file.configure_presets {
            preset.file = path.to_owned();
            let known = || READ.iter().chain(PASSED_OVER).copied();
            if let Some(key) = preset.rest.keys().find(|key| !known().any(|known| known == *key)) {
                let error = preset.error(&format!("has an unknown key `{key}`"));
                return Err(error.suggest(key, known()));
            }
            if preset.name.is_empty() {
                return Err(Error::new(format!("a preset in {path} has no name")));
            }
            let Declared { binary_dir, install_dir, toolchain_file, environment, .. } = preset;
            let fields = [binary_dir, install_dir, toolchain_file].into_iter();
            let values = preset.cache_variables.values_mut().flatten().map(|value| &mut value.0);
            for text in fields.chain(environment.values_mut()).flatten().chain(values) {
                preset.mentions_vendor |= text.contains("$vendor{");
                // From this version on, the macro means the file that it is written in.
                if file.version >= 12 {
                    *text = text.replace("${fileDir}", &folder);
                }
            }
        }
        Ok(file)
    }
}
