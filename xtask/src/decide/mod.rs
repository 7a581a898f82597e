//! Turns facts and options into decisions, each with its reason. Nothing here touches the machine.

mod arch_flags;
mod archs;
pub mod bitcode;
#[cfg(test)]
mod cases;
pub mod device_steps;
pub mod devices;
pub mod drivers;
pub mod explanations;
pub mod plugins;
pub mod ptx_range;
mod run_nodes;
pub mod solver;
pub mod tests;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::Compiler;
use offconf_probes::gpu::Arch;
use offconf_probes::{Search, Version};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::gpu::GpuFacts;
use crate::facts::needs::{Form, Model};
use crate::languages::Language;
use crate::options::Options;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Decisions {
    /// The triple that host code is built for.
    pub target: String,
    pub tools: Tools,
    pub cuda: Option<Cuda>,
    pub bitcode: Choice,
    pub plugins: BTreeMap<String, plugins::Plugin>,
    #[schemars(with = "BTreeMap<String, devices::Device>")]
    pub devices: BTreeMap<Arch, devices::Device>,
    /// Whether `.cu` sources get no architecture but those of the user's flags.
    #[serde(skip)]
    is_left_to_flags: bool,
    /// The files made of each device library, by library and architecture.
    #[schemars(with = "BTreeMap<String, BTreeMap<String, device_steps::Steps>>")]
    pub device_libraries: device_steps::Decided,
    #[serde(flatten)]
    pub tests: tests::TestDecisions,
    pub warnings: Vec<String>,
    /// The evidence for each decision, which `offconf explain` prints.
    pub explanations: Vec<explanations::Explanation>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Tools {
    pub cc: Option<Tool>,
    pub cxx: Option<Tool>,
    pub clang: Option<Tool>,
    pub llvm_link: Option<Tool>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Tool {
    #[schemars(with = "String")]
    pub path: Utf8PathBuf,
    /// Null if it does not say.
    pub version: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Cuda {
    #[schemars(with = "String")]
    pub root: Utf8PathBuf,
    pub version: Option<String>,
    /// What clang gets as `--cuda-path`: the root, or a tree of links in the build directory.
    #[schemars(with = "String")]
    pub clang_path: Utf8PathBuf,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Choice {
    pub enabled: bool,
    pub reason: String,
}

impl Decisions {
    /// A device library's merged bitcode, relative to the build directory.
    fn bitcode_of(&self, library: &str, arch: &Arch) -> Option<&String> {
        self.device_libraries.get(library)?.get(arch)?.files.get(&Form::Bitcode)
    }

    /// Whether a target of this name is built. Only a plugin may not be.
    fn builds(&self, target: &str) -> bool {
        self.plugins.get(target).is_none_or(|plugin| plugin.build)
    }
}

pub fn decide(facts: &Facts, options: &Options) -> Result<Decisions> {
    let gpu = &facts.gpu;
    refuse_broken(gpu)?;
    let mut warnings = gpu.warnings();
    warnings.extend(gpu.toolkit.found().and_then(solver::beyond_the_tables));

    let drivers = drivers::of_run_nodes(facts, options)?;
    let plugins = plugins::decide(facts, options)?;
    let devices = devices::decide(facts, options, &drivers)?;
    let mut decisions = Decisions {
        target: facts.toolchain.target.triple.to_string(),
        tools: tools(facts),
        cuda: gpu.toolkit.found().map(|toolkit| Cuda {
            root: toolkit.root.clone(),
            version: toolkit.version.as_ref().map(ToString::to_string),
            clang_path: toolkit.clang_path(&facts.build),
        }),
        bitcode: bitcode::decide(facts, options, &devices, &mut warnings)?,
        plugins,
        devices: devices.devices,
        is_left_to_flags: facts.nodes.request.is_left_to_flags,
        device_libraries: Default::default(),
        tests: Default::default(),
        warnings,
        explanations: Vec::new(),
    };
    if facts.hip.is_ok() || facts.needs.uses(Model::OpenMp) {
        decisions.warnings.extend(decisions.check_target_ids()?);
    }
    decisions.device_libraries = device_steps::decide(facts, options, &decisions)?;
    decisions.tests = tests::decide(facts, options, &decisions)?;
    decisions.warnings.extend_from_slice(&decisions.tests.warnings);
    decisions.warnings.extend(run_nodes::check(facts, options, &decisions, &drivers)?);
    decisions.warnings.extend_from_slice(&facts.warnings);
    decisions.explanations = explanations::record(facts, options, &decisions, &devices.left_out);
    Ok(decisions)
}

/// What the user named is used or is an error: nothing else is taken in its place.
fn refuse_broken(gpu: &GpuFacts) -> Result<()> {
    let tools = [gpu.toolkit.fault(), gpu.clang.fault(), gpu.llvm_link.fault()];
    let mut problems = Error::default();
    for reason in tools.into_iter().chain(gpu.libraries.values().map(Search::fault)).flatten() {
        problems.add(Error::new(reason).help("correct that option, or set it empty to search"));
    }
    problems.or(())
}

fn tools(facts: &Facts) -> Tools {
    let Facts { gpu, toolchain, .. } = facts;
    let tool = |path: &Utf8PathBuf, version: Option<&Version>| Tool {
        path: path.clone(),
        version: version.map(ToString::to_string),
    };
    let compiler = |compiler: &Compiler| tool(&compiler.path, Some(&compiler.version));
    Tools {
        cc: toolchain.compiler_if_any(Language::C).map(compiler),
        cxx: toolchain.compiler_if_any(Language::Cxx).map(compiler),
        clang: gpu.clang.found().map(|clang| tool(&clang.path, Some(&clang.version))),
        llvm_link: gpu.llvm_link.found().map(|linker| tool(&linker.path, linker.version.as_ref())),
    }
}
