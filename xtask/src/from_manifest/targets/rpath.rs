//! Where a program or shared library looks for libraries, in the build directory and once installed.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::node::Node;
use super::web::Web;
use crate::from_manifest::layout::Layout;
use crate::manifest::targets::TargetKind;
use crate::options::{Switch, opt};
use crate::project::{LinkItem, Product, Rpath, from_origin};

pub fn for_build(web: &Web, layout: &Layout, at: usize, product: &Product) -> Rpath {
    let options = web.context.options;
    if options.get(opt::BUILD_WITH_INSTALL_RPATH) {
        return for_install(web, layout, at, product);
    }
    if options.get(opt::SKIP_RPATH) || options.get(opt::SKIP_BUILD_RPATH) {
        return Rpath::default();
    }
    let files = web.shared_libraries(product).filter_map(|node| node.target.artifact.as_ref());
    let own = files.filter_map(|it| Utf8Path::new(it.file.as_str()).parent()).dedup();
    let own = own.map(|folder| web.placed(folder.as_str()).into());
    let mut entries = options.get(opt::BUILD_RPATH);
    entries.extend(relative(web, &web.nodes[at], product.folder().as_ref(), own, "lib".into()));
    entries.extend(outside(product).map(ToString::to_string));
    web.platform.rpath(&entries)
}

pub fn for_install(web: &Web, layout: &Layout, at: usize, product: &Product) -> Rpath {
    let (options, node) = (web.context.options, &web.nodes[at]);
    if options.get(opt::SKIP_RPATH) || options.get(opt::SKIP_INSTALL_RPATH) {
        return Rpath::default();
    }
    let mut entries = options.get(opt::INSTALL_RPATH);
    let keeps_outside = match options.get(opt::INSTALL_RPATH_USE_LINK_PATH) {
        Switch::Auto => entries.is_empty(),
        switch => switch == Switch::On,
    };
    if entries.is_empty() {
        let from = layout.of_target(node.target);
        // A relative path can only join two folders that move together.
        let anchor = |to: Utf8PathBuf| if from.is_absolute() { layout.prefix.join(to) } else { to };
        let own = web
            .shared_libraries(product)
            .dedup_by(|a, b| a.target.install.to == b.target.install.to);
        let own = own.map(|used| anchor(layout.of_target(used.target)));
        entries = relative(web, node, &from, own, anchor(layout.resolve("{libdir}")));
    }
    if keeps_outside {
        let lasting = outside(product).filter(|folder| !web.context.is_ours(folder));
        entries.extend(lasting.map(ToString::to_string));
    }
    web.platform.rpath(&entries)
}

/// The entries for the project's own folders. Plugins are opened by name and not linked, so a
/// library always looks beside itself, and a program in `libdir` if there are plugins.
fn relative(
    web: &Web,
    node: &Node,
    from: &Utf8Path,
    own: impl Iterator<Item = Utf8PathBuf>,
    libdir: Utf8PathBuf,
) -> Vec<String> {
    let for_plugins = match node.target.kind {
        TargetKind::Executable if web.context.decisions.plugins.is_empty() => None,
        TargetKind::Executable => Some(libdir),
        _ => Some(from.to_owned()),
    };
    for_plugins.into_iter().chain(own).map(|folder| from_origin(from, &folder)).collect()
}

fn outside(product: &Product) -> impl Iterator<Item = &Utf8PathBuf> {
    product.items.iter().filter_map(LinkItem::run_folder)
}
