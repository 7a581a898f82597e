//! The outline of a manifest's project. It has one folder, and no headers among its sources.

use std::convert::Infallible;
use std::rc::Rc;

use camino::Utf8Path;
use itertools::Itertools;
use offconf_cmake::project::model::TargetKind;
use offconf_probes::Host;

use super::outline::{
    At, CacheEntry, CompileGroup, Folder, Installer, Library, Line, Link, Outline, Source, Target,
    Toolchain, Visibility, Word, flags_of,
};
use crate::manifest::FILE_NAME;
use crate::options::{Options, opt};
use crate::project::{self, Compiles, LinkItem, Named, Project};

pub struct ManifestProject<'a> {
    pub name: &'a str,
    pub source: &'a Utf8Path,
    pub resolved: &'a Project,
    pub options: &'a Options,
    /// Its trail holds the manifests that were read.
    pub reader: &'a Host,
    pub program: &'a Utf8Path,
}

impl ManifestProject<'_> {
    pub fn outline(&self) -> Outline {
        let (project, source) = (self.resolved, self.source);
        let mut targets: Vec<Target> = project.targets.iter().map(|it| self.target(it)).collect();
        let groups = project.groups.iter().map(|group| &group.name);
        targets.extend(groups.map(|it| Target::new(it.name.clone(), TargetKind::Utility, at(it))));
        let compilers = project.targets.iter().flat_map(|target| &target.compiles);
        let toolchain = |group: &Compiles| Toolchain {
            language: group.language.row().cmake_name.to_owned(),
            compiler: Vec::from_iter(group.command.first().map(|path| ("path", path.clone()))),
            ..Toolchain::default()
        };
        let read = self.reader.trail().paths.into_keys().map(camino::Utf8PathBuf::from);
        let mut outline = Outline {
            source: source.to_owned(),
            build: project.build.clone(),
            build_type: self.options.written(opt::BUILD_TYPE).to_owned(),
            install_prefix: project
                .install
                .as_ref()
                .map(|it| it.prefix.to_string())
                .unwrap_or_default(),
            folders: vec![Folder {
                source: source.to_owned(),
                build: project.build.clone(),
                project: self.name.to_owned(),
                installers: self.installers(),
                ..Folder::default()
            }],
            targets,
            inputs: read.filter(|path| path.ends_with(FILE_NAME) && path.exists()).collect(),
            toolchains: compilers
                .unique_by(|it| it.language.row().cmake_name)
                .map(toolchain)
                .collect(),
            program: self.program.to_owned(),
            ..Outline::default()
        };
        outline.cache = cache(&outline);
        outline
    }

    fn target(&self, theirs: &project::Target) -> Target {
        let (all, build) = (&self.resolved.targets[..], &self.resolved.build);
        let link = theirs.product.as_ref().map(project::Product::link);
        let kind = match link {
            Some(Some(link)) if link.soname.is_some() => TargetKind::Shared,
            Some(Some(_)) => TargetKind::Executable,
            Some(None) => TargetKind::Static,
            None if theirs.compiles.is_empty() => TargetKind::Interface,
            None => TargetKind::Object,
        };
        let mut target = Target::new(name_of(theirs), kind, theirs.name.as_ref().and_then(at));
        target.is_built = !target.name.is_empty() && kind != TargetKind::Interface;
        for compiles in &theirs.compiles {
            let Ok(()) = compiles.try_for_each(|path, _| {
                let (path, group) =
                    (crate::lexical::tidy(&build.join(path)), Some(target.groups.len()));
                let is_generated = path.starts_with(build) && !self.source.starts_with(build);
                target.sources.push(Source { path, is_generated, group, at: target.at.clone() });
                Ok::<_, Infallible>(())
            });
            let language = compiles.language.row().cmake_name.to_owned();
            let mut group = CompileGroup { language, ..CompileGroup::default() };
            group.sort_in(
                flags_of(&compiles.command).iter().map(|it| Word { text: it.clone(), at: None }),
            );
            group
                .includes
                .iter_mut()
                .for_each(|(folder, _)| folder.text = build.join(&folder.text).into());
            target.groups.push(group);
        }
        let Some(product) = &theirs.product else {
            target.artifacts = theirs.objects().map(|object| build.join(object)).collect();
            return target;
        };
        target.artifacts = vec![build.join(&product.file.name)];
        let languages = || target.groups.iter().map(|group| group.language.as_str());
        let mut ours = Link {
            language: if languages().all(|it| it == "C") { "C" } else { "CXX" }.to_owned(),
            flags: product.link().map(|link| flags_of(&link.command).to_vec()).unwrap_or_default(),
            libraries: Vec::new(),
        };
        for item in &product.items {
            let (name, id) = match item {
                LinkItem::Objects(id) | LinkItem::Library(id) => (name_of(&all[*id]), Some(id.0)),
                LinkItem::Word(word) => (word.clone(), None),
                _ => continue,
            };
            let file = item.library().and_then(|id| all[id].file());
            ours.libraries
                .extend(file.map(str::to_owned).or_else(|| id.is_none().then(|| name.clone())));
            let is_library = id.is_some() || name.starts_with("-l") || name.starts_with('/');
            if is_library
                && name != target.name
                && target.libraries.iter().all(|it| it.name != name)
            {
                target.dependencies.extend(id);
                target.libraries.push(Library { name, target: id, visibility: Visibility::Public });
            }
        }
        target.link = Some(ours);
        target
    }

    fn installers(&self) -> Vec<Installer> {
        use project::install::Item;
        let (project, mut installers) = (self.resolved, Vec::new());
        for entry in project.install.iter().flat_map(|list| &list.entries) {
            let name = entry.to.file_name().unwrap_or_default();
            let parent = entry.to.parent().unwrap_or(&entry.to);
            let (from, destination, name) = match &entry.item {
                Item::Binary { from } | Item::File { from, .. } => (from, parent, name),
                Item::Headers { from, .. } | Item::Folder { from, .. } => (from, &*entry.to, "."),
                Item::Link { .. } => continue,
            };
            let target = project.targets.iter().position(|target| {
                let link = target.product.as_ref().and_then(project::Product::link);
                let copy = link.and_then(|link| Some(link.for_install.as_ref()?.file.as_str()));
                copy.or(target.file()) == Some(from.as_str())
            });
            installers.push(Installer {
                kind: match target {
                    Some(_) => "target",
                    None if name == "." => "directory",
                    None => "file",
                },
                component: Some(entry.component.clone()),
                destination: Some(destination.to_string()),
                files: vec![(project.build.join(from), name.to_owned())],
                targets: Vec::from_iter(target),
                name: String::new(),
                name_link: None,
                is_excluded: false,
                is_optional: false,
                at: None,
            });
        }
        installers
    }
}

/// The entries that editors look for.
fn cache(outline: &Outline) -> Vec<CacheEntry> {
    let entry = |name: &str, kind, value: &str| CacheEntry {
        name: name.to_owned(),
        kind,
        value: value.to_owned(),
        properties: vec![("HELPSTRING", String::new())],
    };
    let mut entries = vec![
        entry("CMAKE_BUILD_TYPE", "STRING", &outline.build_type),
        entry("CMAKE_CACHEFILE_DIR", "INTERNAL", outline.build.as_str()),
        entry("CMAKE_GENERATOR", "INTERNAL", "Ninja"),
        entry("CMAKE_HOME_DIRECTORY", "INTERNAL", outline.source.as_str()),
        entry("CMAKE_INSTALL_PREFIX", "PATH", &outline.install_prefix),
        entry("CMAKE_PROJECT_NAME", "STATIC", &outline.folders[0].project),
    ];
    for Toolchain { language, compiler, .. } in &outline.toolchains {
        let name = format!("CMAKE_{language}_COMPILER");
        entries.extend(compiler.iter().map(|(_, path)| entry(&name, "FILEPATH", path)));
    }
    entries
}

fn name_of(target: &project::Target) -> String {
    target.name.as_ref().map(|it| it.name.as_str()).or(target.file()).unwrap_or_default().to_owned()
}

fn at(named: &Named) -> At {
    let place = named.place.as_ref()?;
    let (file, (number, _)) = (place.file.path.clone(), place.line_and_column());
    Some(Rc::new(Line { file, number, command: String::new() }))
}
