//! Whether each plugin is built, how it reaches its vendor library, and whether it is tested.
//!
//! None of these asks whether this machine has a GPU: people build on one node and run on another.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::Serialize;

use crate::backends::{Backend, Finder};
use crate::error::{Error, Result};
use crate::facts::{Facts, needs};
use crate::options::opt::{self, LinkMode};
use crate::options::{Options, Switch};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Plugin {
    #[schemars(with = "String")]
    pub backend: Backend,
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

/// A plugin's own decision, before the `plugin` and `tests` switches have their say.
enum Verdict {
    Built { linkage: Option<Linkage>, tested: bool },
    Skipped,
}

pub fn decide(facts: &Facts, options: &Options) -> Result<BTreeMap<String, Plugin>> {
    let (mut plugins, mut problems) = (BTreeMap::new(), Error::default());
    for plugin in &facts.needs.plugins {
        let decision = problems.keep(decide_one(facts, options, plugin));
        plugins.extend(decision.map(|decision| (plugin.name.value.clone(), decision)));
    }
    problems.or(plugins)
}

/// Whether the vendor has a runtime for the target's CPU. A library that was found proves it.
pub fn has_runtime(facts: &Facts, backend: Backend) -> bool {
    let cpus = backend.library.as_ref().map_or(&[][..], |library| library.cpus);
    let cpu = facts.toolchain.target.triple.cpu();
    cpus.is_empty() || cpus.contains(&cpu) || facts.gpu.library(backend).is_some()
}

fn decide_one(facts: &Facts, options: &Options, plugin: &needs::Plugin) -> Result<Plugin> {
    let name = plugin.name.as_str();
    let (wanted, tests) = (opt::PLUGIN.of(name), opt::TESTS.of(name));
    let (verdict, mut reason) = match options.get(wanted) {
        Switch::Off => (Verdict::Skipped, format!("-D{wanted}=off")),
        Switch::Auto | Switch::On => judge(facts, options, plugin)?,
    };
    let (build, linkage, mut tested) = match verdict {
        Verdict::Built { linkage, tested } => (true, linkage, tested),
        Verdict::Skipped => (false, None, false),
    };
    let forced = [wanted, tests].into_iter().find(|key| options.get(*key) == Switch::On);
    if let Some(key) = forced.filter(|_| !build) {
        let error = Error::new(format!("-D{key}=on, but {reason}"));
        return Err(error.help(format!("-D{key}=auto goes on without it")));
    }
    if tested && options.get(tests) == Switch::Off {
        reason += &format!("; not tested: -D{tests}=off");
        tested = false;
    }
    let linked = facts.gpu.library(plugin.backend).filter(|_| linkage == Some(Linkage::Link));
    let library = linked.map(|library| library.path.clone());
    Ok(Plugin { backend: plugin.backend, build, linkage, library, tests: tested, reason })
}

fn judge(facts: &Facts, options: &Options, plugin: &needs::Plugin) -> Result<(Verdict, String)> {
    let &needs::Plugin { ref name, backend, can_dlopen, .. } = plugin;
    let cpu = facts.toolchain.target.triple.cpu();
    if let (true, Err(reason)) = (plugin.needs_nvcc, &facts.cuda) {
        return Ok((Verdict::Skipped, format!("its .cu sources cannot be compiled: {reason}")));
    }
    let (Some(library), Some(root)) = (&backend.library, opt::root_of(backend)) else {
        return Ok((Verdict::Built { linkage: None, tested: true }, format!("runs on {cpu}")));
    };
    let needed = library.name;
    if !has_runtime(facts, backend) {
        return Ok((Verdict::Skipped, format!("there is no {needed} for {cpu}")));
    }

    let (link, tests) = (opt::LINK.of(name.as_str()), opt::TESTS.of(name.as_str()));
    let node = backend.vendor.and_then(|vendor| {
        Some((facts.nodes.nodes.iter().find(|run| run.has_gpu(vendor))?.label(), vendor))
    });
    let built =
        |linkage, tested, reason| Ok((Verdict::Built { linkage: Some(linkage), tested }, reason));
    let dlopen = |reason| built(Linkage::Dlopen, true, reason);
    // A driver comes without headers as a rule, and a runtime's package only when it is cut short.
    let is_from_roots = matches!(library.finder, Finder::InRoots(_));
    let absent = format!("{needed} was not found");

    match (options.get(link), facts.gpu.library(backend), node) {
        (LinkMode::Dlopen, ..) if can_dlopen => dlopen(format!("-D{link}=dlopen")),
        (LinkMode::Dlopen, ..) => Err(name
            .error(format!("-D{link}=dlopen, but the plugin has no `dlopen-sources`"))
            .help(format!("add the sources that load {needed}, or set -D{link}=auto"))),
        (LinkMode::Link, None, _) => Err(Error::new(format!("-D{link}=link, but {absent}"))
            .help(format!("say where it is with -D{root}=DIR, or set -D{link}=auto"))),
        (LinkMode::Auto, Some(_), _) if plugin.is_static && can_dlopen => {
            dlopen(format!("it is static, so linking would need {needed} on every node"))
        }
        (LinkMode::Auto, Some(found), _)
            if !found.has_header && can_dlopen && plugin.link_needs_header =>
        {
            dlopen(format!("found {}, but not its header; set -D{root} to link it", found.path))
        }
        (LinkMode::Auto, Some(found), _) if !found.has_header && !can_dlopen && is_from_roots => {
            Ok((
                Verdict::Skipped,
                format!("found {}, but not its header; set -D{root} or -D{link}=link", found.path),
            ))
        }
        (_, Some(found), _) => {
            let header = if found.has_header { "" } else { ", though not its header" };
            built(Linkage::Link, true, format!("found {}{header}", found.path))
        }
        _ if !can_dlopen => Ok((
            Verdict::Skipped,
            format!("{absent}, and it has no `dlopen-sources`; set -D{root}"),
        )),
        _ if options.get(tests) == Switch::On => {
            dlopen(format!("{absent}; tested because of -D{tests}=on"))
        }
        (.., Some((node, vendor))) => {
            dlopen(format!("{absent}; tested because {node} has an {vendor} GPU"))
        }
        _ => {
            let reason = format!("{absent}; to test it, set -D{root} or -D{tests}=on");
            built(Linkage::Dlopen, false, reason)
        }
    }
}
