//! `--graphviz`: the targets and what they link, with the shapes and lines that CMake uses.

use std::collections::BTreeSet;
use std::fmt::Write;

use camino::Utf8Path;
use indexmap::IndexMap;
use offconf_cmake::project::model::TargetKind;
use offconf_cmake::{Interpreter, Start};

use super::outline::{Outline, Visibility};
use crate::cmake;
use crate::error::{Error, Result};

const SETTINGS: &str = "CMakeGraphVizOptions.cmake";

/// Gives the start and the end of an edge.
type Direction = fn(usize, usize) -> (usize, usize);

/// What a node uses, and what uses it: the setting, the file's ending, and the way to follow edges.
const VIEWS: [(&str, &str, Direction); 2] = [
    ("GENERATE_PER_TARGET", "", |from, to| (from, to)),
    ("GENERATE_DEPENDERS", ".dependers", |from, to| (to, from)),
];

struct Drawing {
    header: String,
    prefix: String,
    /// By name. A library that is no target has no kind.
    nodes: IndexMap<String, Option<TargetKind>>,
    /// From a node to one that it uses.
    edges: Vec<(usize, usize, Visibility)>,
}

/// Writes `path`, and beside it up to two files for each node.
pub fn draw(outline: &Outline, path: &Utf8Path) -> Result<()> {
    let mut settings = Interpreter::new(Start::script());
    let mut places = [&outline.build, &outline.source].into_iter().map(|it| it.join(SETTINGS));
    if let Some(file) = places.find(|file| file.exists()) {
        settings.run_file(&file.as_str().into())?;
    }
    let text = |name: &str, usual: &str| {
        settings.get(format!("GRAPHVIZ_{name}")).map_or(usual.to_owned(), ToString::to_string)
    };
    let is_on = |name: &str| {
        !cmake::is_off(&text(name, if name == "CUSTOM_TARGETS" { "OFF" } else { "ON" }))
    };
    let ignored = cmake::items(&text("IGNORE_TARGETS", ""));
    let ignored = ignored.iter().filter(|it| !it.is_empty()).map(|pattern| cmake::regex(pattern));
    let ignored = ignored.collect::<Result<Vec<_>>>()?;
    let mut drawing = Drawing {
        header: text("GRAPH_HEADER", "node [\n  fontsize = \"12\"\n];"),
        prefix: text("NODE_PREFIX", "node"),
        nodes: IndexMap::new(),
        edges: Vec::new(),
    };
    drawing.fill(outline, |name, kind| {
        is_on(look(kind).1) && !ignored.iter().any(|pattern| pattern.is_match(name.as_bytes()))
    });

    let write = |path: &str, text: String| {
        std::fs::write(path, text).map_err(|error| Error::io("write", path, error))
    };
    let name = text("GRAPH_NAME", &outline.folders[0].project);
    write(path.as_str(), drawing.text(&name, &(0..drawing.nodes.len()).collect()))?;
    for (at, name) in drawing.nodes.keys().enumerate() {
        let file: String =
            name.chars().filter(|it| it.is_alphanumeric() || "_.-".contains(*it)).collect();
        for (setting, ending, direct) in VIEWS {
            let reached = drawing.reached(at, direct);
            if reached.len() > 1 && is_on(setting) {
                write(&format!("{path}.{file}{ending}"), drawing.text(name, &reached))?;
            }
        }
    }
    Ok(())
}

impl Drawing {
    /// Takes the project's own targets, and the others that those lead to.
    fn fill(&mut self, outline: &Outline, is_shown: impl Fn(&str, Option<TargetKind>) -> bool) {
        let own = outline.targets.iter().filter(|it| !it.is_imported && !it.name.is_empty());
        let mut waiting: Vec<_> = own.filter(|it| is_shown(&it.name, Some(it.kind))).collect();
        waiting.sort_by_key(|target| &target.name);
        self.nodes.extend(waiting.iter().map(|it| (it.name.clone(), Some(it.kind))));
        waiting.reverse();
        while let Some(target) = waiting.pop() {
            let Some(from) = self.nodes.get_index_of(&target.name) else { continue };
            let linked = target.libraries.iter().map(|it| (&it.name, it.target, it.visibility));
            let is_custom = |at: &&usize| {
                [target.kind, outline.targets[**at].kind].contains(&TargetKind::Utility)
            };
            let ordered = target.dependencies.iter().filter(is_custom);
            let ordered =
                ordered.map(|at| (&outline.targets[*at].name, Some(*at), Visibility::Public));
            for (name, other, visibility) in linked.chain(ordered) {
                let other = other.map(|at| &outline.targets[at]);
                if is_shown(name, other.map(|it| it.kind)) {
                    let (to, before) =
                        self.nodes.insert_full(name.clone(), other.map(|it| it.kind));
                    waiting.extend(other.filter(|_| before.is_none()));
                    self.edges.push((from, to, visibility));
                }
            }
        }
    }

    fn reached(&self, start: usize, direct: Direction) -> BTreeSet<usize> {
        let (mut reached, mut waiting) = (BTreeSet::from([start]), vec![start]);
        while let Some(next) = waiting.pop() {
            for (from, to) in self.edges.iter().map(|(from, to, _)| direct(*from, *to)) {
                if from == next && reached.insert(to) {
                    waiting.push(to);
                }
            }
        }
        reached
    }

    fn text(&self, title: &str, shown: &BTreeSet<usize>) -> String {
        let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        let node = |at: usize| self.nodes.get_index(at).expect("edges join known nodes");
        let (prefix, mut text) =
            (&self.prefix, format!("digraph \"{}\" {{\n{}\n", escaped(title), self.header));
        for &at in shown {
            let (label, shape) = (escaped(node(at).0), look(*node(at).1).0);
            let _ =
                writeln!(text, "    \"{prefix}{at}\" [ label = \"{label}\", shape = {shape} ];");
        }
        for &(from, to, visibility) in &self.edges {
            let style = match visibility {
                Visibility::Public => "",
                Visibility::Private => "[ style = dotted ]",
                Visibility::Interface => "[ style = dashed ]",
            };
            if shown.contains(&from) && shown.contains(&to) {
                let names = format!("{} -> {}", node(from).0, node(to).0);
                let _ =
                    writeln!(text, "    \"{prefix}{from}\" -> \"{prefix}{to}\" {style} // {names}");
            }
        }
        text + "}\n"
    }
}

/// The shape of a kind of node, and the setting that shows it.
fn look(kind: Option<TargetKind>) -> (&'static str, &'static str) {
    match kind {
        Some(TargetKind::Executable) => ("egg", "EXECUTABLES"),
        Some(TargetKind::Static) => ("octagon", "STATIC_LIBS"),
        Some(TargetKind::Shared) => ("doubleoctagon", "SHARED_LIBS"),
        Some(TargetKind::Module) => ("tripleoctagon", "MODULE_LIBS"),
        Some(TargetKind::Interface) => ("pentagon", "INTERFACE_LIBS"),
        Some(TargetKind::Object) => ("hexagon", "OBJECT_LIBS"),
        Some(TargetKind::Unknown) => ("septagon", "UNKNOWN_LIBS"),
        Some(TargetKind::Utility) => ("box", "CUSTOM_TARGETS"),
        None => ("septagon", "EXTERNAL_LIBS"),
    }
}
