//! `offconf-cache.cmake`: the decisions as a script for `cmake -C`.

use offconf_probes::compiler::Compiler;
use offconf_templates::cmake::{self, CacheEntry, CacheValue};

use crate::decide::Decisions;
use crate::decide::plugins::Linkage;
use crate::facts::toolchain::Toolchain;
use crate::options::Options;

pub const PATH: &str = "offconf-cache.cmake";

/// Each variable, and the options whose values make it up.
const FROM_OPTIONS: &[(&str, &[&str])] = &[
    ("CMAKE_BUILD_TYPE", &["build-type"]),
    ("CMAKE_INSTALL_PREFIX", &["prefix"]),
    ("CMAKE_PREFIX_PATH", &["prefix-path"]),
    ("CMAKE_FIND_ROOT_PATH", &["find-root-path"]),
    ("CMAKE_C_FLAGS", &["cflags-init", "cppflags", "cflags"]),
    ("CMAKE_CXX_FLAGS", &["cxxflags-init", "cppflags", "cxxflags"]),
    ("CMAKE_EXE_LINKER_FLAGS", &["exe-ldflags-init", "ldflags", "exe-ldflags"]),
    ("CMAKE_SHARED_LINKER_FLAGS", &["shared-ldflags-init", "ldflags", "shared-ldflags"]),
    ("CMAKE_MODULE_LINKER_FLAGS", &["module-ldflags-init", "ldflags", "module-ldflags"]),
];

/// Each GPU back end, and what LLVM calls its plugin, its vendor library and its tests.
const BACKENDS: [[&str; 4]; 2] =
    [["cuda", "CUDA", "LIBCUDA", "NVIDIA"], ["amdgpu", "AMDGPU", "LIBHSA", "AMDGPU"]];

pub fn script(decisions: &Decisions, toolchain: &Toolchain, options: &Options) -> String {
    let mut script = Script::default();
    script.toolchain(toolchain);
    for (name, parts) in FROM_OPTIONS {
        let parts: Vec<_> = parts.iter().filter_map(|option| options.text(option)).collect();
        script.text(name, parts.join(" "));
    }
    script.devices(decisions);
    script.plugins(decisions);
    cmake::cache_script(&script.0)
}

#[derive(Default)]
struct Script(Vec<CacheEntry>);

impl Script {
    fn toolchain(&mut self, toolchain: &Toolchain) {
        let command = |compiler: &Compiler| {
            [compiler.path.to_string()].into_iter().chain(compiler.args.clone()).collect::<Vec<_>>()
        };
        self.list("CMAKE_C_COMPILER", toolchain.cc.iter().flat_map(command));
        self.list("CMAKE_CXX_COMPILER", toolchain.cxx.iter().flat_map(command));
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
            self.list(name, archs().filter_map(|arch| arch.strip_prefix("sm_")));
        }
        for name in ["CMAKE_HIP_ARCHITECTURES", "LIBOMPTARGET_AMDGCN_GFXLIST"] {
            self.list(name, archs().filter(|arch| arch.starts_with("gfx")));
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
        let of = |backend: &'static str| {
            decisions.plugins.values().filter(move |plugin| plugin.backend == backend)
        };
        let is_built = |backend| of(backend).any(|plugin| plugin.build);
        let dlopens = |backend| of(backend).any(|plugin| plugin.linkage == Some(Linkage::Dlopen));
        // An empty list says something here: CMake's default is every plugin.
        let those = |wanted: &dyn Fn(&'static str) -> bool| {
            let backends = ["host", "cuda", "amdgpu"].into_iter().filter(|backend| wanted(backend));
            CacheValue::List(backends.map(str::to_owned).collect())
        };
        self.add("LIBOMPTARGET_PLUGINS_TO_BUILD", those(&is_built));
        self.add("LIBOMPTARGET_DLOPEN_PLUGINS", those(&dlopens));
        for [backend, plugin, library, vendor] in BACKENDS {
            let flags = [
                (format!("BUILD_{plugin}_PLUGIN"), is_built(backend)),
                (format!("FORCE_DLOPEN_{library}"), dlopens(backend)),
                (format!("FORCE_{vendor}_TESTS"), of(backend).any(|plugin| plugin.tests)),
            ];
            for (name, is_on) in flags {
                self.add(&format!("LIBOMPTARGET_{name}"), CacheValue::Bool(is_on));
            }
        }
        let hsa = of("amdgpu").find_map(|plugin| {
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
