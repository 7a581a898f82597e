//! Turns the manifest and the decisions into a build graph. Nothing here touches the machine.

mod cuda_tree;
mod device;
mod generated;
mod host;
pub mod install;
pub mod layout;
mod model;
mod nvcc;
mod outputs;
mod rpath;
mod tests;

use camino::Utf8Path;

pub use self::model::{Command, Compiles, Content, Graph, Job, Step};
use crate::decide::Decisions;
use crate::error::Result;
use crate::facts::Facts;
use crate::manifest::Manifest;
use crate::options::Options;

/// All that the graph may rest on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    pub facts: &'a Facts,
    pub decisions: &'a Decisions,
    /// The build directory, which is absolute.
    pub build: &'a Utf8Path,
    /// This program, for steps that call back into it.
    pub program: &'a Utf8Path,
}

pub fn build(context: Context) -> Result<Graph> {
    let mut graph = Graph::default();
    cuda_tree::add(context, &mut graph);
    let embedded = device::add(context, &mut graph)?;
    let (built, programs) = host::add(context, &embedded, &mut graph)?;
    generated::add(context, &programs, &mut graph)?;
    install::add(context, &built, &mut graph)?;
    tests::add(context, &built, &mut graph)?;
    generated::add_templates(context, &mut graph)?;
    outputs::check(context, &graph)?;
    Ok(graph)
}
