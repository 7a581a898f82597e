//! The suites and variants of a manifest.

use crate::backends::Backend;
use crate::facts::needs::{Link, Name, Needs, Suite, Variant};
use crate::manifest::suites::RunSettings;
use crate::manifest::{Manifest, Text};
use crate::options::{Options, opt};

pub fn add(manifest: &Manifest, options: &Options, needs: &mut Needs) {
    let backends = |settings: &RunSettings| {
        Backend::ALL.into_iter().filter(|backend| settings.serves(backend.name)).collect()
    };
    let value = |text: &Text| text.value.clone();
    let chosen_model =
        Some(options.get(opt::TEST_MODEL)).filter(|_| options.is_chosen(opt::TEST_MODEL));
    let chosen_canary = options.get(opt::TEST_CANARY).map(|path| Name::from(path.as_str()));
    for suite in &manifest.tests.suites {
        let canary = suite.canary.as_ref().map(|it| (&it.with(it.path())).into());
        needs.suites.push(Suite {
            name: suite.name.clone(),
            folder: Name { value: suite.folder.to_string(), place: suite.place.clone() },
            canary: canary.or(chosen_canary.clone()),
            model: suite.model.or(chosen_model).unwrap_or(suite.likely_model),
            backends: backends(&suite.settings),
            device_library: suite.settings.device_library.as_ref().map(value),
            links: suite.links.iter().map(|name| link(manifest, value(name))).collect(),
            variants: suite.variants.as_ref().map(|names| names.iter().map(value).collect()),
            devices: suite.devices.iter().map(Name::from).collect(),
            own_header: generated_header(manifest),
        });
    }
    for variant in &manifest.tests.variants {
        needs.variants.push(Variant {
            name: value(&variant.name),
            backends: backends(&variant.settings),
            flags: variant.settings.flags.clone(),
            environment: variant.settings.environment.clone(),
            features: variant.settings.features.clone(),
            device_library: variant.settings.device_library.as_ref().map(value),
        });
    }
    if !needs.suites.is_empty() {
        needs.own_libomptarget = built_file(manifest, "/libomptarget.so");
        needs.own_libomp = built_file(manifest, "/libomp.so");
    }
}

fn link(manifest: &Manifest, name: String) -> Link {
    if manifest.targets.iter().any(|target| target.name.value == name) {
        Link::Own(name)
    } else if manifest.has_dependency(&name) {
        Link::Dependency(name)
    } else {
        Link::Off(name)
    }
}

fn generated_header(manifest: &Manifest) -> Option<String> {
    let of_templates = manifest.templates.iter().map(|template| &template.output);
    let of_generators = manifest.generators.iter().flat_map(|generator| &generator.outputs);
    let mut files = of_templates.chain(of_generators).map(Text::as_str);
    files.find(|file| file.rsplit('/').next() == Some("omp.h")).map(String::from)
}

fn built_file(manifest: &Manifest, ending: &str) -> Option<String> {
    let artifacts = manifest.targets.iter().filter_map(|target| target.artifact.as_ref());
    let mut files =
        artifacts.flat_map(|it| it.links.iter().map(|(link, _)| link).chain([&it.file]));
    files.find(|file| file.value.ends_with(ending)).map(|file| file.value.clone())
}
