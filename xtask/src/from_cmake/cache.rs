//! The project's cache from one configure to the next.
//!
//! What the user or the project chose persists. What was probed persists only while its evidence
//! holds, and is then dropped as a whole, since projects derive one answer from another.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use itertools::Itertools;
use offconf_cmake::cache_file::Line;
use offconf_cmake::project::toolchain;
use offconf_cmake::{CacheEntry, CacheType, Interpreter, Value, cache_file, command_line, value};
use offconf_probes::Host;
use offconf_probes::host::Trail;
use serde::{Deserialize, Serialize};

use super::Setting;
use crate::error::{Error, Result};
use crate::options::Edit;
use crate::project::{Content, File, Named};

const PROBED: &str = ".offconf/probed.json";

/// A cache script that needs no `-C`.
const PRELOAD: &str = "PreLoad.cmake";

/// A new value for one of these makes every probed answer doubtful.
const STEERS_PROBES: &[&str] = &["CMAKE_TOOLCHAIN_FILE", "CMAKE_SYSROOT", "CMAKE_PREFIX_PATH"];

/// Variables that give entries their first value. They are choices, so a shell without them, in
/// which those entries are made again, does not lose them.
const INHERITED: &[&str] = &[
    "ASM",
    "ASMFLAGS",
    "CC",
    "CFLAGS",
    "CMAKE_BUILD_TYPE",
    "CMAKE_EXPORT_COMPILE_COMMANDS",
    "CMAKE_INSTALL_PREFIX",
    "CMAKE_TOOLCHAIN_FILE",
    "CUDAARCHS",
    "CUDACXX",
    "CUDAFLAGS",
    "CUDAHOSTCXX",
    "CXX",
    "CXXFLAGS",
    "FC",
    "FFLAGS",
    "HIPCXX",
    "HIPFLAGS",
    "HIPHOSTCXX",
    "LDFLAGS",
];

#[derive(Default, Serialize, Deserialize)]
struct Probed {
    /// The value that each entry was given. One that has another now was edited by the user.
    entries: BTreeMap<String, String>,
    /// The values of the entries that steer the probes.
    steering: BTreeMap<String, String>,
    #[serde(default)]
    choices: String,
    evidence: Trail,
    inherited: BTreeMap<String, String>,
}

/// The cache as a run of the project starts with it.
pub struct Loaded {
    /// The answers that were kept, and what they rest on.
    probed: Probed,
    /// The names that this command line defines.
    defined: BTreeSet<Value>,
}

/// `choices` are our own options that the machine's answers follow.
pub fn load(
    cx: &mut Interpreter,
    host: &Host,
    setting: Setting,
    choices: String,
) -> Result<Loaded> {
    let Setting { listing, source, build, request, .. } = setting;
    let mut probed = Probed::default();
    let path = build.join(cache_file::NAME);
    if !request.is_fresh && path.exists() {
        cx.load_cache_lines(read(&path)?);
        let stored = std::fs::read(build.join(PROBED)).unwrap_or_default();
        probed = serde_json::from_slice(&stored).unwrap_or_default();
    }
    let mut defined = BTreeSet::new();
    for edit in &request.edits {
        match edit {
            Edit::Define(text) => {
                command_line::define(cx, &text.as_str().into())?;
                let name = text.split([':', '=']).next().unwrap_or_default();
                probed.entries.remove(name);
                defined.insert(name.into());
            }
            Edit::Undefine(pattern) => command_line::undefine(cx, pattern.as_bytes()),
            Edit::Script(path) => cx.in_scope(|cx| cx.run_file(&path.as_str().into()))?,
        }
    }
    for script in [source, build].iter().dedup().map(|folder| folder.join(PRELOAD)) {
        if listing.is_file(&script) {
            cx.in_scope(|cx| cx.run_file(&script.as_str().into()))?;
        }
    }
    // What a cache script set is the user's choice too.
    for name in cx.cache_entries().map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        cx.cache_entry_mut(&name).into_iter().for_each(|entry| entry.command = Value::EMPTY);
    }
    probed
        .entries
        .retain(|name, value| cx.cache_entry(name).is_some_and(|it| it.value.text() == *value));
    let is_steered_alike = probed.steering == steering(cx) && probed.choices == choices;
    probed.choices = choices;
    if !is_steered_alike || !probed.evidence.holds(host.environment()) {
        std::mem::take(&mut probed.entries).keys().for_each(|name| cx.unset_cache(name));
        probed.evidence = Trail::default();
    }
    for name in INHERITED {
        if let Some(value) = host.environment().get(name) {
            probed.inherited.insert((*name).to_owned(), value);
        } else if let Some(value) = probed.inherited.get(*name) {
            cx.set_env(name, Some(value.as_str().into()));
        }
    }
    Ok(Loaded { probed, defined })
}

/// The project's options. With `words`, all entries that mention them, advanced ones included.
pub fn listing(path: &Utf8Path, words: &[String]) -> Result<String> {
    let lines = read(path)?;
    let marks = lines.iter().filter(|line| value::is_on(&line.value));
    let advanced: BTreeSet<&[u8]> =
        marks.filter_map(|line| line.name.strip_suffix(b"-ADVANCED")).collect();
    let mut text = String::new();
    for Line { name, kind, value, doc } in &lines {
        let searched = format!("{name} {doc}").to_lowercase();
        let is_wanted = match words {
            [] => !advanced.contains(&name[..]),
            _ => words.iter().all(|word| searched.contains(&word.to_lowercase())),
        };
        if is_wanted && !matches!(kind, CacheType::Internal | CacheType::Static) {
            text += &format!("{name}:{}={value}\n", kind.name());
            text.extend(doc.text().lines().map(|line| format!("    {line}\n")));
        }
    }
    Ok(text)
}

fn read(path: &Utf8Path) -> Result<Vec<Line>> {
    let text = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
    cache_file::parse(&text).collect::<Result<_, _>>().map_err(|number| {
        Error::new(format!("{path}:{number} is not an entry of a cache"))
            .help("write NAME:TYPE=VALUE, or start the line with `#`")
    })
}

impl Loaded {
    /// The `-D`s that the project neither read nor declared.
    pub fn unused(&self, cx: &Interpreter) -> Vec<String> {
        let unused = cx.unused_cache_entries().filter(|name| self.defined.contains(*name));
        unused.map(ToString::to_string).sorted().collect()
    }

    /// The files that keep the cache, and all that its probed entries rest on. `evidence` is what
    /// this run looked at outside the project.
    pub fn store(
        mut self,
        cx: &Interpreter,
        source: &Utf8Path,
        evidence: &Trail,
    ) -> Result<(Vec<File>, Trail)> {
        for (name, entry) in cx.cache_entries().filter(|(_, entry)| !entry.command.is_empty()) {
            let is_answer = toolchain::is_probed(cx, name) || is_probed(cx, entry, source);
            if is_answer && !self.defined.contains(name) {
                self.probed.entries.insert(name.to_string(), entry.value.to_string());
            } else {
                self.probed.entries.remove(name.text().as_ref());
            }
        }
        self.probed.steering = steering(cx);
        self.probed.evidence.merge(evidence);
        // A wrapper script is asked at every configure, and that is no reason to forget answers.
        self.probed.evidence.volatile = false;
        let probed =
            serde_json::to_vec(&self.probed).map_err(|error| Error::io("write", PROBED, error))?;
        let files = [(cache_file::NAME, cx.cache_text()), (PROBED, probed)];
        let files = files
            .map(|(path, bytes)| File { path: Named::ours(path), content: Content::Bytes(bytes) });
        Ok((files.into(), self.probed.evidence))
    }
}

/// What a search, a check or a module of CMake's gave, and what the project keeps for itself.
fn is_probed(cx: &Interpreter, entry: &CacheEntry, source: &Utf8Path) -> bool {
    let is_among = |names: &[&str]| names.iter().any(|name| entry.command == *name);
    if is_among(&["option", "cmake_dependent_option"]) {
        return false;
    }
    let is_own = cx.files().path(entry.place.file).path().starts_with(source);
    entry.kind == CacheType::Internal || !is_own || !is_among(&["set", "set_property"])
}

fn steering(cx: &Interpreter) -> BTreeMap<String, String> {
    let steers = |name: &str| {
        STEERS_PROBES.contains(&name) || name.starts_with("CMAKE_") && name.ends_with("_COMPILER")
    };
    let entries =
        cx.cache_entries().map(|(name, entry)| (name.to_string(), entry.value.to_string()));
    entries.filter(|(name, _)| steers(name)).collect()
}
