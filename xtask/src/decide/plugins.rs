//! Whether each plugin is built, how it reaches its vendor library, and whether it is tested.
//!
//! None of these asks whether this machine has a GPU: people build on one node and run on another.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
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
        Some((name.to_owned(), problems.keep(decide_one(grounds, name, backend, target))?))
    });
    let plugins = plugins.collect();
    problems.or(plugins)
}

fn decide_one(
    grounds: Grounds,
    name: &str,
    backend: &Backend,
    target: Option<&Target>,
) -> Result<Plugin> {
    let options = grounds.options;
    let [wanted, tests] =
        ["plugin", "tests"].map(|family| options.switch(&format!("{family}.{name}")));
    let link = options.text(&format!("link.{name}")).unwrap_or("auto");
    let found = grounds.facts.gpu.libraries.get(backend.name).and_then(|search| search.found());
    let built = |linkage, tested: bool, reason: String| Plugin {
        backend: backend.name,
        build: true,
        linkage,
        library: found
            .filter(|_| linkage == Some(Linkage::Link))
            .map(|library| library.path.clone()),
        tests: tested && tests != Switch::Off,
        reason,
    };
    let skipped = |reason: String| match (wanted, tests) {
        (Switch::On, _) => Err(Error::new(format!("-Dplugin.{name}=on, but {reason}"))),
        (_, Switch::On) => Err(Error::new(format!("-Dtests.{name}=on, but {reason}"))),
        _ => Ok(Plugin { build: false, ..built(None, false, reason) }),
    };

    let cpu = grounds.facts.toolchain.target.triple.cpu();
    if wanted == Switch::Off {
        return skipped(format!("-Dplugin.{name}=off"));
    }
    let Some(library) = backend.library else {
        return Ok(built(None, true, format!("runs on {cpu}")));
    };
    if !backend.cpus.is_empty() && !backend.cpus.contains(&cpu) {
        return skipped(format!("there is no {library} for {cpu}"));
    }

    let can_dlopen =
        target.and_then(|t| t.plugin.as_ref()).is_none_or(|p| p.dlopen_sources.is_some());
    let is_static = target.is_some_and(|target| target.kind == Kind::Static);
    let dlopen = |tested, reason| Ok(built(Some(Linkage::Dlopen), tested, reason));
    let absent = format!("{library} was not found; set -D{}", backend.root_option);
    match (link, found) {
        ("dlopen", _) if can_dlopen => dlopen(true, format!("-Dlink.{name}=dlopen")),
        ("dlopen", _) => {
            Err(Error::new(format!("-Dlink.{name}=dlopen, but it has no `dlopen-sources`")))
        }
        ("auto", Some(_)) if is_static && can_dlopen => dlopen(
            true,
            format!("a static plugin would make its runtime need {library} on every node"),
        ),
        (_, Some(found)) => Ok(built(Some(Linkage::Link), true, format!("found {}", found.path))),
        ("link", None) => Err(Error::new(format!("-Dlink.{name}=link, but {absent}"))),
        _ if !can_dlopen => skipped(absent),
        _ if tests == Switch::On => dlopen(true, format!("-Dtests.{name}=on, without {library}")),
        _ => dlopen(false, format!("{absent} or -Dtests.{name}=on")),
    }
}
