//! The suites of a manifest, for the test targets that were decided.

mod attributes;
mod features;

use std::collections::BTreeSet;

use camino::Utf8PathBuf;

use super::context::Context;
use super::generated::Headers;
use super::targets::{SuiteLinks, Web};
use crate::decide::tests::Run;
use crate::error::Result;
use crate::facts::needs::Model;
use crate::manifest::suites::Suite;
use crate::options::{Switch, opt};
use crate::project::Target;
use crate::project::suites::{self as description, FOLDER, Index, Linked, Suites, Untested};

pub fn resolve(web: &Web, headers: &Headers, targets: &[Target]) -> Result<Option<Suites>> {
    let context = web.context;
    let declared = &context.manifest.tests.suites;
    if declared.is_empty() {
        return Ok(None);
    }
    let mut runs = Vec::new();
    for run in &context.decisions.tests.runs {
        let SuiteLinks { compile_flags, items, rpath } =
            web.for_suite(&declared[run.suite].links, headers, targets);
        runs.push(Linked { suite: describe(context, targets, run, compile_flags)?, items, rpath });
    }
    Ok(Some(Suites { folder: FOLDER, index: index(context, &runs), runs }))
}

fn index(context: Context, runs: &[Linked]) -> Index {
    let Context { manifest, options, decisions, build, program, .. } = context;
    let folders = manifest.tests.suites.iter().map(|suite| suite.folder.as_path());
    let outside = folders.filter(|folder| !folder.starts_with(&manifest.folder));
    let roots = [build, &manifest.folder].into_iter().chain(outside);
    let mut index = Index {
        lit: decisions.tests.test_tools.lit.clone(),
        suites: runs.iter().map(|run| run.suite.id()).collect(),
        ..Index::new(&build.join(FOLDER), roots, options, program)
    };
    for (name, target) in &decisions.tests.test_targets {
        for (suite, choice) in &target.suites {
            if !choice.enabled && target.is_expected {
                index.off_suites.insert(format!("{suite}/{name}"), choice.reason.clone());
            }
        }
        if let Some(plugin) = &target.plugin {
            index.add_target(plugin, name, options);
        }
        if !target.enabled {
            index.off.insert(name.clone(), target.reason.clone());
        }
    }
    for (name, plugin) in &decisions.tests.untested {
        let (vendor, forced, reason) = (plugin.vendor, plugin.forced, plugin.reason.clone());
        index.untested.insert(name.clone(), Untested { vendor, forced, reason });
    }
    index
}

fn describe(
    context: Context,
    targets: &[Target],
    run: &Run,
    usage: Vec<String>,
) -> Result<description::Suite> {
    let Context { manifest, options, facts, decisions, .. } = context;
    let (suite, Run { device, recipe, .. }) = (&manifest.tests.suites[run.suite], run);
    let model = run.model;
    let is_openmp = model == Model::OpenMp;
    let has_openmp = is_openmp || model == Model::Host;
    let library_dirs = library_dirs(context, targets, run);
    let rpaths = library_dirs.iter().map(|folder| format!("-Wl,-rpath,{folder}")).collect();
    let with_users = |ours: Vec<String>| {
        let own = vec![format!("-I{}", suite.folder)];
        let users = [suite.settings.flags.clone(), options.get(opt::TEST_FLAGS)].concat();
        [own, usage.clone(), ours, users].concat()
    };

    let vendor = device.ours.and_then(|backend| facts.gpu.library(backend));
    let offloading = facts.tests.offloading.as_ref().filter(|_| is_openmp);
    let fortran_flags = match facts.tests.flang_for(model) {
        Some(flang) => recipe.flags_for(flang).map(|mut flags| {
            flags.extend(recipe.link_flag_for(flang));
            flags
        }),
        None => Some(recipe.all_flags()),
    };
    let own_runtime = match model {
        Model::OpenMp => facts
            .needs
            .own_libomptarget
            .as_ref()
            .filter(|_| options.get(opt::RUNTIME_DIR).is_none()),
        Model::Host => facts.needs.own_libomp.as_ref(),
        Model::Native | Model::Sycl | Model::OpenCl => None,
    };
    let timeout = suite.timeout.filter(|_| !options.is_chosen(opt::TEST_TIMEOUT));
    let mut tools = decisions.tests.test_tools.by_name();
    tools.extend(offloading.into_iter().flat_map(|found| found.programs.clone()));
    let is_forced = |name: &String| options.get(opt::TESTS.of(name)) == Switch::On;
    let usual = description::Suite::new(options)?;
    let mut environment = suite.settings.environment.clone();
    environment.extend(recipe.environment.clone());

    Ok(description::Suite {
        name: suite.name.to_string(),
        target: device.name.clone(),
        plugin: device.plugin.clone(),
        backend: device.backend.to_string(),
        vendor: device.vendor,
        platform: match model {
            // Their runtimes have ways of their own to a device.
            Model::Sycl | Model::OpenCl => device.vendor.map(Into::into),
            Model::OpenMp | Model::Native | Model::Host => device.ours.and_then(|it| it.platform),
        },
        triple: device.triple.clone(),
        variant: device.variant.clone(),
        model,
        forced: device.plugin.as_ref().is_some_and(is_forced),
        source: suite.folder.clone(),
        canary: suite.canary.as_ref().map(|canary| canary.path()).or(usual.canary.clone()),
        run: if suite.run.is_empty() { usual.run.clone() } else { suite.run.clone() },
        skip_code: suite.skip_code.or(usual.skip_code),
        cc: recipe.cc.clone(),
        cxx: recipe.cxx.clone(),
        openmp_flags: if has_openmp { options.get(opt::TEST_OPENMP_FLAGS) } else { Vec::new() },
        target_flags: recipe.target_flags.clone(),
        flags: with_users(recipe.all_flags()),
        variant_flags: recipe.variant_flags.clone(),
        fortran_flags: fortran_flags.map(with_users),
        bitcode_dir: recipe.bitcode_dir.clone(),
        own_runtime: own_runtime.map(|file| context.build.join(file)),
        link_flags: [recipe.link_flags.clone(), suite.link_flags.clone(), rpaths].concat(),
        library_dirs,
        foreign_llvm_dirs: Vec::from_iter(offloading.and_then(|found| found.foreign_llvm.clone())),
        vendor_dirs: Vec::from_iter(vendor.and_then(|library| library.run_dir.clone())),
        program_dirs: program_dirs(context, targets, run),
        archs: recipe.archs.iter().map(|arch| (arch.clone(), features::of_arch(arch))).collect(),
        exact_arch: recipe.exact_arch,
        tools,
        launcher: facts.toolchain.emulator.clone(),
        environment,
        selection: recipe.selection.clone(),
        features: features::of_run(context, suite, run),
        substitutions: suite.substitutions.clone(),
        suffixes: suffixes(context, suite, model),
        excludes: excludes(context, suite),
        attributes: attributes::of_run(context, suite, run)?,
        timeout: timeout.unwrap_or(usual.timeout),
        notes: Vec::from_iter(offloading.and_then(|found| found.mismatch.clone())),
        ..usual
    })
}

/// What was just built comes first, before any installed copy.
fn library_dirs(context: Context, targets: &[Target], run: &Run) -> Vec<Utf8PathBuf> {
    let own = folders(context, targets, true).into_iter();
    let mut seen = BTreeSet::new();
    let all = own.chain(run.recipe.library_dirs.iter().cloned());
    all.filter(|folder| seen.insert(folder.clone())).collect()
}

fn program_dirs(context: Context, targets: &[Target], run: &Run) -> Vec<Utf8PathBuf> {
    let mut all = Vec::from_iter(folders(context, targets, false));
    let flang = context.facts.tests.flang_for(run.model);
    if flang.is_some_and(|flang| run.recipe.needs_ptxas_on_path(flang)) {
        let ptxas = context.facts.gpu.toolkit.found().and_then(|toolkit| toolkit.ptxas.as_ref());
        all.extend(ptxas.and_then(|ptxas| ptxas.parent()).map(Utf8PathBuf::from));
    }
    all
}

fn folders(context: Context, targets: &[Target], shared: bool) -> BTreeSet<Utf8PathBuf> {
    let products = targets.iter().filter_map(|target| target.product.as_ref());
    let linked =
        products.filter(|it| it.link().is_some_and(|link| link.soname.is_some() == shared));
    let folders: BTreeSet<_> = linked.map(|product| product.folder()).collect();
    folders.into_iter().map(|folder| context.build.join(folder)).collect()
}

fn suffixes(context: Context, suite: &Suite, model: Model) -> Vec<String> {
    if !suite.suffixes.is_empty() {
        return suite.suffixes.clone();
    }
    let fortran = context.facts.tests.fortran_for(model).into_iter().flat_map(|_| [".f90", ".F90"]);
    [".c", ".cpp", ".cc", ".cxx", ".test"].into_iter().chain(fortran).map(str::to_owned).collect()
}

fn excludes(context: Context, suite: &Suite) -> Vec<String> {
    let build = context.build.file_name().filter(|_| context.build.starts_with(&suite.folder));
    suite
        .excludes
        .iter()
        .map(String::as_str)
        .chain(["Inputs"])
        .chain(build)
        .map(str::to_owned)
        .collect()
}
