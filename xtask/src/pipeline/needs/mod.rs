//! A manifest in the plain terms that options, facts and decisions take.

mod suites;

use std::collections::{BTreeMap, BTreeSet};

use offconf_probes::compiler::gpu::age_of_standard;
use offconf_probes::gpu::Vendor;

use crate::backends::Backend;
use crate::facts::needs::{DeviceLibrary, Model, Name, Needs, Plugin};
use crate::languages::{CompiledBy, Language};
use crate::manifest::targets::{Target, TargetKind};
use crate::manifest::{self, Manifest};
use crate::options::{Declarations, Options, Switch, opt};

pub fn declarations(manifest: &Manifest) -> Declarations {
    let plugins = manifest.plugins().into_iter();
    Declarations {
        folder: manifest.folder.clone(),
        build_type: manifest.build_type.as_ref().map(Name::from),
        options: manifest.options.clone(),
        plugins: plugins.map(|(name, backend, _)| (name.to_owned(), backend)).collect(),
        dependencies: manifest.outline.names("dependencies").map(String::from).collect(),
    }
}

pub fn of(manifest: &Manifest, options: &Options) -> Needs {
    let (mut languages, mut optional_languages) = (languages(manifest, options), BTreeSet::new());
    if !manifest.targets.is_empty() {
        languages.insert(Language::C);
    }
    if manifest.is_draft {
        optional_languages = std::mem::take(&mut languages);
    }
    let libraries = manifest.device_libraries.iter();
    let mut needs = Needs {
        standards: standards(manifest, options, &languages),
        languages,
        optional_languages,
        offload: offload(manifest, options),
        archiver: !manifest.targets.is_empty(),
        build_tools: manifest.build_tools().next().is_some(),
        dependencies: manifest.dependencies.clone(),
        checks: manifest.checks.clone(),
        plugins: manifest.plugins().into_iter().map(plugin).collect(),
        device_libraries: libraries.map(|library| device_library(manifest, library)).collect(),
        ..Needs::default()
    };
    suites::add(manifest, options, &mut needs);
    needs
}

/// Every target but the plugins that the user turned off.
fn wanted_targets<'a>(
    manifest: &'a Manifest,
    options: &Options,
) -> impl Iterator<Item = &'a Target> {
    manifest.targets.iter().filter(|target| {
        target.plugin.is_none() || options.get(opt::PLUGIN.of(target.name.as_str())) != Switch::Off
    })
}

fn languages(manifest: &Manifest, options: &Options) -> BTreeSet<Language> {
    wanted_targets(manifest, options).flat_map(Target::languages).collect()
}

fn offload(manifest: &Manifest, options: &Options) -> Vec<Model> {
    let mut models = Vec::new();
    for model in wanted_targets(manifest, options).filter_map(|target| target.settings.offload) {
        if !models.contains(&model) {
            models.push(model);
        }
    }
    models
}

/// A language's own option, or else the newest that its sources get from C++.
fn standards(
    manifest: &Manifest,
    options: &Options,
    used: &BTreeSet<Language>,
) -> BTreeMap<Language, String> {
    let of_language = |language: &Language| {
        let targets =
            wanted_targets(manifest, options).filter(|it| it.languages().contains(language));
        let of_cxx = targets.flat_map(|target| {
            let flags = target.private.flags.iter().chain(&target.public.flags);
            let in_flags = flags.filter_map(|flag| flag.strip_prefix("-std=")?.split_once("++"));
            let set = target.settings.cxx_standard.clone().or(options.get(opt::CXX_STANDARD));
            in_flags.map(|(_, year)| year.to_owned()).chain(set)
        });
        let own = opt::of_language(*language).standard.and_then(|option| options.get(option));
        Some((*language, own.or_else(|| of_cxx.max_by_key(|year| age_of_standard(year)))?))
    };
    [Language::Cuda, Language::Hip]
        .iter()
        .filter(|it| used.contains(it))
        .filter_map(of_language)
        .collect()
}

fn plugin((name, backend, target): (&str, Backend, Option<&Target>)) -> Plugin {
    let own = target.and_then(|target| target.plugin.as_ref());
    let needs_nvcc = |target: &Target| {
        let mut languages = target.sources.iter().filter_map(|it| target.language_of(it.as_str()));
        languages.any(|language| language.row().compiled_by == CompiledBy::Nvcc)
    };
    Plugin {
        name: target.map_or(name.into(), |target| (&target.name).into()),
        backend,
        is_own: target.is_some(),
        is_static: target.is_some_and(|target| target.kind == TargetKind::Static),
        needs_nvcc: target.is_some_and(needs_nvcc),
        can_dlopen: own.is_none_or(|plugin| plugin.dlopen_sources.is_some()),
        link_needs_header: own.is_some_and(|plugin| !plugin.dlopen_includes.is_empty()),
    }
}

fn device_library(manifest: &Manifest, library: &manifest::device::DeviceLibrary) -> DeviceLibrary {
    let vendors = Vendor::ALL.into_iter().filter(|vendor| library.builds_for(*vendor));
    let linked_by = manifest.targets.iter().filter_map(|target| {
        let link = target.links.iter().find(|link| link.value == library.name.value)?;
        Some(Name { value: target.name.value.clone(), place: Some(link.place.clone()) })
    });
    DeviceLibrary {
        name: (&library.name).into(),
        file_names: vendors.map(|vendor| (vendor, library.file_pattern(vendor))).collect(),
        min_ptx: library.min_ptx,
        cuda_headers: library.cuda_headers,
        libdevice: library.libdevice,
        rocm_libraries: library.rocm_libraries,
        runs_opt: library.internalize.is_some() || !library.opt.is_empty(),
        emit: library.emit.clone(),
        embed: library.embed.clone(),
        linked_by: linked_by.collect(),
    }
}
