//! Where the code will run: node files, the `arch` option, and this machine if it says `native`.

mod file;
mod request;

use std::collections::BTreeMap;

use offconf_probes::devices::{Answer, Platform, Query};
use offconf_probes::gpu::{Arch, Ptx, Vendor};
use offconf_probes::host::Command;
use offconf_probes::llvm::Clang;
use offconf_probes::{Host, Target, Version};

pub use self::file::{RunNode, is_node_file};
pub use self::request::{ArchRequest, Every, Forms};
use super::Inquiry;
use super::gpu::GpuFacts;
use super::toolchain::Toolchain;
use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub struct NodeFacts {
    pub nodes: Vec<RunNode>,
    pub request: ArchRequest,
    /// The GPUs of this machine. They are asked for only under `arch=native`.
    pub native: BTreeMap<Platform, Answer>,
    /// What clang says is the lowest PTX of each wanted architecture that the tables lack.
    pub min_ptx: BTreeMap<Arch, Ptx>,
    /// The glibc that host code is built against. It is read only if there are nodes.
    pub glibc: Option<Version>,
}

pub fn gather(inquiry: Inquiry, toolchain: &Toolchain, gpu: &GpuFacts) -> Result<NodeFacts> {
    let host = inquiry.host;
    let (nodes, request) = (load(inquiry)?, ArchRequest::of(inquiry.options)?);
    let native = if request.native { query_this_machine(host, gpu) } else { BTreeMap::new() };
    let glibc = if nodes.is_empty() { None } else { glibc(host, &toolchain.target) };
    let mut min_ptx = BTreeMap::new();
    if let Some(clang) = gpu.clang.found() {
        let mut wanted = wanted(&request, &nodes);
        wanted.extend(native.values().flat_map(Answer::archs));
        min_ptx =
            ask_min_ptx(host, clang, |arch| request.every.is_some() || wanted.contains(arch))?;
    }
    Ok(NodeFacts { nodes, request, native, min_ptx, glibc })
}

/// The files given with `--node`.
pub fn load(inquiry: Inquiry) -> Result<Vec<RunNode>> {
    let mut problems = Error::default();
    let paths = inquiry.options.list("node").into_iter();
    let nodes = paths.filter_map(|path| problems.keep(RunNode::read(inquiry.host, path.into())));
    let nodes = nodes.collect();
    problems.or(nodes)
}

/// The architectures that the option names, or else those of the node files.
pub fn requested_archs(inquiry: Inquiry) -> Result<Vec<Arch>> {
    Ok(wanted(&ArchRequest::of(inquiry.options)?, &load(inquiry)?))
}

fn wanted(request: &ArchRequest, nodes: &[RunNode]) -> Vec<Arch> {
    match request.is_empty() {
        true => {
            nodes.iter().flat_map(|run| run.node.gpus.values()).flat_map(Answer::archs).collect()
        }
        false => request.named.keys().cloned().collect(),
    }
}

fn query_this_machine(host: &Host, gpu: &GpuFacts) -> BTreeMap<Platform, Answer> {
    let libraries = gpu.libraries.values().filter_map(|search| search.found());
    let library_dirs: Vec<_> = libraries.filter_map(|library| library.run_dir.clone()).collect();
    // No file says which GPUs a job was given, and those under /proc must not be watched.
    host.mark_volatile();
    let query = Query { host: &host.fork(), library_dirs: &library_dirs };
    query.ask_all(&Vendor::ALL.map(Platform::from))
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
    let number = |name: &str| {
        header.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["#define", defined, value] if defined == name => value.parse().ok(),
            _ => None,
        })
    };
    Some(Version::new(number("__GLIBC__")?, number("__GLIBC_MINOR__")?))
}
