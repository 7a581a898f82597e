//! One target, with the names that it links followed.

use std::cell::{Cell, OnceCell};

use offconf_probes::libraries::Library;
use rustc_hash::FxHashSet;

use crate::decide::plugins::Linkage;
use crate::error::Result;
use crate::facts::dependencies::Dependency;
use crate::facts::needs::Model;
use crate::from_manifest::context::Context;
use crate::languages::{Language, Languages};
use crate::manifest::Text;
use crate::manifest::targets::{Target, TargetKind};
use crate::project::device::DeviceLibrary;

/// A target with what it links. Numbers are positions in the list of all such nodes.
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

/// What a target's objects leave for a later step to do with their device code.
#[derive(Debug, Clone, Copy, Default)]
pub struct DeviceCode {
    pub has_separable_cuda: bool,
    pub has_separable_hip: bool,
    /// Its CUDA code is optimised when it is linked.
    pub has_lto: bool,
}

impl DeviceCode {
    pub fn and(self, other: DeviceCode) -> DeviceCode {
        DeviceCode {
            has_separable_cuda: self.has_separable_cuda || other.has_separable_cuda,
            has_separable_hip: self.has_separable_hip || other.has_separable_hip,
            has_lto: self.has_lto || other.has_lto,
        }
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

    pub(super) fn new(context: Context<'a>, target: &'a Target, feeds_headers: bool) -> Node<'a> {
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
    pub(super) fn refuse_foreign_libraries(&self) -> Result<()> {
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
