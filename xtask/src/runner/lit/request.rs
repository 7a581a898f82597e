//! All that offconf tells its Python package about one run of lit. `offconf_lit/request.py` has the
//! same fields, with the defaults that plain lit takes.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use crate::error::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Request {
    pub mode: Mode,
    /// Where lit leaves its journal.
    pub folder: Utf8PathBuf,
    /// The program to ask about the node's GPUs.
    pub offconf: Utf8PathBuf,
    /// The suites that must run because the user named their target, as `suite/target`.
    pub named: Vec<String>,
    /// Whether the run stands for the whole project, and so for plugins that have no tests.
    pub whole: bool,
    /// The full names of the tests to run, if not all.
    pub only: Option<Vec<String>>,
    pub timeout: Option<u32>,
    pub gpu_jobs: Option<u32>,
    /// Where a recording lists the files that each test names.
    pub listing: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Compile and run.
    Full,
    /// Only compile, and record what the build tools made.
    Record,
    /// Only run, with the records in place of the build tools.
    Replay,
    /// Only say which tests there are.
    List,
}

impl Request {
    /// Writes it into its folder, and gives the argument that makes lit read it.
    pub fn write(&self) -> Result<String> {
        let path: &Utf8Path = &self.folder.join("request.json");
        let json = serde_json::to_vec(self).map_err(|error| Error::io("write", path, error))?;
        std::fs::write(path, json).map_err(|error| Error::io("write", path, error))?;
        Ok(format!("--param=offconf_request={path}"))
    }
}
