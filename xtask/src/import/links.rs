//! What each target links. Its own properties give the structure, and the link line that CMake
//! worked out adds whatever they did not show.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::Importer;
use super::dependencies::{Outside, library_name};
use super::expressions::{self, Purpose};
use super::flags;
use super::node::{Linked, Node, Scope};
use crate::lexical;
use crate::manifest::targets::TargetKind;

impl Node<'_> {
    pub fn link(&mut self, linked: Linked, scope: Scope) {
        if !self.links.iter().any(|(known, _)| *known == linked) {
            self.links.push((linked, scope));
        }
    }

    /// A target that can be a plugin takes the first vendor that it links as its back end.
    fn drives(&mut self, backend: &'static str) -> bool {
        matches!(self.kind, TargetKind::Static | TargetKind::Shared)
            && *self.backend.get_or_insert(backend) == backend
    }
}

/// What a target reaches through its own links, and from there on through those that `passes`.
pub fn reach<'a>(
    nodes: &'a [Node],
    from: usize,
    passes: impl Fn(&Node, Scope) -> bool,
) -> Vec<&'a Linked> {
    let mut found: Vec<&Linked> = nodes[from].links.iter().map(|(linked, _)| linked).collect();
    let (mut seen, mut next) = (BTreeSet::new(), 0);
    while let Some(linked) = found.get(next) {
        if let Linked::Target(at) = **linked
            && seen.insert(at)
        {
            let passed = nodes[at].links.iter().filter(|(_, scope)| passes(&nodes[at], *scope));
            found.extend(passed.map(|(linked, _)| linked));
        }
        next += 1;
    }
    found
}

/// Whether a link is on the command line of the target's users.
fn passes_to_linker(node: &Node, scope: Scope) -> bool {
    scope == Scope::Public || node.kind != TargetKind::Shared
}

impl Importer<'_> {
    pub(super) fn link(&mut self, nodes: &mut [Node]) {
        (0..nodes.len()).for_each(|at| self.declared_links(nodes, at));
        self.break_cycles(nodes);
        (0..nodes.len()).for_each(|at| self.link_line(nodes, at));
    }

    fn declared_links(&mut self, nodes: &mut [Node], at: usize) {
        let trace = &self.seen.trace;
        let items =
            |name, purpose| expressions::items(trace.property(nodes[at].cmake_name, name), purpose);
        let public = items("INTERFACE_LINK_LIBRARIES", Purpose::Compile);
        let all = [
            items("LINK_LIBRARIES", Purpose::Link),
            items("INTERFACE_LINK_LIBRARIES", Purpose::Link),
        ]
        .concat();
        // An object library's objects go exactly where CMake lists them among the sources.
        let sources = nodes[at].api.sources.iter();
        let holders = sources
            .filter_map(|source| source.text.rsplit_once("/CMakeFiles/")?.1.split_once(".dir/"));
        let holders: Vec<_> = holders
            .filter_map(|(name, _)| self.indices.get(name).copied())
            .filter(|other| *other != at)
            .collect();

        for item in &all {
            let is_public = public.contains(item) || nodes[at].kind == TargetKind::Executable;
            let scope = if is_public { Scope::Public } else { Scope::Private };
            match self.indices.get(trace.unalias(item)).map(|&other| (other, nodes[other].kind)) {
                Some((_, TargetKind::Executable)) => {}
                Some((other, TargetKind::Object)) if !holders.contains(&other) => {}
                Some((other, _)) => nodes[at].link(Linked::Target(other), scope),
                None => {
                    for word in self.link_words(item) {
                        if let Some(linked) = self.outside(&mut nodes[at], &word).flatten() {
                            nodes[at].link(linked, scope);
                        }
                    }
                }
            }
        }
        holders.into_iter().for_each(|other| nodes[at].link(Linked::Target(other), Scope::Private));
    }

    /// `None` if the word is no library from outside, and `Some(None)` if it needs no link.
    fn outside(&mut self, node: &mut Node, word: &str) -> Option<Option<Linked>> {
        Some(match self.library(word) {
            Some(Outside::Dependency(name) | Outside::Below(name, _)) => {
                Some(Linked::Dependency(name))
            }
            Some(Outside::Vendor(backend)) if node.drives(backend) => None,
            // The first shared library above it becomes the plugin.
            Some(Outside::Vendor(_))
                if matches!(node.kind, TargetKind::Object | TargetKind::Interface) =>
            {
                None
            }
            Some(Outside::Vendor(backend)) => {
                let carrier = self.carrier(backend);
                node.when.insert(format!("plugins.{carrier}"));
                Some(Linked::Dependency(carrier))
            }
            Some(Outside::Nothing) => None,
            None => Some(Linked::System(
                word.strip_prefix("-l").map(|name| name.to_owned()).or_else(|| {
                    let is_outside = Utf8Path::new(word).is_absolute()
                        && self.seen.folders.in_source(word.as_ref()).is_none();
                    library_name(word)
                        .filter(|_| {
                            is_outside && self.seen.folders.in_build(word.as_ref()).is_none()
                        })
                        .map(Into::into)
                })?,
            )),
        })
    }

    /// CMake lets archives link each other. Here one link goes, and the linker gets them as a group.
    fn break_cycles(&mut self, nodes: &mut [Node]) {
        let reaches = |nodes: &[Node], from, to| {
            reach(nodes, from, |_, _| true).contains(&&Linked::Target(to))
        };
        for at in (0..nodes.len()).rev() {
            if !reaches(nodes, at, at) {
                continue;
            }
            let cycle: Vec<_> = (0..nodes.len())
                .filter(|other| reaches(nodes, at, *other) && reaches(nodes, *other, at))
                .collect();
            nodes[at].links.retain(
                |(linked, _)| !matches!(linked, Linked::Target(other) if cycle.contains(other)),
            );
            let archives = cycle
                .iter()
                .filter_map(|other| nodes[*other].artifact(self.seen))
                .collect::<Vec<_>>();
            let archives = archives.iter().map(|file| self.path(file, &[]));
            let group = ["-Wl,--start-group".to_owned()]
                .into_iter()
                .chain(archives)
                .chain(["-Wl,--end-group".to_owned()]);
            nodes[at].link_flags.extend(group);
        }
    }

    fn link_line(&mut self, nodes: &mut [Node], at: usize) {
        let (seen, api, lines) = (self.seen, nodes[at].api, nodes[at].lines.clone());
        let mut is_whole = false;
        for word in flags::of_link(seen, api) {
            if let Some(state) = flags::whole_archive(&word) {
                is_whole = state;
                continue;
            }
            let reached = reach(nodes, at, passes_to_linker);
            // A program must have every symbol, and a shared plugin keeps its vendor library to itself.
            let is_library = nodes[at].kind != TargetKind::Executable;
            let gives = |node: &Node| is_library || node.kind == TargetKind::Static;
            let is_provided = |backend| {
                reached.iter().any(|linked| matches!(linked, Linked::Target(other) if nodes[*other].backend == Some(backend) && gives(&nodes[*other])))
            };
            let file = lexical::tidy(&seen.folders.build.join(&word));
            let linked = match self.artifacts.get(&file).map(|artifact| artifact.node) {
                Some(other) => Some(Some(Linked::Target(other))),
                None if matches!(self.library(&word), Some(Outside::Vendor(backend)) if is_provided(backend)) => {
                    Some(None)
                }
                None => self.outside(&mut nodes[at], &word),
            };
            match linked {
                Some(Some(linked @ Linked::Target(_))) if is_whole => {
                    nodes[at].links.retain(|(known, _)| *known != linked);
                    nodes[at].link(linked, Scope::Whole);
                }
                Some(Some(linked)) => {
                    if is_whole {
                        self.omit(&lines, "--whole-archive for a library from outside the project");
                    }
                    if !reach(nodes, at, passes_to_linker).contains(&&linked) {
                        nodes[at].link(linked, Scope::Private);
                    }
                }
                Some(None) => {}
                None => self.link_flag(&mut nodes[at], &word, is_whole),
            }
        }
    }

    fn link_flag(&mut self, node: &mut Node, word: &str, is_whole: bool) {
        let folders = &self.seen.folders;
        let script = word
            .strip_prefix("-Wl,--version-script")
            .and_then(|rest| rest.strip_prefix(['=', ',']));
        if let Some(script) =
            script.filter(|script| node.version_script.is_none() && !script.contains(','))
        {
            node.version_script = Some(self.file(&folders.build.join(script), &node.lines));
        } else if library_name(word).is_some() || word.ends_with(".o") {
            let file = folders.build.join(word);
            let file = self.text(file.as_str(), &node.lines);
            let wrapped =
                ["-Wl,--whole-archive", &file, "-Wl,--no-whole-archive"].map(str::to_owned);
            node.link_flags.extend(if is_whole { wrapped.to_vec() } else { vec![file] });
        } else {
            node.link_flags.push(self.text(word, &node.lines));
        }
    }
}
