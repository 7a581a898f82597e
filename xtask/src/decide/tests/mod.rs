//! Which test targets are enabled, and how each suite is compiled for each of them.

mod openmp;
mod portable;
mod variants;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::gpu::{Arch, Vendor};
use schemars::JsonSchema;
use serde::Serialize;

use self::variants::Variant;
use super::{Choice, Decisions, Grounds};
use crate::backends::Backend;
use crate::error::{Error, Result};
use crate::facts::tests::{Tools, model};
use crate::manifest::Text;
use crate::manifest::suites::{Model, Suite};
use crate::options::Switch;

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
}

/// One suite on one enabled test target.
#[derive(Debug)]
pub struct Run {
    /// Its index among the manifest's suites.
    pub suite: usize,
    pub device: Destination,
    pub recipe: Recipe,
}

/// Where the tests of a target run.
#[derive(Debug, Clone)]
pub struct Destination {
    pub name: String,
    pub triple: String,
    pub plugin: Option<String>,
    pub backend: String,
    pub vendor: Option<Vendor>,
    pub variant: Option<String>,
}

/// How tests are compiled and started.
#[derive(Debug, Default)]
pub struct Recipe {
    pub cc: Vec<String>,
    pub cxx: Vec<String>,
    /// What a suite's own config writes for itself, such as `-fopenmp-targets`.
    pub target_flags: Vec<String>,
    pub flags: Vec<String>,
    pub link_flags: Vec<String>,
    pub library_dirs: Vec<Utf8PathBuf>,
    pub archs: Vec<Arch>,
    /// Whether programs hold machine code, which no driver can compile for another GPU.
    pub exact_arch: bool,
    /// Variables that choose the device.
    pub selection: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
    pub features: Vec<String>,
    /// Links to make in the build directory, and where each leads.
    pub links: Vec<(String, String)>,
}

/// A recipe, or why the suite cannot be compiled.
type Attempt = Result<Recipe, String>;

pub fn decide(grounds: Grounds, decisions: &Decisions) -> Result<TestDecisions> {
    let Grounds { manifest, options, facts, .. } = grounds;
    let variants = variants::all(grounds)?;
    check_names(grounds)?;
    let mut decided =
        TestDecisions { test_tools: facts.tests.tools.clone(), ..TestDecisions::default() };
    let suites = || manifest.tests.suites.iter().enumerate();
    for (plugin, backend, _) in manifest.plugins() {
        let triple = triple(grounds, &backend);
        // A second plugin of one back end is a device of its own only to native suites.
        let is_first = !decided.test_targets.contains_key(&triple);
        let base = Destination {
            name: if is_first { triple.clone() } else { format!("{triple}-{plugin}") },
            triple,
            plugin: Some(plugin.to_owned()),
            backend: backend.name.to_owned(),
            vendor: backend.vendor,
            variant: None,
        };
        let offloads = is_first && backend.name != "opencl";
        let variants = variants.iter().filter(|_| offloads && manifest.tests.need_clang());
        for variant in [None].into_iter().chain(variants.map(Some)) {
            let device = variant.map_or_else(|| base.clone(), |variant| base.with(variant));
            let attempts = suites().filter(|(_, suite)| suite.settings.serves(backend.name));
            let attempts = attempts.filter_map(|(at, suite)| match model(suite, options) {
                Model::OpenMp if offloads => {
                    Some((at, openmp::recipe(grounds, decisions, suite, &device, variant)))
                }
                Model::Native if variant.is_none() => {
                    Some((at, native(grounds, decisions, suite, &device)))
                }
                _ => None,
            });
            let attempts = attempts.collect();
            decided.add(grounds, decisions, device, attempts);
        }
    }
    for (device, attempts) in portable::targets(grounds, decisions)? {
        decided.add(grounds, decisions, device, attempts);
    }
    decided.note_untested(grounds);
    decided.warn(grounds);
    Ok(decided)
}

impl TestDecisions {
    fn add(
        &mut self,
        grounds: Grounds,
        decisions: &Decisions,
        device: Destination,
        attempts: Vec<(usize, Attempt)>,
    ) {
        let suites = &grounds.manifest.tests.suites;
        let plugin = device.plugin.as_ref().and_then(|name| decisions.plugins.get_key_value(name));
        let barred = plugin.filter(|(_, plugin)| !plugin.tests).map(|(name, plugin)| match grounds
            .options
            .switch(&format!("tests.{name}"))
        {
            Switch::Off => format!("-Dtests.{name}=off"),
            _ => plugin.reason.clone(),
        });
        let mut choices = BTreeMap::new();
        for (suite, attempt) in attempts {
            let obstacle =
                barred.clone().or_else(|| absent_link(grounds, decisions, &suites[suite]));
            let choice = match obstacle.map_or(attempt, Err) {
                Ok(recipe) => {
                    self.runs.push(Run { suite, device: device.clone(), recipe });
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
        let target = TestTarget { enabled, reason, plugin, variant, suites: choices };
        self.test_targets.insert(name, target);
    }

    /// A forced plugin keeps its own decision when no suite can be compiled for it. The run is then
    /// red, where an error here would refuse a build that is sound.
    fn note_untested(&mut self, Grounds { manifest, options, .. }: Grounds) {
        for (name, backend, _) in manifest.plugins() {
            let [plugin, tests] =
                ["plugin", "tests"].map(|it| options.switch(&format!("{it}.{name}")));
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

    fn warn(&mut self, grounds: Grounds) {
        if self.runs.is_empty() {
            return;
        }
        let Tools { lit, filecheck, .. } = &self.test_tools;
        for (found, name, remedy) in [
            (lit, "lit", "`pip install lit`, or set -Dlit"),
            (filecheck, "FileCheck", "install LLVM's tools, or set -Dfilecheck"),
        ] {
            let warning = format!("{name} was not found, so tests cannot run here; {remedy}");
            self.warnings.extend(found.is_none().then_some(warning));
        }
        self.warnings
            .extend(grounds.facts.tests.offloading.as_ref().and_then(|it| it.mismatch.clone()));
    }
}

impl Destination {
    fn with(&self, variant: &Variant) -> Destination {
        let name = format!("{}-{}", self.name, variant.name);
        Destination { name, variant: Some(variant.name.to_owned()), ..self.clone() }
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
            let runs = (!names.is_empty()).then(|| format!("runs {}", names.join(", ")));
            let off = off.iter().map(|(name, choice)| format!("{name} is off: {}", choice.reason));
            runs.into_iter().chain(off).collect::<Vec<_>>().join("; ")
        }
    };
    (!names.is_empty(), reason)
}

/// The names that libomptarget gives its test targets.
fn triple(grounds: Grounds, backend: &Backend) -> String {
    let cpu = grounds.facts.toolchain.target.triple.cpu();
    match (backend.vendor, cpu) {
        (Some(vendor), _) => vendor.triple().to_owned(),
        _ if backend.library.is_some() => backend.name.to_owned(),
        (None, "x86_64") => format!("{cpu}-pc-linux-gnu"),
        (None, "powerpc64" | "powerpc64le" | "s390x") => format!("{cpu}-ibm-linux-gnu"),
        (None, _) => format!("{cpu}-unknown-linux-gnu"),
    }
}

fn check_names(Grounds { manifest, .. }: Grounds) -> Result<()> {
    let mut problems = Error::default();
    let tests = &manifest.tests;
    let mut check = |name: &Text, what: &str, known: &[&str]| {
        if !known.contains(&name.as_str()) {
            let error = name.error(format!("there is no {what} `{}`", name.value));
            problems.add(error.suggest(name.as_str(), known.iter().copied()));
        }
    };
    let of_variants = tests.variants.iter().map(|variant| &variant.settings);
    let settings = tests.suites.iter().map(|suite| &suite.settings).chain(of_variants);
    let known: Vec<_> = manifest.outline.names("device-libraries").collect();
    for name in settings.filter_map(|settings| settings.device_library.as_ref()) {
        check(name, "device library", &known);
    }
    for name in tests.suites.iter().flat_map(|suite| &suite.links) {
        let sections = ["libraries", "plugins", "dependencies"].into_iter();
        check(
            name,
            "library",
            &sections.flat_map(|it| manifest.outline.names(it)).collect::<Vec<_>>(),
        );
    }
    problems.or(())
}

/// Names a library that the suite links and this configuration does not have.
fn absent_link(grounds: Grounds, decisions: &Decisions, suite: &Suite) -> Option<String> {
    let is_there = |name: &str| {
        let is_built = grounds.manifest.targets.iter().any(|target| target.name.value == name)
            && decisions.plugins.get(name).is_none_or(|plugin| plugin.build);
        is_built || grounds.facts.dependencies.get(name).is_some_and(|it| it.found)
    };
    let absent = suite.links.iter().find(|name| !is_there(name.as_str()))?;
    Some(format!("it links `{}`, which is off or was not found", absent.value))
}

fn native(grounds: Grounds, decisions: &Decisions, suite: &Suite, device: &Destination) -> Attempt {
    let mut recipe = host_recipe(grounds)?;
    recipe.archs = archs_of(decisions, device.vendor);
    recipe.exact_arch = device.vendor == Some(Vendor::Amd);
    recipe.selection.extend(device.plugin.clone().map(|name| ("OFFCONF_PLUGIN".to_owned(), name)));
    if let (Some(library), Some(vendor)) = (&suite.settings.device_library, device.vendor) {
        if !decisions.bitcode.enabled {
            return Err(format!("`{}` is not built: {}", library.value, decisions.bitcode.reason));
        }
        recipe.archs.retain(|arch| bitcode(decisions, library, arch).is_some());
        if recipe.archs.is_empty() {
            return Err(no_architecture(vendor));
        }
    }
    Ok(recipe)
}

/// For tests that are plain host programs.
fn host_recipe(Grounds { facts, options, .. }: Grounds) -> Attempt {
    if facts.tests.cc.is_empty() {
        return Err("no C compiler was found; set -Dtest-cc".to_owned());
    }
    let linked = crate::facts::toolchain::Linked::Program;
    let (cc, cxx) = (facts.tests.cc.clone(), facts.tests.cxx.clone());
    Ok(Recipe {
        cc,
        cxx,
        link_flags: facts.toolchain.link_flags(linked, options),
        ..Recipe::default()
    })
}

fn archs_of(decisions: &Decisions, vendor: Option<Vendor>) -> Vec<Arch> {
    let all = decisions.devices.values().map(|device| &device.arch);
    let mut archs: Vec<_> = all.filter(|arch| Some(arch.vendor()) == vendor).cloned().collect();
    archs.sort_by_key(Arch::generation);
    archs
}

fn no_architecture(vendor: Vendor) -> String {
    format!("no {vendor} architecture is built; add one to -Darch")
}

/// A device library's merged bitcode, relative to the build directory.
fn bitcode<'a>(decisions: &'a Decisions, library: &Text, arch: &Arch) -> Option<&'a String> {
    decisions.device_libraries.get(library.as_str())?.get(arch.as_str())?.bitcode()
}
