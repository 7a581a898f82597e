//! NVIDIA drivers that will load the code, and the PTX and cubins that each accepts.

use itertools::Itertools;
use offconf_probes::Version;
use offconf_probes::devices::Answer;
use offconf_probes::gpu::{Arch, Form, Release, Vendor};

use super::ptx_range::{Bound, Refusal};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::options::{Options, opt};

#[derive(Debug)]
pub struct Driver {
    /// Such as "driver 535.54.03 of gpu1.json".
    pub name: String,
    version: Version,
    release: Release,
    /// The GPUs behind it. Empty if they are not known.
    pub gpus: Vec<Arch>,
}

impl Driver {
    /// `None` for a version below every real driver.
    pub fn new(version: &Version, name: String) -> Option<Driver> {
        let release = Release::of_driver(version)?;
        Some(Driver { name, version: version.clone(), release, gpus: Vec::new() })
    }

    /// The driver of a queried machine. The library's word counts over the kernel module's, since
    /// a forward-compatibility library takes newer code than the module under it.
    pub fn of_answer(answer: &Answer, place: &str) -> Option<Driver> {
        let library = answer.cuda.as_ref().map(|cuda| (cuda, Release::of(cuda)));
        let driver = match (&answer.driver, library) {
            (Some(version), _)
                if library.is_none_or(|(_, own)| Release::of_driver(version) == Some(own)) =>
            {
                Driver::new(version, format!("driver {version} of {place}"))
            }
            (_, library) => library.and_then(|(cuda, release)| {
                let branch = Version::leading(&release.branch.to_string())?;
                Driver::new(&branch, format!("the CUDA {cuda} driver of {place}"))
            }),
        };
        Some(Driver { gpus: answer.archs().unique().collect(), ..driver? })
    }

    /// Whether code for `arch` is what some GPU of its node would get, out of all that is `built`.
    pub fn loads(&self, arch: &Arch, built: &[Arch]) -> bool {
        let gets_it = |gpu: &Arch| {
            let fitting = built.iter().filter(|other| other.runs_on(gpu, Form::Ptx));
            arch.runs_on(gpu, Form::Ptx) && fitting.filter_map(Arch::number).max() <= arch.number()
        };
        arch.vendor() == Vendor::Nvidia && (self.gpus.is_empty() || self.gpus.iter().any(gets_it))
    }

    pub fn ceiling(&self) -> Bound {
        Bound {
            ptx: self.release.ptx,
            cause: format!("the newest that {} loads", self.name),
            remedy: "run under a newer driver".to_owned(),
        }
    }

    /// Whether it loads cubins from the ptxas of CUDA release `cuda`.
    pub fn check_cubins(&self, cuda: &Version) -> Result<(), Refusal> {
        let needed = Release::of(cuda).cubin_driver();
        // A bare branch, such as 525, stands for its newest driver.
        let is_branch = !self.version.to_string().contains('.');
        if self.version >= needed || is_branch && self.version.major() == needed.major() {
            return Ok(());
        }
        let (name, cuda) = (&self.name, cuda.release());
        let usable = self.release.newest_compatible().version();
        Err(Refusal {
            reason: format!(
                "{name} cannot load cubins from CUDA {cuda}, which need driver {needed}"
            ),
            remedies: vec![format!(
                "name CUDA {usable} or older with -Dcuda-root, or run under a newer driver"
            )],
            by_demand: true,
        })
    }
}

/// The `driver` option, and the driver of each node file that shows an NVIDIA GPU.
pub fn of_run_nodes(facts: &Facts, options: &Options) -> Result<Vec<Driver>> {
    let nodes = facts.nodes.nodes.iter().filter(|run| run.has_gpu(Vendor::Nvidia));
    let mut drivers: Vec<_> = nodes
        .filter_map(|run| Driver::of_answer(run.answer(Vendor::Nvidia)?, run.label()))
        .collect();
    if let Some(text) = options.get(opt::DRIVER) {
        let number = text.trim_start_matches(['r', 'R']);
        let version = Version::leading(number).filter(|version| version.to_string() == number);
        let driver = version
            .and_then(|version| Driver::new(&version, format!("driver {version} (-Ddriver)")));
        drivers.push(driver.ok_or_else(|| {
            Error::usage(format!("-Ddriver={text} is not the version of an NVIDIA driver"))
                .help("give the driver's own number, such as 535.54.03, and not its CUDA version")
        })?);
    }
    Ok(drivers)
}

/// The real driver of this machine, unless the user said where the code will run.
pub fn of_workstation(facts: &Facts, options: &Options) -> Option<Driver> {
    let elsewhere = !facts.nodes.nodes.is_empty() || options.get(opt::DRIVER).is_some();
    if elsewhere || facts.toolchain.target.cross {
        return None;
    }
    let queried = facts.nodes.native.get(&Vendor::Nvidia.into());
    queried.and_then(|answer| Driver::of_answer(answer, "this machine")).or_else(|| {
        let version = facts.gpu.driver.found()?.version.as_ref()?;
        Driver::new(version, format!("driver {version} of this machine"))
    })
}
