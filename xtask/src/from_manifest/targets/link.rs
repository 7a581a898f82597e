//! The file that a target becomes, and the command that makes it.

use itertools::Itertools;
use offconf_probes::Verdict;

use super::compilers::Driver;
use super::parts::Parts;
use super::web::Web;
use super::{device_link, flags, rpath, seeds};
use crate::error::Result;
use crate::from_manifest::context::{named, strings};
use crate::from_manifest::layout::Layout;
use crate::languages::{Language, Languages, Runtime};
use crate::manifest::Text;
use crate::manifest::targets::TargetKind;
use crate::options::opt;
use crate::project::{Link, LinkItem, Method, Named, Product, Symlink, for_linker};

/// The compiler that does a link.
struct Linker {
    driver: Driver,
    /// The language whose runtime it adds by itself.
    language: Language,
    /// What it needs after the project's libraries.
    items: Vec<LinkItem>,
}

pub fn product(
    web: &Web,
    layout: &Layout,
    at: usize,
    has_no_objects: bool,
) -> Result<Option<Product>> {
    let target = web.nodes[at].target;
    let Some(artifact) = &target.artifact else { return Ok(None) };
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
    let added = match target.kind {
        TargetKind::Static => add_archive(web, at, &mut product),
        _ => add_link(web, layout, at, &mut product),
    };
    let name = &target.name;
    added.map_err(|reason| name.error(format!("`{}` cannot be linked: {reason}", name.value)))?;
    Ok(Some(product))
}

fn add_archive(web: &Web, at: usize, product: &mut Product) -> Verdict<()> {
    let held = [at].into_iter().chain(web.loose_in(at));
    product.items = held.map(|at| LinkItem::Objects(web.id(at))).collect();
    if web.nodes[at].target.settings.cuda_device_link {
        let parts = Parts::of(web, at);
        if let Some((Language::Cuda, _)) = device_link::by_clang(web, parts.device_code())? {
            return Err("`cuda-device-link` needs nvcc, since clang links device code last".into());
        }
        add_device_link(web, at, &parts, product)?;
    }
    Ok(())
}

fn add_link(web: &Web, layout: &Layout, at: usize, product: &mut Product) -> Verdict<()> {
    let (context, target, parts) = (web.context, web.nodes[at].target, Parts::of(web, at));
    let languages = parts.languages();
    let Linker { driver, language, items } = choose_linker(web, &parts, languages)?;
    let mut command = [parts.link_launcher(), driver.program, driver.flags].concat();
    command.extend(flags::for_link(context.options, web.toolchain, language, target));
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
    let seed_of_held = parts.held.iter().find_map(|at| web.seed_for(&web.nodes[*at]));
    let seed =
        parts.embedded().find_map(|node| web.seed_for(node)).filter(|_| seed_of_held.is_none());
    product.items.extend(seed.map(|language| LinkItem::Object(seeds::object(language))));
    product.items.extend(items);
    let is_missing = |runtime: &Runtime| !language.row().runtimes.contains(runtime);
    product.items.extend(web.runtime_items(languages.runtimes().into_iter().filter(is_missing)));
    if languages.has(Language::Cuda) {
        add_device_link(web, at, &parts, product)?;
    }
    product.method = Method::Link(Box::new(Link {
        command,
        soname: target.artifact.as_ref().and_then(|artifact| artifact.soname.clone()),
        rpath: rpath::for_build(web, layout, at, product),
        for_install: None,
        tools: driver.link_tools,
    }));
    Ok(())
}

fn add_device_link(web: &Web, at: usize, parts: &Parts, product: &mut Product) -> Verdict<()> {
    let node = &web.nodes[at];
    let object = web.placed(&format!("obj/{}/.device-link.o", node.target.name.value));
    if let Some((step, taken)) = device_link::by_nvcc(web, parts, object)? {
        product.device_link = Some(step);
        node.device_linked.get_or_init(|| taken);
    }
    Ok(())
}

fn choose_linker(web: &Web, parts: &Parts, languages: Languages) -> Verdict<Linker> {
    let (options, mut language) = (web.context.options, languages.linker());
    let models = parts.embedded().filter_map(|node| node.offload()).dedup().collect_vec();
    match (&models[..], device_link::by_clang(web, parts.device_code())?) {
        ([], None) => {
            // Only the C compiler can be trusted to read its own objects for LTO.
            if language == Language::Fortran && languages.has(Language::C) && options.get(opt::LTO)
            {
                language = Language::C;
            }
            Ok(Linker { driver: web.driver(language, None)?, language, items: Vec::new() })
        }
        ([], Some((gpu, flags))) => {
            let mut driver = web.driver(gpu, None)?;
            driver.flags.extend(options.get(opt::of_language(gpu).flags).into_iter().chain(flags));
            // It may be called `clang`, which links no C++ library.
            Ok(Linker { driver, language: Language::C, items: Vec::new() })
        }
        ([model], None) => {
            let is_all_fortran = languages.iter().all(|it| it == Language::Fortran);
            if language == Language::Fortran && !is_all_fortran {
                language = Language::C;
            }
            let (driver, items) =
                (web.driver(language, Some(*model))?, web.offload_items(*model, language)?);
            Ok(Linker { driver, language, items })
        }
        _ => Err("its device code is of two kinds that each need their own compiler for the \
                  link; put one in a shared library"
            .to_owned()),
    }
}
