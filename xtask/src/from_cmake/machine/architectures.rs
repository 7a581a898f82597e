//! The architectures that `-Darch` and `--node` ask for, as CMake spells them.

use itertools::Itertools;
use offconf_cmake::project::toolchain::machine::{Gpus, KnownArchitectures};
use offconf_probes::devices::Answer;
use offconf_probes::gpu::{Arch, Release, Vendor};
use offconf_probes::{Host, Version};

use crate::facts::nodes::{self, ArchRequest, Every, RunNode};

/// The first release of clang that CMake gives each architecture, where that is not an early one.
#[rustfmt::skip]
const FIRST_CLANG: &[(u32, u32)] = &[
    (86, 13), (87, 16), (88, 22), (89, 16), (90, 16), (100, 20), (101, 20), (103, 21), (110, 22),
    (120, 20), (121, 21),
];

pub struct Architectures {
    pub request: ArchRequest,
    pub nodes: Vec<RunNode>,
}

impl Architectures {
    pub fn wanted(&self, host: &Host, gpus: Gpus) -> Vec<String> {
        match (self.request.every, gpus) {
            (Some(Every::Gpu), Gpus::Nvidia) => return vec!["all".to_owned()],
            (Some(Every::Generation), Gpus::Nvidia) => return vec!["all-major".to_owned()],
            _ => {}
        }
        let mut archs = self.request.named_or_of(&self.nodes);
        if self.request.native {
            archs.extend(self.of_run_nodes(host));
        }
        let with_form = |arch: &Arch| {
            let form = match self.request.named.get(arch).filter(|_| gpus == Gpus::Nvidia) {
                Some(forms) if !forms.ptx => "-real",
                Some(forms) if !forms.cubin => "-virtual",
                _ => "",
            };
            Some(spelt(arch, gpus)? + form)
        };
        archs.iter().sorted().filter_map(with_form).unique().collect()
    }

    pub fn native(&self, host: &Host, gpus: Gpus) -> Vec<String> {
        let device = match gpus {
            Gpus::Nvidia => "/dev/nvidiactl",
            Gpus::Amd => "/dev/kfd",
        };
        let mut archs = self.request.named_or_of(&self.nodes);
        archs.retain(|arch| spelt(arch, gpus).is_some());
        if archs.is_empty() && host.metadata(device.into()).is_some() {
            // As in CMake, a change of GPU alone does not configure a project again.
            archs = self.of_run_nodes(&host.fork());
        }
        archs.iter().sorted().filter_map(|arch| spelt(arch, gpus)).unique().collect()
    }

    /// With no node file, the code runs on this machine.
    fn of_run_nodes(&self, host: &Host) -> Vec<Arch> {
        if !self.nodes.is_empty() {
            return self.nodes.iter().flat_map(RunNode::archs).collect();
        }
        nodes::ask_this_machine(host, &[]).values().flat_map(Answer::archs).collect()
    }
}

/// `90a` for `sm_90a`, and AMD's as they are. `None` for one of the other vendor.
fn spelt(arch: &Arch, gpus: Gpus) -> Option<String> {
    match (arch.vendor(), gpus) {
        (Vendor::Nvidia, Gpus::Nvidia) => arch.processor().strip_prefix("sm_").map(str::to_owned),
        (Vendor::Amd, Gpus::Amd) => Some(arch.to_string()),
        _ => None,
    }
}

pub fn known(release: &str, clang: Option<u32>) -> KnownArchitectures {
    let Some(release) = Version::leading(release).map(|it| Release::of(&it)) else {
        return KnownArchitectures::default();
    };
    let is_too_new = |number: &u32| {
        FIRST_CLANG.iter().any(|(it, first)| it == number && clang.is_some_and(|own| own < *first))
    };
    let numbers = |archs: Vec<Arch>| {
        archs.iter().filter_map(Arch::number).filter(|number| !is_too_new(number)).collect()
    };
    KnownArchitectures { all: numbers(release.all()), major: numbers(release.all_major()) }
}
