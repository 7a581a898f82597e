//! The manifest's way to a resolved project: names become ids, and usage requirements spread along
//! links until every flag is final.

mod context;
mod device;
mod generated;
mod install;
mod layout;
mod plain_tests;
mod suites;
mod targets;
mod toolkit_links;

pub use self::context::Context;
use self::generated::Headers;
use self::layout::Layout;
use self::targets::Web;
use crate::error::{Error, Result};
use crate::project::{Content, File, Named, Project, Target};

pub fn resolve(context: Context) -> Result<Project> {
    let (headers, layout) = (&Headers::of(context), &Layout::new(context));
    let device_libraries = device::resolve(context, headers);
    let web = Web::of_target(context, &device_libraries)?;
    let mut targets = web.resolve(headers, layout)?;
    let (install, for_install) =
        install::list(context, layout, &web, &mut targets, &device_libraries)?;
    let suites = suites::resolve(&web, headers, &targets)?;

    let mut programs = web.programs(&targets);
    let mut dependencies = context.facts.dependencies.values();
    let mpiexec = dependencies.find_map(|found| found.values.get("launcher"));
    let test_files = plain_tests::files(context, &programs, mpiexec.map(String::as_str))?;
    if let Some(native) = web.for_build_machine()? {
        targets.extend(native.resolve(headers, layout)?);
        programs = native.programs(&targets);
    }
    targets
        .extend(for_install.into_iter().map(|product| Target::unnamed(Vec::new(), Some(product))));
    let (seeds, seed_source) = web.seeds().map_err(Error::new)?.unzip();
    targets.extend(seeds);
    let generators = generated::generators(context, &programs)?;
    let groups = generated::groups(context, &targets, &device_libraries);
    let of_suites = context.decisions.tests.runs.iter().flat_map(|run| &run.recipe.links);
    let mut links = toolkit_links::files(context);
    links.extend(of_suites.map(|(path, to)| (path.clone(), Content::Link(to.clone()))));
    let mut files: Vec<File> = links
        .into_iter()
        .map(|(path, content)| File { path: Named::ours(path), content })
        .collect();
    files.extend(headers.listing(context).into_iter().chain(generated::templates(context)));
    files.extend(test_files.into_iter().chain(web.module_folders()).chain(seed_source));
    let expected = context.manifest.generated_inputs.iter();
    Ok(Project {
        build: context.build.to_owned(),
        targets,
        device_libraries,
        generators,
        groups,
        files,
        pools: Vec::new(),
        defaults: Vec::new(),
        install: Some(install),
        suites,
        expected: expected.map(|file| context::named(&file.with(context.input(file)))).collect(),
    })
}
