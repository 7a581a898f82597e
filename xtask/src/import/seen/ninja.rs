//! The `build.ninja` that CMake wrote. It alone has custom commands with their generator
//! expressions worked out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Error, Result};
use crate::lexical;

#[derive(Default)]
pub struct Edges {
    pub list: Vec<Edge>,
    makers: HashMap<Utf8PathBuf, usize>,
}

/// Paths are absolute.
#[derive(Default)]
pub struct Edge {
    pub rule: String,
    pub outputs: Vec<Utf8PathBuf>,
    pub inputs: Vec<Utf8PathBuf>,
    pub order_only: Vec<Utf8PathBuf>,
    pub variables: BTreeMap<String, String>,
}

impl Edges {
    pub fn read(build: &Utf8Path) -> Result<Edges> {
        let path = build.join("build.ninja");
        let bytes = std::fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
        let mut edges = Edges::default();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let variable = line.strip_prefix("  ").and_then(|line| line.split_once(" = "));
            if let (Some((name, value)), Some(edge)) = (variable, edges.list.last_mut()) {
                edge.variables.insert(name.to_owned(), value.replace("$$", "$"));
            } else if let Some(line) = line.strip_prefix("build ") {
                let edge = Edge::parse(line, build);
                edges
                    .makers
                    .extend(edge.outputs.iter().map(|path| (path.clone(), edges.list.len())));
                edges.list.push(edge);
            }
        }
        Ok(edges)
    }

    pub fn maker(&self, path: &Utf8Path) -> Option<usize> {
        self.makers.get(path).copied()
    }

    /// The edges that make `paths`, and those behind each that `goes_on` lets through.
    pub fn behind<'a>(
        &'a self,
        paths: impl IntoIterator<Item = &'a Utf8PathBuf>,
        goes_on: impl Fn(&Edge) -> bool,
    ) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(paths));
        while let Some(path) = pending.pop() {
            let new = self.maker(path).filter(|index| found.insert(*index));
            if let Some(edge) = new.map(|index| &self.list[index]).filter(|edge| goes_on(edge)) {
                pending.extend(edge.inputs.iter().chain(&edge.order_only));
            }
        }
        found
    }
}

impl Edge {
    fn parse(line: &str, build: &Utf8Path) -> Edge {
        let (mut words, mut word) = (Vec::new(), String::new());
        let line = line.replace("${cmake_ninja_workdir}", "");
        let mut characters = line.chars().chain([' ']);
        while let Some(c) = characters.next() {
            match c {
                '$' => word.extend(characters.next()),
                ' ' => words.push(std::mem::take(&mut word)),
                ':' => words.extend([std::mem::take(&mut word), ":".to_owned()]),
                _ => word.push(c),
            }
        }
        let (mut edge, mut section) = (Edge::default(), "");
        for word in words.iter().filter(|word| !matches!(word.as_str(), "" | "|")) {
            let path = lexical::tidy(&build.join(word));
            match (word.as_str(), section) {
                (":" | "||", _) => section = word,
                (_, "") if edge.outputs.contains(&path) => {}
                (_, "") => edge.outputs.push(path),
                (_, ":") if edge.rule.is_empty() => edge.rule = word.clone(),
                (_, ":") => edge.inputs.push(path),
                _ => edge.order_only.push(path),
            }
        }
        edge
    }

    pub fn is_phony(&self) -> bool {
        self.rule == "phony"
    }

    pub fn is_custom(&self) -> bool {
        self.rule == "CUSTOM_COMMAND"
    }
}
