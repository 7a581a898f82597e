//! The lit suites that a project sets up: those that its custom targets hand to lit.
//!
//! Each keeps the site config that the project wrote. offconf adds only the architectures, without
//! which clang asks the GPU of the node that compiles.

mod commands;
mod configs;

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::Interpreter;
use offconf_cmake::project::generated::Generated;
use offconf_probes::gpu::Arch;
use offconf_probes::llvm;

use self::commands::LitCommand;
use self::configs::Configs;
use super::Setting;
use crate::backends::Backend;
use crate::error::Result;
use crate::facts::Prober;
use crate::facts::needs::{BUILT_IN_VARIANTS, Model};
use crate::facts::nodes::ArchRequest;
use crate::facts::tests::{find_tools, lit_attributes, lit_config};
use crate::project::suites::{CMAKE_FOLDER, Index, Linked, Suite, Suites};

/// The plain tests of a project have this name.
const TAKEN: &str = "tests";

pub fn find(
    cx: &Interpreter,
    generated: &Generated,
    setting: Setting,
    prober: &Prober,
) -> Result<Option<Suites>> {
    let Setting { source, build, program, options, .. } = setting;
    let commands: Vec<_> = generated.steps.iter().flat_map(commands::in_step).collect();
    if commands.is_empty() {
        return Ok(None);
    }
    let configs = Configs::new(cx, generated, build, setting.listing);
    let found = by_config(&commands, &configs);
    let Some(first) = found.values().next() else { return Ok(None) };
    let tools = find_tools(&prober.host, options, None)?;
    let sources: BTreeSet<_> = found.keys().map(|config| configs.source_of(config)).collect();
    let roots = [build, source].into_iter().chain(sources.iter().map(Utf8PathBuf::as_path));
    let roots = roots.filter(|root| {
        [build, source].contains(root) || !root.starts_with(source) && !root.starts_with(build)
    });
    let mut index = Index::new(&build.join(CMAKE_FOLDER), roots, options, program);
    index.lit = first.lit.clone().or(tools.lit.clone());

    let mut runs = Vec::new();
    for (config, command) in found {
        let (site, source) = (configs.site_text(&config), configs.source_of(&config));
        let inner = sources.iter().filter(|other| other.starts_with(&source) && **other != source);
        let usual = Suite {
            site_config: Some(config),
            parameters: command.parameters.clone(),
            environment: command.environment.clone(),
            excludes: inner.filter_map(|folder| folder.file_name().map(String::from)).collect(),
            library_dirs: library_dirs(generated, build),
            tools: tools.by_name(),
            fortran_flags: Some(Vec::new()),
            source,
            ..Suite::new(options)?
        };
        for mut suite in for_each_target(usual, site, setting, prober)? {
            suite.name = name(&command.target, &suite.target, &index.suites);
            index.add_target(&suite.backend, &suite.target, options);
            index.suites.push(suite.id());
            runs.push(Linked { suite, items: Vec::new(), rpath: Default::default() });
        }
    }
    Ok(Some(Suites { folder: CMAKE_FOLDER, index, runs }))
}

/// Each suite's config, with the command that comes closest to running that suite and no other.
fn by_config<'a>(
    commands: &'a [LitCommand],
    configs: &Configs,
) -> BTreeMap<Utf8PathBuf, &'a LitCommand> {
    let mut ranked = Vec::new();
    for command in commands {
        let own: BTreeSet<_> =
            command.paths.iter().flat_map(|path| configs.for_path(path)).collect();
        for config in &own {
            let is_part = !command.paths.iter().any(|path| config.starts_with(path));
            ranked.push(((is_part, own.len()), config.clone(), command));
        }
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    let mut best = BTreeMap::new();
    for (_, config, command) in ranked {
        best.entry(config).or_insert(command);
    }
    best
}

/// A site config in libomptarget's style names its targets. Any other suite is for the host.
fn for_each_target(
    mut usual: Suite,
    site: &str,
    setting: Setting,
    prober: &Prober,
) -> Result<Vec<Suite>> {
    let values: BTreeMap<_, _> = lit_config::attributes(site).collect();
    let words = |name| values.get(name).into_iter().flat_map(|it| it.split_whitespace());
    let mut targets: Vec<_> = words("libomptarget_current_target").map(String::from).collect();
    if targets.is_empty() {
        targets.extend(words("libomptarget_system_targets").unique().map(String::from));
    }
    usual.model = if !targets.is_empty() {
        Model::OpenMp
    } else if lit_config::is_for_threads(site) {
        Model::Host
    } else {
        Model::Native
    };
    if targets.is_empty() {
        targets.push((Backend::Host.triple)(prober.target()?.triple.cpu()));
    }
    usual.cc.extend(words("test_c_compiler").take(1).map(String::from));
    usual.cxx.extend(words("test_cxx_compiler").take(1).map(String::from));

    let archs = ArchRequest::of(setting.options)?.named_or_of(prober.nodes()?);
    let attributes = lit_attributes::chosen(setting.options)?;
    let mut suites = Vec::new();
    for target in targets {
        let mut suite = on_target(usual.clone(), target);
        let own = archs.iter().filter(|arch| Some(arch.vendor()) == suite.vendor);
        let own = own.sorted().dedup().collect();
        add_archs(&mut suite, own, prober)?;
        let scopes = [suite.backend.as_str(), &suite.triple, &suite.target];
        suite.attributes = lit_attributes::applying(&attributes, &scopes);
        suites.push(suite);
    }
    Ok(suites)
}

fn on_target(suite: Suite, target: String) -> Suite {
    // `JIT-LTO` ends as `LTO` does, and comes after it.
    let cut =
        |variant: &'static str| Some((target.strip_suffix(variant)?.strip_suffix('-')?, variant));
    let (triple, variant) = BUILT_IN_VARIANTS.into_iter().rev().find_map(cut).unzip();
    let triple = triple.unwrap_or(&target).to_owned();
    // Releases spell the rest of a triple in different ways.
    let is_its = |backend: &Backend| {
        backend.platform.is_some() && (backend.triple)("").get(..4) == triple.get(..4)
    };
    let backend = Backend::ALL.into_iter().find(is_its).unwrap_or(Backend::Host);
    Suite {
        plugin: Some(backend.name.to_owned()),
        backend: backend.name.to_owned(),
        vendor: backend.vendor,
        platform: backend.platform,
        variant: variant.map(String::from),
        triple,
        target,
        ..suite
    }
}

fn add_archs(suite: &mut Suite, mut archs: Vec<&Arch>, prober: &Prober) -> Result<()> {
    let Some(cc) = suite.cc.first().filter(|_| !archs.is_empty()) else { return Ok(()) };
    let Ok(clang) = llvm::identify(&prober.host, cc.as_ref())? else { return Ok(()) };
    if clang.version.major() < 15 {
        archs.truncate(1);
        suite.flags =
            vec![format!("-Xopenmp-target={}", suite.triple), format!("-march={}", archs[0])];
    } else {
        suite.flags = archs.iter().map(|arch| format!("--offload-arch={arch}")).collect();
    }
    suite.fortran_flags = Some(suite.flags.clone());
    suite.archs = archs.into_iter().map(|arch| (arch.clone(), Vec::new())).collect();
    suite.exact_arch = suite.variant.as_deref() != Some("JIT-LTO");
    Ok(())
}

/// `check-libomptarget-nvptx64-nvidia-cuda` runs `libomptarget` on that target.
fn name(custom_target: &str, target: &str, taken: &[String]) -> String {
    let name = custom_target.strip_prefix("check-").unwrap_or(custom_target);
    let name = name.strip_suffix(&format!("-{target}")).unwrap_or(name);
    let is_free = |name: &String| name != TAKEN && !taken.contains(&format!("{name}/{target}"));
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
}

/// The folders of the project's shared libraries, which a runtime may open by name alone.
fn library_dirs(generated: &Generated, build: &Utf8Path) -> Vec<Utf8PathBuf> {
    let files = generated.links.iter().map(|link| build.join(&link.file));
    let shared = files
        .filter(|file| file.file_name().is_some_and(|name| name.split('.').any(|it| it == "so")));
    shared.filter_map(|file| file.parent().map(Utf8Path::to_owned)).unique().collect()
}
