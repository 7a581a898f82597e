//! CMake variables that are no plain alias. They go by back end, whatever a plugin is called.

use super::value::{Written, names};
use crate::backends::Backend;
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Rule {
    /// For the plugins of a back end: an option family, and its values for true and false.
    Flag(Backend, &'static str, [&'static str; 2]),
    /// The plugins to build.
    Build,
    /// The plugins that load their vendor library.
    Dlopen,
    /// The architectures of one vendor, which leave those of the other alone.
    Archs { amd: bool },
    /// True asks for bitcode. False is CMake's default, and says nothing about the other vendor.
    Bitcode,
}

const ON_OFF: [&str; 2] = ["on", "off"];
const DISABLE: [&str; 2] = ["off", "auto"];
const FORCE: [&str; 2] = ["on", "auto"];
const DLOPEN: [&str; 2] = ["dlopen", "auto"];

pub const RULES: &[(&str, Rule)] = &[
    ("LIBOMPTARGET_PLUGINS_TO_BUILD", Rule::Build),
    ("LIBOMPTARGET_BUILD_CUDA_PLUGIN", Rule::Flag(Backend::Cuda, "plugin", ON_OFF)),
    ("LIBOMPTARGET_BUILD_AMDGPU_PLUGIN", Rule::Flag(Backend::AmdGpu, "plugin", ON_OFF)),
    ("CMAKE_DISABLE_FIND_PACKAGE_CUDA", Rule::Flag(Backend::Cuda, "plugin", DISABLE)),
    ("CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit", Rule::Flag(Backend::Cuda, "plugin", DISABLE)),
    ("CMAKE_DISABLE_FIND_PACKAGE_hsa-runtime64", Rule::Flag(Backend::AmdGpu, "plugin", DISABLE)),
    ("LIBOMPTARGET_DLOPEN_PLUGINS", Rule::Dlopen),
    ("LIBOMPTARGET_FORCE_DLOPEN_LIBCUDA", Rule::Flag(Backend::Cuda, "link", DLOPEN)),
    ("LIBOMPTARGET_FORCE_DLOPEN_LIBHSA", Rule::Flag(Backend::AmdGpu, "link", DLOPEN)),
    ("LIBOMPTARGET_FORCE_NVIDIA_TESTS", Rule::Flag(Backend::Cuda, "tests", FORCE)),
    ("LIBOMPTARGET_FORCE_AMDGPU_TESTS", Rule::Flag(Backend::AmdGpu, "tests", FORCE)),
    ("LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES", Rule::Archs { amd: false }),
    ("LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITY", Rule::Archs { amd: false }),
    ("CMAKE_CUDA_ARCHITECTURES", Rule::Archs { amd: false }),
    ("LIBOMPTARGET_AMDGCN_GFXLIST", Rule::Archs { amd: true }),
    ("CMAKE_HIP_ARCHITECTURES", Rule::Archs { amd: true }),
    ("AMDGPU_TARGETS", Rule::Archs { amd: true }),
    ("GPU_TARGETS", Rule::Archs { amd: true }),
    ("LIBOMPTARGET_BUILD_NVPTX_BCLIB", Rule::Bitcode),
    ("LIBOMPTARGET_BUILD_AMDGCN_BCLIB", Rule::Bitcode),
];

pub fn rule(name: &str) -> Option<Rule> {
    RULES.iter().find(|(known, _)| *known == name).map(|(_, rule)| *rule)
}

impl Rule {
    /// The options that this sets, with their values. `archs` is the list chosen so far.
    pub fn apply(
        self,
        written: &Written,
        plugins: &[(String, Backend)],
        archs: &str,
    ) -> Result<Vec<(String, String)>> {
        let set =
            |family: &str, plugin: &str, value: &str| (format!("{family}.{plugin}"), value.into());
        match self {
            Rule::Flag(wanted, family, [if_true, if_false]) => {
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
                let known = plugins.iter().flat_map(|(name, backend)| [name, backend.name]);
                let mut known: Vec<_> = known.chain(["all", "host"]).collect();
                if let Rule::Dlopen = self {
                    // How to load a plugin that does not exist is a harmless wish.
                    known.extend(crate::backends::NAMES);
                }
                known.sort_unstable();
                known.dedup();
                if let Some(unknown) = listed.iter().find(|name| !known.contains(name)) {
                    let error = written.error(&format!("this project has no plugin `{unknown}`"));
                    return Err(error.suggest(unknown, known));
                }
                let all = listed.contains(&"all");
                let options = plugins.iter().map(|(name, backend)| {
                    let named = listed.contains(&name.as_str()) || listed.contains(&backend.name);
                    match (self, backend.library) {
                        (Rule::Build, _) if named => set("plugin", name, "on"),
                        // The host plugin comes with any list, as it does in LLVM.
                        (Rule::Build, library) if all || library.is_none() => {
                            set("plugin", name, "auto")
                        }
                        (Rule::Build, _) => set("plugin", name, "off"),
                        (_, Some(_)) if named || all => set("link", name, "dlopen"),
                        _ => set("link", name, "auto"),
                    }
                });
                Ok(options.collect())
            }
            Rule::Archs { amd } => {
                // `all` and `native` belong to neither vendor, and give way to names.
                let is_other = |arch: &&str| {
                    arch.contains(|c: char| c.is_ascii_digit())
                        && arch.to_lowercase().starts_with("gfx") != amd
                };
                let given = names(written.text).into_iter();
                let given = given.filter(|arch| !crate::cmake::is_off(arch));
                let list: Vec<_> = names(archs).into_iter().filter(is_other).chain(given).collect();
                Ok(vec![("arch".to_owned(), list.join(";"))])
            }
            Rule::Bitcode if written.truth()? => Ok(vec![("bitcode".to_owned(), "on".to_owned())]),
            Rule::Bitcode => Ok(Vec::new()),
        }
    }

    /// What it does, for the reference.
    pub fn effect(self) -> String {
        match self {
            Rule::Flag(backend, family, [if_true, if_false]) => {
                format!(
                    "`{family}.NAME` of each {backend} plugin: `{if_true}` if true, else `{if_false}`"
                )
            }
            Rule::Build => {
                "`plugin.NAME`: `on` if listed, else `off`; `all` and host stay `auto`".into()
            }
            Rule::Dlopen => "`link.NAME`: `dlopen` if listed, else `auto`".into(),
            Rule::Archs { amd } => {
                format!("the {} items of `arch`", if amd { "AMD" } else { "NVIDIA" })
            }
            Rule::Bitcode => "`bitcode=on` if true".into(),
        }
    }
}
