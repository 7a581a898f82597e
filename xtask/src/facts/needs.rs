//! What a project needs of the machine, in plain terms that any front end can give.

use std::collections::{BTreeMap, BTreeSet};

use offconf_probes::compiler::{Dialect, checks};
use offconf_probes::gpu::{Arch, Ptx, Vendor};
use offconf_probes::packages::Requirement;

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
    pub archiver: bool,
    /// Whether the build runs programs of its own, which a cross build also makes for this machine.
    pub build_tools: bool,
    pub dependencies: Vec<Dependency>,
    pub checks: Vec<Check>,
    pub plugins: Vec<Plugin>,
    pub device_libraries: Vec<DeviceLibrary>,
    pub suites: Vec<Suite>,
    pub variants: Vec<Variant>,
    /// The OpenMP runtimes that the project builds, which its suites test in place of clang's.
    /// They are relative to the build directory.
    pub own_libomptarget: Option<String>,
    pub own_libomp: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub name: Name,
    pub source: Source,
    pub version: Requirement,
    pub prefers_static: bool,
    pub required: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Package(Package),
    /// With its components.
    Llvm(Vec<String>),
    /// With the names to try.
    Program(Vec<String>),
    /// A part of the C library.
    Builtin(String),
}

/// The pkg-config modules are tried first, and then the library and header.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Package {
    pub modules: Vec<String>,
    pub variables: Vec<String>,
    pub libraries: Vec<String>,
    pub header: Option<String>,
    pub version_macros: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub name: String,
    pub dialect: Dialect,
    pub check: checks::Check,
    /// Their flags are added. If one was not found, the answer is no.
    pub dependencies: Vec<String>,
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

#[derive(Debug, Clone, Default)]
pub struct DeviceLibrary {
    pub name: Name,
    /// For each vendor that it is built for, the name of its bitcode with `{arch}` in it.
    pub file_names: BTreeMap<Vendor, String>,
    pub min_ptx: Option<Ptx>,
    pub cuda_headers: bool,
    pub libdevice: bool,
    pub rocm_libraries: bool,
    pub runs_opt: bool,
    pub emit: Vec<Form>,
    pub embed: Vec<Form>,
    /// The host targets that link it, each by its name and the place of the link.
    pub linked_by: Vec<Name>,
}

/// A file made of a device library for one architecture.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Bitcode,
    Ptx,
    Cubin,
    CodeObject,
    Package,
}

#[derive(Debug, Clone, Default)]
pub struct Suite {
    pub name: String,
    /// These two are absolute paths.
    pub folder: Name,
    pub canary: Option<Name>,
    pub model: Model,
    pub backends: Vec<Backend>,
    pub device_library: Option<String>,
    pub links: Vec<Link>,
    /// `None` takes the usual ones.
    pub variants: Option<Vec<String>>,
    /// What a SYCL or OpenCL suite runs on, such as `opencl:cpu`.
    pub devices: Vec<Name>,
}

/// A library that a suite's tests are built against.
#[derive(Debug, Clone)]
pub enum Link {
    Own(String),
    Dependency(String),
    /// The project itself turns it off.
    Off(String),
}

/// A further way to run OpenMP tests.
#[derive(Debug, Clone, Default)]
pub struct Variant {
    pub name: String,
    pub backends: Vec<Backend>,
    pub flags: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub device_library: Option<String>,
}

/// The variants that every project has.
pub const BUILT_IN_VARIANTS: [&str; 4] = ["newRTL", "oldDriver", "LTO", "JIT-LTO"];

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

    /// The device libraries, unless the user turned them off.
    pub fn bitcode(&self, options: &Options) -> &[DeviceLibrary] {
        if options.get(opt::BITCODE) == Switch::Off { &[] } else { &self.device_libraries }
    }

    pub fn clang(&self, options: &Options) -> bool {
        self.has_suites(Model::OpenMp) || !self.bitcode(options).is_empty()
    }

    /// Whether there is code for clang to build for this vendor's GPUs.
    pub fn clang_for(&self, vendor: Vendor, options: &Options) -> bool {
        self.has_suites(Model::OpenMp)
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

impl DeviceLibrary {
    pub fn builds_for(&self, vendor: Vendor) -> bool {
        self.file_names.contains_key(&vendor)
    }

    /// Where one of its forms is built, relative to the build directory.
    pub fn file(&self, arch: &Arch, form: Form) -> String {
        let name = self.file_names[&arch.vendor()].replace("{arch}", &in_file_name(arch));
        let suffix = match form {
            Form::Bitcode => return format!("lib/{name}"),
            Form::Ptx => "ptx",
            Form::Cubin => "cubin",
            Form::CodeObject => "hsaco",
            Form::Package => "offload",
        };
        format!("lib/{}.{suffix}", name.strip_suffix(".bc").unwrap_or(&name))
    }
}

/// A colon would split the name in depfiles and search paths.
pub fn in_file_name(arch: &Arch) -> String {
    arch.as_str().replace(':', "_")
}

impl Form {
    pub const ALL: [Form; 5] =
        [Form::Bitcode, Form::Ptx, Form::Cubin, Form::CodeObject, Form::Package];

    pub fn name(self) -> &'static str {
        ["bitcode", "ptx", "cubin", "code-object", "package"][self as usize]
    }

    pub fn exists_for(self, vendor: Vendor) -> bool {
        match self {
            Form::Bitcode | Form::Package => true,
            Form::Ptx | Form::Cubin => vendor == Vendor::Nvidia,
            Form::CodeObject => vendor == Vendor::Amd,
        }
    }
}
