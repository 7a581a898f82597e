//! The outline of a CMake project.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use itertools::Itertools;
use offconf_cmake::project::generate::{Generator, Usage};
use offconf_cmake::project::generated::{self, Generated, Method};
use offconf_cmake::project::install::{self, Installed};
use offconf_cmake::project::model::{TargetId, TargetKind};
use offconf_cmake::{DirectoryId, Interpreter, Place, Value, list};
use rustc_hash::FxHashMap;

use super::outline::{
    At, CacheEntry, CompileGroup, FileSet, Folder, Installer, Library, Line, Link, Outline, Source,
    Target, Toolchain, Visibility, Word, flags_of,
};
use crate::error::Result;

struct Reader<'a> {
    generator: &'a Generator<'a>,
    build: Utf8PathBuf,
    /// By the name of their target.
    compiles: FxHashMap<&'a str, Vec<&'a generated::Compiles>>,
    links: FxHashMap<&'a str, &'a generated::Link>,
    lines: RefCell<FxHashMap<Place, At>>,
}

pub fn outline(generator: &Generator, generated: &Generated) -> Result<Outline> {
    let (cx, model, top) = (generator.cx, generator.model(), DirectoryId::default());
    let mut reader = Reader {
        generator,
        build: path(&cx.directory(top).binary_dir),
        compiles: FxHashMap::default(),
        links: generated.links.iter().map(|link| (link.target.as_str(), link)).collect(),
        lines: RefCell::default(),
    };
    generated
        .compiles
        .iter()
        .for_each(|it| reader.compiles.entry(&it.target).or_default().push(it));

    let positions: FxHashMap<DirectoryId, usize> = cx.directory_ids().zip(0..).collect();
    let mut folders = Vec::new();
    for id in cx.directory_ids() {
        let directory = cx.directory(id);
        folders.push(Folder {
            source: path(&directory.source_dir),
            build: path(&directory.binary_dir),
            parent: directory.parent.map(|parent| positions[&parent]),
            project: generator.variable(id, "PROJECT_NAME").to_string(),
            minimum_version: generator.variable(id, "CMAKE_MINIMUM_REQUIRED_VERSION").to_string(),
            installers: Vec::new(),
        });
    }
    for rule in install::evaluate(generator)? {
        folders[positions[&rule.directory]].installers.extend(reader.installer(rule)?);
    }
    let (order, mut targets) = (generator.order_targets()?, Vec::new());
    for id in model.target_ids() {
        targets.push(Target {
            folder: positions[&model[id].directory],
            dependencies: reached(id, |id| order.of(id)),
            ..reader.target(id)?
        });
    }
    let variable = |name: &str| generator.variable(top, name).to_string();
    let inputs = cx.directory_ids().flat_map(|id| &cx.directory(id).list_files);
    Ok(Outline {
        source: path(&cx.directory(top).source_dir),
        build: reader.build,
        build_type: generator.build_type(top).to_string(),
        install_prefix: variable("CMAKE_INSTALL_PREFIX"),
        sysroot: variable("CMAKE_SYSROOT"),
        folders,
        targets,
        cache: cache(cx),
        inputs: inputs.unique().map(path).collect(),
        toolchains: model.languages.iter().map(|language| toolchain(generator, language)).collect(),
        program: variable("CMAKE_COMMAND").into(),
        cmake_root: Some(variable("CMAKE_ROOT")).filter(|root| !root.is_empty()).map(Into::into),
    })
}

impl Reader<'_> {
    fn target(&self, id: TargetId) -> Result<Target> {
        let (generator, theirs) = (self.generator, &self.generator.model()[id]);
        let mut target = Target::new(theirs.name.to_string(), theirs.kind, self.at(theirs.place));
        (target.is_built, target.is_imported) = (generator.is_built(id), theirs.is_imported());
        target.libraries = match self.libraries(id) {
            // An imported target that nothing uses may name targets that are not there.
            Err(_) if !target.is_built => Vec::new(),
            other => other?,
        };
        if !target.is_built {
            return Ok(target);
        }
        let property = |name: &str| -> Result<Option<Value>> {
            Ok(generator.evaluated(id, name)?.filter(|value| !value.is_empty()))
        };
        target.shown_in = property("FOLDER")?.map(|name| name.to_string());
        target.debugger_folder = property("DEBUGGER_WORKING_DIRECTORY")?.map(|it| it.to_string());
        if theirs.kind == TargetKind::Executable {
            let is_cross = offconf_cmake::value::is_on(
                &generator.variable(theirs.directory, "CMAKE_CROSSCOMPILING"),
            );
            target.launchers.extend(property("TEST_LAUNCHER")?.map(|it| ("test", items(&it))));
            let emulator = property("CROSSCOMPILING_EMULATOR")?.filter(|_| is_cross);
            target.launchers.extend(emulator.map(|it| ("emulator", items(&it))));
        }
        for set in &theirs.file_sets {
            let (folders, files) = generator.parts_of_set(id, &set.name)?;
            target.file_sets.push(FileSet {
                name: set.name.to_string(),
                visibility: Visibility::of(set.is_for_self, set.is_for_users),
                folders: folders.iter().map(path).collect(),
                files: files.iter().map(path).collect(),
            });
        }
        self.add_sources(id, &mut target)?;
        if let Some(link) = self.links.get(target.name.as_str()) {
            let artifact = generator.artifact(id)?;
            target.artifacts = vec![path(&artifact.path(&artifact.name))];
            target.link = Some(link_of(link));
        }
        Ok(target)
    }

    fn add_sources(&self, id: TargetId, target: &mut Target) -> Result<()> {
        let (generator, directory) = (self.generator, self.generator.model()[id].directory);
        let (listed, mut sources) = (generator.sources(id)?, IndexMap::new());
        for file in &listed.files {
            let properties =
                generator.cx.source_file(directory, &file.path).map(|it| &it.properties);
            let is_generated = generator.model().generated.contains(&file.path)
                || properties.is_some_and(|it| it.is_on("GENERATED"));
            let source = Source {
                path: path(&file.path),
                is_generated,
                group: None,
                at: self.at(file.place),
            };
            sources.insert(file.path.to_string(), source);
        }
        let made =
            |path: &str| Source { path: path.into(), is_generated: true, group: None, at: None };
        for compiles in self.compiles.get(target.name.as_str()).into_iter().flatten() {
            for source in &compiles.sources {
                // Those of unity builds and precompiled headers are in no list.
                let entry =
                    sources.entry(source.path.clone()).or_insert_with(|| made(&source.path));
                entry.group = Some(target.groups.len());
                if target.kind == TargetKind::Object {
                    target.artifacts.push(self.build.join(&source.object));
                }
            }
            target.groups.push(self.group(compiles));
        }
        sources.extend(listed.objects.iter().map(|it| (it.to_string(), made(&it.text()))));
        target.sources = sources.into_values().collect();
        Ok(())
    }

    fn group(&self, compiles: &generated::Compiles) -> CompileGroup {
        let word = |at: usize| Word {
            text: compiles.command[at].clone(),
            at: self.at(compiles.origins[at]),
        };
        let parts = compiles.parts.clone();
        let mut group =
            CompileGroup { language: compiles.language.clone(), ..CompileGroup::default() };
        group.sort_in(parts.definitions.chain(parts.includes).map(word));
        group.flags.extend(parts.flags.map(word));
        group
    }

    fn libraries(&self, id: TargetId) -> Result<Vec<Library>> {
        let (generator, target) = (self.generator, &self.generator.model()[id]);
        let own = match target.compiles() {
            true => generator.direct_libraries(id, Usage::Link)?,
            false => Rc::default(),
        };
        let handed_on = generator.link_interface(id, id, Usage::Compile)?;
        let all = own.iter().chain(&*handed_on).unique_by(|item| &item.text);
        let libraries = all.map(|item| {
            let [is_own, is_handed_on] =
                [&own, &handed_on].map(|items| items.iter().any(|it| it.text == item.text));
            Library {
                name: item.text.to_string(),
                target: item.target.map(|it| it.0),
                visibility: Visibility::of(is_own, is_handed_on),
            }
        });
        Ok(libraries.collect())
    }

    fn installer(&self, rule: install::Evaluated) -> Result<Option<Installer>> {
        let named =
            |file: &Value| (path(file), path(file).file_name().unwrap_or_default().to_owned());
        let placed = |files: &[(Value, Value)]| {
            files.iter().map(|(file, below)| (path(file), below.to_string())).collect()
        };
        let mut installer = Installer {
            kind: "target",
            component: rule.component.map(|name| name.to_string()),
            destination: rule.destination.map(|folder| folder.to_string()),
            files: Vec::new(),
            targets: Vec::new(),
            name: String::new(),
            name_link: None,
            is_excluded: rule.is_excluded,
            is_optional: rule.is_optional,
            at: self.at(rule.place),
        };
        match rule.what {
            Installed::Dependencies => installer.kind = "runtimeDependencySet",
            Installed::Code => installer.kind = "code",
            Installed::Script(file) => {
                (installer.kind, installer.name) = ("script", file.to_string())
            }
            Installed::Files { paths, rename, .. } => {
                (installer.kind, installer.files) = ("file", paths.iter().map(named).collect());
                if let (Some(name), [(_, to)]) = (rename, &mut installer.files[..]) {
                    *to = name.to_string();
                }
            }
            Installed::Folders { paths, .. } => {
                let content = |it: &Value| {
                    if it.ends_with(b"/") { (path(it), ".".to_owned()) } else { named(it) }
                };
                (installer.kind, installer.files) =
                    ("directory", paths.iter().map(content).collect());
            }
            Installed::Binary(id) | Installed::NameLink(id) => {
                let (artifact, target) =
                    (self.generator.artifact(id)?, &self.generator.model()[id]);
                let mut names = vec![&artifact.real_name];
                names.extend(artifact.soname.iter().chain([&artifact.name]));
                names.dedup();
                let has_name_link = target.kind == TargetKind::Shared
                    && names.len() > 1
                    && Some(&artifact.name) != artifact.soname.as_ref();
                match (rule.what, has_name_link) {
                    (Installed::NameLink(_), false) => return Ok(None),
                    (Installed::NameLink(_), true) => {
                        (names, installer.name_link) = (vec![&artifact.name], Some("only"))
                    }
                    (_, true) => installer.name_link = names.pop().map(|_| "skip"),
                    (_, false) => {}
                }
                if target.is_imported() {
                    installer.kind = "importedRuntimeArtifacts";
                } else {
                    installer.files =
                        names.iter().map(|name| named(&artifact.path(name))).collect();
                    installer.targets = vec![id.0];
                }
            }
            Installed::Objects { target, files } => {
                (installer.targets, installer.files) = (vec![target.0], placed(&files))
            }
            Installed::FileSet { target, name, files } => {
                (installer.kind, installer.name) = ("fileSet", name.to_string());
                (installer.targets, installer.files) = (vec![target.0], placed(&files));
            }
            Installed::Export { set, targets, .. } => {
                (installer.kind, installer.name) = ("export", set.to_string());
                installer.targets = targets.iter().map(|id| id.0).collect();
            }
        }
        Ok(Some(installer))
    }

    fn at(&self, place: Place) -> At {
        let find = || {
            let frame = self.generator.cx.files().frame(place, b"");
            let command = frame.text?.split('(').next()?.trim().to_lowercase();
            let file = frame.path.to_string_lossy().as_ref().into();
            Some(Rc::new(Line { file, number: place.line as usize, command }))
        };
        self.lines.borrow_mut().entry(place).or_insert_with(find).clone()
    }
}

/// The positions of the targets that `next` leads to, however far away.
fn reached<'a>(start: TargetId, next: impl Fn(TargetId) -> &'a [TargetId]) -> Vec<usize> {
    let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(id) = waiting.pop() {
        waiting.extend(next(id).iter().filter(|it| reached.insert(it.0)));
    }
    reached.into_iter().collect()
}

fn link_of(link: &generated::Link) -> Link {
    let mut ours = Link { language: link.language.clone(), ..Link::default() };
    match &link.method {
        Method::Archive { flags, .. } => ours.flags.clone_from(flags),
        Method::Link { command, libraries, rpath } => {
            let flags = flags_of(command).iter().filter(|flag| !flag.starts_with("-Wl,-soname,"));
            ours.flags = flags.cloned().collect();
            if !rpath.folders.is_empty() {
                ours.libraries.push(format!("-Wl,-rpath,{}", rpath.folders.join(":")));
            }
            ours.libraries.extend_from_slice(libraries);
        }
        Method::Rule(_) => {}
    }
    ours
}

fn cache(cx: &Interpreter) -> Vec<CacheEntry> {
    let entries = cx.cache_entries().sorted_by_key(|(name, _)| *name).map(|(name, entry)| {
        let property = |name: &'static str| Some((name, entry.properties.get(name)?.to_string()));
        let properties = [
            property("ADVANCED"),
            Some(("HELPSTRING", entry.doc.to_string())),
            property("STRINGS"),
        ];
        CacheEntry {
            name: name.to_string(),
            kind: entry.kind.name(),
            value: entry.value.to_string(),
            properties: properties.into_iter().flatten().collect(),
        }
    });
    entries.collect()
}

fn toolchain(generator: &Generator, language: &Value) -> Toolchain {
    // A subfolder may have enabled the language.
    let variable = |ending: &str| {
        let (cx, name) = (generator.cx, format!("CMAKE_{language}_{ending}"));
        cx.directory_ids().find_map(|id| cx.directory_variable(id, name.as_str()))
    };
    let compiler = [
        ("path", "COMPILER"),
        ("id", "COMPILER_ID"),
        ("version", "COMPILER_VERSION"),
        ("target", "COMPILER_TARGET"),
    ];
    let implicit = [
        ("includeDirectories", "IMPLICIT_INCLUDE_DIRECTORIES"),
        ("linkDirectories", "IMPLICIT_LINK_DIRECTORIES"),
        ("linkFrameworkDirectories", "IMPLICIT_LINK_FRAMEWORK_DIRECTORIES"),
        ("linkLibraries", "IMPLICIT_LINK_LIBRARIES"),
    ];
    let list = |ending| variable(ending).map(items).unwrap_or_default();
    Toolchain {
        language: language.to_string(),
        compiler: compiler
            .into_iter()
            .filter_map(|(key, ending)| Some((key, variable(ending)?.to_string())))
            .collect(),
        implicit: implicit.map(|(key, ending)| (key, list(ending))).into(),
        suffixes: list("SOURCE_FILE_EXTENSIONS"),
    }
}

fn path(value: &Value) -> Utf8PathBuf {
    value.text().as_ref().into()
}

fn items(value: &Value) -> Vec<String> {
    list::values(value).map(|item| item.to_string()).collect()
}
