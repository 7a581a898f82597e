//! The `codemodel` object, and the file of each folder.

use itertools::Itertools;
use serde_json::{Value, json};

use super::target;
use super::text::{Backtraces, Replies, sparse, within};
use crate::describe::outline::{Folder, Installer, Outline};

struct Model<'a> {
    outline: &'a Outline,
    /// The positions in the outline of the targets that are listed, in the order of their names.
    listed: Vec<usize>,
    /// For each project, the folder that it starts in.
    projects: Vec<usize>,
    project_of_folder: Vec<usize>,
}

pub fn write(outline: &Outline, replies: &mut Replies) -> Value {
    let model = Model::new(outline);
    let mut targets = Vec::new();
    for &at in &model.listed {
        let it = &outline.targets[at];
        targets.push(json!({
            "name": it.name,
            "id": target::id(outline, at),
            "directoryIndex": it.folder,
            "projectIndex": model.project_of_folder[it.folder],
            "jsonFile": replies.add(&format!("target-{}", it.name), &target::write(outline, at)),
        }));
    }
    let folders = Vec::from_iter((0..outline.folders.len()).map(|at| model.folder(at, replies)));
    let projects = Vec::from_iter((0..model.projects.len()).map(|at| model.project(at)));
    json!({
        "paths": { "source": outline.source, "build": outline.build },
        "configurations": [{
            "name": outline.build_type,
            "directories": folders,
            "projects": projects,
            "targets": targets,
        }],
    })
}

impl Model<'_> {
    fn new(outline: &Outline) -> Model<'_> {
        let built = outline.targets.iter().positions(|target| target.is_built);
        let listed = built.sorted_by_key(|at| &outline.targets[*at].name).collect();
        let mut model =
            Model { outline, listed, projects: Vec::new(), project_of_folder: Vec::new() };
        for (at, folder) in outline.folders.iter().enumerate() {
            match folder.parent.filter(|parent| outline.folders[*parent].project == folder.project)
            {
                Some(parent) => model.project_of_folder.push(model.project_of_folder[parent]),
                None => {
                    model.project_of_folder.push(model.projects.len());
                    model.projects.push(at);
                }
            }
        }
        model
    }

    fn targets_in(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        self.listed.iter().positions(|at| is_wanted(self.outline.targets[*at].folder)).collect()
    }

    fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        self.outline.folders.iter().positions(move |folder| folder.parent == Some(at))
    }

    fn installs(&self, at: usize) -> bool {
        !self.outline.folders[at].installers.is_empty()
            || self.children(at).any(|it| self.installs(it))
    }

    fn project(&self, at: usize) -> Value {
        let folder = |project: usize| &self.outline.folders[self.projects[project]];
        let parent = |project| folder(project).parent.map(|it| self.project_of_folder[it]);
        sparse(json!({
            "name": folder(at).project,
            "parentIndex": parent(at),
            "childIndexes": Vec::from_iter((0..self.projects.len()).filter(|it| parent(*it) == Some(at))),
            "directoryIndexes": Vec::from_iter(self.project_of_folder.iter().positions(|it| *it == at)),
            "targetIndexes": self.targets_in(|folder| self.project_of_folder[folder] == at),
        }))
    }

    fn folder(&self, at: usize, replies: &mut Replies) -> Value {
        let (outline, mut backtraces) = (self.outline, Backtraces::default());
        let Folder { source, build, parent, minimum_version, installers, .. } =
            &outline.folders[at];
        let (source, build) = (within(&outline.source, source), within(&outline.build, build));
        let installers =
            Vec::from_iter(installers.iter().map(|it| self.installer(it, &mut backtraces)));
        let own_file = json!({
            "paths": { "source": source, "build": build },
            "installers": installers,
            "backtraceGraph": backtraces.graph(&outline.source),
        });
        sparse(json!({
            "source": source,
            "build": build,
            "parentIndex": parent,
            "childIndexes": Vec::from_iter(self.children(at)),
            "projectIndex": self.project_of_folder[at],
            "targetIndexes": self.targets_in(|folder| folder == at),
            "minimumCMakeVersion": (!minimum_version.is_empty()).then(|| json!({ "string": minimum_version })),
            "hasInstallRule": self.installs(at),
            "jsonFile": replies.add("directory", &own_file),
        }))
    }

    fn installer(&self, installer: &Installer, backtraces: &mut Backtraces) -> Value {
        let outline = self.outline;
        let top = if installer.kind == "target" { &outline.build } else { &outline.source };
        let paths = installer.files.iter().map(|(path, to)| match within(top, path) {
            from if path.file_name() == Some(to) => json!(from),
            from => json!({ "from": from, "to": to }),
        });
        let mut object = json!({
            "type": installer.kind,
            "component": installer.component.as_deref().unwrap_or("Unspecified"),
            "destination": installer.destination,
            "paths": Vec::from_iter(paths),
            "isExcludeFromAll": installer.is_excluded,
            "isForAllComponents": installer.component.is_none(),
            "isOptional": installer.is_optional,
            "targetInstallNamelink": installer.name_link,
            "backtrace": backtraces.add(&installer.at),
        });
        let reference = |at: &usize| {
            let index = self.listed.iter().position(|it| it == at)?;
            Some(json!({ "id": target::id(outline, *at), "index": index }))
        };
        let (name, targets) =
            (&installer.name, Vec::from_iter(installer.targets.iter().filter_map(reference)));
        match (installer.kind, &installer.targets[..]) {
            ("target", _) if !targets.is_empty() => {
                (object["targetId"], object["targetIndex"]) =
                    (targets[0]["id"].clone(), targets[0]["index"].clone())
            }
            ("export", _) => {
                (object["exportName"], object["exportTargets"]) = (json!(name), targets.into())
            }
            ("script", _) => object["scriptFile"] = within(&outline.source, name.as_ref()).into(),
            ("fileSet", [owner]) if !targets.is_empty() => {
                let sets = outline.targets[*owner].file_sets.iter().filter(|set| set.name == *name);
                let folders =
                    sets.flat_map(|set| &set.folders).map(|it| within(&outline.source, it));
                object["fileSetDirectories"] = folders.collect();
                object["fileSetTarget"] = targets[0].clone();
                (object["fileSetName"], object["fileSetType"]) = (json!(name), json!("HEADERS"));
            }
            _ => {}
        }
        sparse(object)
    }
}
