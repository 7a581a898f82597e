//! Templates, generators and groups, and making their headers visible to every compile.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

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

/// More header folders than this are named once, in a file, and not on every command.
const MOST_REPEATED: usize = 16;

/// Where generated headers lie, and what a compile must wait for.
pub struct Headers<'a> {
    /// The `-I` flags of each manifest that makes headers, by its folder.
    flags: BTreeMap<&'a Utf8Path, BTreeSet<String>>,
    /// The absolute path of a file that holds them all, where they are too many to repeat.
    listing: Option<String>,
    has_any: bool,
    has_early: bool,
}

impl<'a> Headers<'a> {
    pub fn of(context: Context<'a>) -> Headers<'a> {
        let manifest = context.manifest;
        let templates = manifest.templates.iter().map(|one| (&one.home, &one.output));
        let generators = manifest.generators.iter();
        let made = generators.flat_map(|one| one.outputs.iter().map(|output| (&one.home, output)));
        let mut flags: BTreeMap<&Utf8Path, BTreeSet<String>> = BTreeMap::new();
        for (home, output) in templates.chain(made).filter(|(_, path)| is_header(path.as_str())) {
            let own = flags.entry(home.as_ref()).or_default();
            let include = Utf8Path::new(home).join("include");
            if Utf8Path::new(output.as_str()).starts_with(&include) {
                own.insert(format!("-I{}", context.build.join(include)));
            }
            let folder = lexical::normal(context.build.join(home).as_str()).into_owned();
            own.insert(format!("-I{folder}"));
        }
        let [has_any, has_early] =
            [false, true].map(|early| headers(context, early).next().is_some());
        let mut all = Headers { flags, listing: None, has_any, has_early };
        if all.flags.len() > MOST_REPEATED {
            // A command changes with the list, since the digest is in the name.
            let digest = blake3::hash(all.listing_text().as_bytes()).to_hex();
            all.listing =
                Some(format!("{}/.offconf/includes-{}.rsp", context.build, &digest[..12]));
        }
        all
    }

    /// The `-I` flags for a target of the manifest at `home`. Those of its own manifest come first,
    /// then those above it, so that each `config.h` is the nearest.
    pub fn includes(&self, home: &str) -> Vec<String> {
        let home = Utf8Path::new(home);
        let above = home.ancestors().filter_map(|folder| self.flags.get(folder));
        let mut flags: Vec<String> = above.flatten().cloned().collect();
        if let Some(listing) = &self.listing {
            flags.push(format!("@{listing}"));
        } else {
            let others = self.flags.iter().filter(|(owner, _)| !home.starts_with(owner));
            flags.extend(others.flat_map(|(_, own)| own).cloned());
        }
        flags
    }

    pub fn listing(&self, context: Context) -> Option<File> {
        let path = Named::ours(context.in_build(self.listing.as_ref()?)?);
        Some(File { path, content: Content::Text(self.listing_text()) })
    }

    /// No path of a build holds a quote or a backslash.
    fn listing_text(&self) -> String {
        self.flags.values().flatten().map(|flag| format!("\"{flag}\"\n")).collect()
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
    let mut known: HashSet<&str> =
        (targets.iter().filter_map(|target| Some(target.name.as_ref()?.name.as_str())))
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
        let content = match String::from_utf8(template.content.clone()) {
            Ok(text) if template.executable => Content::Script(text),
            Ok(text) => Content::Text(text),
            Err(other) => Content::Bytes(other.into_bytes()),
        };
        File { path: named(&template.output), content }
    })
}

fn headers<'a>(context: Context<'a>, only_early: bool) -> impl Iterator<Item = &'a Text> {
    let generators = context.manifest.generators.iter().zip(&context.manifest.build_order.is_early);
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
        ..Generator::default()
    })
}
