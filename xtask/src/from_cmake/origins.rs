//! The lines behind a project's flags and variables, kept for `explain`.
//!
//! They are written down because running the project again would repeat its effects.

use std::collections::BTreeMap;

use camino::Utf8Path;
use indexmap::IndexSet;
use itertools::Itertools;
use offconf_cmake::project::generated::Generated;
use offconf_cmake::{FileId, Interpreter, Place, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::project::{Content, File, Named};

/// Only this much of a value is kept.
const LONGEST_VALUE: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Origins {
    pub files: Vec<String>,
    /// That of the top folder.
    pub build_type: String,
    pub compiles: Vec<Flags>,
    /// The top one first.
    pub folders: Vec<Folder>,
}

/// A position in `files`, and a line.
pub type Line = Option<(usize, u32)>;

/// Where the words of one compile command come from.
#[derive(Serialize, Deserialize)]
pub struct Flags {
    /// The first that the command makes.
    pub object: String,
    pub target: String,
    pub language: String,
    /// How many words in a row come from each line.
    pub runs: Vec<(usize, Line)>,
}

#[derive(Serialize, Deserialize)]
pub struct Folder {
    pub path: String,
    /// Each variable that it set or unset, as it left it.
    pub variables: Vec<(String, Option<String>, Line)>,
}

/// By the names of its entries.
pub type Cache = BTreeMap<String, CacheOrigin>;

#[derive(Serialize, Deserialize)]
pub struct CacheOrigin {
    pub value: String,
    /// A file and a line, unless the user gave the value.
    pub line: Option<(String, u32)>,
}

pub const PATH: &str = ".offconf/origins.json";
pub const CACHE_PATH: &str = ".offconf/cache-origins.json";

pub fn files(cx: &Interpreter, generated: &Generated, build: &Utf8Path) -> Result<[File; 2]> {
    let before = read(build, CACHE_PATH).unwrap_or_default();
    Ok([file(PATH, &origins(cx, generated))?, file(CACHE_PATH, &cache(cx, before))?])
}

pub fn read<T: DeserializeOwned>(build: &Utf8Path, name: &str) -> Result<T> {
    let path = build.join(name);
    let bytes = std::fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| {
        Error::io("read", &path, error).help("run `offconf configure` to write it again")
    })
}

fn file(name: &str, record: &impl Serialize) -> Result<File> {
    let bytes = serde_json::to_vec(record).map_err(|error| Error::io("write", name, error))?;
    Ok(File { path: Named::ours(name), content: Content::Bytes(bytes) })
}

fn origins(cx: &Interpreter, generated: &Generated) -> Origins {
    let mut files = IndexSet::<FileId, rustc_hash::FxBuildHasher>::default();
    let mut line =
        |place: Place| (place.line > 0).then(|| (files.insert_full(place.file).0, place.line));
    let mut compiles = Vec::with_capacity(generated.compiles.len());
    for group in &generated.compiles {
        let runs = group.origins.iter().dedup_with_count();
        compiles.push(Flags {
            object: group.sources.first().map(|it| it.object.clone()).unwrap_or_default(),
            target: group.target.clone(),
            language: group.language.clone(),
            runs: runs.map(|(count, place)| (count, line(*place))).collect(),
        });
    }
    let mut folders = Vec::new();
    for id in cx.directory_ids() {
        let (directory, mut variables) = (cx.directory(id), Vec::new());
        for (name, value, place) in cx.variables_left(id) {
            // Every folder has its own of these.
            if directory.parent.is_none() || !name.starts_with(b"CMAKE_CURRENT_") {
                variables.push((name.to_string(), value.map(shortened), line(place)));
            }
        }
        folders.push(Folder { path: directory.source_dir.to_string(), variables });
    }
    let files = files.into_iter().map(|id| cx.files().path(id).to_string()).collect();
    Origins { files, build_type: cx.value("CMAKE_BUILD_TYPE").to_string(), compiles, folders }
}

/// A value that was only read back from the cache keeps the line that once gave it.
fn cache(cx: &Interpreter, mut before: Cache) -> Cache {
    let mut all = Cache::new();
    for (name, entry) in cx.cache_entries() {
        let (name, value, place) = (name.to_string(), shortened(&entry.value), entry.place);
        let line = match place.line {
            0 => before.remove(&name).filter(|old| old.value == value).and_then(|old| old.line),
            line => Some((cx.files().path(place.file).to_string(), line)),
        };
        all.insert(name, CacheOrigin { value, line });
    }
    all
}

fn shortened(value: &Value) -> String {
    match value.len().saturating_sub(LONGEST_VALUE) {
        0 => value.to_string(),
        more => format!("{}… and {more} more bytes", value.slice(0..LONGEST_VALUE)),
    }
}
