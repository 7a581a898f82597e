//! `plan.json`: every decision with its reason, and the build graph.

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::Serialize;

use crate::decide::Decisions;
use crate::facts::toolchain::Toolchain;
use crate::facts::{checks, dependencies};
use crate::graph::Graph;
use crate::options::Options;

pub const FORMAT: u32 = 1;

/// What offconf decided for one build directory.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Plan {
    pub format: u32,
    pub project: String,
    #[schemars(with = "String")]
    pub source: Utf8PathBuf,
    #[schemars(with = "String")]
    pub build: Utf8PathBuf,
    #[serde(flatten)]
    pub decisions: Decisions,
    pub options: Options,
    pub checks: checks::Answers,
    pub dependencies: dependencies::Found,
    #[serde(skip)]
    pub toolchain: Toolchain,
    /// Last in the file, so that readers of the decisions can stop before it.
    pub graph: Graph,
}
