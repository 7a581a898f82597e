//! Turns the resolved project into a build graph. Nothing here touches the machine.

mod device;
mod fortran;
mod generators;
mod link;
mod model;
mod outputs;
mod suites;

pub use self::device::device_command;
use self::link::Linker;
pub use self::model::{Graph, Job, Step};
use crate::error::{Error, Result};
use crate::project::install::List;
use crate::project::{Content, Project};

/// What a name with nothing behind it stands for. Ninja would take it for out of date on every run.
const NOTHING: &str = ".offconf/nothing";

pub fn build(mut project: Project) -> Result<Graph> {
    outputs::check_size(&project)?;
    let mut graph = Graph::default();
    for library in &project.device_libraries {
        device::add(library, &mut graph);
    }
    let linker = Linker::add_all(&project.targets, &project.build, &mut graph);
    for generator in &project.generators {
        generators::add(generator, &project.build, &mut graph);
    }
    fortran::add(&project, &mut graph)?;
    add_names(&project, &mut graph);
    graph.pools = std::mem::take(&mut project.pools);
    if let Some(list) = &project.install {
        add_install(list, &mut graph)?;
        suites::add_checks(project.suites.as_ref(), &mut graph);
    }
    suites::add(project.suites.as_ref(), &project.build, &linker, &mut graph)?;

    // These come last, so that one that takes the place of another file is noticed.
    let mut problems = Error::default();
    for file in &mut project.files {
        let content = std::mem::replace(&mut file.content, Content::Text(String::new()));
        if graph.files.insert(file.path.name.clone(), content).is_some() {
            let error = file.path.error(format!("offconf writes `{}` itself", file.path.name));
            problems.add(error.help("choose another name"));
        }
    }
    problems.or(())?;
    outputs::check(&project, &graph)?;
    for target in &mut project.targets {
        graph.compiles.append(&mut target.compiles);
    }
    Ok(graph)
}

fn add_names(project: &Project, graph: &mut Graph) {
    for target in &project.targets {
        let outputs = match target.file() {
            Some(file) => vec![file.to_owned()],
            None => target.objects().collect(),
        };
        if target.by_default {
            graph.defaults.extend_from_slice(&outputs);
        }
        if let Some(name) = &target.name {
            graph.alias(&name.name, outputs);
        }
    }
    graph.defaults.extend_from_slice(&project.defaults);
    for group in &project.groups {
        if group.by_default {
            graph.defaults.extend_from_slice(&group.members);
        }
        graph.alias(&group.name.name, group.members.clone());
    }
    for members in graph.aliases.values_mut().filter(|members| members.is_empty()) {
        members.push(NOTHING.to_owned());
        graph.files.insert(NOTHING.to_owned(), Content::Text(String::new()));
    }
}

fn add_install(list: &List, graph: &mut Graph) -> Result<()> {
    let built = list.entries.iter().filter_map(|entry| entry.item.built_file());
    let known: rustc_hash::FxHashSet<&str> = graph.defaults.iter().map(String::as_str).collect();
    let further: Vec<_> = built.filter(|file| !known.contains(file)).map(String::from).collect();
    graph.defaults.extend(further);

    let json = serde_json::to_vec(list).map_err(|error| Error::io("write", List::PATH, error))?;
    graph.files.insert(List::PATH.to_owned(), Content::Bytes(json));
    for (name, flag) in [("install", None), ("install/strip", Some("--strip"))] {
        let args = ["install", "-B", ".", "--no-build"].into_iter().chain(flag);
        let args = args.map(String::from).collect();
        graph.jobs.push(Job { name: name.to_owned(), args, runs_anywhere: false });
    }
    Ok(())
}
