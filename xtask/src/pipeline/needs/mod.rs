//! A manifest in the plain terms that options, facts and decisions take.

mod options;
mod suites;

use std::collections::BTreeSet;

use offconf_probes::compiler::checks::{self, Setting};
use offconf_probes::gpu::Vendor;

pub use self::options::declarations;
use crate::backends::Backend;
use crate::error::Result;
use crate::facts::needs::{Check, Dependency, DeviceLibrary, Name, Needs, Plugin};
use crate::languages::{CompiledBy, Language};
use crate::manifest::targets::{Kind, Target};
use crate::manifest::{self, Manifest, Text};
use crate::options::{Options, Switch, opt};

pub fn of(manifest: &Manifest, options: &Options) -> Result<Needs> {
    let (mut languages, optional_languages): (BTreeSet<_>, _) =
        languages(manifest, options).into_iter().partition(|it| manifest.surely_uses(*it));
    if !manifest.targets.is_empty() {
        languages.insert(Language::C);
    }
    let libraries = manifest.device_libraries.iter();
    let mut needs = Needs {
        languages,
        optional_languages,
        archiver: !manifest.targets.is_empty(),
        build_tools: manifest.build_tools().next().is_some(),
        dependencies: manifest.dependencies.list.iter().map(dependency).collect(),
        checks: manifest.checks.list.iter().map(check).collect(),
        plugins: manifest.plugins().into_iter().map(plugin).collect(),
        device_libraries: libraries.map(|library| device_library(manifest, library)).collect(),
        ..Needs::default()
    };
    suites::add(manifest, options, &mut needs)?;
    Ok(needs)
}

pub fn dependency(wanted: &manifest::dependencies::Dependency) -> Dependency {
    Dependency {
        name: (&wanted.name).into(),
        source: wanted.source.clone(),
        version: wanted.version.clone(),
        prefers_static: wanted.prefers_static,
        required: wanted.required,
    }
}

pub fn check(check: &manifest::checks::Check) -> Check {
    let setting = Setting {
        headers: check.headers.clone(),
        flags: check.flags.clone(),
        compile_flags: check.compile_flags.clone(),
        link_flags: check.link_flags.clone(),
    };
    Check {
        name: check.name.value.clone(),
        dialect: check.dialect,
        check: checks::Check { question: check.question.clone(), setting },
        dependencies: check.dependencies.iter().map(|name| name.value.clone()).collect(),
    }
}

/// Those of every target but the plugins that the user turned off.
fn languages(manifest: &Manifest, options: &Options) -> BTreeSet<Language> {
    let mut languages = BTreeSet::new();
    for target in &manifest.targets {
        let is_off = |_| options.get(opt::PLUGIN.of(target.name.as_str())) == Switch::Off;
        if !target.plugin.as_ref().is_some_and(is_off) {
            languages.extend(target.all_sources().filter_map(|it| target.language_of(it.as_str())));
        }
    }
    languages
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
        is_static: target.is_some_and(|target| target.kind == Kind::Static),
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

impl From<&Text> for Name {
    fn from(text: &Text) -> Name {
        Name { value: text.value.clone(), place: Some(text.place.clone()) }
    }
}
