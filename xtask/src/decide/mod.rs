//! Turns facts and options into decisions, each with its reason. Nothing here touches the machine.

mod archs;
pub mod bitcode;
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
use offconf_probes::{Outcome, Search, Version};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::gpu::GpuFacts;
use crate::manifest::Manifest;
use crate::options::{Options, Switch};

/// All that a decision may rest on.
#[derive(Clone, Copy)]
pub struct Grounds<'a> {
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    pub facts: &'a Facts,
    /// The build directory, which is absolute.
    pub build: &'a camino::Utf8Path,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Decisions {
    /// The triple that host code is built for.
    pub target: String,
    pub tools: Tools,
    pub cuda: Option<Cuda>,
    pub bitcode: Choice,
    pub plugins: BTreeMap<String, plugins::Plugin>,
    pub devices: BTreeMap<String, devices::Device>,
    /// The files made of each device library, by library and architecture.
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

impl Grounds<'_> {
    fn wants_bitcode(self) -> bool {
        !self.manifest.device_libraries.is_empty() && self.options.switch("bitcode") != Switch::Off
    }

    fn needs_clang(self) -> bool {
        self.wants_bitcode() || self.manifest.tests.need_clang()
    }
}

pub fn decide(grounds: Grounds) -> Result<Decisions> {
    let gpu = &grounds.facts.gpu;
    refuse_broken(gpu)?;
    let mut warnings = gpu.warnings();
    warnings.extend(gpu.toolkit.found().and_then(solver::beyond_the_tables));

    let drivers = drivers::of_run_nodes(grounds)?;
    let plugins = plugins::decide(grounds)?;
    let devices = devices::decide(grounds, &drivers)?;
    let mut decisions = Decisions {
        target: grounds.facts.toolchain.target.triple.to_string(),
        tools: tools(grounds),
        cuda: gpu.toolkit.found().map(|toolkit| Cuda {
            root: toolkit.root.clone(),
            version: toolkit.version.as_ref().map(ToString::to_string),
            clang_path: toolkit.clang_path(grounds.build),
        }),
        bitcode: bitcode::decide(grounds, &devices, &mut warnings)?,
        plugins,
        devices: devices.devices,
        device_libraries: Default::default(),
        tests: Default::default(),
        warnings,
        explanations: Vec::new(),
    };
    decisions.device_libraries = device_steps::decide(grounds, &decisions)?;
    decisions.tests = tests::decide(grounds, &decisions)?;
    decisions.warnings.extend_from_slice(&decisions.tests.warnings);
    decisions.warnings.extend(run_nodes::check(grounds, &decisions, &drivers)?);
    decisions.explanations = explanations::record(grounds, &decisions, &devices.left_out);
    Ok(decisions)
}

/// What the user named is used or is an error: nothing else is taken in its place.
fn refuse_broken(gpu: &GpuFacts) -> Result<()> {
    fn fault<T>(search: &Search<T>) -> Option<&String> {
        if let Outcome::Broken(reason) = &search.outcome { Some(reason) } else { None }
    }
    let tools = [fault(&gpu.toolkit), fault(&gpu.clang), fault(&gpu.llvm_link)];
    let mut problems = Error::default();
    for reason in tools.into_iter().chain(gpu.libraries.values().map(fault)).flatten() {
        problems.add(Error::new(reason).help("correct that option, or set it empty to search"));
    }
    problems.or(())
}

fn tools(grounds: Grounds) -> Tools {
    let Facts { gpu, toolchain, .. } = grounds.facts;
    let tool = |path: &Utf8PathBuf, version: Option<&Version>| Tool {
        path: path.clone(),
        version: version.map(ToString::to_string),
    };
    let compiler = |compiler: &Compiler| tool(&compiler.path, Some(&compiler.version));
    Tools {
        cc: toolchain.cc.as_ref().map(compiler),
        cxx: toolchain.cxx.as_ref().map(compiler),
        clang: gpu.clang.found().map(|clang| tool(&clang.path, Some(&clang.version))),
        llvm_link: gpu.llvm_link.found().map(|linker| tool(&linker.path, linker.version.as_ref())),
    }
}
