//! One pass over the project's manifests, with the values known at the time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};
use toml::de::{DeTable, DeValue};

use super::condition::both;
use super::files::{File, Files};
use super::outline::Outline;
use super::resolve::{Name, Node, Resolver, retain};
use super::scope::{Doubts, Scope};
use super::shape::{Key, Shape};
use super::table::Table;
use super::values::{Value, Values};
use super::{ROOT, generators, variables};
use crate::error::Error;
use crate::place::Place;

/// The sections that probes read.
const PROBED: &[&str] = &["checks", "dependencies", "device-libraries", "suites", "variants"];

#[derive(Default)]
pub struct Reading {
    /// For each file, whether it is part of the project.
    pub taken: Vec<Option<bool>>,
    /// The values that the result rests on.
    pub used: HashMap<String, Option<Value>>,
    /// Conditions and references that are not known yet.
    pub open: Vec<Place>,
    pub doubts: Doubts,
    /// Checks and dependencies that cannot be probed until more is known.
    pub waiting: Vec<(&'static str, String)>,
    /// Text that differs between two readings if they have different things to probe.
    pub questions: String,
    pub problems: Error,
}

/// Which definitions are in force, by section and name.
#[derive(Default)]
struct Definitions {
    on: BTreeSet<(&'static str, String)>,
    off: BTreeSet<(&'static str, String)>,
    waiting: Vec<(&'static str, String)>,
    questions: String,
}

/// Rewrites each document into plain data.
pub fn resolve(
    files: &Files,
    documents: &mut [DeTable<'static>],
    build: &Utf8Path,
    values: &mut Values,
    outline: &Outline,
) -> Reading {
    let Some(top) = files.list.first() else { return Reading::default() };
    let mut resolver = Resolver {
        file: top.source,
        scope: Scope { values, outline, locals: Vec::new(), used: HashMap::new() },
        taken: Some(true),
        open: Vec::new(),
        doubts: Doubts::default(),
        problems: Error::default(),
    };
    let (mut taken, mut definitions) = (Vec::new(), Definitions::default());
    let mut listed = HashSet::new();
    for (index, file) in files.list.iter().enumerate() {
        taken.push(file.parent.as_ref().map_or(Some(true), |(parent, place)| {
            let is_listed = listed.contains(&(*parent, place.span()));
            let is_certain = !resolver.doubts.has(place);
            both(taken[*parent], Some(is_listed).filter(|is_listed| !is_listed || is_certain))
        }));
        resolver.file = file.source;
        resolver.scope.locals = folders(file, build);
        document(&mut resolver, &mut documents[index], taken[index], index == 0, &mut definitions);
        let entries = subfolders(&Table::root(file.source, &documents[index]));
        listed.extend(entries.iter().map(|entry| (index, entry.place.span())));
    }
    for (section, name) in definitions.off.difference(&definitions.on) {
        match *section {
            "dependencies" => resolver.scope.values.set_absent(section, name),
            _ => resolver.scope.values.set(name, Value::EMPTY),
        }
    }
    let Resolver { scope, open, doubts, problems, .. } = resolver;
    let Definitions { waiting, questions, .. } = definitions;
    Reading { taken, used: scope.used, open, doubts, waiting, questions, problems }
}

pub fn subfolders(root: &Table) -> Vec<super::Text> {
    root.table("project").map(|project| project.texts("subfolders")).unwrap_or_default()
}

/// `source` and `build`, as a file sees them.
fn folders(file: &File, build: &Utf8Path) -> Vec<(&'static str, Value)> {
    let build: Utf8PathBuf = build.iter().chain(&file.build).collect();
    vec![
        ("source", Value::Text(file.source.folder().to_string())),
        ("build", Value::Text(build.into())),
    ]
}

fn document(
    resolver: &mut Resolver,
    document: &mut DeTable<'static>,
    taken: Option<bool>,
    is_top: bool,
    definitions: &mut Definitions,
) {
    for name in document.keys().filter(|name| ROOT.iter().all(|key| key.name != name.get_ref())) {
        resolver.unknown_key(name, ROOT.iter().map(|key| key.name));
    }
    for key in ROOT {
        let Some(name) = document.get_key_value(key.name).map(|(name, _)| name.clone()) else {
            continue;
        };
        let Some(node) = document.get_mut(key.name) else { continue };
        // Options exist in every branch, since they are what chooses between the branches.
        resolver.taken = if key.name == "options" { Some(true) } else { taken };
        if !section(resolver, key, &name, node, definitions) {
            document.remove(key.name);
        } else if key.name == "project" && is_top {
            learn_project(resolver.scope.values, node.get_ref());
        }
    }
}

fn section(
    resolver: &mut Resolver,
    key: &Key,
    name: &Name,
    node: &mut Node,
    definitions: &mut Definitions,
) -> bool {
    let (open, locals) = (resolver.open.len(), resolver.scope.locals.len());
    if key.name == "generators" {
        resolver.scope.locals.extend(generators::placeholders());
    }
    let stays = match (key.name, key.shape, node.get_mut()) {
        ("variables" | "checks" | "dependencies", Shape::Named(shape), DeValue::Table(table)) => {
            retain(table, |name, node| define(resolver, key.name, name, node, shape, definitions));
            true
        }
        _ => resolver.entry(name, node, &key.shape),
    };
    resolver.scope.locals.truncate(locals);
    if key.name == "options"
        && let Some(place) = resolver.open.get(open)
    {
        let error = Error::new("an option cannot rest on this: options are read first").at(place);
        resolver.problems.add(error.help("put the condition where the option is used"));
    }
    if PROBED.contains(&key.name) && resolver.taken != Some(false) {
        let _ = write!(definitions.questions, "{node:?}");
    }
    stays
}

fn define(
    resolver: &mut Resolver,
    section: &'static str,
    name: &Name,
    node: &mut Node,
    shape: &Shape,
    definitions: &mut Definitions,
) -> bool {
    let open = resolver.open.len();
    let stays = resolver.entry(name, node, shape) && resolver.taken != Some(false);
    let is_settled = resolver.taken.is_some() && resolver.open.len() == open;
    let name = name.get_ref().to_string();
    match section {
        _ if !stays => {}
        "variables" if is_settled => match variables::value(node.get_ref()) {
            Ok(value) => resolver.scope.values.set(&name, value),
            Err(error) => resolver.report(node.span(), error),
        },
        "variables" => resolver.scope.values.forget(&name),
        _ if !is_settled => {
            definitions.questions += &name;
            definitions.waiting.push((section, name.clone()));
        }
        _ => {}
    }
    if stays { &mut definitions.on } else { &mut definitions.off }.insert((section, name));
    stays
}

fn learn_project(values: &mut Values, project: &DeValue) {
    let text = |key| project.get(key).and_then(|text| text.get_ref().as_str());
    values.set("project.name", Value::text(text("name")));
    values.set("project.version", Value::text(text("version")));
    let mut numbers = text("version").unwrap_or_default().split(['.', '-', '+']);
    for part in ["major", "minor", "patch"] {
        values.set(format!("project.version.{part}"), Value::text(numbers.next()));
    }
}
