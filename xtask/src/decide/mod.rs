//! Turns facts and options into decisions, each with its reason. Nothing here touches the machine.

pub mod device_steps;
pub mod devices;
pub mod plugins;
pub mod tests;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::Outcome;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::facts::Facts;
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
    pub device_libraries: device_steps::Decided,
    #[serde(flatten)]
    pub tests: tests::TestDecisions,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Tools {
    pub clang: Option<Tool>,
    pub llvm_link: Option<Tool>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Tool {
    #[schemars(with = "String")]
    pub path: Utf8PathBuf,
    pub version: String,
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

pub fn decide(grounds: Grounds) -> Result<Decisions> {
    let gpu = &grounds.facts.gpu;
    refuse_broken(&gpu.toolkit.outcome)?;
    refuse_broken(&gpu.clang.outcome)?;
    gpu.libraries.values().try_for_each(|search| refuse_broken(&search.outcome))?;

    let tool = |path: &Utf8PathBuf| {
        Some(Tool { path: path.clone(), version: gpu.clang.found()?.version.to_string() })
    };
    let tools = Tools {
        clang: gpu.clang.found().and_then(|clang| tool(&clang.path)),
        llvm_link: gpu.llvm_tools.get("llvm-link").and_then(tool),
    };
    let plugins = plugins::decide(grounds)?;
    let mut decisions = Decisions {
        target: grounds.facts.toolchain.target.triple.to_string(),
        cuda: gpu.toolkit.found().map(|toolkit| Cuda {
            root: toolkit.root.clone(),
            version: toolkit.version.as_ref().map(ToString::to_string),
            clang_path: grounds.build.join("cuda"),
        }),
        bitcode: bitcode(grounds, &tools)?,
        devices: devices::decide(grounds, &plugins)?,
        tools,
        plugins,
        device_libraries: Default::default(),
        tests: Default::default(),
        warnings: Vec::new(),
    };
    decisions.device_libraries = device_steps::decide(grounds, &decisions)?;
    decisions.tests = tests::decide(grounds, &decisions)?;
    Ok(decisions)
}

fn refuse_broken<T>(outcome: &Outcome<T>) -> Result<()> {
    match outcome {
        Outcome::Broken(reason) => {
            Err(Error::new(reason).help("correct that option, or set it empty to search"))
        }
        _ => Ok(()),
    }
}

fn bitcode(grounds: Grounds, tools: &Tools) -> Result<Choice> {
    let off = |reason: &str| Ok(Choice { enabled: false, reason: reason.to_owned() });
    let missing = match tools {
        Tools { clang: None, .. } => Some("no clang was found; set -Dclang"),
        Tools { llvm_link: None, .. } => Some("no llvm-link was found; set -Dllvm-link"),
        _ => None,
    };
    match (grounds.options.switch("bitcode"), missing) {
        _ if grounds.manifest.device_libraries.is_empty() => {
            off("the manifest has no device library")
        }
        (Switch::Off, _) => off("-Dbitcode=off"),
        (Switch::On, Some(missing)) => Err(Error::new(format!("-Dbitcode=on, but {missing}"))),
        (Switch::Auto, Some(missing)) => off(missing),
        (_, None) => {
            Ok(Choice { enabled: true, reason: "clang and llvm-link were found".to_owned() })
        }
    }
}
