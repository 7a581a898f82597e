//! A lit config and a `check` target for each suite and test target.
//!
//! The configs are alike, and only call the Python package beside them. What differs is JSON.

mod record;
mod suite;

use std::collections::BTreeMap;

use offconf_templates::lit;
use serde_json::{Value, json};

use super::link::Linker;
use super::{Content, Context, Graph, Job};
use crate::error::{Error, Result};
use crate::from_manifest::SuiteLinks;
use crate::lexical;
use crate::project::Target;

const FORMAT: u32 = 1;

/// What the project builds, and what each suite gets of it.
pub struct Built<'a> {
    pub targets: &'a [Target],
    pub linker: Linker<'a>,
    pub suites: &'a [SuiteLinks],
}

pub fn add(context: Context, built: &Built, graph: &mut Graph) -> Result<()> {
    graph.jobs.push(job("check".to_owned(), None));
    if context.manifest.tests.suites.is_empty() {
        return Ok(());
    }
    if context.build.as_str().contains('=') {
        let message =
            format!("the path of the build directory holds an equals sign (=): {}", context.build);
        return Err(Error::new(message).help(
            "`env` in a run line would take a test for a variable; choose another folder with -B",
        ));
    }
    let mut ids = Vec::new();
    for run in &context.decisions.tests.runs {
        let name = &context.manifest.tests.suites[run.suite].name;
        let id = format!("{name}/{}", run.device.name);
        add_json(graph, format!("test/{id}/suite.json"), suite::describe(context, built, run)?);
        let config = Content::Text(lit::SUITE_CONFIG.to_owned());
        graph.files.insert(format!("test/{id}/lit.site.cfg.py"), config);
        let links = run.recipe.links.iter().cloned();
        graph.files.extend(links.map(|(name, target)| (name, Content::Link(target))));
        graph.jobs.push(job(format!("check-{name}-{}", run.device.name), Some(&id)));
        ids.push(id);
    }
    add_json(graph, "test/index.json".to_owned(), index(context, ids));
    graph
        .files
        .insert("test/lit.site.cfg.py".to_owned(), Content::Text(lit::TOP_CONFIG.to_owned()));
    for (name, bytes) in lit::helpers() {
        graph.files.insert(format!("lit/{name}"), Content::Bytes(bytes.to_vec()));
    }
    record::add(context, graph);
    Ok(())
}

fn job(name: String, suite: Option<&str>) -> Job {
    let args = ["test", "-B", ".", "--no-build"].into_iter().chain(suite);
    Job { name, args: args.map(str::to_owned).collect(), runs_anywhere: true }
}

fn add_json(graph: &mut Graph, name: String, mut value: Value) {
    value["format"] = FORMAT.into();
    graph.files.insert(name, Content::Text(format!("{value:#}\n")));
}

fn index(context: Context, suites: Vec<String>) -> Value {
    let Context { manifest, options, decisions, build, .. } = context;
    let folders = manifest.tests.suites.iter().map(|suite| suite.folder.as_path());
    let outside = folders.filter(|folder| !folder.starts_with(&manifest.folder));
    let roots = [build, &manifest.folder].into_iter().chain(outside);
    let roots: BTreeMap<_, _> =
        roots.map(|root| (root, lexical::between(&build.join("test"), root))).collect();
    let (mut plugins, mut off) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    let mut off_suites = BTreeMap::new();
    for (name, target) in &decisions.tests.test_targets {
        let suites = target.suites.iter().filter(|(_, it)| !it.enabled && target.variant.is_none());
        off_suites.extend(suites.map(|(suite, it)| (format!("{suite}/{name}"), &it.reason)));
        target.plugin.iter().for_each(|plugin| plugins.entry(plugin).or_default().push(name));
        off.extend((!target.enabled).then_some((name, &target.reason)));
    }
    json!({
        "roots": roots,
        "lit": decisions.tests.test_tools.lit,
        "lit_args": options.words("lit-args"),
        "offconf": context.program,
        "image": options.path("root"),
        "query_timeout": options.text("probe-timeout").unwrap_or("60"),
        "suites": suites,
        "plugins": plugins,
        "off": off,
        "off_suites": off_suites,
        "untested": decisions.tests.untested,
    })
}
