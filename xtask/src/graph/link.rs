//! Archiving, device linking and linking.

use camino::Utf8Path;
use itertools::Itertools;

use super::model::{Graph, Step};
use crate::languages::CompiledBy;
use crate::project::{
    Command, DeviceLink, Link, LinkItem, Method, Product, Rpath, Target, for_linker,
};

pub struct Linker<'a> {
    targets: &'a [Target],
    build: &'a Utf8Path,
    /// For each target so far.
    behind: Vec<Behind>,
}

/// What the linker must know of the libraries that a shared library loads in turn.
#[derive(Default)]
struct Behind {
    folders: Vec<String>,
    /// One of them is here only as a stub.
    has_stub: bool,
}

/// The items of one link, as words.
#[derive(Default)]
struct Line {
    objects: Vec<String>,
    /// The project's libraries that follow the objects at once. These two lists may be long.
    libraries: Vec<String>,
    rest: Vec<String>,
    /// The project's libraries among the rest.
    depends: Vec<String>,
}

impl<'a> Linker<'a> {
    /// Adds the steps that make the file of each target.
    pub fn add_all(targets: &'a [Target], build: &'a Utf8Path, graph: &mut Graph) -> Linker<'a> {
        let mut linker = Linker { targets, build, behind: Vec::with_capacity(targets.len()) };
        for target in targets {
            if let Some(product) = &target.product {
                linker.add(product, graph);
            }
            let shared = target.product.as_ref().filter(|_| target.shared_folder().is_some());
            let behind = shared.map(|product| linker.behind(&product.items));
            linker.behind.push(behind.unwrap_or_default());
        }
        linker
    }

    /// The link arguments of a program outside the graph, such as a test. Paths are absolute.
    pub fn for_outsider(&self, items: &[LinkItem], rpath: &Rpath) -> Vec<String> {
        let line = self.line(items);
        let files = line.objects.iter().chain(&line.libraries);
        let mut words: Vec<String> = files.map(|file| self.build.join(file).into()).collect();
        words.extend(line.rest);
        words.extend(rpath.folders().iter().flat_map(|folder| for_linker("-rpath", folder)));
        words
    }

    fn add(&self, product: &Product, graph: &mut Graph) {
        let file = product.file.name.as_str();
        if let Some(device_link) = &product.device_link {
            let (after, depends) = (product.after.clone(), product.depends.clone());
            graph.steps.push(Step { after, depends, ..self.device_link_step(device_link) });
        }
        let mut step = match &product.method {
            Method::Archive { archiver } => archive_step(archiver, file, self.objects(product)),
            Method::Rule(commands) => Step {
                action: "Linking",
                commands: commands.clone(),
                inputs: self.objects(product),
                outputs: vec![file.to_owned()],
                ..Step::default()
            },
            Method::Link(link) => {
                if let Some(second) = &link.for_install {
                    let mut step = self.link_step(product, link, &second.file, &second.rpath);
                    step.depends.extend_from_slice(&product.depends);
                    graph.steps.push(step);
                }
                self.link_step(product, link, file, &link.rpath)
            }
        };
        step.depends.extend_from_slice(&product.depends);
        (step.after, step.pool) = (product.after.clone(), product.pool.clone());
        step.commands.splice(..0, product.pre_link.iter().cloned());
        for symlink in &product.symlinks {
            step.commands.push(Command::new(["ln", "-sfn", &symlink.text, &symlink.path.name]));
            step.outputs.push(symlink.path.name.clone());
        }
        step.commands.extend_from_slice(&product.post_build);
        step.outputs.extend_from_slice(&product.byproducts);
        graph.steps.push(step);
    }

    fn objects(&self, product: &Product) -> Vec<String> {
        let mut objects = self.line(&product.items).objects;
        objects.extend(product.device_link.iter().map(|device_link| device_link.object.clone()));
        objects
    }

    fn link_step(&self, product: &Product, link: &Link, output: &str, rpath: &Rpath) -> Step {
        let line = self.line(&product.items);
        let mut command = Command { is_link: true, ..Command::new(&link.command) };
        if let Some(soname) = &link.soname {
            command = command.args(["-shared"]).args(for_linker("-soname", soname));
        }
        command = command.args(["-o", output]).inputs().args(line.rest);
        if *rpath != Rpath::default() {
            command = command.args(for_linker("-rpath", &rpath.text()));
        }
        let mut inputs = line.objects;
        inputs.extend(product.device_link.iter().map(|device_link| device_link.object.clone()));
        inputs.extend(line.libraries);
        let outside = product.items.iter().filter_map(LinkItem::outside);
        Step {
            action: "Linking",
            commands: vec![command],
            inputs,
            depends: line.depends,
            outputs: vec![output.to_owned()],
            tools: link
                .tools
                .iter()
                .cloned()
                .chain(outside.map(|it| it.path.to_string()))
                .collect(),
            ..Step::default()
        }
    }

    fn device_link_step(&self, device_link: &DeviceLink) -> Step {
        // nvcc reads no `@file`, so the list is kept short by leaving out the host's objects.
        let (mut inputs, mut words) = (Vec::new(), Vec::new());
        for item in &device_link.items {
            match item {
                LinkItem::Objects(id) => {
                    let target = &self.targets[*id];
                    inputs.extend_from_slice(&target.given_objects);
                    for group in &target.compiles {
                        if group.language.row().compiled_by == CompiledBy::Nvcc {
                            inputs.extend(group.objects());
                        }
                    }
                }
                LinkItem::Library(id) if self.targets[*id].shared_folder().is_none() => {
                    inputs.extend(self.targets[*id].file().map(String::from));
                }
                LinkItem::Object(file) => inputs.push(file.clone()),
                LinkItem::Word(word) => words.push(word),
                LinkItem::Library(_) | LinkItem::Outside(_) | LinkItem::RunFolder(_) => {}
            }
        }
        let inputs: Vec<String> = inputs.into_iter().unique().collect();
        let command = Command::new(&device_link.command).args(["-o", &device_link.object]);
        Step {
            action: "Linking device code",
            commands: vec![command.args(&inputs).args(words)],
            inputs,
            outputs: vec![device_link.object.clone()],
            tools: device_link.tools.clone(),
            ..Step::default()
        }
    }

    fn line(&self, items: &[LinkItem]) -> Line {
        let (mut line, mut holders) = (Line::default(), 0);
        for item in items {
            match item {
                LinkItem::Objects(id) => {
                    line.objects.extend(self.targets[*id].objects());
                    holders += 1;
                }
                LinkItem::Object(file) => line.objects.push(file.clone()),
                LinkItem::Library(id) => {
                    let file = self.targets[*id].file().map(String::from);
                    if line.rest.is_empty() {
                        line.libraries.extend(file);
                    } else {
                        line.rest.extend(file.clone());
                        line.depends.extend(file);
                    }
                }
                LinkItem::Word(word) => line.rest.push(word.clone()),
                LinkItem::Outside(_) | LinkItem::RunFolder(_) => {}
            }
        }
        // Two targets may hold the objects of one device library.
        if holders > 1 {
            line.objects = line.objects.into_iter().unique().collect();
        }
        let folders = self.linked(items).flat_map(|behind| &behind.folders).dedup().unique();
        line.rest.extend(folders.flat_map(|folder| for_linker("-rpath-link", folder)));
        if self.linked(items).any(|behind| behind.has_stub) {
            line.rest.push("-Wl,--allow-shlib-undefined".to_owned());
        }
        line
    }

    fn behind(&self, items: &[LinkItem]) -> Behind {
        let libraries = items.iter().filter_map(LinkItem::library);
        let own = libraries.filter_map(|id| self.targets[id].shared_folder()).dedup();
        let folders = (own.map(|folder| self.build.join(folder).into_string()))
            .chain(items.iter().filter_map(LinkItem::run_folder).map(ToString::to_string))
            .chain(self.linked(items).flat_map(|behind| &behind.folders).dedup().cloned());
        Behind {
            folders: folders.unique().collect(),
            has_stub: items.iter().filter_map(LinkItem::outside).any(|library| library.is_stub)
                || self.linked(items).any(|behind| behind.has_stub),
        }
    }

    fn linked(&self, items: &[LinkItem]) -> impl Iterator<Item = &Behind> {
        items.iter().filter_map(|item| self.behind.get(item.library()?.0))
    }
}

/// The old archive goes first, or it would keep members that are gone.
pub fn archive_step(ar: &str, file: &str, objects: Vec<String>) -> Step {
    Step {
        action: "Archiving",
        commands: vec![Command::new(["rm", "-f", file]), Command::new([ar, "qcsD", file]).inputs()],
        inputs: objects,
        outputs: vec![file.to_owned()],
        tools: vec![ar.to_owned()],
        ..Step::default()
    }
}
