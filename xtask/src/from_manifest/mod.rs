//! The manifest's way to a resolved project: names become ids, and usage requirements spread along
//! links until every flag is final.

mod context;
mod device;
mod generated;
mod install;
mod layout;
mod targets;
mod toolkit_links;

pub use self::context::Context;
use self::generated::Headers;
use self::layout::Layout;
pub use self::targets::SuiteLinks;
use self::targets::Web;
use crate::error::Result;
use crate::project::{File, Named, Project};

/// Also gives what each suite gets from its links.
pub fn resolve(context: Context) -> Result<(Project, Vec<SuiteLinks>)> {
    let (headers, layout) = (&Headers::of(context), &Layout::new(context));
    let device_libraries = device::resolve(context, headers);
    let web = Web::of_target(context, &device_libraries)?;
    let mut targets = web.resolve(headers, layout)?;
    let install = install::list(context, layout, &web, &mut targets, &device_libraries)?;
    let suites = context.manifest.tests.suites.iter();
    let suites = suites.map(|suite| web.for_suite(&suite.links, headers, &targets)).collect();

    let mut programs = web.programs(&targets);
    if let Some(native) = web.for_build_machine()? {
        targets.extend(native.resolve(headers, layout)?);
        programs = native.programs(&targets);
    }
    let generators = generated::generators(context, &programs)?;
    let groups = generated::groups(context, &targets, &device_libraries);
    let links = toolkit_links::files(context).into_iter();
    let mut files: Vec<File> =
        links.map(|(path, content)| File { path: Named::ours(path), content }).collect();
    files.extend(headers.listing(context).into_iter().chain(generated::templates(context)));
    let expected = context.manifest.generated_inputs.iter();
    let project = Project {
        build: context.build.to_owned(),
        targets,
        device_libraries,
        generators,
        groups,
        files,
        install,
        expected: expected.map(|file| context::named(&file.with(context.input(file)))).collect(),
    };
    Ok((project, suites))
}
