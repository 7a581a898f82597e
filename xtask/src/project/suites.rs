//! The files under `<build>/test` that describe the suites. The runner reads them, and so does
//! `offconf_lit/layout.py`, whose dataclasses have the same fields.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::devices::Platform;
use offconf_probes::gpu::{Arch, Vendor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::platform::Rpath;
use super::target::LinkItem;
use crate::error::{Error, Result};
use crate::lexical;
pub use crate::options::opt::Model;
use crate::options::{Options, opt};

pub const FORMAT: u32 = 2;

/// Where the files lie in the build directory of a manifest.
pub const FOLDER: &str = "test";
/// In that of a CMake project, where `test` is often the project's own.
pub const CMAKE_FOLDER: &str = "lit-suites";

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
    pub folder: &'static str,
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
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Suite {
    pub format: u32,
    pub name: String,
    pub target: String,
    pub plugin: Option<String>,
    pub backend: String,
    pub vendor: Option<Vendor>,
    /// What to ask for a device before the canary runs. With none, the canary alone decides.
    pub platform: Option<Platform>,
    pub triple: String,
    pub variant: Option<String>,
    pub model: Model,
    /// Whether the user demanded these tests with `-Dtests.NAME=on`.
    pub forced: bool,
    pub source: Utf8PathBuf,
    /// The config that a CMake project made for it, and the parameters that it gives to lit.
    pub site_config: Option<Utf8PathBuf>,
    pub parameters: BTreeMap<String, String>,
    pub canary: Option<Utf8PathBuf>,
    /// The run lines of files that have none.
    pub run: Vec<String>,
    pub skip_code: Option<u8>,
    pub cc: Vec<String>,
    pub cxx: Vec<String>,
    pub openmp_flags: Vec<String>,
    /// What a suite's own config writes for itself, such as `-fopenmp-targets`.
    pub target_flags: Vec<String>,
    pub flags: Vec<String>,
    /// Those of `flags` that the variant adds to its base target.
    pub variant_flags: Vec<String>,
    /// What stands for `flags` in Fortran, unless that compiler cannot build this variant.
    pub fortran_flags: Option<Vec<String>>,
    pub link_flags: Vec<String>,
    /// Where `flags` tell clang to take the device runtime's bitcode from.
    pub bitcode_dir: Option<Utf8PathBuf>,
    /// The OpenMP runtime, if the project builds it. What it can do is known only once it has.
    pub own_runtime: Option<Utf8PathBuf>,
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

impl Index {
    /// With no suite yet. `folder` is where it will lie, and `program` is offconf.
    pub fn new<'a>(
        folder: &Utf8Path,
        roots: impl IntoIterator<Item = &'a Utf8Path>,
        options: &Options,
        program: &Utf8Path,
    ) -> Index {
        let way = |root: &Utf8Path| (root.to_owned(), lexical::between(folder, root));
        let device_files = |vendor| {
            let globs = Platform::from(vendor).device_files().iter();
            (vendor, globs.map(ToString::to_string).collect())
        };
        Index {
            format: FORMAT,
            roots: roots.into_iter().map(way).collect(),
            bundled: false,
            lit: None,
            lit_args: options.get(opt::LIT_ARGS),
            offconf: Some(program.to_owned()),
            image: options.get(opt::ROOT),
            query_timeout: options.get(opt::PROBE_TIMEOUT).as_secs_f64(),
            slurm: [(String::new(), options.get(opt::SLURM))].into(),
            suites: Vec::new(),
            plugins: BTreeMap::new(),
            off: BTreeMap::new(),
            off_suites: BTreeMap::new(),
            untested: BTreeMap::new(),
            device_files: Vendor::ALL.into_iter().map(device_files).collect(),
        }
    }

    pub fn add_target(&mut self, plugin: &str, target: &str, options: &Options) {
        let targets = self.plugins.entry(plugin.to_owned()).or_default();
        if targets.iter().all(|known| known != target) {
            targets.push(target.to_owned());
        }
        self.slurm.insert(plugin.to_owned(), options.get(opt::SLURM_FOR.of(plugin)));
    }
}

impl Suite {
    /// With what the options say of every suite.
    pub fn new(options: &Options) -> Result<Suite> {
        let code = Some(options.get(opt::TEST_SKIP_CODE)).filter(|code| *code != 0);
        let code = code.map(|code| opt::skip_code(code as i64)).transpose();
        Ok(Suite {
            format: FORMAT,
            canary: options.get(opt::TEST_CANARY),
            run: options.get(opt::TEST_RUN),
            skip_code: code
                .map_err(|reason| Error::usage(format!("-Dtest-skip-code: {reason}")))?,
            forward: options.get(opt::TEST_FORWARD),
            timeout: options.get(opt::TEST_TIMEOUT),
            gpu_jobs: options.get(opt::GPU_JOBS),
            ..Suite::default()
        })
    }

    /// `suite/target`, which is also its folder under `test`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.name, self.target)
    }

    pub fn needs_gpu(&self) -> bool {
        let has_only_gpus = self.platform.is_some_and(|platform| platform != Platform::OpenCl);
        has_only_gpus || self.target.ends_with("-gpu")
    }
}
