//! The file that a target becomes, and the command that makes it.

use super::parts::{self, Parts};
use super::web::Web;
use super::{flags, nvcc, rpath};
use crate::from_manifest::context::{named, strings};
use crate::from_manifest::layout::Layout;
use crate::languages::{Language, Runtime};
use crate::manifest::Text;
use crate::manifest::targets::TargetKind;
use crate::project::{Link, LinkItem, Method, Named, Product, Symlink, for_linker};

pub fn product(web: &Web, layout: &Layout, at: usize, has_no_objects: bool) -> Option<Product> {
    let target = web.nodes[at].target;
    let artifact = target.artifact.as_ref()?;
    let placed = |path: &Text| Named { name: web.placed(path.as_str()), ..named(path) };
    let symlinks = artifact.links.iter();
    let archive = Method::Archive { archiver: web.toolchain.ar.to_string() };
    let mut product = Product {
        symlinks: symlinks
            .map(|(path, text)| Symlink { path: placed(path), text: text.clone() })
            .collect(),
        // What has no source of its own to wait with must wait here.
        depends: if has_no_objects { strings(&target.needs) } else { Vec::new() },
        ..Product::new(placed(&artifact.file), archive)
    };
    if target.kind == TargetKind::Static {
        product.items = parts::of_archive(web, at);
    } else {
        add_link(web, layout, at, &mut product);
    }
    Some(product)
}

fn add_link(web: &Web, layout: &Layout, at: usize, product: &mut Product) {
    let (context, target, parts) = (web.context, web.nodes[at].target, Parts::of(web, at));
    let runtimes = parts.runtimes();
    let language = if runtimes.contains(&Runtime::Cxx) { Language::Cxx } else { Language::C };
    let mut command = flags::linker(context.options, web.toolchain, language, target);
    if target.kind == TargetKind::Shared && target.settings.no_undefined {
        command.push("-Wl,-z,defs".to_owned());
    }
    if let Some(script) = &target.version_script {
        let script = context.input(script);
        command.extend(for_linker("--version-script", &script));
        product.depends.push(script);
    }
    let link_inputs = parts.embedded().flat_map(|node| &node.target.link_inputs);
    product.depends.extend(link_inputs.map(|file| context.input(file)));

    product.items = parts.items();
    if runtimes.contains(&Runtime::Cuda) {
        let words = flags::runtime_args(context, [Runtime::Cuda]);
        product.items.extend(words.into_iter().map(LinkItem::Word));
        let files = context.facts.nvcc.iter().flat_map(|nvcc| &nvcc.runtime);
        product.items.extend(files.map(|file| LinkItem::Outside(web.platform.library(file))));
        let mut with_cuda = parts.embedded().filter(|node| node.runtimes.contains(&Runtime::Cuda));
        if with_cuda.any(|node| nvcc::is_separable(context, node.target)) {
            let object = web.placed(&format!("obj/{}/.device-link.o", target.name.value));
            product.device_link = nvcc::device_link(context, object, &product.items);
        }
    }
    product.method = Method::Link(Box::new(Link {
        command,
        soname: target.artifact.as_ref().and_then(|artifact| artifact.soname.clone()),
        rpath: rpath::for_build(web, layout, at, product),
        for_install: None,
        tools: web.toolchain.link_tools(language),
    }));
}
