//! What a build graph does, in a form that is the same whichever front end made it.

mod compile;
pub mod installed;
mod link;
pub mod script;
pub mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;

use camino::Utf8Path;

pub use self::compile::{Compile, Flag, real_path};
pub use self::link::{Library, Link};
use crate::error::Result;
use crate::graph::{Graph, Step};
use crate::lexical;
use crate::project::Content;
use crate::project::install::List;
use crate::runner::plain::Test;

#[derive(Default)]
pub struct Effects {
    /// By their names in the manifest.
    pub targets: BTreeMap<String, Target>,
    /// By their first output.
    pub commands: BTreeMap<String, CustomStep>,
    /// What is written at configure time, relative to the build directory.
    pub files: BTreeMap<String, Vec<u8>>,
    /// What is installed at each path under the prefix.
    pub installed: BTreeMap<String, String>,
    pub tests: BTreeMap<String, Test>,
    /// The target and the source of each object.
    objects: HashMap<String, (String, String)>,
}

#[derive(Default)]
pub struct Target {
    /// By absolute path.
    pub sources: indexmap::IndexMap<String, Compile>,
    pub link: Option<Link>,
    /// The first outputs of the commands that run before it is compiled.
    pub after: BTreeSet<String>,
    pub is_default: bool,
}

pub struct CustomStep {
    pub folder: String,
    pub words: Vec<String>,
    pub has_expansions: bool,
    /// Absolute, as the outputs are.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub depfile: Option<String>,
    /// The targets that are built before it runs.
    pub needs: BTreeSet<String>,
    pub is_default: bool,
}

/// What a target is called in a graph, and in the manifest.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub in_graph: &'a str,
    pub in_manifest: &'a str,
}

impl Effects {
    pub fn of(graph: &Graph, build: &Utf8Path, names: &[Naming]) -> Result<Effects> {
        let mut effects = Effects::default();
        let makers: HashMap<&str, &Step> = graph
            .steps
            .iter()
            .flat_map(|step| step.outputs.iter().map(move |it| (&**it, step)))
            .collect();
        let defaults = behind(graph, &graph.defaults);
        let mut products = HashMap::new();
        let mut links = Vec::new();
        for Naming { in_graph, in_manifest } in names {
            let members = graph.aliases.get(*in_graph).cloned().unwrap_or(vec![(*in_graph).into()]);
            let steps = members.iter().filter_map(|member| makers.get(member.as_str()));
            let step = steps.into_iter().find(|step| !is_custom(step));
            products.extend(step.iter().flat_map(|it| &it.outputs).map(|it| (&**it, *in_manifest)));
            links.extend(step.map(|step| (*in_manifest, *step)));
            let is_default = behind(graph, &members).iter().any(|it| defaults.contains(it));
            effects
                .targets
                .insert((*in_manifest).to_owned(), Target { is_default, ..Target::default() });
        }
        for (name, step) in links {
            effects.target(name).link = Some(Link::of(step, &products, build));
        }
        let owners: HashMap<_, _> = names.iter().map(|it| (it.in_graph, it.in_manifest)).collect();
        for group in &graph.compiles {
            let before = behind(graph, group.after.iter().chain(&group.depends));
            let before =
                before.iter().filter_map(|file| makers.get(file)).filter(|it| is_custom(it));
            let before: BTreeSet<_> = before.map(|step| step.outputs[0].clone()).collect();
            let Ok(()) = group.try_for_each(|source, object| {
                if let Some(name) = owner(object).and_then(|name| owners.get(name)) {
                    let source = lexical::normal(source).into_owned();
                    effects.objects.insert(object.to_owned(), ((*name).to_owned(), source.clone()));
                    let target = effects.target(name);
                    target.sources.insert(source.clone(), Compile::of(group, &source, build));
                    target.after.extend(before.iter().cloned());
                }
                Ok::<(), Infallible>(())
            });
        }
        for step in graph.steps.iter().filter(|step| is_custom(step)) {
            let before = behind(graph, step.inputs.iter().chain(&step.depends).chain(&step.after));
            let needs =
                before.iter().filter_map(|file| products.get(file)).map(ToString::to_string);
            let inputs = behind(graph, step.inputs.iter().chain(&step.depends)).into_iter();
            let inputs =
                inputs.filter(|file| !products.contains_key(file) && !file.starts_with('.'));
            let absolute = |file: &str| lexical::tidy(&build.join(file)).into_string();
            // The graph puts a project's own command between two of `cd`.
            let mut commands = step.commands.iter().skip_while(|command| command.args[0] != "cd");
            let folder = commands.next().map(|cd| absolute(&cd.args[1])).unwrap_or_default();
            let own = commands.next().filter(|command| command.args[0] != "cd");
            let custom = CustomStep {
                folder,
                words: own.map(script::words).unwrap_or_default(),
                has_expansions: own.is_some_and(script::has_expansions),
                inputs: inputs.map(absolute).collect(),
                outputs: step.outputs.iter().map(|file| absolute(file)).collect(),
                depfile: step.depfile.clone(),
                needs: needs.collect(),
                is_default: step.outputs.iter().any(|file| defaults.contains(file.as_str())),
            };
            effects.commands.insert(step.outputs[0].clone(), custom);
        }
        for (path, content) in &graph.files {
            let bytes = match content {
                Content::Text(text) | Content::Script(text) => text.as_bytes(),
                Content::Bytes(bytes) | Content::WithMode(bytes, _) => bytes,
                Content::Link(_) => continue,
            };
            effects.files.insert(path.clone(), bytes.to_vec());
        }
        if let Some(list) =
            effects.files.get(List::PATH).and_then(|it| serde_json::from_slice(it).ok())
        {
            effects.installed =
                installed::of_list(&list, build, |file| products.contains_key(file));
        }
        effects.tests = tests::read(&effects.files, build)?;
        effects.tests.retain(|_, test| !test.is_disabled);
        Ok(effects)
    }

    /// The targets and the commands behind a name in the graph.
    pub fn makers(&self, graph: &Graph, name: &String) -> Vec<String> {
        let files = behind(graph, [name]);
        let links =
            self.targets.iter().filter_map(|(name, target)| Some((name, target.link.as_ref()?)));
        let targets =
            links.filter(|(_, link)| files.contains(&*link.files[0])).map(|(name, _)| name);
        let steps =
            graph.steps.iter().filter(|step| step.outputs.iter().any(|it| files.contains(&**it)));
        targets
            .chain(steps.map(|step| &step.outputs[0]).filter(|it| self.commands.contains_key(*it)))
            .cloned()
            .collect()
    }

    /// The target and the source behind each object of a library or program. An object that is not
    /// compiled here has no target, and is its own source.
    pub fn contents(&self, link: &Link) -> Vec<(Option<&str>, String)> {
        let wholes = link.whole_archives.iter().filter_map(|name| self.targets[name].link.as_ref());
        let objects = link.objects.iter().chain(wholes.flat_map(|archive| &archive.objects));
        let describe = |object: &String| match self.objects.get(object) {
            Some((target, source)) => (Some(target.as_str()), source.clone()),
            None if object.contains("device") && object.ends_with("link.o") => {
                (None, DEVICE_LINK.into())
            }
            None => (None, object.clone()),
        };
        objects.map(describe).collect()
    }

    fn target(&mut self, name: &str) -> &mut Target {
        self.targets.entry(name.to_owned()).or_default()
    }
}

/// Stands for the object that joins separable device code.
pub const DEVICE_LINK: &str = "the device link";

fn is_custom(step: &Step) -> bool {
    step.action == "Generating"
}

/// The target in whose folder an object lies.
fn owner(object: &str) -> Option<&str> {
    match object.split_once("CMakeFiles/") {
        Some((_, rest)) if !object.starts_with("obj/") => Some(rest.split_once(".dir/")?.0),
        _ => object.split('/').nth(1),
    }
}

/// The files that some names stand for.
fn behind<'a>(graph: &'a Graph, names: impl IntoIterator<Item = &'a String>) -> BTreeSet<&'a str> {
    let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(names));
    while let Some(name) = waiting.pop() {
        if seen.insert(name.as_str()) {
            waiting.extend(graph.aliases.get(name).into_iter().flatten());
        }
    }
    seen.retain(|name| !graph.aliases.contains_key(*name));
    seen
}
