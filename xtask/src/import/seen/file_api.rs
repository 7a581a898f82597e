//! CMake's File API: the cache, and each target as it would be built and installed.

use std::collections::BTreeMap;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Line;
use crate::error::{Error, Result};
use crate::lexical;

const KINDS: [&str; 3] = ["codemodel-v2", "cache-v2", "toolchains-v1"];

pub struct Model {
    pub version: String,
    pub cache: BTreeMap<String, CacheEntry>,
    /// The header folders that the compilers search by themselves.
    pub implicit_includes: Vec<Utf8PathBuf>,
    pub targets: Vec<Target>,
    pub directories: Vec<Directory>,
}

#[derive(Deserialize)]
pub struct CacheEntry {
    pub name: String,
    pub value: String,
    #[serde(rename = "type")]
    pub kind: String,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Target {
    pub name: String,
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub name_on_disk: String,
    pub artifacts: Vec<Item>,
    pub sources: Vec<Item>,
    pub compile_groups: Vec<Group>,
    pub link: Link,
    pub backtrace_graph: Backtraces,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Group {
    pub language: String,
    pub source_indexes: Vec<usize>,
    pub compile_command_fragments: Vec<Item>,
    pub includes: Vec<Item>,
    pub defines: Vec<Item>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Link {
    pub language: String,
    pub command_fragments: Vec<Item>,
}

/// A path, a macro or a piece of a command line.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Item {
    #[serde(alias = "path", alias = "define", alias = "fragment")]
    pub text: String,
    pub is_system: bool,
    pub backtrace: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Directory {
    pub installers: Vec<Installer>,
    pub backtrace_graph: Backtraces,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Installer {
    #[serde(rename = "type")]
    pub kind: String,
    pub component: String,
    pub destination: String,
    pub paths: Vec<InstalledPath>,
    pub target_id: String,
    pub export_targets: Vec<Reference>,
    pub backtrace: Option<usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum InstalledPath {
    Plain(Utf8PathBuf),
    Renamed { from: Utf8PathBuf, to: Utf8PathBuf },
}

#[derive(Deserialize)]
pub struct Reference {
    pub id: String,
}

#[derive(Default, Deserialize)]
pub struct Backtraces {
    files: Vec<Utf8PathBuf>,
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    file: usize,
    line: Option<usize>,
    parent: Option<usize>,
}

/// Leaves the queries that CMake will answer.
pub fn ask(build: &Utf8Path) -> io::Result<()> {
    let query = build.join(".cmake/api/v1/query");
    fs::create_dir_all(&query)?;
    KINDS.iter().try_for_each(|kind| fs::write(query.join(kind), ""))
}

impl Model {
    pub fn read(build: &Utf8Path) -> Result<Model> {
        let folder = build.join(".cmake/api/v1/reply");
        let names = folder.read_dir_utf8().map_err(|error| Error::io("read", &folder, error))?;
        let names = names.flatten().map(|entry| entry.file_name().to_owned());
        let index = names.filter(|name| name.starts_with("index-")).max().unwrap_or_default();
        let index: Value = load(&folder.join(index))?;
        let path = |entry: &Value| folder.join(entry["jsonFile"].as_str().unwrap_or_default());
        let [model, cache, tools] = KINDS.map(|kind| load::<Value>(&path(&index["reply"][kind])));
        let (model, cache, tools) = (model?, cache?, tools?);
        let each = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
        let parts = |key: &str| each(&model["configurations"][0][key]).map(|entry| path(&entry));
        let entries =
            each(&cache["entries"]).filter_map(|entry| CacheEntry::deserialize(entry).ok());
        // nvcc's own folders are no evidence of what the host compiler finds.
        let implicit = each(&tools["toolchains"]).filter(|tool| tool["language"] != "CUDA");
        let implicit =
            implicit.flat_map(|tool| each(&tool["compiler"]["implicit"]["includeDirectories"]));
        Ok(Model {
            version: index["cmake"]["version"]["string"].as_str().unwrap_or_default().to_owned(),
            cache: entries.map(|entry| (entry.name.clone(), entry)).collect(),
            implicit_includes: implicit
                .filter_map(|folder| Some(folder.as_str()?.into()))
                .collect(),
            targets: parts("targets").map(|path| load(&path)).collect::<Result<_>>()?,
            directories: parts("directories").map(|path| load(&path)).collect::<Result<_>>()?,
        })
    }

    /// The value of a cache entry, or else nothing.
    pub fn value(&self, name: &str) -> &str {
        self.cache.get(name).map_or("", |entry| &entry.value)
    }
}

fn load<T: DeserializeOwned>(path: &Utf8Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| Error::io("read", path, error))?;
    serde_json::from_str(&String::from_utf8_lossy(&bytes))
        .map_err(|error| Error::io("read", path, error))
}

impl CacheEntry {
    pub fn property(&self, name: &str) -> &str {
        let found = self.properties.iter().find(|property| property.name == name);
        found.map_or("", |property| &property.value)
    }
}

impl Item {
    /// A fragment is in the shell's syntax, and some are escaped for Ninja as well.
    pub fn words(&self) -> Vec<String> {
        shlex::split(&self.text.replace("\\$$", "\\$")).unwrap_or_default()
    }
}

impl Backtraces {
    /// The line of a command, and then those that called it.
    pub fn lines(&self, node_index: Option<usize>, source: &Utf8Path) -> Vec<Line> {
        let node = |index: Option<usize>| self.nodes.get(index?);
        let nodes = std::iter::successors(node(node_index), |at| node(at.parent));
        let line = |at: &Node| {
            Some(Line {
                file: lexical::tidy(&source.join(self.files.get(at.file)?)),
                number: at.line?,
            })
        };
        nodes.take(self.nodes.len()).filter_map(line).collect()
    }
}
