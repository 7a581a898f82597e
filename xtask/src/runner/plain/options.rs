//! The options of a build directory that bear on its plain tests.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::options::opt;

/// Back ends go by their names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub gpu_jobs: usize,
    /// `test-timeout`, if the user chose it.
    pub timeout: Option<f64>,
    /// Seconds that a driver may take to list its devices.
    pub query_timeout: Option<f64>,
    /// The folder of `--root`, which stands for this machine's system.
    pub image: Option<Utf8PathBuf>,
    /// Patterns for further variables that other nodes get.
    pub forward: Vec<String>,
    /// Arguments for `sbatch`: those for every job under "", and each plugin's under its name.
    pub slurm: BTreeMap<String, Vec<String>>,
    /// The back end of each plugin.
    pub plugins: BTreeMap<String, String>,
    /// The back ends whose tests the user demanded, and those that the user turned off.
    pub forced: Vec<String>,
    pub off: Vec<String>,
}

/// The part of `plan.json` that they come from.
#[derive(Deserialize)]
pub struct PlanHead {
    options: BTreeMap<String, Setting>,
    plugins: BTreeMap<String, Plugin>,
}

#[derive(Deserialize)]
struct Setting {
    value: String,
    chosen: bool,
}

#[derive(Deserialize)]
struct Plugin {
    backend: String,
}

impl From<PlanHead> for Options {
    fn from(PlanHead { options: all, plugins }: PlanHead) -> Options {
        let text = |name: &str| all.get(name).map_or("", |setting| setting.value.as_str());
        let words = |name: &str| shlex::split(text(name)).unwrap_or_default();
        let timeout = all.get(opt::TEST_TIMEOUT.spec.name).filter(|setting| setting.chosen);
        let mut options = Options {
            gpu_jobs: text(opt::GPU_JOBS.spec.name).parse().unwrap_or(0),
            timeout: timeout.and_then(|setting| setting.value.parse().ok()),
            query_timeout: text(opt::PROBE_TIMEOUT.spec.name).parse().ok(),
            image: Some(text(opt::ROOT.spec.name).into()).filter(|root| root != ""),
            forward: words(opt::TEST_FORWARD.spec.name),
            slurm: [(String::new(), words(opt::SLURM.spec.name))].into(),
            ..Options::default()
        };
        for (name, Plugin { backend }) in plugins {
            match text(&opt::TESTS.of(&name).to_string()) {
                "on" => options.forced.push(backend.clone()),
                "off" => options.off.push(backend.clone()),
                _ => {}
            }
            options.slurm.insert(name.clone(), words(&opt::SLURM_FOR.of(&name).to_string()));
            options.plugins.insert(name, backend);
        }
        options
    }
}
