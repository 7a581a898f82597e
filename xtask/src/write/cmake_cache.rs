//! `offconf-cache.cmake`: the decisions as a script for `cmake -C`.

use itertools::Itertools;
use offconf_probes::gpu::Vendor;
use offconf_templates::cmake::{self, CacheEntry, CacheValue};

use crate::backends::Backend;
use crate::decide::Decisions;
use crate::decide::plugins::{Linkage, Plugin};
use crate::facts::toolchain::{Linked, Machine, Toolchain, language_of};
use crate::languages::Language;
use crate::options::{Options, PluginSwitch, llvm_switches, opt};

pub const PATH: &str = "offconf-cache.cmake";

pub fn script(decisions: &Decisions, toolchain: &Toolchain, options: &Options) -> String {
    let mut script = Script::default();
    script.toolchain(toolchain);
    script.text("CMAKE_BUILD_TYPE", options.written(opt::BUILD_TYPE));
    script.text("CMAKE_INSTALL_PREFIX", options.written(opt::PREFIX));
    script.text("CMAKE_PREFIX_PATH", options.written(opt::PREFIX_PATH));
    script.text("CMAKE_FIND_ROOT_PATH", options.written(opt::FIND_ROOT_PATH));
    let flags = [
        ("CMAKE_C_FLAGS", Machine::Target.compile_options(Language::C)),
        ("CMAKE_CXX_FLAGS", Machine::Target.compile_options(Language::Cxx)),
        ("CMAKE_EXE_LINKER_FLAGS", Machine::Target.link_options(Linked::Program)),
        ("CMAKE_SHARED_LINKER_FLAGS", Machine::Target.link_options(Linked::Shared)),
        ("CMAKE_MODULE_LINKER_FLAGS", Machine::Target.link_options(Linked::Module)),
    ];
    for (name, keys) in flags {
        let parts = keys.into_iter().map(|key| options.written(key));
        script.text(name, parts.filter(|part| !part.is_empty()).join(" "));
    }
    script.devices(decisions);
    script.plugins(decisions);
    cmake::cache_script(&script.0)
}

#[derive(Default)]
struct Script(Vec<CacheEntry>);

impl Script {
    fn toolchain(&mut self, toolchain: &Toolchain) {
        for (dialect, compiler) in &toolchain.compilers {
            let name = language_of(*dialect).row().cmake_name;
            self.list(&format!("CMAKE_{name}_COMPILER"), compiler.words());
        }
        let target = &toolchain.target;
        if target.cross {
            self.text("CMAKE_SYSTEM_NAME", "Linux");
            // CMake projects compare with what `uname -m` prints.
            self.text("CMAKE_SYSTEM_PROCESSOR", target.triple.cpu().replace("powerpc", "ppc"));
            self.list("CMAKE_CROSSCOMPILING_EMULATOR", &toolchain.emulator);
        }
        self.list("CMAKE_SYSROOT", &target.sysroot);
    }

    fn devices(&mut self, decisions: &Decisions) {
        let (tools, archs) = (&decisions.tools, || decisions.devices.keys());
        for name in ["CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"] {
            self.list(name, decisions.cuda.as_ref().map(|cuda| &cuda.root));
        }
        for name in ["CMAKE_CUDA_ARCHITECTURES", "LIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES"] {
            self.list(name, archs().filter_map(|arch| arch.as_str().strip_prefix("sm_")));
        }
        for name in ["CMAKE_HIP_ARCHITECTURES", "LIBOMPTARGET_AMDGCN_GFXLIST"] {
            self.list(name, archs().filter(|arch| arch.vendor() == Vendor::Amd));
        }
        self.list("LIBOMPTARGET_DEVICE_ARCHITECTURES", archs());
        self.list("LIBOMPTARGET_NVPTX_CUDA_COMPILER", tools.clang.as_ref().map(|tool| &tool.path));
        self.list("LIBOMPTARGET_NVPTX_BC_LINKER", tools.llvm_link.as_ref().map(|tool| &tool.path));
        if !decisions.plugins.is_empty() {
            for name in ["LIBOMPTARGET_NVPTX_ENABLE_BCLIB", "LIBOMPTARGET_BUILD_DEVICERTL_BCLIB"] {
                self.add(name, CacheValue::Bool(decisions.bitcode.enabled));
            }
        }
    }

    fn plugins(&mut self, decisions: &Decisions) {
        if decisions.plugins.is_empty() {
            return;
        }
        // LLVM 21 and earlier stop at the name of a plugin that they lack.
        let counts = |plugin: &&Plugin| plugin.backend != Backend::LevelZero || plugin.tests;
        let plugins = || decisions.plugins.values().filter(counts);
        let of = |backend| plugins().filter(move |plugin| plugin.backend == backend);
        let is_built = |backend| of(backend).any(|plugin| plugin.build);
        let dlopens = |backend| of(backend).any(|plugin| plugin.linkage == Some(Linkage::Dlopen));
        // An empty list says something here: CMake's default is every plugin.
        let those = |wanted: &dyn Fn(Backend) -> bool| {
            let backends = Backend::ALL.into_iter().filter(|backend| wanted(*backend));
            CacheValue::List(backends.filter_map(|it| it.llvm_name.map(String::from)).collect())
        };
        self.add("LIBOMPTARGET_PLUGINS_TO_BUILD", those(&is_built));
        self.add("LIBOMPTARGET_DLOPEN_PLUGINS", those(&dlopens));
        for (name, backend, switch) in llvm_switches() {
            let is_on = match switch {
                PluginSwitch::Build => is_built(backend),
                PluginSwitch::Dlopen => dlopens(backend),
                PluginSwitch::Test => of(backend).any(|plugin| plugin.tests),
                PluginSwitch::Disable => continue,
            };
            self.add(name, CacheValue::Bool(is_on));
        }
        let hsa = of(Backend::AmdGpu).find_map(|plugin| {
            let mut folders = plugin.library.as_ref()?.ancestors();
            folders.find(|folder| matches!(folder.file_name(), Some("lib" | "lib64")))?.parent()
        });
        self.list("hsa-runtime64_ROOT", hsa);
    }

    fn add(&mut self, name: &str, value: CacheValue) {
        self.0.push(CacheEntry { name: name.to_owned(), value });
    }

    /// An empty value is left out, so that CMake's own default holds.
    fn text(&mut self, name: &str, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.add(name, CacheValue::Text(text));
        }
    }

    fn list(&mut self, name: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        if !items.is_empty() {
            self.add(name, CacheValue::List(items));
        }
    }
}
