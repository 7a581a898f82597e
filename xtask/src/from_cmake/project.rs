//! What the interpreter generated, as a resolved project.

use std::collections::BTreeMap;

use camino::Utf8Path;
use offconf_cmake::project::generate::shell;
use offconf_cmake::project::generated::{self, Generated, ShellCommand};

use crate::cmake::Places;
use crate::error::{Error, Result};
use crate::languages::{FortranFamily, Language};
use crate::project::{
    Command, Compiles, Content, DeviceLink, File, Generator, Group, Link, LinkItem, Method,
    Modules, Named, Platform, Product, Project, Rpath, Symlink, Target, for_linker,
};

pub struct Converter<'a> {
    /// Absolute.
    pub build: &'a Utf8Path,
    pub platform: Platform<'a>,
    pub places: Places<'a>,
    /// The programs of the machine that a command of this language runs.
    pub tools: &'a dyn Fn(Language) -> Vec<String>,
}

/// A longer one goes in a file, since Linux allows a whole command of Ninja's 128 KiB.
const LONGEST_SCRIPT: usize = 16 << 10;

/// The text of each script that is too long for a command, or has several lines, by its path.
type Scripts = BTreeMap<String, String>;

impl Converter<'_> {
    pub fn project(&mut self, generated: Generated) -> Result<Project> {
        let mut scripts = Scripts::new();
        let mut compiles = Vec::with_capacity(generated.compiles.len());
        for group in generated.compiles {
            compiles.push(self.compiles(group)?);
        }
        // Links name their objects, and groups give the names, so no target refers to another.
        let unnamed = |compiles, product| Target {
            name: None,
            compiles,
            given_objects: Vec::new(),
            product,
            by_default: false,
        };
        let mut targets = vec![unnamed(compiles, None)];
        for link in generated.links {
            targets.push(unnamed(Vec::new(), Some(self.product(link, &mut scripts)?)));
        }
        let generators =
            generated.steps.into_iter().map(|step| self.generator(step, &mut scripts)).collect();
        let mut files: Vec<_> = generated.files.into_iter().map(|file| self.file(file)).collect();
        files.extend(
            scripts.into_iter().map(|(name, text)| File {
                path: Named::ours(&name),
                content: Content::Text(text),
            }),
        );
        Ok(Project {
            build: self.build.to_owned(),
            targets,
            device_libraries: Vec::new(),
            generators,
            groups: generated.groups.into_iter().map(|group| self.group(group)).collect(),
            files,
            defaults: generated.defaults,
            pools: generated.pools,
            install: None,
            suites: None,
            expected: Vec::new(),
        })
    }

    fn compiles(&self, group: generated::Compiles) -> Result<Compiles> {
        let language = language(&group.language)?;
        let modules = group.modules.map(|modules| Modules {
            owner: group.target,
            folder: if modules.folder == "." { String::new() } else { modules.folder },
            visible: modules.visible,
            compiler: if modules.is_flang { FortranFamily::Flang } else { FortranFamily::Gnu },
            preprocess: modules.preprocess,
        });
        let mut ours = Compiles {
            writes_depfile: modules.is_none(),
            modules,
            launcher: group.launcher,
            command: group.command,
            stage: group.stage,
            is_unlisted: group.is_unlisted,
            after: group.after,
            depends: group.depends,
            pool: group.pool,
            tools: (self.tools)(language),
            ..Compiles::new(language)
        };
        for source in group.sources {
            ours.sources.push(source.path);
            ours.named_objects.push(source.object);
            ours.further_outputs.extend(source.further_outputs);
        }
        Ok(ours)
    }

    fn product(&mut self, link: generated::Link, scripts: &mut Scripts) -> Result<Product> {
        let mut items: Vec<_> = link.objects.into_iter().map(LinkItem::Object).collect();
        let mut post_build = Vec::new();
        let method = match link.method {
            generated::Method::Archive { archiver, flags, .. } if flags.is_empty() => {
                Method::Archive { archiver }
            }
            generated::Method::Archive { archiver, flags, ranlib } => {
                post_build.extend(ranlib.map(|ranlib| Command::new([&ranlib, &link.file])));
                let archive = Command::new([&archiver, "qc", &link.file]).args(flags).inputs();
                Method::Rule(vec![Command::new(["rm", "-f", &link.file]), archive])
            }
            generated::Method::Rule(lines) => Method::Rule(self.shell(lines, scripts)),
            generated::Method::Link { command, mut libraries, rpath } => {
                let mut folders = self.platform.rpath(&rpath.folders);
                folders.room = rpath.room;
                if folders != Rpath::default() {
                    let flag = for_linker("-rpath", &folders.text());
                    libraries.splice(rpath.position..rpath.position, flag);
                }
                items.extend(libraries.into_iter().map(LinkItem::Word));
                let tools = (self.tools)(language(&link.language)?);
                Method::Link(Box::new(Link {
                    command,
                    soname: None,
                    rpath: Rpath::default(),
                    for_install: None,
                    tools,
                }))
            }
        };
        post_build.extend(self.in_folders(link.post_build, scripts));
        let mut depends = link.depends;
        let device_link = link.device_link.map(|device| {
            depends.extend(device.depends);
            let inputs = device.inputs.into_iter().map(LinkItem::Object);
            DeviceLink {
                command: device.command,
                object: device.object,
                items: inputs.chain(device.libraries.into_iter().map(LinkItem::Word)).collect(),
                tools: (self.tools)(Language::Cuda),
            }
        });
        let symlinks = link.symlinks.into_iter();
        Ok(Product {
            symlinks: symlinks
                .map(|(path, text)| Symlink { path: self.named(path, link.place), text })
                .collect(),
            items,
            depends,
            after: link.after,
            device_link,
            pre_link: self.in_folders(link.pre_link, scripts),
            post_build,
            byproducts: link.byproducts,
            pool: link.pool,
            ..Product::new(self.named(link.file, link.place), method)
        })
    }

    fn generator(&mut self, step: generated::CustomStep, scripts: &mut Scripts) -> Generator {
        Generator {
            commands: self.shell(step.command.lines, scripts),
            folder: step.command.folder,
            inputs: step.depends,
            outputs: step.outputs.into_iter().map(|path| self.named(path, step.place)).collect(),
            depfile: step.depfile,
            after: step.after,
            is_lenient: true,
            comment: step.comment,
            pool: step.pool,
            ..Generator::default()
        }
    }

    fn group(&mut self, group: generated::Group) -> Group {
        Group {
            name: self.named(group.name, group.place),
            members: group.members,
            by_default: false,
        }
    }

    fn file(&mut self, file: generated::File) -> File {
        let content = match file.mode {
            Some(mode) => Content::WithMode(file.content, mode),
            None => Content::Bytes(file.content),
        };
        File { path: self.named(file.path, file.place), content }
    }

    /// Each command in its folder.
    fn in_folders(&self, commands: Vec<ShellCommand>, scripts: &mut Scripts) -> Vec<Command> {
        let mut all = Vec::new();
        for ShellCommand { folder, lines } in commands {
            all.push(format!("cd {}", shell::quote(folder.as_bytes())));
            all.extend(lines);
        }
        self.shell(all, scripts)
    }

    /// One shell runs them all, so that a `cd` or an `export` in one reaches the next.
    fn shell(&self, lines: Vec<String>, scripts: &mut Scripts) -> Vec<Command> {
        let script = lines.join(" && ");
        if script.is_empty() {
            return Vec::new();
        }
        if script.len() <= LONGEST_SCRIPT && !script.contains(['\n', '\r']) {
            return vec![Command::new(["/bin/sh", "-c", &script])];
        }
        // Another text gives another name, and so another command.
        let digest = blake3::hash(script.as_bytes()).to_hex();
        let name = format!(".offconf/scripts/{}.sh", &digest[..16]);
        let command = Command::new(["/bin/sh", self.build.join(&name).as_str()]);
        scripts.insert(name, script + "\n");
        vec![command]
    }

    fn named(&mut self, name: String, place: offconf_cmake::Place) -> Named {
        Named { name, place: self.places.of(place) }
    }
}

fn language(name: &str) -> Result<Language> {
    let known = Language::ALL.into_iter().find(|language| language.row().cmake_name == name);
    known.ok_or_else(|| Error::new(format!("offconf cannot build the language {name}")))
}
