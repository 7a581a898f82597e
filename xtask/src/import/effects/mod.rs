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
pub use self::link::{Library, Link, VERSION_SCRIPT};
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
    /// Those of the files that can be run.
    pub scripts: BTreeSet<String>,
    /// What is installed at each absolute path.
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

/// The target of each library and program, by its file.
type Products<'a> = HashMap<&'a str, &'a str>;

impl Effects {
    /// `names` gives the manifest's name of each compiled target, by its name in the graph.
    pub fn of(graph: &Graph, build: &Utf8Path, names: &HashMap<&str, &str>) -> Result<Effects> {
        let mut effects = Effects::default();
        let mut steps = HashMap::new();
        for step in &graph.steps {
            steps.extend(step.outputs.iter().map(|file| (file.as_str(), step)));
        }
        let defaults = plain_build(graph, &steps);
        let (mut products, mut links) = (Products::new(), Vec::new());
        for (&in_graph, &name) in names {
            let members = graph.aliases.get(in_graph).cloned().unwrap_or(vec![in_graph.into()]);
            let mut own = members.iter().filter_map(|member| steps.get(member.as_str()));
            if let Some(step) = own.find(|step| !is_custom(step)) {
                products.extend(step.outputs.iter().map(|file| (file.as_str(), name)));
                links.push((name, step));
            }
            effects.target(name).is_default = members.iter().any(|it| defaults.contains(&**it));
        }
        for (name, step) in links {
            effects.target(name).link = Some(Link::of(step, &products, build));
        }
        effects.add_compiles(graph, build, names, &steps);
        for step in graph.steps.iter().filter(|step| is_custom(step)) {
            let is_default = step.outputs.iter().any(|file| defaults.contains(file.as_str()));
            let custom = CustomStep::of(step, graph, build, &products, is_default);
            effects.commands.insert(step.outputs[0].clone(), custom);
        }
        for (path, content) in &graph.files {
            let (bytes, is_script) = match content {
                Content::Text(text) => (text.as_bytes(), false),
                Content::Script(text) => (text.as_bytes(), true),
                Content::Bytes(bytes) => (&bytes[..], false),
                Content::WithMode(bytes, mode) => (&bytes[..], mode & 0o100 != 0),
                Content::Link(_) => continue,
            };
            effects.files.insert(path.clone(), bytes.to_vec());
            effects.scripts.extend(is_script.then(|| path.clone()));
        }
        if let Some(Ok(list)) = effects.files.get(List::PATH).map(|it| serde_json::from_slice(it)) {
            effects.installed = installed::of_list(&list, build, &products);
        }
        effects.tests = tests::read(&effects.files, build)?;
        for test in effects.tests.values_mut() {
            // CTest looks for the program in the test's own folder first.
            let Some(program) = test.command.first_mut() else { continue };
            let path = lexical::tidy(&test.folder.join(&*program));
            if lexical::under(path.as_str(), build).is_some_and(|it| products.contains_key(it)) {
                *program = path.into();
            }
        }
        Ok(effects)
    }

    fn add_compiles(
        &mut self,
        graph: &Graph,
        build: &Utf8Path,
        names: &HashMap<&str, &str>,
        steps: &HashMap<&str, &Step>,
    ) {
        for group in &graph.compiles {
            let before = behind(graph, group.after.iter().chain(&group.depends));
            let before =
                before.iter().filter_map(|file| steps.get(file)).filter(|it| is_custom(it));
            let before: BTreeSet<_> = before.map(|step| step.outputs[0].clone()).collect();
            let Ok(()) = group.try_for_each(|source, object| {
                // GCC reads the header itself where none is precompiled.
                let is_for_speed = object.ends_with(".gch");
                if let Some(&name) = owner(object).and_then(|it| names.get(it))
                    && !is_for_speed
                {
                    let source = lexical::normal(source).into_owned();
                    self.objects.insert(object.to_owned(), (name.to_owned(), source.clone()));
                    let target = self.target(name);
                    target.sources.insert(source.clone(), Compile::of(group, &source, build));
                    target.after.extend(before.iter().cloned());
                }
                Ok::<(), Infallible>(())
            });
        }
    }

    /// Whether a command writes the file at this absolute path.
    pub fn generates(&self, path: &str) -> bool {
        self.commands.values().any(|step| step.outputs.iter().any(|output| output == path))
    }

    pub fn compiles(&self) -> impl Iterator<Item = &Compile> {
        self.targets.values().flat_map(|target| target.sources.values())
    }

    /// The words of the flags of all compiles and links.
    pub fn flag_words(&self) -> impl Iterator<Item = &String> {
        let of_links = self.links().flat_map(|(_, link)| &link.flags);
        self.compiles().flat_map(|it| &it.flags).chain(of_links).flat_map(|flag| &flag.words)
    }

    /// Each library and program, with the name of its target.
    pub fn links(&self) -> impl Iterator<Item = (&String, &Link)> {
        self.targets.iter().filter_map(|(name, target)| Some((name, target.link.as_ref()?)))
    }

    /// The targets and the commands behind a name in the graph.
    pub fn makers(&self, graph: &Graph, name: &String) -> Vec<String> {
        let files = behind(graph, [name]);
        let targets =
            self.links().filter(|(_, link)| files.contains(&*link.files[0])).map(|it| it.0);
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

impl CustomStep {
    fn of(
        step: &Step,
        graph: &Graph,
        build: &Utf8Path,
        products: &Products,
        is_default: bool,
    ) -> Self {
        let absolute = |file: &str| lexical::tidy(&build.join(file)).into_string();
        let before = behind(graph, step.inputs.iter().chain(&step.depends).chain(&step.after));
        let mut inputs = behind(graph, step.inputs.iter().chain(&step.depends));
        inputs.retain(|file| !products.contains_key(file) && !file.starts_with('.'));
        // The graph puts a project's own command between two of `cd`.
        let mut commands = step.commands.iter().skip_while(|command| command.args[0] != "cd");
        let folder = commands.next().map(|cd| absolute(&cd.args[1])).unwrap_or_default();
        let own = commands.next().filter(|command| command.args[0] != "cd");
        CustomStep {
            folder,
            words: own.map(script::words).unwrap_or_default(),
            has_expansions: own.is_some_and(script::has_expansions),
            inputs: inputs.into_iter().map(absolute).collect(),
            outputs: step.outputs.iter().map(|file| absolute(file)).collect(),
            depfile: step.depfile.clone(),
            needs: before
                .iter()
                .filter_map(|it| products.get(it))
                .map(ToString::to_string)
                .collect(),
            is_default,
        }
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
    let members = |name: &str| graph.aliases.get(name).into_iter().flatten().map(String::as_str);
    let mut files = reached(names.into_iter().map(String::as_str), members);
    files.retain(|name| !graph.aliases.contains_key(*name));
    files
}

/// All that a plain build makes or reads.
fn plain_build<'a>(graph: &'a Graph, steps: &HashMap<&str, &'a Step>) -> BTreeSet<&'a str> {
    let mut groups = HashMap::new();
    for group in &graph.compiles {
        groups.extend(group.objects().map(|object| (object, group)));
    }
    reached(graph.defaults.iter().map(String::as_str), |name| {
        let mut lists = Vec::from_iter(graph.aliases.get(name));
        lists.extend(
            steps.get(name).into_iter().flat_map(|&it| [&it.inputs, &it.depends, &it.after]),
        );
        lists.extend(groups.get(name).into_iter().flat_map(|&it| [&it.depends, &it.after]));
        lists.into_iter().flatten().map(String::as_str)
    })
}

/// `starts`, and all that `next` leads to from them.
pub fn reached<'a, I: IntoIterator<Item = &'a str>>(
    starts: impl IntoIterator<Item = &'a str>,
    next: impl Fn(&'a str) -> I,
) -> BTreeSet<&'a str> {
    let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(name) = waiting.pop() {
        if seen.insert(name) {
            waiting.extend(next(name));
        }
    }
    seen
}
