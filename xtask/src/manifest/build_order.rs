//! What depends on what: cycles, outputs made twice, and the order.
//!
//! Nothing here recurses, so a chain of libraries may be of any length.

use camino::Utf8Path;
use offconf_probes::gpu::Vendor;
use rustc_hash::FxHashMap;

use super::{Manifest, Text};
use crate::error::Error;
use crate::lexical;
use crate::place::Place;

/// A cycle longer than this is shown by its ends.
const MOST_SHOWN: usize = 8;

#[derive(Debug, Default)]
pub struct BuildOrder {
    /// The indices of the targets, each after those that it links.
    pub targets: Vec<usize>,
    /// For each target: some generated header waits for it, so it cannot wait for them all.
    pub feeds_headers: Vec<bool>,
    /// For each generator: it waits for nothing to be compiled.
    pub is_early: Vec<bool>,
}

/// The nodes are the targets, then the generators, the groups and the device libraries.
struct DependencyGraph<'a> {
    names: Vec<&'a Text>,
    edges: Vec<Vec<(usize, &'a Place)>>,
}

pub fn work_out(manifest: &Manifest, build: &Utf8Path, problems: &mut Error) -> BuildOrder {
    let Manifest { targets, generators, groups, device_libraries, .. } = manifest;
    let names: Vec<&Text> = (targets.iter().map(|target| &target.name))
        .chain(generators.iter().map(|generator| &generator.name))
        .chain(groups.iter().map(|group| &group.name))
        .chain(device_libraries.iter().map(|library| &library.name))
        .collect();
    let nodes: FxHashMap<&str, usize> = names.iter().map(|name| name.as_str()).zip(0..).collect();
    let makers = makers(manifest, build, &nodes, problems);

    let named = |name: &Text| nodes.get(name.as_str()).copied();
    let maker = |path: &Text| *makers.get(lexical::under(path.as_str(), build)?)?;
    let mut graph = DependencyGraph { edges: vec![Vec::new(); names.len()], names };
    let mut edge = |from: usize, to: Option<usize>, place| {
        graph.edges[from].extend(to.map(|to| (to, place)));
    };
    for (at, target) in targets.iter().enumerate() {
        for link in target.all_links() {
            edge(at, named(link), &link.place);
        }
        for path in target.all_sources().chain(&target.version_script).chain(&target.link_inputs) {
            edge(at, maker(path), &path.place);
        }
    }
    for (at, generator) in (targets.len()..).zip(generators) {
        if let Some(name) = &generator.program {
            edge(at, named(name), &name.place);
        }
        for path in generator.inputs.iter().chain(&generator.script) {
            edge(at, maker(path), &path.place);
        }
    }
    let first_device_library = targets.len() + generators.len() + groups.len();
    for (at, library) in (first_device_library..).zip(device_libraries) {
        let parts = [Vendor::Nvidia, Vendor::Amd].into_iter().flat_map(|v| library.parts(v));
        for path in parts.flat_map(|part| &part.sources).chain(&library.internalize) {
            edge(at, maker(path), &path.place);
        }
    }
    for (at, needs) in manifest.needs().enumerate() {
        for name in needs {
            edge(at, named(name), &name.place);
        }
    }

    let order = graph.sort(problems);
    let generator = |at: usize| generators.get(at.checked_sub(targets.len())?);
    let (mut feeds_headers, mut is_early) = (vec![false; order.len()], vec![false; order.len()]);
    for at in order.iter().copied().rev() {
        // A header may be made from any file of a device library.
        let is_root =
            at >= first_device_library || generator(at).is_some_and(|g| g.makes_headers());
        if is_root || feeds_headers[at] {
            graph.edges[at].iter().for_each(|(to, _)| feeds_headers[*to] = true);
        }
    }
    for at in order.iter().copied() {
        // Which files a device library makes is not known until the architectures are.
        let is_known = |path: &Text| {
            lexical::under(path.as_str(), build).is_none_or(|inside| makers.contains_key(inside))
        };
        is_early[at] = generator(at).is_some_and(|generator| generator.inputs.iter().all(is_known))
            && graph.edges[at].iter().all(|(to, _)| is_early[*to]);
    }
    BuildOrder {
        targets: order.into_iter().filter(|at| *at < targets.len()).collect(),
        feeds_headers,
        is_early: is_early.split_off(targets.len()),
    }
}

/// The node that makes each output. A template has none.
fn makers<'a>(
    manifest: &'a Manifest,
    build: &Utf8Path,
    nodes: &FxHashMap<&str, usize>,
    problems: &mut Error,
) -> FxHashMap<&'a str, Option<usize>> {
    let mut outputs: Vec<(&Text, Option<usize>)> = Vec::new();
    for (at, target) in manifest.targets.iter().enumerate() {
        let Some(artifact) = &target.artifact else { continue };
        // Of two targets with one name, the names are the thing to report.
        if nodes[target.name.as_str()] == at {
            outputs.push((&artifact.file, Some(at)));
            outputs.extend(artifact.links.iter().map(|(link, _)| (link, Some(at))));
        }
    }
    for (at, generator) in (manifest.targets.len()..).zip(&manifest.generators) {
        outputs.extend(generator.outputs.iter().chain(&generator.depfile).map(|o| (o, Some(at))));
    }
    outputs.extend(manifest.templates.iter().map(|template| (&template.output, None)));

    let mut places = FxHashMap::default();
    for (path, maker) in &outputs {
        if let Some(other) = places.insert(path.as_str(), &path.place) {
            let error = path.error(format!("`{}` is made twice", path.value));
            problems.add_with(|| error.help(format!("the other is at {other}; rename one")));
        }
        if nodes.get(path.as_str()).is_some_and(|named| Some(*named) != *maker) {
            let error = path.error(format!("`{}` is both an output and a target", path.value));
            problems.add(error.help("Ninja has one set of names for both; rename one"));
        }
    }
    let sources = lexical::under(manifest.folder.as_str(), build);
    for (path, _) in &outputs {
        if sources.is_some_and(|folder| Utf8Path::new(path.as_str()).starts_with(folder)) {
            let error = path.error(format!("`{}` would be written among the sources", path.value));
            problems.add(error.help("rename it, or choose another build directory with -B"));
        }
        let mut folders = path.value.match_indices('/').map(|(at, _)| &path.value[..at]);
        if let Some((folder, other)) = folders.find_map(|folder| places.get_key_value(folder)) {
            let error = path.error(format!("`{folder}` is both a folder and a file"));
            problems.add_with(|| error.help(format!("the file is at {other}; rename one")));
        }
    }
    outputs.into_iter().map(|(path, maker)| (path.as_str(), maker)).collect()
}

impl DependencyGraph<'_> {
    /// Every node after those that it depends on. Each edge that closes a cycle is reported.
    fn sort(&self, problems: &mut Error) -> Vec<usize> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            OnPath(usize),
            Done,
        }
        let mut states = vec![State::New; self.names.len()];
        let (mut order, mut path) = (Vec::with_capacity(states.len()), Vec::new());
        for start in 0..states.len() {
            if states[start] == State::New {
                states[start] = State::OnPath(0);
                path.push((start, self.edges[start].iter()));
            }
            while let Some((at, edges)) = path.last_mut() {
                match edges.next().map(|(to, place)| (*to, states[*to], place)) {
                    Some((to, State::New, _)) => {
                        states[to] = State::OnPath(path.len());
                        path.push((to, self.edges[to].iter()));
                    }
                    Some((_, State::OnPath(depth), place)) => {
                        let names = path[depth..].iter().map(|(at, _)| self.names[*at].as_str());
                        problems.add(cycle(names).at(place));
                    }
                    Some((_, State::Done, _)) => {}
                    None => {
                        states[*at] = State::Done;
                        order.push(*at);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}

fn cycle<'a>(mut names: impl DoubleEndedIterator<Item = &'a str>) -> Error {
    let mut shown: Vec<&str> = names.by_ref().take(MOST_SHOWN).collect();
    let last = names.next_back();
    shown.extend(names.next().map(|_| "...").into_iter().chain(last));
    shown.push(shown[0]);
    Error::new(format!("these depend on each other in a cycle: {}", shown.join(" -> ")))
        .help("drop one link, or move what they share into a library of its own")
}
