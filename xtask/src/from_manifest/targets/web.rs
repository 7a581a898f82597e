//! The targets that are built for one machine, with the names that they link followed.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use itertools::Itertools;
use offconf_probes::Verdict;
use offconf_probes::libraries::Library;
use rustc_hash::{FxHashMap, FxHashSet};

use super::gpu::DeviceCode;
use crate::decide::plugins::Linkage;
use crate::decide::tests::{Offload, offload};
use crate::error::{Error, Result};
use crate::facts::dependencies::Dependency;
use crate::facts::needs::Model;
use crate::facts::toolchain::Toolchain;
use crate::from_manifest::context::Context;
use crate::languages::{Language, Languages};
use crate::manifest::Text;
use crate::manifest::paths::BUILD_MACHINE;
use crate::manifest::targets::{Target, TargetKind};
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

/// A target with what it links. Numbers are positions in [`Web::nodes`].
pub struct Node<'a> {
    pub target: &'a Target,
    /// Whether some generated header waits for it.
    pub feeds_headers: bool,
    pub public_uses: Vec<usize>,
    /// Its whole archives are among them.
    pub private_uses: Vec<usize>,
    pub whole_archives: Vec<usize>,
    pub dependencies: Vec<LinkedDependency<'a>>,
    pub device_libraries: Vec<&'a DeviceLibrary>,
    /// A macro for each plugin that it links, which says whether that was built.
    pub plugin_macros: Vec<String>,
    /// The vendor library that it links.
    pub vendor: Option<&'a Library>,
    /// Whether it is a plugin that opens its vendor's library at run time instead.
    pub is_dlopen: bool,
    /// The vendor library whose headers it gets. A dlopen form with none of its own needs them too.
    pub vendor_headers: Option<&'a Library>,
    /// Those of its sources.
    pub languages: Languages,
    /// Known once its sources have their commands.
    pub device_code: Cell<DeviceCode>,
    /// The targets whose separable code its file has linked, once that is known.
    pub device_linked: OnceCell<Vec<usize>>,
    /// Its outside libraries and flags, which whatever its objects end up in is linked with. Those
    /// of a dependency that differs by language are not among them.
    pub link_args: Vec<String>,
    /// Those that a shared library passes on.
    pub public_link_args: Vec<String>,
}

pub struct LinkedDependency<'a> {
    pub found: &'a Dependency,
    pub is_public: bool,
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

impl<'a> Node<'a> {
    /// What it links directly.
    pub fn uses(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.public_uses.iter().chain(&self.private_uses).copied()
    }

    pub fn is_shared(&self) -> bool {
        self.target.kind == TargetKind::Shared
    }

    /// The model that its objects are built for, if it has any.
    pub fn offload(&self) -> Option<Model> {
        self.target.settings.offload.filter(|model| match model {
            Model::Sycl => self.languages.has(Language::Cxx),
            _ => [Language::C, Language::Cxx, Language::Fortran]
                .iter()
                .any(|it| self.languages.has(*it)),
        })
    }

    pub fn dlopen_flags(&self) -> Vec<String> {
        let Some(plugin) = self.target.plugin.as_ref().filter(|_| self.is_dlopen) else {
            return Vec::new();
        };
        let folders = plugin.dlopen_includes.iter().map(|folder| format!("-I{}", folder.path()));
        ["-DOFFCONF_DLOPEN=1".to_owned()].into_iter().chain(folders).collect()
    }

    /// A glob may well match a source of the dlopen form too, which is then in that form alone.
    pub fn sources(&self) -> impl Iterator<Item = &'a Text> + use<'a> {
        let (plugin, is_dlopen) = (self.target.plugin.as_ref(), self.is_dlopen);
        let extra = plugin.and_then(|plugin| plugin.dlopen_sources.as_deref()).unwrap_or_default();
        let names: FxHashSet<&str> = extra.iter().map(Text::as_str).collect();
        let is_common = move |source: &&Text| !names.contains(source.as_str());
        self.target.sources.iter().filter(is_common).chain(extra.iter().filter(move |_| is_dlopen))
    }

    /// The compiler flags that it gives its users, with those of its public dependencies.
    pub fn usage(&self) -> impl Iterator<Item = String> {
        let public = self.dependencies.iter().filter(|linked| linked.is_public);
        self.target
            .public
            .args()
            .chain(public.flat_map(|linked| linked.found.compile_flags.clone()))
    }

    /// What its public dependencies give one language beyond that, since they differ by language.
    pub fn dependency_flags(&self, language: Language) -> impl Iterator<Item = &String> {
        let public = self.dependencies.iter().filter(|it| it.is_public).map(|it| it.found);
        let usages = public.filter_map(move |found| Some((found, found.usages.get(&language)?)));
        let differing = usages.filter(|(found, own)| own.compile_flags != found.compile_flags);
        differing.flat_map(|(_, own)| &own.compile_flags)
    }

    fn new(context: Context<'a>, target: &'a Target, feeds_headers: bool) -> Node<'a> {
        let plugin = target.plugin.as_ref();
        let linkage =
            plugin.and_then(|_| context.decisions.plugins.get(target.name.as_str())?.linkage);
        let library = plugin.and_then(|it| context.facts.gpu.library(it.backend));
        let vendor = library.filter(|_| linkage == Some(Linkage::Link));
        let lacks_headers = plugin.is_some_and(|it| it.dlopen_includes.is_empty());
        let mut node = Node {
            target,
            feeds_headers,
            public_uses: Vec::new(),
            private_uses: Vec::new(),
            whole_archives: Vec::new(),
            dependencies: Vec::new(),
            device_libraries: Vec::new(),
            plugin_macros: Vec::new(),
            vendor,
            is_dlopen: linkage == Some(Linkage::Dlopen),
            vendor_headers: vendor.or(library.filter(|_| lacks_headers)),
            languages: Languages::default(),
            device_code: Cell::default(),
            device_linked: OnceCell::new(),
            link_args: vendor.iter().map(|library| library.path.to_string()).collect(),
            public_link_args: Vec::new(),
        };
        node.languages = node.sources().filter_map(|it| target.language_of(it.as_str())).collect();
        node
    }

    /// Dependencies are looked for once, for the target.
    fn refuse_foreign_libraries(&self) -> Result<()> {
        if self.vendor.is_none() && self.dependencies.iter().all(|it| it.found.libraries.is_empty())
        {
            return Ok(());
        }
        let name = &self.target.name;
        let message = format!(
            "a generator runs `{}` on this machine, but it links a library of the cross build's target",
            name.value
        );
        Err(name
            .error(message)
            .help("under `target.cross`, let the generator run a found `program`"))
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
