//! Whether each plugin is built, how it reaches its vendor library, and whether it is tested.
//!
//! None of these asks whether this machine has a GPU: people build on one node and run on another.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::libraries::Library;
use schemars::JsonSchema;
use serde::Serialize;

use super::Grounds;
use crate::backends::Backend;
use crate::error::{Error, Result};
use crate::manifest::targets::{Kind, Target};
use crate::options::Switch;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Plugin {
    pub backend: &'static str,
    pub build: bool,
    /// Null for a plugin that is not built or has no vendor library.
    pub linkage: Option<Linkage>,
    /// The vendor library that it is linked against.
    #[schemars(with = "Option<String>")]
    pub library: Option<Utf8PathBuf>,
    pub tests: bool,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Linkage {
    Link,
    Dlopen,
}

pub fn decide(grounds: Grounds) -> Result<BTreeMap<String, Plugin>> {
    let mut problems = Error::default();
    let plugins = grounds.manifest.plugins().into_iter().filter_map(|(name, backend, target)| {
        Some((name.to_owned(), problems.keep(decide_one(grounds, name, &backend, target))?))
    });
    let plugins = plugins.collect();
    problems.or(plugins)
}

/// Whether the vendor has a runtime for the target's CPU. A library that was found proves it.
pub fn has_runtime(grounds: Grounds, backend: &Backend) -> bool {
    let cpu = grounds.facts.toolchain.target.triple.cpu();
    backend.cpus.is_empty() || backend.cpus.contains(&cpu) || library(grounds, backend).is_some()
}

fn library<'a>(grounds: Grounds<'a>, backend: &Backend) -> Option<&'a Library> {
    grounds.facts.gpu.libraries.get(backend.name)?.found()
}

/// A row of the table, before the `plugin` and `tests` switches have their say.
enum Row {
    Built { linkage: Option<Linkage>, tested: bool },
    Skipped,
}

fn decide_one(
    grounds: Grounds,
    name: &str,
    backend: &Backend,
    target: Option<&Target>,
) -> Result<Plugin> {
    let [wanted, tests] =
        ["plugin", "tests"].map(|family| grounds.options.switch(&format!("{family}.{name}")));
    let (row, mut reason) = match wanted {
        Switch::Off => (Row::Skipped, format!("-Dplugin.{name}=off")),
        _ => row(grounds, name, backend, target)?,
    };
    let (build, linkage, tested) = match row {
        Row::Built { linkage, tested } => (true, linkage, tested),
        Row::Skipped if wanted == Switch::On || tests == Switch::On => {
            let family = if wanted == Switch::On { "plugin" } else { "tests" };
            let error = Error::new(format!("-D{family}.{name}=on, but {reason}"));
            return Err(error.help(format!("-D{family}.{name}=auto goes on without it")));
        }
        Row::Skipped => (false, None, false),
    };
    if tested && tests == Switch::Off {
        reason += &format!("; not tested: -Dtests.{name}=off");
    }
    let linked = library(grounds, backend).filter(|_| linkage == Some(Linkage::Link));
    Ok(Plugin {
        backend: backend.name,
        build,
        linkage,
        library: linked.map(|library| library.path.clone()),
        tests: tested && tests != Switch::Off,
        reason,
    })
}

fn row(
    grounds: Grounds,
    name: &str,
    backend: &Backend,
    target: Option<&Target>,
) -> Result<(Row, String)> {
    let Grounds { options, facts, .. } = grounds;
    let cpu = facts.toolchain.target.triple.cpu();
    let has_cuda =
        |target: &Target| target.sources.iter().any(|source| source.value.ends_with(".cu"));
    if let Some(reason) = facts.nvcc.as_ref().err().filter(|_| target.is_some_and(has_cuda)) {
        return Ok((Row::Skipped, format!("its .cu sources cannot be compiled: {reason}")));
    }
    let Some(needed) = backend.library else {
        return Ok((Row::Built { linkage: None, tested: true }, format!("runs on {cpu}")));
    };
    if !has_runtime(grounds, backend) {
        return Ok((Row::Skipped, format!("there is no {needed} for {cpu}")));
    }

    let plugin = target.and_then(|target| target.plugin.as_ref());
    let can_dlopen = plugin.is_none_or(|plugin| plugin.dlopen_sources.is_some());
    // Headers for the dlopen form alone mean that the linked form includes the vendor's.
    let has_own_header = plugin.is_some_and(|plugin| !plugin.dlopen_includes.is_empty());
    let is_static = target.is_some_and(|target| target.kind == Kind::Static);
    let is_forced = options.switch(&format!("tests.{name}")) == Switch::On;
    let mut nodes = facts.nodes.nodes.iter();
    let node =
        backend.vendor.and_then(|vendor| Some((nodes.find(|run| run.has_gpu(vendor))?, vendor)));
    let built =
        |linkage, tested, reason| Ok((Row::Built { linkage: Some(linkage), tested }, reason));
    let dlopen = |reason| built(Linkage::Dlopen, true, reason);
    let (absent, root) = (format!("{needed} was not found"), backend.root_option);

    match (options.text(&format!("link.{name}")).unwrap_or("auto"), library(grounds, backend), node)
    {
        ("dlopen", ..) if can_dlopen => dlopen(format!("-Dlink.{name}=dlopen")),
        ("dlopen", ..) => {
            let message = format!("-Dlink.{name}=dlopen, but the plugin has no `dlopen-sources`");
            let error = target.map_or(Error::new(&message), |target| target.name.error(&message));
            Err(error
                .help(format!("add the sources that load {needed}, or set -Dlink.{name}=auto")))
        }
        ("link", None, _) => Err(Error::new(format!("-Dlink.{name}=link, but {absent}"))
            .help(format!("say where it is with -D{root}=DIR, or set -Dlink.{name}=auto"))),
        ("auto", Some(_), _) if is_static && can_dlopen => {
            dlopen(format!("it is static, so linking would need {needed} on every node"))
        }
        ("auto", Some(found), _) if !found.has_header && can_dlopen && has_own_header => {
            dlopen(format!("found {}, but not its header; set -D{root} to link it", found.path))
        }
        (_, Some(found), _) => {
            let header = if found.has_header { "" } else { ", though not its header" };
            built(Linkage::Link, true, format!("found {}{header}", found.path))
        }
        _ if !can_dlopen => {
            Ok((Row::Skipped, format!("{absent}, and it has no `dlopen-sources`; set -D{root}")))
        }
        _ if is_forced => dlopen(format!("{absent}; tested because of -Dtests.{name}=on")),
        (.., Some((run, vendor))) => {
            dlopen(format!("{absent}; tested because {} has an {vendor} GPU", run.label()))
        }
        _ => built(
            Linkage::Dlopen,
            false,
            format!("{absent}; to test it, set -D{root} or -Dtests.{name}=on"),
        ),
    }
}
