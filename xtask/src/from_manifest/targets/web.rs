//! The targets that are built for one machine, with the names that they link followed.

use std::collections::BTreeSet;

use itertools::Itertools;
use offconf_probes::Verdict;
use rustc_hash::FxHashMap;

use super::node::{DeviceCode, LinkedDependency, Node};
use crate::decide::tests::{Offload, offload};
use crate::error::{Error, Result};
use crate::facts::needs::Model;
use crate::facts::toolchain::Toolchain;
use crate::from_manifest::context::Context;
use crate::manifest::Text;
use crate::manifest::paths::BUILD_MACHINE;
use crate::manifest::targets::Target;
use crate::project::device::DeviceLibrary;
use crate::project::{LinkItem, Platform, Product, TargetId};

pub struct Web<'a> {
    pub context: Context<'a>,
    pub toolchain: &'a Toolchain,
    pub platform: Platform<'a>,
    /// Each library comes before its users.
    pub nodes: Vec<Node<'a>>,
    /// How each model that some target names is built.
    pub(super) offloads: Vec<(Model, Verdict<Offload>)>,
    positions: FxHashMap<&'a str, usize>,
    /// The id of the first node. Those for the build machine follow those for the target.
    first_id: usize,
}

impl<'a> Web<'a> {
    pub fn of_target(context: Context<'a>, devices: &'a [DeviceLibrary]) -> Result<Web<'a>> {
        let plugins = &context.decisions.plugins;
        let is_built = |target: &Target| {
            target.plugin.is_none() || plugins.get(target.name.as_str()).is_some_and(|it| it.build)
        };
        Web::new(context, &context.facts.toolchain, is_built, devices, 0)
    }

    /// In a cross build, the programs that generators run, with the libraries that they link.
    pub fn for_build_machine(&self) -> Result<Option<Web<'a>>> {
        let tools = self.context.manifest.build_tools();
        let tools: Vec<usize> = tools.filter_map(|tool| self.find(tool.name.as_str())).collect();
        if tools.is_empty() || !self.toolchain.target.cross {
            return Ok(None);
        }
        let needed = BTreeSet::from_iter(reach(&tools, |at| self.nodes[at].uses()));
        needed.iter().try_for_each(|at| self.nodes[*at].refuse_foreign_libraries())?;
        let is_needed = |target: &Target| {
            self.find(target.name.as_str()).is_some_and(|at| needed.contains(&at))
        };
        let toolchain = self.toolchain.build_machine()?;
        Web::new(self.context, toolchain, is_needed, &[], self.nodes.len()).map(Some)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn id(&self, at: usize) -> TargetId {
        TargetId(self.first_id + at)
    }

    /// The project's shared libraries on a link line.
    pub fn shared_libraries(&self, product: &Product) -> impl Iterator<Item = &Node<'a>> {
        let libraries = product.items.iter().filter_map(LinkItem::library);
        libraries.map(|id| &self.nodes[id.0 - self.first_id]).filter(|node| node.is_shared())
    }

    /// The object and interface libraries among `uses`, with those that they link in turn. Their
    /// objects go into the first file above them, and no further.
    pub fn loose(&self, uses: impl Iterator<Item = usize>) -> Vec<usize> {
        let is_loose = |at: &usize| self.nodes[*at].target.artifact.is_none();
        reach(&uses.filter(is_loose).collect_vec(), |at| self.nodes[at].uses().filter(is_loose))
    }

    /// Those whose objects an archive holds beside its own.
    pub fn loose_in(&self, archive: usize) -> Vec<usize> {
        self.loose(self.nodes[archive].uses())
    }

    pub fn device_code(&self, targets: impl Iterator<Item = usize>) -> DeviceCode {
        targets
            .map(|at| self.nodes[at].device_code.get())
            .fold(DeviceCode::default(), DeviceCode::and)
    }

    pub fn is_for_build_machine(&self) -> bool {
        self.first_id > 0
    }

    /// Where this machine's copy of an output goes.
    pub fn placed(&self, path: &str) -> String {
        if self.is_for_build_machine() {
            format!("{BUILD_MACHINE}/{path}")
        } else {
            path.to_owned()
        }
    }

    fn new(
        context: Context<'a>,
        toolchain: &'a Toolchain,
        is_wanted: impl Fn(&Target) -> bool,
        devices: &'a [DeviceLibrary],
        first_id: usize,
    ) -> Result<Web<'a>> {
        let manifest = context.manifest;
        let (nodes, positions) = (Vec::with_capacity(manifest.targets.len()), FxHashMap::default());
        let platform = context.platform();
        let decide =
            |model| (model, offload(context.facts, context.options, context.decisions, model));
        let offloads = context.facts.needs.offload.iter().copied().map(decide).collect();
        let mut web = Web { context, toolchain, platform, offloads, nodes, positions, first_id };
        let mut problems = Error::default();
        for at in manifest.build_order.targets.iter().copied() {
            let target = &manifest.targets[at];
            if !is_wanted(target) {
                continue;
            }
            let mut node = Node::new(context, target, manifest.build_order.feeds_headers[at]);
            for link in &target.links {
                problems.keep(web.connect(&mut node, link, true, devices));
            }
            for link in target.whole_archives.iter().chain(&target.private_links) {
                problems.keep(web.connect(&mut node, link, false, devices));
            }
            let wholes = target.whole_archives.iter();
            node.whole_archives = wholes.filter_map(|name| web.find(name.as_str())).collect();
            node.link_args
                .extend(target.public_link_flags.iter().chain(&target.link_flags).cloned());
            node.public_link_args.extend_from_slice(&target.public_link_flags);
            web.positions.insert(target.name.as_str(), web.nodes.len());
            web.nodes.push(node);
        }
        problems.or(web)
    }

    /// Follows one name that a target links. One that is switched off is dropped.
    fn connect(
        &self,
        node: &mut Node<'a>,
        link: &Text,
        is_public: bool,
        devices: &'a [DeviceLibrary],
    ) -> Result<()> {
        let (Context { manifest, facts, .. }, name) = (self.context, link.as_str());
        let used = self.find(name);
        if manifest.outline.has("plugins", name) {
            let word = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
            node.plugin_macros
                .push(format!("-DOFFCONF_PLUGIN_{word}={}", u8::from(used.is_some())));
        }
        if let Some(used) = used {
            if is_public { &mut node.public_uses } else { &mut node.private_uses }.push(used);
        } else if let Some(found) = facts.dependencies.get(name).filter(|it| it.found) {
            node.dependencies.push(LinkedDependency { found, is_public });
            let mut flags =
                if found.usages.is_empty() { found.link_flags.clone() } else { Vec::new() };
            flags.extend(found.loads_driver.then(|| "-Wl,--allow-shlib-undefined".to_owned()));
            node.link_args.extend_from_slice(&flags);
            if is_public {
                node.public_link_args.extend(flags);
            }
        } else if let Some(device) = devices.iter().find(|device| device.name.name == name) {
            if device.embedding.is_none() {
                let error =
                    link.error(format!("host code cannot link the device library `{name}`"));
                return Err(error.help("give it `embed`, or name it in `needs` to build it first"));
            }
            node.device_libraries.push(device);
        }
        Ok(())
    }
}

/// `roots` and all that `next` leads to from them. Each comes before what it leads to, and
/// otherwise in the order given.
pub fn reach<I: DoubleEndedIterator<Item = usize>>(
    roots: &[usize],
    next: impl Fn(usize) -> I,
) -> Vec<usize> {
    // A library comes before its users, so nothing beyond the last root is reached.
    let mut seen = vec![false; roots.iter().max().map_or(0, |last| last + 1)];
    let mut is_new = |at: usize| !std::mem::replace(&mut seen[at], true);
    let mut order = Vec::new();
    for root in roots.iter().copied().rev() {
        let mut path = Vec::from_iter(is_new(root).then(|| (root, next(root))));
        while let Some((at, rest)) = path.last_mut() {
            match rest.rfind(|to| is_new(*to)) {
                Some(to) => path.push((to, next(to))),
                None => {
                    order.push(*at);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}
