//! Describing a project to other tools: the replies of CMake's File API, and drawings for Graphviz.
//! Nothing here runs unless one of them was asked for.

mod outline;

mod of_cmake;
mod of_manifest;

mod file_api;
mod graphviz;

use camino::Utf8Path;
use offconf_cmake::project::generate::Generator;
use offconf_cmake::project::generated::Generated;
use offconf_probes::Host;

use self::file_api::Queries;
pub use self::file_api::{FOLDER as FILE_API_FOLDER, define_query_command};
pub use self::of_manifest::ManifestProject;
use self::outline::Outline;
use crate::error::Result;
use crate::project::File;

/// Where to learn what is asked for.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    /// Its trail takes the queries, so that `configure` notices a new one.
    pub listing: &'a Host,
    pub build: &'a Utf8Path,
    /// From `--graphviz`.
    pub graphviz: Option<&'a Utf8Path>,
}

/// Draws the project if asked to, and gives the replies to put in the build directory.
pub fn cmake_project(
    asking: Asking,
    generator: &Generator,
    generated: &Generated,
) -> Result<Vec<File>> {
    let mut queries = Queries::read(asking.listing, asking.build);
    queries.add_projects_own(generator.cx);
    answer(asking, &queries, || of_cmake::outline(generator, generated))
}

/// The same for a manifest.
pub fn manifest(asking: Asking, project: ManifestProject) -> Result<Vec<File>> {
    answer(asking, &Queries::read(asking.listing, asking.build), || Ok(project.outline()))
}

fn answer(
    asking: Asking,
    queries: &Queries,
    outline: impl FnOnce() -> Result<Outline>,
) -> Result<Vec<File>> {
    if queries.is_empty() && asking.graphviz.is_none() {
        return Ok(Vec::new());
    }
    let outline = outline()?;
    if let Some(path) = asking.graphviz {
        graphviz::draw(&outline, path)?;
    }
    Ok(file_api::reply(queries, &outline))
}
