//! The files under `<build>/test` that describe the suites. The runner reads them, and so does
//! `offconf_lit/layout.py`, whose dataclasses have the same fields.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_probes::gpu::{Arch, Vendor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::platform::Rpath;
use super::target::LinkItem;

pub const FORMAT: u32 = 2;

/// `test/index.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    /// Each tree of the project as it was configured, and the way to it from `test`.
    pub roots: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    /// In a bundle nothing can go stale, and compiles are always replayed.
    pub bundled: bool,
    pub lit: Option<Utf8PathBuf>,
    pub lit_args: Vec<String>,
    pub offconf: Option<Utf8PathBuf>,
    /// The folder of `--root`, which stands for this machine's system.
    pub image: Option<Utf8PathBuf>,
    /// Seconds that a driver may take to list its devices.
    pub query_timeout: f64,
    /// Arguments for `sbatch`: those for every job under "", and each plugin's under its name.
    pub slurm: BTreeMap<String, Vec<String>>,
    /// As `suite/target`.
    pub suites: Vec<String>,
    /// The test targets of each plugin.
    pub plugins: BTreeMap<String, Vec<String>>,
    /// Why a test target is off.
    pub off: BTreeMap<String, String>,
    /// Why a suite is off for a test target, by `suite/target`.
    pub off_suites: BTreeMap<String, String>,
    pub untested: BTreeMap<String, Untested>,
    /// Globs that show a vendor's GPU, for nodes where offconf itself cannot run.
    pub device_files: BTreeMap<Vendor, Vec<String>>,
}

/// A plugin that has no test target although the user did not turn it off.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Untested {
    pub vendor: Option<Vendor>,
    pub forced: bool,
    pub reason: String,
}

/// A project's lit suites, each on each of its test targets.
#[derive(Debug)]
pub struct Suites {
    pub index: Index,
    pub runs: Vec<Linked>,
}

/// A suite, with what its tests link before its own `link_flags`.
#[derive(Debug)]
pub struct Linked {
    pub suite: Suite,
    pub items: Vec<LinkItem>,
    pub rpath: Rpath,
}

/// `test/<suite>/<target>/suite.json`: one suite on one test target.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suite {
    pub format: u32,
    pub name: String,
    pub target: String,
    pub plugin: Option<String>,
    pub backend: String,
    pub vendor: Option<Vendor>,
    pub triple: String,
    pub variant: Option<String>,
    pub model: Model,
    /// Whether the user demanded these tests with `-Dtests.NAME=on`.
    pub forced: bool,
    pub source: Utf8PathBuf,
    pub canary: Option<Utf8PathBuf>,
    pub cc: Vec<String>,
    pub cxx: Vec<String>,
    pub openmp_flags: Vec<String>,
    /// What a suite's own config writes for itself, such as `-fopenmp-targets`.
    pub target_flags: Vec<String>,
    pub flags: Vec<String>,
    /// Those of `flags` that the variant adds to its base target.
    pub variant_flags: Vec<String>,
    pub link_flags: Vec<String>,
    pub library_dirs: Vec<Utf8PathBuf>,
    /// Those of them whose libLLVM would displace the compiler's.
    pub foreign_llvm_dirs: Vec<Utf8PathBuf>,
    /// Where the vendor's runtime lies, if the loader would not find it.
    pub vendor_dirs: Vec<Utf8PathBuf>,
    pub program_dirs: Vec<Utf8PathBuf>,
    /// Each built architecture, with its lit features.
    pub archs: BTreeMap<Arch, Vec<String>>,
    /// Whether programs hold machine code, which no driver can compile for another GPU.
    pub exact_arch: bool,
    pub tools: BTreeMap<String, Utf8PathBuf>,
    /// What goes before a program, such as an emulator.
    pub launcher: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// Variables that choose the device.
    pub selection: BTreeMap<String, String>,
    pub forward: Vec<String>,
    pub features: BTreeSet<String>,
    pub substitutions: BTreeMap<String, String>,
    pub suffixes: Vec<String>,
    pub excludes: Vec<String>,
    pub attributes: BTreeMap<String, Value>,
    /// Seconds for each test; 0 is no limit.
    pub timeout: u64,
    pub gpu_jobs: u64,
    /// Warnings for the start of a run.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    OpenMp,
    Native,
    Sycl,
    OpenCl,
}

impl Suite {
    /// `suite/target`, which is also its folder under `test`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.name, self.target)
    }

    pub fn needs_gpu(&self) -> bool {
        self.vendor.is_some() || self.target.ends_with("-gpu")
    }
}
