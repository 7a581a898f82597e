//! One reading of the manifests, in which each subject reads its tables.

use super::files::Files;
use super::generators::Group;
use super::keys::ROOT;
use super::limits::TABLE_BYTES;
use super::names::{self, Definitions};
use super::scope::Scope;
use super::settings::Defaults;
use super::sources::SourceTree;
use super::suites::{Suite, Variant};
use super::table::Table;
use super::targets::{self, Section, TargetKind};
use super::{
    Manifest, Text, build_order, checks, dependencies, device, generators, options, paths,
    plain_tests, templates,
};
use crate::error::Error;
use crate::options::ProjectOption;

/// How much is read. Each takes in those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extent {
    /// What says which options there are.
    Declarations,
    /// What decisions look at.
    Targets,
    Whole,
}

pub struct Reader<'a> {
    pub files: &'a Files,
    pub tree: &'a SourceTree<'a>,
    pub scope: &'a dyn Scope,
    /// The kind of a library that gives none.
    pub library_kind: TargetKind,
}

impl<'a> Reader<'a> {
    pub fn root(&self, file: usize) -> Table<'a> {
        Table::root(&self.files.list[file], &ROOT, self.scope)
    }

    /// Whether a file is part of the project.
    pub fn takes(&self, file: usize) -> bool {
        self.files.list[file].guards.iter().all(|(at, guard)| self.root(*at).takes(*guard))
    }

    /// Options exist in every branch, since they are what chooses between the branches.
    pub fn options(&self) -> Vec<ProjectOption> {
        let (state, mut all) = (self.scope.state(), Vec::new());
        for root in (0..self.files.list.len()).map(|file| self.root(file)) {
            let Some(section) = root.table("options") else { continue };
            for name in section.keys() {
                all.extend(
                    section.table(name.as_str()).and_then(|table| options::read(name, &table)),
                );
            }
            if let Some(place) = state.take_unknown() {
                let error = Error::new("an option cannot rest on this: options are read first");
                root.report(error.at(&place).help("put the condition where the option is used"));
            }
        }
        all
    }

    pub fn manifest(&self, extent: Extent) -> Manifest {
        let state = self.scope.state();
        let mut manifest = Manifest {
            folder: self.files.list[0].source.folder().to_owned(),
            outline: self.files.outline.clone(),
            is_draft: state.is_draft,
            ..Manifest::default()
        };
        self.identity(&mut manifest);
        let (mut definitions, mut defaults) = (Definitions::default(), Vec::<Defaults>::new());
        for (index, file) in self.files.list.iter().enumerate() {
            let root = self.root(index);
            for name in root.table("options").iter().flat_map(Table::keys) {
                definitions.add("options", &name, state);
            }
            if !self.takes(index) {
                defaults.push(Defaults::default());
                continue;
            }
            let none = Defaults::default();
            let above = file.parent.map_or(&none, |parent| &defaults[parent]);
            let own = above.with(&root.table("defaults").unwrap_or_else(|| root.empty()));
            self.file(&root, extent, &own, &mut definitions, &mut manifest);
            defaults.push(own);
        }
        if extent == Extent::Whole {
            let mut problems = Error::default();
            manifest.build_order =
                build_order::work_out(&manifest, &self.files.list[0].build, &mut problems);
            manifest.generated_inputs = state.generated_inputs.take();
            self.root(0).keep(problems.or(()));
        }
        manifest
    }

    /// A subfolder may be a project by itself as well, so only the top manifest's name counts.
    fn identity(&self, manifest: &mut Manifest) {
        let root = self.root(0);
        let Some(project) = root.table("project") else {
            let error = Error::new("`project` is missing").at(&root.place());
            return root.report(error.help("start with `[project]` and `name = \"NAME\"`"));
        };
        if !project.has("name") {
            let error = Error::new("`name` is missing").at(&project.place());
            root.report(error.help("add `name`: the project's name"));
        }
        if let Some(name) = project.text("name") {
            root.keep(paths::file_name(&name));
            manifest.name = name.value;
        }
        manifest.version = project.string("version");
        manifest.build_type = project.text("build-type");
    }

    fn file(
        &self,
        root: &Table,
        extent: Extent,
        defaults: &Defaults,
        definitions: &mut Definitions,
        manifest: &mut Manifest,
    ) {
        let (tree, state) = (self.tree, root.state());
        // Visits each name of a section, if this reading goes that far.
        let mut each_name = |key: &str, needed: Extent, visit: &mut dyn FnMut(Text, &Table)| {
            let Some(section) = root.table(key).filter(|_| extent >= needed) else { return };
            for name in section.keys() {
                definitions.add(key, &name, state);
                visit(name, &section);
            }
        };
        each_name("variables", Extent::Whole, &mut |_, _| {});
        each_name("templates", Extent::Whole, &mut |name, section| {
            let template = templates::read(section, &name, tree, &mut manifest.warnings);
            manifest.templates.extend(template);
        });
        each_name("groups", Extent::Whole, &mut |name, section| {
            let members = names::read(section, name.as_str(), &names::BUILDABLE);
            manifest.groups.push(Group { name, members });
        });

        let mut each_table = |key: &str, needed: Extent, visit: &mut dyn FnMut(Text, &Table)| {
            each_name(key, needed, &mut |name, section| {
                if state.grow(TABLE_BYTES, &name.place).is_some()
                    && let Some(table) = section.table(name.as_str())
                {
                    visit(name, &table);
                }
            });
        };
        each_table("dependencies", Extent::Targets, &mut |name, table| {
            // One is never looked for while its condition is open.
            if !state.is_draft || table.value_of(&format!("dependencies.{}", name.value)).is_some()
            {
                manifest.dependencies.extend(table.keep(dependencies::read(name, table)));
            }
        });
        each_table("checks", Extent::Whole, &mut |name, table| {
            manifest.checks.extend(checks::read(name, table));
        });
        each_table("generators", Extent::Whole, &mut |name, table| {
            manifest.generators.push(generators::read(name, table, tree));
        });
        for (key, needed, kind) in [
            ("libraries", Extent::Targets, self.library_kind),
            ("plugins", Extent::Declarations, TargetKind::Shared),
            ("executables", Extent::Targets, TargetKind::Executable),
        ] {
            let section = Section { kind, project: &manifest.name, defaults, tree };
            each_table(key, needed, &mut |name, table| {
                manifest.targets.push(targets::read(name, table, &section))
            });
        }
        each_table("device-libraries", Extent::Declarations, &mut |name, table| {
            manifest.device_libraries.push(device::read(name, table, tree));
        });
        each_table("tests", Extent::Whole, &mut |name, table| {
            manifest.plain_tests.extend(plain_tests::read(name, table));
        });
        each_table("suites", Extent::Declarations, &mut |name, table| {
            manifest.tests.suites.extend(Suite::read(name, table));
        });
        each_table("variants", Extent::Targets, &mut |name, table| {
            manifest.tests.variants.push(Variant::read(name, table));
        });
        if extent == Extent::Whole {
            manifest.install.add(&root.table("install").unwrap_or_else(|| root.empty()), tree);
            self.check_subfolders(root);
        }
    }

    fn check_subfolders(&self, root: &Table) {
        for entry in root.table("project").iter().flat_map(|project| project.texts("subfolders")) {
            match self.files.listed.get(&entry.path()) {
                Some(Ok(())) => {}
                Some(Err(reason)) => root.report(entry.error(reason)),
                None => {
                    let error =
                        entry.error("a subfolder must be written out in the `subfolders` list");
                    root.report(
                        error.help("give it a condition with `{ when = \"...\", then = \"DIR\" }`"),
                    );
                }
            }
        }
    }
}
