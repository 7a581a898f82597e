//! A lit config and a `check` target for each suite and test target.
//!
//! The configs are alike, and only call the Python package beside them. What differs is JSON.

use camino::Utf8Path;
use offconf_templates::lit;

use super::link::Linker;
use super::model::{Graph, Job};
use crate::error::{Error, Result};
use crate::project::Content;
use crate::project::suites::{Linked, Suite, Suites};

pub fn add(
    suites: Option<&Suites>,
    build: &Utf8Path,
    linker: &Linker,
    graph: &mut Graph,
) -> Result<()> {
    let Some(Suites { folder, index, runs }) = suites else { return Ok(()) };
    if build.as_str().contains('=') {
        let message = format!("the path of the build directory holds an equals sign (=): {build}");
        return Err(Error::new(message).help(
            "`env` in a run line would take a test for a variable; choose another folder with -B",
        ));
    }
    for Linked { suite, items, rpath } in runs {
        let link_flags = [linker.for_outsider(items, rpath), suite.link_flags.clone()].concat();
        let suite = &Suite { link_flags, ..suite.clone() };
        let id = suite.id();
        graph.add_json(format!("{folder}/{id}/suite.json"), suite)?;
        let config = Content::Text(lit::SUITE_CONFIG.to_owned());
        graph.files.insert(format!("{folder}/{id}/lit.site.cfg.py"), config);
    }
    graph.add_json(format!("{folder}/index.json"), index)?;
    let config = Content::Text(lit::TOP_CONFIG.to_owned());
    graph.files.insert(format!("{folder}/lit.site.cfg.py"), config);
    for (name, bytes) in lit::helpers() {
        graph.files.insert(format!("lit/{name}"), Content::Bytes(bytes.to_vec()));
    }
    Ok(())
}

/// For a project that has no targets of its own for testing.
pub fn add_checks(suites: Option<&Suites>, graph: &mut Graph) {
    // With no suite, it is there to say so.
    graph.jobs.push(job("check".to_owned(), None));
    for Linked { suite, .. } in suites.iter().flat_map(|suites| &suites.runs) {
        graph.jobs.push(job(format!("check-{}-{}", suite.name, suite.target), Some(&suite.id())));
    }
}

/// A Ninja target that runs one suite on one target, or else all.
fn job(name: String, suite: Option<&str>) -> Job {
    let args = ["test", "-B", ".", "--no-build"].into_iter().chain(suite);
    Job { name, args: args.map(str::to_owned).collect(), runs_anywhere: true }
}
