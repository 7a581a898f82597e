//! Templates, generators and groups, and making their headers visible to every compile.

use std::collections::{BTreeSet, HashMap, HashSet};

use camino::Utf8Path;

use super::context::{Context, named, strings};
use crate::error::{Error, Result};
use crate::languages::is_header;
use crate::lexical;
use crate::manifest::Text;
use crate::manifest::generators as declared;
use crate::project::device::DeviceLibrary;
use crate::project::{Command, Content, File, Generator, Group, Named, Target};

/// Stand for all generated headers, and for those that wait for nothing to be compiled.
const ALL_HEADERS: &str = ".offconf/headers";
const EARLY_HEADERS: &str = ".offconf/early-headers";

/// Where generated headers lie, and what a compile must wait for.
pub struct Headers<'a> {
    /// The folder of each manifest that has some, and a folder to include for it.
    folders: BTreeSet<(&'a str, String)>,
    has_any: bool,
    has_early: bool,
}

impl<'a> Headers<'a> {
    pub fn of(context: Context<'a>) -> Headers<'a> {
        let manifest = context.manifest;
        let templates = manifest.templates.iter().map(|one| (&one.home, &one.output));
        let generators = manifest.generators.iter();
        let made = generators.flat_map(|one| one.outputs.iter().map(|output| (&one.home, output)));
        let mut folders = BTreeSet::new();
        for (home, output) in templates.chain(made).filter(|(_, path)| is_header(path.as_str())) {
            let include = Utf8Path::new(home).join("include");
            if Utf8Path::new(output.as_str()).starts_with(&include) {
                folders.insert((home.as_str(), format!("-I{}", context.build.join(include))));
            }
            let folder = lexical::normal(context.build.join(home).as_str()).into_owned();
            folders.insert((home.as_str(), format!("-I{folder}")));
        }
        let [has_any, has_early] =
            [false, true].map(|early| headers(context, early).next().is_some());
        Headers { folders, has_any, has_early }
    }

    /// The `-I` flags for a target of the manifest at `home`. Those of its own manifest come first,
    /// then those above it, so that each `config.h` is the nearest.
    pub fn includes(&self, home: &str) -> Vec<String> {
        let mut folders: Vec<_> = self.folders.iter().collect();
        folders.sort_by_key(|(owner, _)| {
            let is_above = Utf8Path::new(home).starts_with(owner);
            if is_above { home.len().saturating_sub(owner.len()) } else { usize::MAX }
        });
        folders.into_iter().map(|(_, flag)| flag.clone()).collect()
    }

    /// What must exist before a compile. One that `feeds_headers` waits only for the early ones.
    pub fn wait_for(&self, needs: &[Text], feeds_headers: bool) -> Vec<String> {
        let (name, exists) = if feeds_headers {
            (EARLY_HEADERS, self.has_early)
        } else {
            (ALL_HEADERS, self.has_any)
        };
        let mut after = strings(needs);
        if exists {
            after.push(name.to_owned());
        }
        after
    }
}

/// `programs` holds the file of each executable of the project.
pub fn generators(context: Context, programs: &HashMap<&str, String>) -> Result<Vec<Generator>> {
    let mut problems = Error::default();
    let declared = context.manifest.generators.iter();
    let all = declared.filter_map(|one| problems.keep(generator(context, one, programs))).collect();
    problems.or(all)
}

/// The Ninja targets of generators, groups and generated headers, and an empty one for each name
/// that is needed and not built.
pub fn groups(context: Context, targets: &[Target], devices: &[DeviceLibrary]) -> Vec<Group> {
    let manifest = context.manifest;
    let mut groups = Vec::new();
    let mut add = |name, members, by_default| groups.push(Group { name, members, by_default });
    for generator in &manifest.generators {
        add(named(&generator.name), strings(&generator.outputs), generator.by_default);
    }
    for (name, early) in [(ALL_HEADERS, false), (EARLY_HEADERS, true)] {
        let made: Vec<String> = headers(context, early).map(|path| path.value.clone()).collect();
        if !made.is_empty() {
            add(Named::ours(name), made, false);
        }
    }
    for group in &manifest.groups {
        add(named(&group.name), strings(&group.members), false);
    }
    let mut known: HashSet<&str> = (targets.iter().map(|target| target.name.name.as_str()))
        .chain(devices.iter().map(|library| library.name.name.as_str()))
        .chain(manifest.generators.iter().map(|generator| generator.name.as_str()))
        .chain(manifest.groups.iter().map(|group| group.name.as_str()))
        .collect();
    for name in manifest.needs().flatten().filter(|name| known.insert(name.as_str())) {
        add(named(name), Vec::new(), false);
    }
    groups
}

pub fn templates(context: Context) -> impl Iterator<Item = File> {
    context.manifest.templates.iter().map(move |template| {
        let content = match String::from_utf8(template.render(&context.manifest.values)) {
            Ok(text) if template.executable => Content::Script(text),
            Ok(text) => Content::Text(text),
            Err(other) => Content::Bytes(other.into_bytes()),
        };
        File { path: named(&template.output), content }
    })
}

fn headers<'a>(context: Context<'a>, only_early: bool) -> impl Iterator<Item = &'a Text> {
    let generators = context.manifest.generators.iter().zip(&context.manifest.wiring.is_early);
    let chosen = generators.filter(move |(_, is_early)| **is_early || !only_early);
    chosen.flat_map(|(generator, _)| &generator.outputs).filter(|path| is_header(path.as_str()))
}

fn generator(
    context: Context,
    declared: &declared::Generator,
    programs: &HashMap<&str, String>,
) -> Result<Generator> {
    let (mut run, mut depends, mut tools) =
        (Command::default(), strings(&declared.needs), Vec::new());
    if let Some(name) = &declared.program {
        let found = context.facts.dependencies.get(name.as_str()).and_then(|it| it.path.as_ref());
        if let Some(file) = programs.get(name.as_str()) {
            depends.push(file.clone());
            run = Command::new([context.build.join(file)]);
        } else if let Some(path) = found {
            tools.push(path.to_string());
            run = Command::new([path]);
        } else {
            let error = name.error(format!("there is no program `{}` to run", name.value));
            return Err(error
                .help("it is switched off, or was not found, or is a library")
                .help("give the generator the same `when`, or one such as `dependencies.NAME`"));
        }
    }
    depends.extend(declared.script.iter().map(|script| context.input(script)));
    run = run.args(declared.script.iter().map(Text::path)).args(&declared.args);
    run.stdout = declared.stdout.as_ref().map(|path| context.build.join(path).into());
    Ok(Generator {
        commands: vec![run],
        folder: declared.folder.clone(),
        inputs: declared.inputs.iter().map(|file| context.input(file)).collect(),
        depends,
        outputs: declared.outputs.iter().map(named).collect(),
        depfile: declared.depfile.as_ref().map(|path| path.value.clone()),
        tools,
    })
}
