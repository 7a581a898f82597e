//! One file of presets, as it is written.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Configure,
    Build,
    Test,
    Package,
    Workflow,
}

impl Kind {
    pub const ALL: [Kind; 5] =
        [Kind::Configure, Kind::Build, Kind::Test, Kind::Package, Kind::Workflow];

    pub fn name(self) -> &'static str {
        ["configure", "build", "test", "package", "workflow"][self as usize]
    }

    /// The keys that such a preset may have beside those that all have.
    fn keys(self) -> impl Iterator<Item = &'static str> {
        let own = match self {
            Kind::Configure => {
                "generator architecture toolset binaryDir installDir toolchainFile cmakeExecutable \
                 cacheVariables graphviz warnings errors debug trace"
            }
            Kind::Build => {
                "configurePreset inheritConfigureEnvironment jobs targets configuration cleanFirst \
                 resolvePackageReferences verbose nativeToolOptions"
            }
            Kind::Test => {
                "configurePreset inheritConfigureEnvironment configuration output filter execution \
                 overwriteConfigurationFile"
            }
            Kind::Package => {
                "configurePreset inheritConfigureEnvironment generators configurations variables \
                 configFile output packageName packageVersion packageDirectory vendorName"
            }
            Kind::Workflow => "steps",
        };
        let shared = "name hidden inherits displayName description condition environment vendor";
        shared.split_whitespace().chain(["$comment"]).chain(own.split_whitespace())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct File {
    version: u32,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    configure_presets: Vec<Declared>,
    #[serde(default)]
    build_presets: Vec<Declared>,
    #[serde(default)]
    test_presets: Vec<Declared>,
    #[serde(default)]
    package_presets: Vec<Declared>,
    #[serde(default)]
    workflow_presets: Vec<Declared>,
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
    pub configure_preset: Option<String>,
    pub inherit_configure_environment: Option<bool>,
    pub steps: Vec<Step>,
    /// What stands for flags of a command line, and `condition`, where `null` differs from none.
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

/// A step of a workflow.
#[derive(Deserialize)]
pub struct Step {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
}

#[derive(Deserialize)]
#[serde(from = "WrittenValue")]
pub struct CacheValue {
    pub text: String,
    /// The entry's type, such as `PATH`.
    pub kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, true, false, null or an object with a `value`")]
enum WrittenValue {
    Bool(bool),
    Text(String),
    Typed {
        value: CacheValue,
        #[serde(rename = "type")]
        kind: Option<String>,
    },
}

impl From<WrittenValue> for CacheValue {
    fn from(written: WrittenValue) -> CacheValue {
        match written {
            WrittenValue::Bool(flag) => {
                CacheValue { text: flag.to_string().to_uppercase(), kind: Some("BOOL".to_owned()) }
            }
            WrittenValue::Text(text) => CacheValue { text, kind: None },
            WrittenValue::Typed { value, kind } => CacheValue { kind, ..value },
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

    fn check(&self, kind: Kind) -> Result<()> {
        if let Some(key) = self.rest.keys().find(|key| !kind.keys().any(|known| known == *key)) {
            let error = self.error(&format!("has an unknown key `{key}`"));
            return Err(error.suggest(key, kind.keys()));
        }
        if self.name.is_empty() {
            return Err(Error::new(format!("a preset in {} has no name", self.file)));
        }
        Ok(())
    }

    /// Notes `$vendor{}`, and puts `own_folder` in the place of `${fileDir}`.
    fn prepare_macros(&mut self, own_folder: Option<&str>) {
        let Declared { binary_dir, install_dir, toolchain_file, environment, .. } = self;
        let fields = [binary_dir, install_dir, toolchain_file].into_iter();
        let mut texts: Vec<&mut String> =
            fields.chain(environment.values_mut()).flatten().collect();
        texts.extend(self.cache_variables.values_mut().flatten().map(|value| &mut value.text));
        for (key, value) in &mut self.rest {
            if !["condition", "vendor", "description", "$comment"].contains(&key.as_str()) {
                strings_in(value, &mut texts);
            }
        }
        for text in texts {
            self.mentions_vendor |= text.contains("$vendor{");
            if let Some(folder) = own_folder {
                *text = text.replace("${fileDir}", folder);
            }
        }
    }
}

impl File {
    pub fn presets(&mut self, kind: Kind) -> &mut Vec<Declared> {
        match kind {
            Kind::Configure => &mut self.configure_presets,
            Kind::Build => &mut self.build_presets,
            Kind::Test => &mut self.test_presets,
            Kind::Package => &mut self.package_presets,
            Kind::Workflow => &mut self.workflow_presets,
        }
    }

    pub fn read(host: &Host, path: &Utf8Path) -> Result<File> {
        let source = SourceFile::read(host, path).map_err(Error::new)?;
        let mut file: File = serde_json::from_str(&source.text).map_err(|error| {
            let lines = source.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            Error::new(error.to_string()).at(&Place::new(&source, at..at + 1))
        })?;
        let folder = source.folder().as_str().replace('$', "${dollar}");
        // From this version on, the macro means the file that it is written in.
        let own_folder = (file.version >= 12).then_some(folder.as_str());
        for kind in Kind::ALL {
            for preset in file.presets(kind) {
                preset.file = path.to_owned();
                preset.check(kind)?;
                preset.prepare_macros(own_folder);
            }
        }
        Ok(file)
    }
}

fn strings_in<'a>(value: &'a mut Value, found: &mut Vec<&'a mut String>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter_mut().for_each(|item| strings_in(item, found)),
        Value::Object(fields) => fields.values_mut().for_each(|item| strings_in(item, found)),
        _ => {}
    }
}
