//! The test targets of SYCL and OpenCL suites, whose programs choose a device when they start.

use std::collections::BTreeMap;

use offconf_probes::Outcome;
use offconf_probes::gpu::Vendor;

use super::recipe::{self, Attempt, Destination, Recipe, no_architecture};
use crate::backends::Backend;
use crate::decide::Decisions;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::needs::{Model, Suite};
use crate::options::Options;
use crate::options::opt::{self, SyclSelector};

const SYCL_BACKENDS: &[&str] = &["opencl", "level_zero", "cuda", "hip", "native_cpu"];
const KINDS: &[&str] = &["cpu", "gpu", "acc"];
const HOST: Selector = Selector { backend: "host", kind: "host" };

/// A back end and a kind of device: `opencl:cpu`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Selector {
    backend: &'static str,
    kind: &'static str,
}

type Targets = BTreeMap<String, (Destination, Vec<(usize, Attempt)>)>;

pub fn targets(facts: &Facts, options: &Options, decisions: &Decisions) -> Result<Targets> {
    let mut targets = Targets::new();
    for (at, suite) in facts.needs.suites.iter().enumerate() {
        for selector in selectors(facts, options, suite)? {
            let device = selector.destination(facts, suite.model);
            let attempt = match suite.model == Model::Sycl {
                true => sycl(facts, options, decisions, selector, &device),
                false => opencl(facts, options, selector),
            };
            let (_, attempts) = targets.entry(device.name.clone()).or_insert((device, Vec::new()));
            if attempts.iter().all(|(known, _)| *known != at) {
                attempts.push((at, attempt));
            }
        }
    }
    Ok(targets)
}

/// The option's, else the suite's, else the usual ones.
fn selectors(facts: &Facts, options: &Options, suite: &Suite) -> Result<Vec<Selector>> {
    let model = suite.model;
    let (option, usual): (_, &[&str]) = match model {
        Model::Sycl if is_legacy(facts, options) => {
            (opt::SYCL_DEVICES, &["host", "opencl:cpu", "opencl:gpu"])
        }
        Model::Sycl => (opt::SYCL_DEVICES, &["opencl:cpu", "opencl:gpu", "level_zero:gpu"]),
        Model::OpenCl => (opt::OPENCL_DEVICES, &["cpu", "gpu"]),
        Model::OpenMp | Model::Native | Model::Host => return Ok(Vec::new()),
    };
    let parse = |text: &str, error: &dyn Fn(String) -> Error| {
        Selector::parse(text, model).ok_or_else(|| {
            let kinds = KINDS.join(", ");
            error(format!("`{text}` is not a device")).help(match model {
                Model::Sycl => format!(
                    "write `host`, or BACKEND:KIND with one of {} and one of {kinds}",
                    SYCL_BACKENDS.join(", ")
                ),
                _ => format!("choose from: {kinds}"),
            })
        })
    };
    let listed = suite.devices.iter().map(|text| parse(text.as_str(), &|it| text.error(it)));
    let listed = listed.collect::<Result<Vec<_>>>()?;
    let chosen = options.get(option);
    let chosen: Vec<&str> = chosen.iter().map(String::as_str).collect();
    let names = match (&chosen[..], &listed[..]) {
        ([], [_, ..]) => return Ok(listed),
        ([], []) => usual,
        (chosen, _) => chosen,
    };
    names.iter().map(|text| parse(text, &|it| Error::usage(format!("-D{option}: {it}")))).collect()
}

impl Selector {
    fn parse(text: &str, model: Model) -> Option<Selector> {
        let text = text.trim().to_lowercase().replace("fpga", "acc");
        if text == "host" && model == Model::Sycl {
            return Some(HOST);
        }
        let (backend, kind) = text.split_once(':').unwrap_or(("opencl", &text));
        let backends = if model == Model::Sycl { SYCL_BACKENDS } else { &["opencl"] };
        let among = |known: &[&'static str], name| known.iter().copied().find(|it| *it == name);
        Some(Selector { backend: among(backends, backend)?, kind: among(KINDS, kind)? })
    }

    fn destination(self, facts: &Facts, model: Model) -> Destination {
        let Selector { backend, kind } = self;
        let ours = Backend::ALL.into_iter().find(|ours| ours.sycl_name == Some(backend));
        let vendor = ours.and_then(|ours| ours.vendor);
        let plugin = facts.needs.plugins.iter().find(|it| it.is_own && Some(it.backend) == ours);
        let portable = if backend == "native_cpu" { backend } else { "spir64" };
        Destination {
            name: match model {
                Model::Sycl if self == HOST => "sycl-host".to_owned(),
                Model::Sycl => format!("sycl-{backend}-{kind}"),
                _ => format!("opencl-{kind}"),
            },
            triple: vendor.map_or(portable, Vendor::triple).to_owned(),
            plugin: plugin.map(|plugin| plugin.name.value.clone()),
            backend: backend.to_owned(),
            ours,
            vendor,
            variant: None,
        }
    }

    fn oneapi(self) -> (String, String) {
        let kind = if self.kind == "acc" { "fpga" } else { self.kind };
        ("ONEAPI_DEVICE_SELECTOR".to_owned(), format!("{}:{kind}", self.backend))
    }

    fn features(self) -> Vec<String> {
        vec![if self.kind == "acc" { "accelerator" } else { self.kind }.to_owned()]
    }
}

fn is_legacy(facts: &Facts, options: &Options) -> bool {
    match options.get(opt::SYCL_SELECTOR) {
        SyclSelector::Legacy => true,
        SyclSelector::OneApi => false,
        SyclSelector::Auto => facts.tests.sycl.as_ref().is_some_and(|sycl| sycl.legacy),
    }
}

pub fn with_sycl_compiler(facts: &Facts) -> Attempt {
    let found = facts.tests.sycl.as_ref().ok_or("no SYCL compiler was found; set -Dsycl-cxx")?;
    Ok(Recipe {
        cc: vec![found.compiler.to_string()],
        cxx: vec![found.compiler.to_string()],
        library_dirs: found.library_dir.iter().cloned().collect(),
        ..Recipe::default()
    })
}

fn sycl(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    selector: Selector,
    device: &Destination,
) -> Attempt {
    let mut recipe = Recipe {
        target_flags: vec!["-fsycl".to_owned(), format!("-fsycl-targets={}", device.triple)],
        features: selector.features(),
        ..with_sycl_compiler(facts)?
    };
    if is_legacy(facts, options) {
        recipe.selection.insert("SYCL_DEVICE_TYPE".to_owned(), selector.kind.to_uppercase());
        // With a back end named, these runtimes pass over the host device.
        if selector != HOST {
            let backend = format!("PI_{}", selector.backend.to_uppercase());
            recipe.selection.insert("SYCL_BE".to_owned(), backend);
        }
    } else if selector == HOST {
        return Err("only old SYCL runtimes have a host device; see -Dsycl-selector".to_owned());
    } else {
        recipe.selection.extend([selector.oneapi()]);
    }
    match device.vendor {
        Some(Vendor::Nvidia) => {
            recipe
                .flags
                .extend(decisions.cuda.iter().map(|it| format!("--cuda-path={}", it.clang_path)));
        }
        Some(vendor @ Vendor::Amd) => {
            let named = || facts.nodes.request.named.keys().find(|it| it.vendor() == vendor);
            let arch = decisions.archs_of(vendor).first().or_else(named).cloned();
            let arch = arch.ok_or_else(|| no_architecture(vendor))?;
            recipe
                .flags
                .extend(["-Xsycl-target-backend".to_owned(), format!("--offload-arch={arch}")]);
            (recipe.archs, recipe.exact_arch) = (vec![arch], true);
        }
        None => {}
    }
    Ok(recipe)
}

fn opencl(facts: &Facts, options: &Options, selector: Selector) -> Attempt {
    let loader = match &facts.tests.opencl.outcome {
        Outcome::Found { value, .. } => value,
        Outcome::Broken(reason) => return Err(reason.clone()),
        Outcome::Absent => {
            return Err("libOpenCL.so with CL/cl.h was not found; set -Dopencl-root".to_owned());
        }
    };
    let mut recipe = recipe::for_host(facts, options)?;
    recipe.flags.extend(loader.include_args());
    recipe.link_flags.push(loader.path.to_string());
    recipe.link_flags.extend(loader.run_dir.iter().map(|folder| format!("-Wl,-rpath,{folder}")));
    recipe.features = selector.features();
    // OpenCL itself has no variable for this. The name is that of Khronos's conformance suite.
    let kind = format!("CL_DEVICE_TYPE_{}", recipe.features[0].to_uppercase());
    recipe.selection.extend([selector.oneapi(), ("CL_DEVICE_TYPE".to_owned(), kind)]);
    Ok(recipe)
}
