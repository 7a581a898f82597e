//! What a project needs of the machine, in plain terms that any front end can give.

mod dependencies;
mod device;
mod suites;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_probes::compiler::Dialect;
use offconf_probes::gpu::Vendor;

pub use self::{dependencies::*, device::*, suites::*};
use crate::backends::Backend;
use crate::languages::{CompiledBy, Language};
pub use crate::options::Name;
pub use crate::options::opt::Model;
use crate::options::{Options, Switch, opt};

#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// It is an error if one of these has no host compiler that works.
    pub languages: BTreeSet<Language>,
    /// These are looked for, and may be absent.
    pub optional_languages: BTreeSet<Language>,
    /// The newest C++ standard that sources of CUDA, and of HIP, are compiled with.
    pub standards: BTreeMap<Language, String>,
    pub archiver: bool,
    /// Whether the build runs programs of its own, which a cross build also makes for this machine.
    pub build_tools: bool,
    pub dependencies: Vec<Dependency>,
    pub checks: Vec<Check>,
    pub plugins: Vec<Plugin>,
    pub device_libraries: Vec<DeviceLibrary>,
    /// The models that libraries and programs offload with.
    pub offload: Vec<Model>,
    /// The binaries of the clangs that could not build such a program, with why.
    pub failed_clangs: BTreeMap<Utf8PathBuf, String>,
    pub suites: Vec<Suite>,
    pub variants: Vec<Variant>,
    /// The OpenMP runtimes that the project builds, which its suites test in place of clang's.
    /// They are relative to the build directory.
    pub own_libomptarget: Option<String>,
    pub own_libomp: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Plugin {
    pub name: Name,
    pub backend: Backend,
    /// False for a back end that is only tested, with no library of the project's behind it.
    pub is_own: bool,
    pub is_static: bool,
    pub needs_nvcc: bool,
    /// Whether it has a form that loads its vendor library at run time.
    pub can_dlopen: bool,
    /// Whether only that form does without the vendor's header.
    pub link_needs_header: bool,
}

impl Needs {
    /// The host compilers that must work.
    pub fn dialects(&self) -> BTreeSet<Dialect> {
        let of_checks = self.checks.iter().map(|check| check.dialect);
        self.languages.iter().map(|language| language.row().dialect).chain(of_checks).collect()
    }

    pub fn nvcc(&self) -> bool {
        let mut languages = self.languages.union(&self.optional_languages);
        languages.any(|language| language.row().compiled_by == CompiledBy::Nvcc)
    }

    pub fn has_suites(&self, model: Model) -> bool {
        self.suites.iter().any(|suite| suite.model == model)
    }

    /// Whether a suite, a library or a program is written for this model.
    pub fn uses(&self, model: Model) -> bool {
        self.has_suites(model) || self.offload.contains(&model)
    }

    /// The device libraries, unless the user turned them off.
    pub fn bitcode(&self, options: &Options) -> &[DeviceLibrary] {
        if options.get(opt::BITCODE) == Switch::Off { &[] } else { &self.device_libraries }
    }

    pub fn clang(&self, options: &Options) -> bool {
        self.uses(Model::OpenMp) || !self.bitcode(options).is_empty()
    }

    /// Whether there is code for clang to build for this vendor's GPUs.
    pub fn clang_for(&self, vendor: Vendor, options: &Options) -> bool {
        self.uses(Model::OpenMp)
            || self.bitcode(options).iter().any(|library| library.builds_for(vendor))
    }

    /// The back ends of the plugins that the user did not turn off.
    pub fn backends(&self, options: &Options) -> BTreeSet<Backend> {
        let is_off = |name: &Name| options.get(opt::PLUGIN.of(name.as_str())) == Switch::Off;
        self.plugins.iter().filter(|it| !is_off(&it.name)).map(|it| it.backend).collect()
    }

    pub fn has_gpu_plugins(&self) -> bool {
        self.plugins.iter().any(|plugin| plugin.backend.vendor.is_some())
    }
}
