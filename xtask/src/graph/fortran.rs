//! The steps that scan Fortran sources and put them in order.

use std::convert::Infallible;

use camino::Utf8Path;
use indexmap::{IndexMap, IndexSet};

use super::model::{Graph, Step};
use crate::error::Result;
use crate::fortran::order::{Group, Request};
use crate::fortran::{TargetFiles, scan, searched_folders};
use crate::languages::FortranFamily;
use crate::project::{Command, Compiles, Modules, Project};

/// The groups of Fortran sources, by the name of their target.
type Owners<'a> = IndexMap<&'a str, Vec<(&'a Compiles, &'a Modules)>>;

pub fn add(project: &Project, graph: &mut Graph) -> Result<()> {
    let mut owners = Owners::new();
    for group in project.targets.iter().flat_map(|target| &target.compiles) {
        if let Some(modules) = &group.modules {
            owners.entry(&modules.owner).or_default().push((group, modules));
        }
    }
    let mut visible = IndexMap::new();
    for owner in owners.keys() {
        find_visible(owner, &owners, &mut visible);
    }
    for (owner, groups) in &owners {
        let seen = visible[owner].iter().flatten().map(ToString::to_string);
        let mut request = Request { visible: seen.collect(), groups: Vec::new() };
        for (group, modules) in groups {
            add_scans(group, modules, &project.build, graph);
            request.groups.push(Group {
                objects: group.objects().collect(),
                folder: modules.folder.clone(),
                searched: searched_folders(&group.command),
            });
        }
        add_order(owner, &request, &project.build, graph)?;
    }
    Ok(())
}

/// Works out the targets that `owner` sees, however remotely. A link that closes a cycle is left
/// out: a target has `None` while it is being worked on.
fn find_visible<'a>(
    owner: &'a str,
    owners: &Owners<'a>,
    known: &mut IndexMap<&'a str, Option<IndexSet<&'a str>>>,
) {
    if known.contains_key(owner) {
        return;
    }
    known.insert(owner, None);
    let mut all = IndexSet::new();
    let named = owners[owner].iter().flat_map(|(_, modules)| &modules.visible);
    for used in named.map(String::as_str).filter(|name| owners.contains_key(name)) {
        find_visible(used, owners, known);
        if let Some(behind) = &known[used] {
            all.insert(used);
            all.extend(behind);
        }
    }
    known.insert(owner, Some(all));
}

fn add_scans(group: &Compiles, modules: &Modules, build: &Utf8Path, graph: &mut Graph) {
    let start = match modules.compiler {
        FortranFamily::Gnu => Command::offconf(["fortran", "scan"]),
        FortranFamily::Flang => Command::offconf(["fortran", "scan", "--flang"]),
    };
    let Ok(()) = group.try_for_each(|source, object| {
        let output = scan::file_for(object);
        let command = start.clone().args([build.as_str(), source, &output, "--"]);
        graph.steps.push(Step {
            action: "Scanning",
            commands: vec![command.args(&group.command).args(group.unlisted_flag())],
            inputs: vec![source.to_owned()],
            depends: group.depends.clone(),
            after: group.after.clone(),
            depfile: Some(format!("{output}.d")),
            outputs: vec![output],
            tools: group.tools.clone(),
            ..Step::default()
        });
        Ok::<(), Infallible>(())
    });
}

fn add_order(owner: &str, request: &Request, build: &Utf8Path, graph: &mut Graph) -> Result<()> {
    let files = TargetFiles::of(owner);
    graph.add_json(files.request.clone(), request)?;
    let objects: Vec<String> = request.groups.iter().flat_map(|it| it.objects.clone()).collect();
    let mut inputs: Vec<String> = objects.iter().map(|object| scan::file_for(object)).collect();
    inputs.push(files.request);
    // Ninja must know who makes a module before it learns who reads it, so the makers come first.
    let mut after = Vec::new();
    for other in request.visible.iter().map(|name| TargetFiles::of(name)) {
        inputs.push(other.listing);
        after.push(other.objects);
    }
    graph.alias(&files.objects, objects);
    graph.steps.push(Step {
        commands: vec![Command::offconf(["fortran", "order", build.as_str(), owner])],
        comment: Some(format!("Ordering the Fortran sources of {owner}")),
        depends: inputs,
        after,
        outputs: vec![files.dyndep, files.listing],
        depfile: Some(files.depfile),
        ..Step::default()
    });
    Ok(())
}
