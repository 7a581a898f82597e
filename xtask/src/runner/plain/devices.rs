//! Whether a test's device works here, and sharing this node's GPUs out among tests.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use offconf_cmake::process::environment::Changes;
use offconf_probes::devices::{Answer, Device, Platform, State};
use offconf_probes::gpu::{Form, Vendor};
use offconf_probes::host::Environment;
use offconf_probes::{Host, cuda};

use super::child;
use super::options::Options;
use super::suite::Suite;
use super::test::Test;
use super::verdict::{Outcome, Status};
use crate::runner::node;
use crate::runner::results::Gate;

const USUAL_QUERY_TIME: Duration = Duration::from_secs(60);

/// The platforms that the tests of a run use.
pub struct Devices {
    pools: BTreeMap<Platform, Pool>,
    /// How many tests may use one vendor's GPUs at once; 0 is any number.
    limit: usize,
    /// `LD_LIBRARY_PATH` without the folders of the stub libcuda, if it has any.
    without_stubs: Option<String>,
}

struct Pool {
    answer: Answer,
    /// How many tests run on each device.
    load: Vec<usize>,
    users: usize,
    /// Of devices with equal loads, the next from here is taken.
    turn: usize,
}

/// The GPUs that a running test was given, by their position among those that are visible.
pub struct Share {
    platform: Platform,
    devices: Vec<usize>,
}

impl Devices {
    pub fn new(suite: &Suite, limit: usize) -> Devices {
        let platforms = suite.tests.iter().filter(|it| !it.is_disabled).filter_map(platform_of);
        let pools: BTreeMap<_, _> =
            platforms.sorted().dedup().map(|it| (it, Pool::new(it, &suite.options))).collect();
        let host = Host::new(Environment::current());
        let path = if pools.is_empty() { Vec::new() } else { host.var_paths("LD_LIBRARY_PATH") };
        let real = path.iter().filter(|folder| !cuda::holds_stub(&host, folder)).collect_vec();
        let without_stubs = (real.len() < path.len()).then(|| real.iter().join(":"));
        Devices { pools, limit, without_stubs }
    }

    /// Why no test that is tied to this one's back end can run.
    pub fn gate(&self, suite: &Suite, test: &Test) -> Option<Gate> {
        let platform = test.backend().platform.filter(|_| test.is_tied)?;
        if suite.options.off.contains(&test.target) {
            return None;
        }
        let Answer { state, reason, .. } = &self.pools.get(&platform)?.answer;
        let (reason, is_fatal) = match state {
            State::Devices => return None,
            State::None => (format!("no {platform} device: {reason}"), suite.demands(&test.target)),
            State::Unusable => (format!("the GPU is unusable: {reason}"), true),
            State::Unknown => (format!("whether there is a device is unknown: {reason}"), true),
        };
        Some(Gate::not_run(reason, is_fatal))
    }

    /// The verdict on a tied test that must not run here.
    pub fn refusal(&self, suite: &Suite, test: &Test) -> Option<Outcome> {
        if let Some(gate) = self.gate(suite, test) {
            return Some(Outcome::new(Status::Gated, gate.reason));
        }
        let pool = self.pools.get(&platform_of(test).filter(|_| test.is_tied)?)?;
        if !pool.fitting(test).is_empty() {
            return None;
        }
        let code = test.code_for(test.backend())?;
        let built = code.binaries.iter().chain(&code.ptx).unique().join(", ");
        let found = pool.answer.archs().unique().join(", ");
        let reason = format!("wrong architecture: built for {built}, and this node has {found}");
        Some(Outcome::new(Status::Unresolved, reason))
    }

    /// Whether it has device code, and runs although no device here could take that.
    pub fn are_missing_for(&self, test: &Test) -> bool {
        let pool = platform_of(test).and_then(|platform| self.pools.get(&platform));
        pool.is_some_and(|pool| pool.fitting(test).is_empty())
    }

    pub fn have_room_for(&self, test: &Test) -> bool {
        let pool = self.shared_pool(test).and_then(|platform| self.pools.get(&platform));
        pool.is_none_or(|pool| self.limit == 0 || pool.users < self.limit)
    }

    /// Gives the test its GPUs, through its variables. With `may_choose` unset, they are only counted.
    pub fn take(
        &mut self,
        test: &Test,
        may_choose: bool,
        variables: &mut Changes,
    ) -> Option<Share> {
        if test.is_tied && test.backend().platform.is_some() {
            if let Some(path) = &self.without_stubs {
                variables.put(format!("LD_LIBRARY_PATH={path}").as_bytes());
            }
            // OpenMP would fall back on the host without a word.
            if test.backend().vendor.is_some() {
                variables.put(b"OMP_TARGET_OFFLOAD=mandatory");
            }
        }
        let platform = self.shared_pool(test)?;
        let pool = self.pools.get_mut(&platform)?;
        let (mut devices, count) = (pool.fitting(test), pool.load.len());
        devices.sort_by_key(|at| (pool.load[*at], (at + count - pool.turn) % count));
        let mut shown = devices.clone();
        devices.truncate(test.gpus.unwrap_or(1));
        match test.gpus {
            Some(_) => shown.clone_from(&devices),
            // It may want them all, as under CTest. Most programs take the first.
            None => shown.extend((0..count).filter(|at| !shown.contains(at)).collect_vec()),
        }
        if may_choose && count > 1 {
            variables.put(visible(test.backend().vendor?, &shown).as_bytes());
        }
        devices.iter().for_each(|at| pool.load[*at] += 1);
        (pool.users, pool.turn) = (pool.users + 1, (devices.last()? + 1) % count);
        Some(Share { platform, devices })
    }

    pub fn give_back(&mut self, share: Share) {
        if let Some(pool) = self.pools.get_mut(&share.platform) {
            pool.users -= 1;
            share.devices.iter().for_each(|at| pool.load[*at] -= 1);
        }
    }

    /// The platform whose GPUs the test will use.
    fn shared_pool(&self, test: &Test) -> Option<Platform> {
        let platform = Platform::from(test.backend().vendor?);
        (!self.pools.get(&platform)?.fitting(test).is_empty()).then_some(platform)
    }
}

impl Pool {
    fn new(platform: Platform, options: &Options) -> Pool {
        let timeout = options.query_timeout.and_then(child::limit).unwrap_or(USUAL_QUERY_TIME);
        let mut answer = node::ask(platform, timeout, &[], None);
        if answer.state == State::None && options.image.as_ref().is_some_and(|it| it.is_dir()) {
            answer = node::ask(platform, timeout, &[], options.image.clone());
        }
        Pool { load: vec![0; answer.devices.len()], answer, users: 0, turn: 0 }
    }

    /// The working devices that can run the test's code, as far as that is known.
    fn fitting(&self, test: &Test) -> Vec<usize> {
        let code = test.code_for(test.backend());
        let code = code.filter(|code| !code.binaries.is_empty() || !code.ptx.is_empty());
        let fits = |device: &Device| {
            let (Some(code), Some(gpu)) = (code, device.target_id()) else { return true };
            code.binaries.iter().any(|arch| arch.runs_on(&gpu, Form::Binary))
                || code.ptx.iter().any(|arch| arch.runs_on(&gpu, Form::Ptx))
        };
        let devices =
            if self.answer.state == State::Devices { &self.answer.devices[..] } else { &[] };
        devices.iter().positions(fits).collect()
    }
}

fn platform_of(test: &Test) -> Option<Platform> {
    test.backend().platform
}

/// The setting that shows these devices in this order. It never reaches beyond the list that a
/// scheduler or the user gave.
fn visible(vendor: Vendor, devices: &[usize]) -> String {
    // Each of AMD's chooses among those that the next one leaves.
    let names: &[&str] = match vendor {
        Vendor::Nvidia => &["CUDA_VISIBLE_DEVICES"],
        Vendor::Amd => &["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"],
    };
    let given = names.iter().find_map(|name| Some((*name, std::env::var(name).ok()?)));
    let Some((name, list)) = given else {
        return format!("{}={}", names[names.len() - 1], devices.iter().join(","));
    };
    let ids = list.split(',').collect_vec();
    let chosen = devices.iter().filter_map(|at| ids.get(*at)).join(",");
    format!("{name}={}", if chosen.is_empty() { &list } else { &chosen })
}
