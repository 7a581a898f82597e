//! What this node's GPUs and libraries mean for a run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::devices::{Answer, Device, Platform, Query, State};
use offconf_probes::gpu::{Arch, Form, Vendor};
use offconf_probes::host::Environment;
use offconf_probes::{Host, cuda};
use serde::Serialize;

use super::Suites;
use super::results::Gate;
use crate::project::suites::Suite;

/// How a suite's programs suit this node's GPUs.
#[derive(Debug, Serialize)]
pub struct Fit {
    /// The built architectures that the tests will use here.
    archs: Vec<Arch>,
    /// The verdict, where no canary could change it.
    refusal: Option<Gate>,
    /// What to add if the canary fails.
    remark: String,
}

/// The variables of a suite that change what a driver offers.
type Variables = BTreeMap<String, String>;
const DRIVER_VARIABLES: [&str; 5] = ["CUDA_", "HSA_", "ROCR_", "ZE_", "OCL_"];

/// Asks each platform once for each setting of its variables.
pub struct Node<'a> {
    suites: &'a Suites,
    timeout: Duration,
    answers: BTreeMap<(Platform, Variables), Answer>,
}

impl<'a> Node<'a> {
    /// A driver may take `timeout` to list its devices.
    pub fn new(suites: &'a Suites, timeout: Duration) -> Node<'a> {
        Node { suites, timeout, answers: BTreeMap::new() }
    }

    pub fn fit(&mut self, suite: &Suite, platform: Platform) -> Fit {
        let form = if suite.exact_arch { Form::Binary } else { Form::Ptx };
        let mut variables = suite.environment.clone();
        variables.retain(|name, _| DRIVER_VARIABLES.iter().any(|start| name.starts_with(start)));
        let answer = self.answer(platform, variables);
        match suite.vendor {
            Some(vendor) => fit(suite.archs.keys().cloned().collect(), form, vendor, answer),
            None => fit_any_device(platform, answer),
        }
    }

    /// Why a whole run is not green although these plugins have no test to fail. A missing driver
    /// turns a test target off, and must not thereby hide a dead GPU.
    pub fn untested(&mut self) -> Vec<String> {
        let mut problems = self.suites.forced_in_vain();
        for (name, plugin) in &self.suites.index.untested {
            if let Some(vendor) = plugin.vendor.filter(|_| !plugin.forced) {
                let Answer { state, reason, .. } = self.answer(vendor.into(), Variables::new());
                let state = match state {
                    State::Devices | State::None => continue,
                    State::Unusable => "unusable",
                    State::Unknown => "unknown",
                };
                let advice = format!("-Dtests.{name}=off tests without it");
                problems.push(format!("this node's {vendor} GPU is {state}: {reason}; {advice}"));
            }
        }
        problems
    }

    /// The folders that a test might search for libraries, and that hold the stub libcuda.
    pub fn stub_folders(&self) -> BTreeSet<Utf8PathBuf> {
        let host = Host::new(Environment::current());
        let mut folders = BTreeSet::new();
        for name in ["LD_LIBRARY_PATH", "LIBRARY_PATH"] {
            folders.extend(host.var_paths(name));
            let lists = self.suites.all.iter().filter_map(|suite| suite.environment.get(name));
            let own = lists.flat_map(|list| list.split(':'));
            folders.extend(own.map(|folder| self.suites.relocate(folder.into())));
        }
        for suite in &self.suites.all {
            if let Some(folder) = suite.attributes.get("cuda_libdir").and_then(|it| it.as_str()) {
                let folder = self.suites.relocate(folder.into());
                folders.extend([folder.join("stubs"), folder]);
            }
        }
        folders.retain(|folder| cuda::holds_stub(&host, folder));
        folders
    }

    fn answer(&mut self, platform: Platform, variables: Variables) -> &Answer {
        let (suites, timeout) = (self.suites, self.timeout);
        self.answers.entry((platform, variables)).or_insert_with_key(|(_, variables)| {
            let own = suites.all.iter().filter(|suite| suite.platform == Some(platform));
            let folders = own.flat_map(|suite| &suite.vendor_dirs).unique();
            let library_dirs: Vec<_> = folders.map(|folder| suites.relocate(folder)).collect();
            let ask = |root| ask_with(variables, platform, timeout, &library_dirs, root);
            let image = suites.index.image.as_ref().map(|it| suites.relocate(it));
            let answer = ask(None);
            let tries_image =
                answer.state == State::None && image.as_deref().is_some_and(Utf8Path::is_dir);
            if tries_image { ask(image) } else { answer }
        })
    }
}

/// Asks a platform with the library path that tests will have.
pub fn ask(
    platform: Platform,
    timeout: Duration,
    library_dirs: &[Utf8PathBuf],
    root: Option<Utf8PathBuf>,
) -> Answer {
    ask_with(&Variables::new(), platform, timeout, library_dirs, root)
}

fn ask_with(
    variables: &Variables,
    platform: Platform,
    timeout: Duration,
    library_dirs: &[Utf8PathBuf],
    root: Option<Utf8PathBuf>,
) -> Answer {
    let mut host = Host::new(Environment::current());
    for (name, value) in variables {
        host = host.with_var(name, Some(value));
    }
    let mut path = host.var_paths("LD_LIBRARY_PATH");
    path.retain(|folder| !cuda::holds_stub(&host, folder));
    let host = host.with_var("LD_LIBRARY_PATH", Some(&path.iter().join(":")));
    Query { host: &host.with_root(root).with_timeout(timeout), library_dirs }.ask(platform)
}

/// For a platform whose driver compiles the kernels.
fn fit_any_device(platform: Platform, Answer { state, reason, .. }: &Answer) -> Fit {
    let refusal = match state {
        State::Devices => None,
        State::None => Some(Gate::not_run(format!("no {platform} device: {reason}"), false)),
        State::Unusable => Some(Gate::not_run(format!("the GPU is unusable: {reason}"), true)),
        State::Unknown => Some(Gate::not_run(
            format!("whether this node has a {platform} device is unknown: {reason}"),
            true,
        )),
    };
    Fit { archs: Vec::new(), refusal, remark: String::new() }
}

fn fit(built: Vec<Arch>, form: Form, vendor: Vendor, answer: &Answer) -> Fit {
    let Answer { state, reason, devices, .. } = answer;
    let gpus: Vec<_> = devices.iter().map(Device::target_id).collect();
    let or = |list: String, none: &str| if list.is_empty() { none.to_owned() } else { list };
    let name = |gpu: &Option<Arch>| {
        gpu.as_ref().map_or("an unknown architecture", Arch::as_str).to_owned()
    };
    let built_for = format!("built for {}", or(built.iter().join(", "), "no architecture"));
    let found = or(gpus.iter().map(name).unique().join(", "), "none");
    let remark = format!("{built_for}, and this node has {found}");

    // A GPU takes the newest code that it can run.
    let newest = |gpu: &Arch| built.iter().filter(|arch| arch.runs_on(gpu, form)).max().cloned();
    let used: BTreeSet<_> = gpus.iter().flatten().filter_map(newest).collect();
    let is_wrong = used.is_empty() && form == Form::Binary && gpus.iter().all(Option::is_some);
    let refusal = match state {
        State::None => Some(Gate::not_run(format!("no {vendor} GPU: {reason} ({remark})"), false)),
        State::Unusable => {
            Some(Gate::not_run(format!("the GPU is unusable: {reason} ({remark})"), true))
        }
        // A canary would hang or crash in the same driver.
        State::Unknown => Some(Gate::not_run(
            format!("whether this node has an {vendor} GPU is unknown: {reason} ({built_for})"),
            true,
        )),
        State::Devices if is_wrong => {
            Some(Gate::not_run(format!("wrong architecture: {remark}"), true))
        }
        State::Devices => None,
    };
    let archs = if refusal.is_some() || used.is_empty() { built } else { Vec::from_iter(used) };
    Fit { archs, refusal, remark }
}
