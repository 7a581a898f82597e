//! What `install` copies: the list that it reads, and a second link where the rpath must differ.

mod package;

use std::collections::HashSet;

use camino::Utf8PathBuf;

use self::package::{Installed, name_of};
use super::context::Context;
use super::layout::Layout;
use super::targets::{ForUsers, Node, Web, install_rpath};
use crate::error::{Error, Result};
use crate::manifest::Text;
use crate::manifest::install::Placement;
use crate::manifest::targets::TargetKind;
use crate::options::opt;
use crate::project::device::DeviceLibrary;
use crate::project::install::{DEVELOPMENT, Entry, Item, List, RUNTIME};
use crate::project::{Method, Product, Relink, Target};

struct Lister<'a> {
    context: Context<'a>,
    layout: &'a Layout<'a>,
    entries: Vec<Entry>,
}

/// A target whose installed rpath differs gets its second link here. Also gives the files that are
/// built only to be installed.
pub fn list(
    context: Context,
    layout: &Layout,
    web: &Web,
    targets: &mut [Target],
    devices: &[DeviceLibrary],
) -> Result<(List, Vec<Product>)> {
    let installed = choose(web, targets)?;
    let mut lister = Lister { context, layout, entries: Vec::new() };
    let (mut described, mut further) = (Vec::with_capacity(installed.len()), Vec::new());
    for (at, node) in web.nodes.iter().enumerate() {
        if !installed[at] {
            described.push(None);
            continue;
        }
        let mut own = Installed::default();
        if let Some(product) = &mut targets[at].product {
            let file = file_to_install(web, layout, at, product);
            lister.file_of(node, product, file);
            let for_users =
                web.file_for_users(at).map_err(|reason| node.target.name.error(reason))?;
            if let Some(ForUsers { file, product: archive }) = for_users {
                let to = layout.of_target(node.target).join(name_of(&product.file.name));
                let to = to.with_extension("dlink");
                own.device_link = Some(to.to_string());
                lister.add(&node.target.install, DEVELOPMENT, to, plain(&file));
                further.extend(archive);
            }
        }
        lister.headers_of(node);
        lister.modules_of(web, at);
        described.push(Some(own));
    }
    lister.device_libraries(devices);
    lister.further_files();
    let list = List {
        format: List::FORMAT,
        prefix: context.options.get(opt::STAGING_PREFIX).unwrap_or_else(|| layout.prefix.clone()),
        strip: strip_names(context),
        entries: lister.entries,
        package: package::describe(web, layout, &described)?,
    };
    Ok((list, further))
}

/// Whether each target is installed: by its own key, by default, or because another needs it.
fn choose(web: &Web, targets: &[Target]) -> Result<Vec<bool>> {
    let manifest = web.context.manifest;
    let tools: HashSet<_> = manifest.build_tools().map(|tool| tool.name.as_str()).collect();
    let is_chosen = |node: &Node| {
        let target = node.target;
        let is_product = target.by_default && !tools.contains(&target.name.as_str());
        let by_default =
            is_product && target.kind != TargetKind::Object && !manifest.install.only_named;
        target.install.wanted.unwrap_or(by_default)
    };
    let mut installed: Vec<_> = web.nodes.iter().map(is_chosen).collect();
    let mut problems = Error::default();
    // For each target, an installed one whose users must link it. Users come last.
    let mut linked_with: Vec<Option<&Text>> = vec![None; web.nodes.len()];
    let mut loaded_by = linked_with.clone();
    for (at, node) in web.nodes.iter().enumerate().rev() {
        let name = &node.target.name;
        match (linked_with[at].or(loaded_by[at]), node.target.install.wanted) {
            (Some(user), Some(false)) if node.target.artifact.is_some() => {
                let (user, needed) = (&user.value, &name.value);
                let error = name.error(format!("`{user}` is installed and needs `{needed}`"));
                problems.add(error.help("take `install = false` off this one, or give it to both"));
            }
            (Some(_), None) => installed[at] = true,
            _ => {}
        }
        if installed[at] {
            let items = targets[at].product.iter().flat_map(|product| &product.items);
            for used in items.filter_map(|item| item.library()) {
                if web.nodes[used.0].is_shared() {
                    loaded_by[used.0] = Some(name);
                }
            }
        }
        let is_offered = installed[at] && package::is_exported(node);
        if !matches!(node.target.kind, TargetKind::Shared | TargetKind::Executable)
            && let Some(user) = linked_with[at].or(is_offered.then_some(name))
        {
            node.uses().for_each(|used| linked_with[used] = Some(user));
        }
    }
    problems.or(installed)
}

/// The file that has the right rpath.
fn file_to_install(web: &Web, layout: &Layout, at: usize, product: &mut Product) -> Item {
    let mut file = product.file.name.clone();
    let rpath = product.link().map(|_| install_rpath(web, layout, at, product));
    let (Method::Link(link), Some(rpath)) = (&mut product.method, rpath) else {
        return plain(&file);
    };
    if rpath != link.rpath {
        file = format!(".offconf/for-install/{file}");
        link.for_install = Some(Relink { file: file.clone(), rpath });
    }
    Item::Binary { from: file.into() }
}

impl Lister<'_> {
    /// A target's library or program, with the links to it.
    fn file_of(&mut self, node: &Node, product: &Product, file: Item) {
        let (target, folder) = (node.target, self.layout.of_target(node.target));
        let component = if target.kind == TargetKind::Static { DEVELOPMENT } else { RUNTIME };
        self.add(&target.install, component, folder.join(name_of(&product.file.name)), file);
        for symlink in &product.symlinks {
            let name = name_of(&symlink.path.name);
            // A plugin is opened by that name.
            let is_for_linker = target.plugin.is_none() && package::link_name(node) == Some(name);
            let component = if is_for_linker { DEVELOPMENT } else { component };
            let item = Item::Link { text: symlink.text.clone() };
            self.add(&target.install, component, folder.join(name), item);
        }
    }

    fn headers_of(&mut self, node: &Node) {
        let (target, to) = (node.target, self.layout.resolve("{includedir}"));
        let named = target.install.headers.as_ref();
        let is_usual = |folder: &Utf8PathBuf| {
            let is_public = target.kind != TargetKind::Executable && target.plugin.is_none();
            is_public && folder.ends_with("include") && self.context.is_ours(folder)
        };
        let folders: Vec<_> = match named {
            Some(folders) => folders.iter().map(Text::path).collect(),
            None => target.public.includes.iter().map(Text::path).filter(is_usual).collect(),
        };
        for from in folders {
            let item = Item::Headers { from, optional: named.is_none() };
            self.add(&target.install, DEVELOPMENT, to.clone(), item);
        }
    }

    /// A library's Fortran modules, which stand for its headers.
    fn modules_of(&mut self, web: &Web, at: usize) {
        let node = &web.nodes[at];
        if node.target.kind == TargetKind::Executable || !package::is_exported(node) {
            return;
        }
        let held = [at].into_iter().chain(web.loose_in(at));
        for folder in held.filter_map(|at| web.nodes[at].module_folder()) {
            let (from, matching) = (self.context.build.join(folder), vec!["*.mod".to_owned()]);
            let item = Item::Folder { from, matching, excluding: Vec::new() };
            self.add(&node.target.install, DEVELOPMENT, self.layout.resolve("{includedir}"), item);
        }
    }

    fn device_libraries(&mut self, devices: &[DeviceLibrary]) {
        let manifest = self.context.manifest;
        for (library, resolved) in manifest.device_libraries.iter().zip(devices) {
            let placement = &library.install;
            if !placement.wanted.unwrap_or(!manifest.install.only_named) {
                continue;
            }
            let folder = self.layout.resolve(placement.to.as_deref().unwrap_or("{libdir}"));
            let forms = resolved.files().map(|file| (RUNTIME, file));
            let archive = library.archive();
            for (component, file) in forms.chain(archive.iter().map(|file| (DEVELOPMENT, file))) {
                self.add(placement, component, folder.join(name_of(file)), plain(file));
            }
        }
    }

    fn further_files(&mut self) {
        let Lister { context, layout, .. } = *self;
        let includedir = layout.resolve("{includedir}");
        let mut add = |component: &Option<String>, to: Utf8PathBuf, item| {
            let usual = if to.starts_with(&includedir) { DEVELOPMENT } else { RUNTIME };
            let component = component.as_deref().unwrap_or(usual).to_owned();
            self.entries.push(Entry { to, component, item });
        };
        for files in &context.manifest.install.files {
            let folder = layout.resolve(&files.to);
            for file in &files.from {
                let from = context.input(file);
                let to = folder.join(files.rename.as_deref().unwrap_or(name_of(&from)));
                let item = Item::File { from: from.into(), executable: files.executable };
                add(&files.component, to, item);
            }
        }
        for folder in &context.manifest.install.folders {
            let (matching, excluding) = (folder.matching.clone(), folder.excluding.clone());
            let item = Item::Folder { from: folder.from.path(), matching, excluding };
            add(&folder.component, layout.resolve(&folder.to), item);
        }
    }

    fn add(&mut self, placement: &Placement, usual: &str, to: Utf8PathBuf, item: Item) {
        let component = placement.component.as_deref().unwrap_or(usual).to_owned();
        self.entries.push(Entry { to, component, item });
    }
}

fn plain(file: &str) -> Item {
    Item::File { from: file.into(), executable: Some(false) }
}

/// They are looked for only when they are wanted, so that `configure` need not.
fn strip_names(context: Context) -> Vec<String> {
    if let Some(named) = context.options.get(opt::STRIP) {
        return vec![named];
    }
    let toolchain = &context.facts.toolchain;
    let of_ar = name_of(toolchain.ar.as_str()).rsplit_once("ar");
    let of_ar = of_ar.map(|(start, end)| toolchain.ar.with_file_name(format!("{start}strip{end}")));
    let of_gnu = if toolchain.target.cross {
        format!("{}-strip", toolchain.target.triple.multiarch())
    } else {
        "strip".to_owned()
    };
    // In a cross build the archiver may be this machine's, as any will do for archiving.
    let mut names = vec![of_gnu, "llvm-strip".to_owned()];
    let place =
        if toolchain.target.cross && toolchain.ar.ends_with("ar") { names.len() } else { 0 };
    names.splice(place..place, of_ar.map(String::from));
    names
}
