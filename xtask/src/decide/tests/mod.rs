//! Which test targets are enabled, and how each suite is compiled for each of them.

mod gpu;
mod openmp;
mod portable;
mod program;
mod recipe;
mod variants;

use std::collections::BTreeMap;

use itertools::Itertools;
use offconf_probes::gpu::Vendor;
use schemars::JsonSchema;
use serde::Serialize;

use self::openmp::{OwnRuntime, Request};
pub use self::program::{Offload, offload};
use self::recipe::Attempt;
pub use self::recipe::{Destination, Recipe};
use self::variants::Variant;
use super::{Choice, Decisions};
use crate::backends::Backend;
use crate::error::Result;
use crate::facts::Facts;
use crate::facts::needs::{Link, Model, Plugin, Suite};
use crate::facts::tests::Tools;
use crate::options::{Options, Switch, opt};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct TestDecisions {
    pub test_targets: BTreeMap<String, TestTarget>,
    /// lit, FileCheck and `not`.
    pub test_tools: Tools,
    #[serde(skip)]
    pub runs: Vec<Run>,
    #[serde(skip)]
    pub untested: BTreeMap<String, Untested>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A plugin that has no enabled test target although the user did not turn it off.
#[derive(Debug, Serialize)]
pub struct Untested {
    pub vendor: Option<Vendor>,
    pub forced: bool,
    pub reason: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TestTarget {
    pub enabled: bool,
    pub reason: String,
    /// Null for the targets of SYCL and OpenCL suites in a project with no such plugin.
    pub plugin: Option<String>,
    pub variant: Option<String>,
    /// Each suite that is meant for it.
    pub suites: BTreeMap<String, Choice>,
    /// Whether a run should say so if it is off.
    #[serde(skip)]
    pub is_expected: bool,
}

/// One suite on one enabled test target.
#[derive(Debug)]
pub struct Run {
    /// Its index among the project's suites.
    pub suite: usize,
    pub model: Model,
    pub device: Destination,
    pub recipe: Recipe,
}

pub fn decide(facts: &Facts, options: &Options, decisions: &Decisions) -> Result<TestDecisions> {
    let needs = &facts.needs;
    let variants = variants::all(needs, options)?;
    let mut decided =
        TestDecisions { test_tools: facts.tests.tools.clone(), ..TestDecisions::default() };
    let host = Destination::of(facts, Backend::Host);
    for plugin in &needs.plugins {
        let backend = plugin.backend;
        let triple = openmp::triple(facts, backend);
        // A second plugin of one back end is a device of its own only to native suites.
        let is_first = !decided.test_targets.contains_key(&triple);
        let base = if is_first { triple.clone() } else { format!("{triple}-{}", plugin.name) };
        let offloads = is_first && backend.runs_openmp && needs.has_suites(Model::OpenMp);
        for &variant in [Variant::Base].iter().chain(variants.iter().filter(|_| offloads)) {
            let device = Destination {
                name: [base.as_str()].into_iter().chain(variant.name()).join("-"),
                plugin: Some(plugin.name.value.clone()),
                variant: variant.name().map(str::to_owned),
                ..Destination::of(facts, backend)
            };
            let mut attempts = Vec::new();
            for (at, suite) in needs.suites.iter().enumerate() {
                let attempt = match suite.model {
                    _ if !suite.backends.contains(&backend) => continue,
                    Model::OpenMp if offloads => {
                        offload_suite(facts, options, decisions, suite, &device, backend, variant)
                    }
                    Model::Native if device.variant.is_none() => {
                        recipe::native(facts, options, decisions, suite, &device)
                    }
                    Model::Host if device.name == host.name => openmp::for_threads(facts, options),
                    Model::OpenMp | Model::Native | Model::Host | Model::Sycl | Model::OpenCl => {
                        continue;
                    }
                };
                attempts.push((at, attempt));
            }
            decided.add(facts, options, decisions, device, attempts);
        }
    }
    if needs.has_suites(Model::Host) && !decided.test_targets.contains_key(&host.name) {
        let own = needs.suites.iter().positions(|suite| suite.model == Model::Host);
        let attempts = own.map(|at| (at, openmp::for_threads(facts, options))).collect();
        decided.add(facts, options, decisions, host, attempts);
    }
    for (device, attempts) in portable::targets(facts, options, decisions)?.into_values() {
        decided.add(facts, options, decisions, device, attempts);
    }
    decided.note_untested(facts, options);
    decided.warn(facts, options);
    Ok(decided)
}

fn offload_suite(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    suite: &Suite,
    device: &Destination,
    backend: Backend,
    variant: Variant,
) -> Attempt {
    let found = openmp::offloading(facts, options)?;
    // That a variant would change nothing says more than that it is not wanted.
    variant.flags(found, backend)?;
    variant.check_wanted(suite, options, found, backend)?;
    let of_variant = match variant {
        Variant::Own(own) => own.device_library.as_deref(),
        _ => None,
    };
    let folder = &format!("test/{}/{}/device-runtime", suite.name, device.name);
    let library = of_variant.or(suite.device_library.as_deref());
    let own_runtime = library.map(|library| OwnRuntime { library, folder });
    openmp::recipe(facts, found, decisions, Request { backend, variant, own_runtime })
}

/// Few runtimes have Level Zero, so its absence is no news unless the project or the user wants it.
fn is_expected(facts: &Facts, options: &Options, plugin: &Plugin) -> bool {
    let can_offload =
        || facts.tests.offloading.as_ref().is_some_and(|it| openmp::lack_of_spirv(it).is_none());
    plugin.is_own
        || plugin.backend != Backend::LevelZero
        || options.get(opt::TESTS.of(plugin.name.as_str())) == Switch::On
        || can_offload()
}

impl TestDecisions {
    fn add(
        &mut self,
        facts: &Facts,
        options: &Options,
        decisions: &Decisions,
        device: Destination,
        attempts: Vec<(usize, Attempt)>,
    ) {
        let suites = &facts.needs.suites;
        let plugin = device.plugin.as_ref().and_then(|name| decisions.plugins.get_key_value(name));
        let barred = plugin.filter(|(_, plugin)| !plugin.tests).map(|(name, plugin)| match options
            .get(opt::TESTS.of(name))
        {
            Switch::Off => format!("-Dtests.{name}=off"),
            Switch::Auto | Switch::On => plugin.reason.clone(),
        });
        let mut choices = BTreeMap::new();
        for (suite, attempt) in attempts {
            let obstacle = barred.clone().or_else(|| absent_link(facts, decisions, &suites[suite]));
            let choice = match obstacle.map_or(attempt, Err) {
                Ok(recipe) => {
                    let model = suites[suite].model;
                    self.runs.push(Run { suite, model, device: device.clone(), recipe });
                    Choice { enabled: true, reason: "its tests can be compiled".to_owned() }
                }
                Err(reason) => Choice { enabled: false, reason },
            };
            choices.insert(suites[suite].name.clone(), choice);
        }
        let (enabled, reason) = match (barred, plugin) {
            (Some(reason), _) => (false, reason),
            (None, Some((_, plugin))) if suites.is_empty() => (true, plugin.reason.clone()),
            _ => sum_up(&choices),
        };
        let Destination { name, plugin, variant, .. } = device;
        let mut own =
            facts.needs.plugins.iter().filter(|it| Some(&it.name.value) == plugin.as_ref());
        let is_expected = variant.is_none() && own.all(|it| is_expected(facts, options, it));
        let target = TestTarget { enabled, reason, plugin, variant, suites: choices, is_expected };
        self.test_targets.insert(name, target);
    }

    /// A forced plugin keeps its own decision when no suite can be compiled for it. The run is then
    /// red, where an error here would refuse a build that is sound.
    fn note_untested(&mut self, facts: &Facts, options: &Options) {
        for (name, backend) in facts.needs.plugins.iter().map(|it| (it.name.as_str(), it.backend)) {
            let [plugin, tests] = [opt::PLUGIN, opt::TESTS].map(|it| options.get(it.of(name)));
            let targets = self.test_targets.values();
            let mut own = targets.filter(|target| target.plugin.as_deref() == Some(name));
            if plugin == Switch::Off || tests == Switch::Off || own.clone().any(|it| it.enabled) {
                continue;
            }
            let forced = tests == Switch::On;
            let Some(target) = own.find(|target| forced || !target.suites.is_empty()) else {
                continue;
            };
            let reason = target.reason.clone();
            if forced {
                self.warnings.push(format!("-Dtests.{name}=on, but {reason}; `test` will fail"));
            }
            self.untested
                .insert(name.to_owned(), Untested { vendor: backend.vendor, forced, reason });
        }
    }

    fn warn(&mut self, facts: &Facts, options: &Options) {
        if self.runs.is_empty() {
            return;
        }
        let Tools { lit, filecheck, .. } = &self.test_tools;
        for (found, name, remedy) in [
            (lit, "lit", "`pip install lit`, or set -Dlit"),
            (filecheck, "FileCheck", "install LLVM's tools, or set -Dfilecheck"),
        ] {
            if found.is_none() {
                self.warnings
                    .push(format!("{name} was not found, so tests cannot run here; {remedy}"));
            }
        }
        let Some(offloading) = &facts.tests.offloading else { return };
        self.warnings.extend(offloading.mismatch.clone());
        let takes_clangs = |run: &Run| {
            let own_runtime = !run.recipe.links.is_empty();
            run.model == Model::OpenMp && run.device.vendor.is_some() && !own_runtime
        };
        if let Some(folder) = options.get(opt::RUNTIME_DIR)
            && !offloading.has_named_device_runtime
            && self.runs.iter().any(takes_clangs)
        {
            self.warnings.push(format!(
                "-Druntime-dir={folder} holds no device runtime, so GPU tests use the compiler's"
            ));
        }
    }
}

impl Destination {
    /// The base target of a back end.
    fn of(facts: &Facts, backend: Backend) -> Destination {
        let triple = openmp::triple(facts, backend);
        Destination {
            name: triple.clone(),
            triple,
            plugin: None,
            backend: backend.name.to_owned(),
            ours: Some(backend),
            vendor: backend.vendor,
            variant: None,
        }
    }
}

fn sum_up(choices: &BTreeMap<String, Choice>) -> (bool, String) {
    let (on, off): (Vec<_>, Vec<_>) = choices.iter().partition(|(_, choice)| choice.enabled);
    let names: Vec<_> = on.iter().map(|(name, _)| name.as_str()).collect();
    let reason = match (&names[..], &off[..]) {
        ([], []) => "no suite is meant for it".to_owned(),
        ([], [(_, first), ..]) if off.iter().all(|(_, it)| it.reason == first.reason) => {
            first.reason.clone()
        }
        _ => {
            let mut parts = Vec::new();
            if !names.is_empty() {
                parts.push(format!("runs {}", names.join(", ")));
            }
            parts.extend(off.iter().map(|(name, it)| format!("{name} is off: {}", it.reason)));
            parts.join("; ")
        }
    };
    (!names.is_empty(), reason)
}

/// Names a library that the suite links and this configuration does not have.
fn absent_link(facts: &Facts, decisions: &Decisions, suite: &Suite) -> Option<String> {
    let absent = suite.links.iter().find_map(|link| match link {
        Link::Own(name) if decisions.builds(name) => None,
        Link::Dependency(name) if facts.dependencies.get(name).is_some_and(|it| it.found) => None,
        Link::Own(name) | Link::Dependency(name) | Link::Off(name) => Some(name),
    })?;
    Some(format!("it links `{absent}`, which is off or was not found"))
}
