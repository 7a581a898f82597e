//! Where the code will run: node files, the `arch` option, and this machine if it says `native`.

mod file;
mod request;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::devices::{Answer, Platform, Query};
use offconf_probes::gpu::{Arch, Ptx, Vendor};
use offconf_probes::host::Command;
use offconf_probes::llvm::Clang;
use offconf_probes::{Host, Target, Version, macro_value};

pub use self::file::{RunNode, is_node_file};
pub use self::request::{ArchRequest, Every, Forms};
use crate::backends::Backend;
use crate::error::{Error, Result};
use crate::options::{Options, opt};

pub type Gpus = BTreeMap<Platform, Answer>;

#[derive(Debug, Default)]
pub struct NodeFacts {
    pub nodes: Vec<RunNode>,
    pub request: ArchRequest,
    /// The GPUs of this machine. They are asked for only under `arch=native`.
    pub native: Gpus,
    /// What clang says is the lowest PTX of each wanted architecture that the tables lack.
    pub min_ptx: BTreeMap<Arch, Ptx>,
    /// The glibc that host code is built against. It is read only if there are nodes.
    pub glibc: Option<Version>,
}

pub fn gather(
    host: &Host,
    options: &Options,
    nodes: &[RunNode],
    target: &Target,
    clang: Option<&Clang>,
    native: impl FnOnce() -> Result<Gpus>,
) -> Result<NodeFacts> {
    let request = ArchRequest::of(options)?;
    let native = if request.native { native()? } else { Gpus::new() };
    let glibc = if nodes.is_empty() { None } else { glibc(host, target) };
    let mut min_ptx = BTreeMap::new();
    if let Some(clang) = clang {
        let mut wanted = request.named_or_of(nodes);
        wanted.extend(native.values().flat_map(Answer::archs));
        min_ptx =
            ask_min_ptx(host, clang, |arch| request.every.is_some() || wanted.contains(arch))?;
    }
    Ok(NodeFacts { nodes: nodes.to_vec(), request, native, min_ptx, glibc })
}

pub fn load(host: &Host, options: &Options) -> Result<Vec<RunNode>> {
    let (mut nodes, mut problems) = (Vec::new(), Error::default());
    for path in options.get(opt::NODE) {
        nodes.extend(problems.keep(RunNode::read(host, &path)));
    }
    problems.or(nodes)
}

pub fn ask_this_machine(host: &Host, library_dirs: &[Utf8PathBuf]) -> Gpus {
    // No file says which GPUs a job was given, and those under /proc must not be watched.
    host.mark_volatile();
    let with_archs = Backend::ALL.into_iter().filter(|backend| backend.vendor.is_some());
    let platforms: Vec<_> = with_archs.filter_map(|backend| backend.platform).collect();
    Query { host: &host.fork(), library_dirs }.ask_all(&platforms)
}

/// Asks about each NVIDIA architecture that clang has, the tables lack and `is_wanted` accepts.
pub fn ask_min_ptx(
    host: &Host,
    clang: &Clang,
    is_wanted: impl Fn(&Arch) -> bool,
) -> Result<BTreeMap<Arch, Ptx>> {
    let mut answers = BTreeMap::new();
    for arch in clang.processors.iter().filter_map(|name| name.parse::<Arch>().ok()) {
        if arch.vendor() == Vendor::Nvidia && arch.min_ptx().is_none() && is_wanted(&arch) {
            // With no PTX feature from the driver, the back end writes the architecture's minimum.
            let command = Command::new(&clang.path)
                .args(["-cc1", "-triple", Vendor::Nvidia.triple(), "-target-cpu", arch.as_str()])
                .args(["-S", "-o", "-", "-x", "c", "/dev/null"]);
            let version = Version::after(".version", &host.ask(&command)?.stdout);
            answers.extend(
                version.and_then(|version| Some((arch, version.to_string().parse::<Ptx>().ok()?))),
            );
        }
    }
    Ok(answers)
}

fn glibc(host: &Host, target: &Target) -> Option<Version> {
    let header =
        target.include_dirs.iter().find_map(|dir| host.read(&dir.join("features.h")).ok())?;
    let header = String::from_utf8_lossy(&header);
    let number = |name| macro_value(&header, name)?.parse().ok();
    Some(Version::new(number("__GLIBC__")?, number("__GLIBC_MINOR__")?))
}
