//! CMake variables that are no plain alias. They go by back end, whatever a plugin is called.

use offconf_probes::gpu::{Arch, Vendor};

use super::opt;
use super::value::{Written, names};
use crate::backends::Backend;
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Rule {
    /// True or false, for the plugins of a back end.
    Flag(Backend, PluginSwitch),
    /// The plugins to build.
    Build,
    /// The plugins that load their vendor library.
    Dlopen,
    /// The architectures of one vendor, which leave those of the other alone.
    Archs(Vendor),
    /// True asks for bitcode. False is CMake's default, and says nothing about the other vendor.
    Bitcode,
}

#[derive(Clone, Copy)]
pub enum PluginSwitch {
    Build,
    Disable,
    Dlopen,
    Test,
}

pub const RULES: &[(&str, Rule)] = &[
    ("LIBOMPTARGET_PLUGINS_TO_BUILD", Rule::Build),
    ("LIBOMPTARGET_BUILD_CUDA_PLUGIN", Rule::Flag(Backend::Cuda, PluginSwitch::Build)),
    ("LIBOMPTARGET_BUILD_AMDGPU_PLUGIN", Rule::Flag(Backend::AmdGpu, PluginSwitch::Build)),
    ("CMAKE_DISABLE_FIND_PACKAGE_CUDA", Rule::Flag(Backend::Cuda, PluginSwitch::Disable)),
    ("CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit", Rule::Flag(Backend::Cuda, PluginSwitch::Disable)),
    (
        "CMAKE_DISABLE_FIND_PACKAGE_hsa-runtime64",
        Rule::Flag(Backend::AmdGpu, PluginSwitch::Disable),
    ),
    ("LIBOMPTARGET_DLOPEN_PLUGINS", Rule::Dlopen),
    ("LIBOMPTARGET_FORCE_DLOPEN_LIBCUDA", Rule::Flag(Backend::Cuda, PluginSwitch::Dlopen)),
    ("LIBOMPTARGET_FORCE_DLOPEN_LIBHSA", Rule::Flag(Backend::AmdGpu, PluginSwitch::Dlopen)),
    ("LIBOMPTARGET_FORCE_NVIDIA_TESTS", Rule::Flag(Backend::Cuda, PluginSwitch::Test)),
    ("LIBOMPTARGET_FORCE_AMDGPU_TESTS", Rule::Flag(Backend::AmdGpu, PluginSwitch::Test)),
    ("LIBOMPTARGET_FORCE_LEVELZERO_TESTS", Rule::Flag(Backend::LevelZero, PluginSwitch::Test)),
    ("LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES", Rule::Archs(Vendor::Nvidia)),
    ("LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITY", Rule::Archs(Vendor::Nvidia)),
    ("CMAKE_CUDA_ARCHITECTURES", Rule::Archs(Vendor::Nvidia)),
    ("LIBOMPTARGET_AMDGCN_GFXLIST", Rule::Archs(Vendor::Amd)),
    ("CMAKE_HIP_ARCHITECTURES", Rule::Archs(Vendor::Amd)),
    ("AMDGPU_TARGETS", Rule::Archs(Vendor::Amd)),
    ("GPU_TARGETS", Rule::Archs(Vendor::Amd)),
    ("LIBOMPTARGET_BUILD_NVPTX_BCLIB", Rule::Bitcode),
    ("LIBOMPTARGET_BUILD_AMDGCN_BCLIB", Rule::Bitcode),
];

pub fn rule(name: &str) -> Option<Rule> {
    RULES.iter().find(|(known, _)| *known == name).map(|(_, rule)| *rule)
}

/// The variables that are true or false for the plugins of one back end.
pub fn llvm_switches() -> impl Iterator<Item = (&'static str, Backend, PluginSwitch)> {
    RULES.iter().filter_map(|(name, rule)| match *rule {
        Rule::Flag(backend, switch) => Some((*name, backend, switch)),
        _ => None,
    })
}

/// The names that a list may give for a plugin.
fn spellings(plugin: &str, backend: Backend) -> impl Iterator<Item = &str> {
    [plugin, backend.row().name].into_iter().chain(backend.row().llvm_name)
}

impl PluginSwitch {
    /// The family of options that it sets, and their values for true and for false.
    fn effect(self) -> (&'static str, &'static str, &'static str) {
        match self {
            PluginSwitch::Build => (opt::PLUGIN.spec.name, "on", "off"),
            PluginSwitch::Disable => (opt::PLUGIN.spec.name, "off", "auto"),
            PluginSwitch::Dlopen => (opt::LINK.spec.name, "dlopen", "auto"),
            PluginSwitch::Test => (opt::TESTS.spec.name, "on", "auto"),
        }
    }
}

impl Rule {
    /// The options that this sets, with their values. `archs` is the list chosen so far.
    pub fn apply(
        self,
        written: &Written,
        plugins: &[(String, Backend)],
        archs: &str,
    ) -> Result<Vec<(String, String)>> {
        let set = |family: &str, plugin: &str, value: &str| {
            (family.replace("NAME", plugin), value.into())
        };
        match self {
            Rule::Flag(wanted, switch) => {
                let (family, if_true, if_false) = switch.effect();
                let value = if written.truth()? { if_true } else { if_false };
                let served = plugins.iter().filter(|(_, backend)| *backend == wanted);
                let options: Vec<_> = served.map(|(name, ..)| set(family, name, value)).collect();
                if options.is_empty() && value == "on" {
                    return Err(written.error(&format!("this project has no {wanted} plugin")));
                }
                Ok(options)
            }
            Rule::Build | Rule::Dlopen => {
                let listed = names(written.text);
                let known = plugins.iter().flat_map(|(name, backend)| spellings(name, *backend));
                let mut known: Vec<_> = known.chain(["all", "host"]).collect();
                if let Rule::Dlopen = self {
                    // How to load a plugin that does not exist is a harmless wish.
                    known.extend(
                        Backend::ALL.into_iter().flat_map(|it| spellings(it.row().name, it)),
                    );
                }
                known.sort_unstable();
                known.dedup();
                if let Some(unknown) = listed.iter().find(|name| !known.contains(name)) {
                    let error = written.error(&format!("this project has no plugin `{unknown}`"));
                    return Err(error.suggest(unknown, known));
                }
                let (build, link) = (opt::PLUGIN.spec.name, opt::LINK.spec.name);
                let all = listed.contains(&"all");
                let options = plugins.iter().map(|(name, backend)| {
                    let named = spellings(name, *backend).any(|name| listed.contains(&name));
                    match (self, &backend.library) {
                        (Rule::Build, _) if named => set(build, name, "on"),
                        // The host plugin comes with any list, as it does in LLVM.
                        (Rule::Build, library) if all || library.is_none() => {
                            set(build, name, "auto")
                        }
                        (Rule::Build, _) => set(build, name, "off"),
                        (_, Some(_)) if named || all => set(link, name, "dlopen"),
                        _ => set(link, name, "auto"),
                    }
                });
                Ok(options.collect())
            }
            Rule::Archs(vendor) => {
                // `all` and `native` belong to neither vendor, and give way to names.
                let is_other = |name: &&str| match name.parse::<Arch>() {
                    Ok(arch) => arch.vendor() != vendor,
                    Err(_) => *name == "off" && vendor == Vendor::Amd,
                };
                // Only for CUDA does a false value mean something: the flags choose.
                let given = names(written.text).into_iter().filter_map(|arch| {
                    match crate::cmake::is_off(arch) {
                        true => (vendor == Vendor::Nvidia).then_some("off"),
                        false => Some(arch),
                    }
                });
                let list: Vec<_> = names(archs).into_iter().filter(is_other).chain(given).collect();
                Ok(vec![(opt::ARCH.to_string(), list.join(";"))])
            }
            Rule::Bitcode if written.truth()? => {
                Ok(vec![(opt::BITCODE.to_string(), "on".to_owned())])
            }
            Rule::Bitcode => Ok(Vec::new()),
        }
    }

    /// What it does, for the reference.
    pub fn effect(self) -> String {
        match self {
            Rule::Flag(backend, switch) => {
                let (family, if_true, if_false) = switch.effect();
                format!(
                    "`{family}` of each {backend} plugin: `{if_true}` if true, else `{if_false}`"
                )
            }
            Rule::Build => {
                "`plugin.NAME`: `on` if listed, else `off`; `all` and host stay `auto`".into()
            }
            Rule::Dlopen => "`link.NAME`: `dlopen` if listed, else `auto`".into(),
            Rule::Archs(vendor) => format!("the {vendor} items of `arch`"),
            Rule::Bitcode => "`bitcode=on` if true".into(),
        }
    }
}
