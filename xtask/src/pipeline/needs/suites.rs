//! The suites and variants of a manifest, with the names in them checked.

use crate::backends::Backend;
use crate::error::{Error, Result};
use crate::facts::needs::{BUILT_IN_VARIANTS, Link, Name, Needs, Suite, Variant};
use crate::manifest::suites::Settings;
use crate::manifest::{Manifest, Text};
use crate::options::{Options, opt};

pub fn add(manifest: &Manifest, options: &Options, needs: &mut Needs) -> Result<()> {
    check_names(manifest)?;
    let backends = |settings: &Settings| {
        Backend::ALL.into_iter().filter(|backend| settings.serves(backend.name)).collect()
    };
    let value = |text: &Text| text.value.clone();
    for suite in &manifest.tests.suites {
        needs.suites.push(Suite {
            name: suite.name.clone(),
            folder: Name { value: suite.folder.to_string(), place: suite.place.clone() },
            canary: suite.canary.as_ref().map(|it| (&it.with(it.path())).into()),
            model: suite.model.unwrap_or(options.get(opt::TEST_MODEL)),
            backends: backends(&suite.settings),
            device_library: suite.settings.device_library.as_ref().map(value),
            links: suite.links.iter().map(|name| link(manifest, value(name))).collect(),
            variants: suite.variants.as_ref().map(|names| names.iter().map(value).collect()),
            devices: suite.devices.iter().map(Name::from).collect(),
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
    Ok(())
}

fn link(manifest: &Manifest, name: String) -> Link {
    if manifest.targets.iter().any(|target| target.name.value == name) {
        Link::Own(name)
    } else if manifest.dependencies.has(&name) {
        Link::Dependency(name)
    } else {
        Link::Off(name)
    }
}

fn built_file(manifest: &Manifest, ending: &str) -> Option<String> {
    let artifacts = manifest.targets.iter().filter_map(|target| target.artifact.as_ref());
    let mut files =
        artifacts.flat_map(|it| it.links.iter().map(|(link, _)| link).chain([&it.file]));
    files.find(|file| file.value.ends_with(ending)).map(|file| file.value.clone())
}

/// A name whose own condition does not hold is no mistake.
fn check_names(Manifest { tests, outline, .. }: &Manifest) -> Result<()> {
    let mut problems = Error::default();
    let mut check = |name: &Text, what: &str, sections: &[&str], built_in: &[&str]| {
        let is_defined = sections.iter().any(|section| outline.has(section, name.as_str()));
        if !is_defined && !built_in.contains(&name.as_str()) {
            let known = sections.iter().flat_map(|section| outline.names(section));
            let error = name.error(format!("there is no {what} `{}`", name.value));
            problems
                .add_with(|| error.suggest(name.as_str(), known.chain(built_in.iter().copied())));
        }
    };
    let of_variants = tests.variants.iter().map(|variant| &variant.settings);
    let settings = tests.suites.iter().map(|suite| &suite.settings).chain(of_variants);
    for name in settings.filter_map(|settings| settings.device_library.as_ref()) {
        check(name, "device library", &["device-libraries"], &[]);
    }
    for suite in &tests.suites {
        for name in &suite.links {
            check(name, "library", &["libraries", "plugins", "dependencies"], &[]);
        }
        for name in suite.variants.iter().flatten() {
            check(name, "variant", &["variants"], &BUILT_IN_VARIANTS);
        }
    }
    problems.or(())
}
