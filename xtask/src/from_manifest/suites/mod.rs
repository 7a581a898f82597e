//! The suites of a manifest, for the test targets that were decided.

mod attributes;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_probes::compiler::Family;
use offconf_probes::devices::Platform;
use offconf_probes::gpu::{Arch, Vendor};
use serde_json::{Value, json};

use super::context::Context;
use super::generated::Headers;
use super::targets::{SuiteLinks, Web};
use crate::backends::Backend;
use crate::decide::tests::Run;
use crate::error::Result;
use crate::facts::needs::Model;
use crate::languages::Language;
use crate::lexical;
use crate::manifest::suites::Suite;
use crate::options::{Switch, opt};
use crate::project::Target;
use crate::project::suites::{self as description, FORMAT, Index, Linked, Suites, Untested};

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
    Ok(Some(Suites { index: index(context, &runs), runs }))
}

fn index(context: Context, runs: &[Linked]) -> Index {
    let Context { manifest, options, decisions, build, .. } = context;
    let folders = manifest.tests.suites.iter().map(|suite| suite.folder.as_path());
    let outside = folders.filter(|folder| !folder.starts_with(&manifest.folder));
    let roots = [build, &manifest.folder].into_iter().chain(outside);
    let device_files = |vendor| {
        let globs = Platform::from(vendor).device_files().iter();
        (vendor, globs.map(ToString::to_string).collect())
    };
    let mut index = Index {
        format: FORMAT,
        roots: roots
            .map(|root| (root.into(), lexical::between(&build.join("test"), root)))
            .collect(),
        bundled: false,
        lit: decisions.tests.test_tools.lit.clone(),
        lit_args: options.get(opt::LIT_ARGS),
        offconf: Some(context.program.to_owned()),
        image: options.get(opt::ROOT),
        query_timeout: options.get(opt::PROBE_TIMEOUT).as_secs_f64(),
        slurm: [(String::new(), options.get(opt::SLURM))].into(),
        suites: runs.iter().map(|run| run.suite.id()).collect(),
        plugins: BTreeMap::new(),
        off: BTreeMap::new(),
        off_suites: BTreeMap::new(),
        untested: BTreeMap::new(),
        device_files: Vendor::ALL.into_iter().map(device_files).collect(),
    };
    for (name, target) in &decisions.tests.test_targets {
        for (suite, choice) in &target.suites {
            if !choice.enabled && target.variant.is_none() {
                index.off_suites.insert(format!("{suite}/{name}"), choice.reason.clone());
            }
        }
        if let Some(plugin) = &target.plugin {
            index.plugins.entry(plugin.clone()).or_default().push(name.clone());
            index.slurm.insert(plugin.clone(), options.get(opt::SLURM_FOR.of(plugin)));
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
    let library_dirs = library_dirs(context, targets, run);
    let rpaths = library_dirs.iter().map(|folder| format!("-Wl,-rpath,{folder}")).collect();
    let own = vec![format!("-I{}", suite.folder)];
    let flags = [
        own,
        usage,
        recipe.flags.clone(),
        suite.settings.flags.clone(),
        options.get(opt::TEST_FLAGS),
    ];

    let vendor = device.ours.and_then(|backend| facts.gpu.library(backend));
    let offloading = facts.tests.offloading.as_ref().filter(|_| is_openmp);
    let timeout = suite.timeout.filter(|_| !options.is_chosen(opt::TEST_TIMEOUT));
    let tools = &decisions.tests.test_tools;
    let tools = [("FileCheck", &tools.filecheck), ("not", &tools.not)].into_iter();
    let is_forced = |name: &String| options.get(opt::TESTS.of(name)) == Switch::On;
    let mut environment = suite.settings.environment.clone();
    environment.extend(recipe.environment.clone());

    Ok(description::Suite {
        format: FORMAT,
        name: suite.name.to_string(),
        target: device.name.clone(),
        plugin: device.plugin.clone(),
        backend: device.backend.to_string(),
        vendor: device.vendor,
        triple: device.triple.clone(),
        variant: device.variant.clone(),
        model: match model {
            Model::OpenMp => description::Model::OpenMp,
            Model::Native => description::Model::Native,
            Model::Sycl => description::Model::Sycl,
            Model::OpenCl => description::Model::OpenCl,
        },
        forced: device.plugin.as_ref().is_some_and(is_forced),
        source: suite.folder.clone(),
        canary: suite.canary.as_ref().map(|canary| canary.path()),
        cc: recipe.cc.clone(),
        cxx: recipe.cxx.clone(),
        openmp_flags: if is_openmp { options.get(opt::TEST_OPENMP_FLAGS) } else { Vec::new() },
        target_flags: recipe.target_flags.clone(),
        flags: flags.concat(),
        variant_flags: variant_flags(&decisions.tests.runs, run),
        link_flags: [recipe.link_flags.clone(), suite.link_flags.clone(), rpaths].concat(),
        library_dirs,
        foreign_llvm_dirs: Vec::from_iter(offloading.and_then(|found| found.foreign_llvm.clone())),
        vendor_dirs: Vec::from_iter(vendor.and_then(|library| library.run_dir.clone())),
        program_dirs: Vec::from_iter(folders(context, targets, false)),
        archs: recipe.archs.iter().map(|arch| (arch.clone(), arch_features(arch))).collect(),
        exact_arch: recipe.exact_arch,
        tools: tools.filter_map(|(name, path)| Some((name.to_owned(), path.clone()?))).collect(),
        launcher: facts.toolchain.emulator.clone(),
        environment,
        selection: recipe.selection.clone(),
        forward: options.get(opt::TEST_FORWARD),
        features: features(context, suite, run),
        substitutions: suite.substitutions.clone(),
        suffixes: suffixes(context, suite),
        excludes: excludes(context, suite),
        attributes: attributes(context, suite, run)?,
        timeout: timeout.unwrap_or(options.get(opt::TEST_TIMEOUT)),
        gpu_jobs: options.get(opt::GPU_JOBS),
        notes: Vec::from_iter(offloading.and_then(|found| found.mismatch.clone())),
    })
}

fn variant_flags(runs: &[Run], run: &Run) -> Vec<String> {
    let is_base = |other: &&Run| other.suite == run.suite && other.device.name == run.device.triple;
    let Some(base) = runs.iter().find(is_base) else { return Vec::new() };
    run.recipe.flags.iter().filter(|flag| !base.recipe.flags.contains(flag)).cloned().collect()
}

/// What was just built comes first, before any installed copy.
fn library_dirs(context: Context, targets: &[Target], run: &Run) -> Vec<Utf8PathBuf> {
    let own = folders(context, targets, true).into_iter();
    let mut seen = BTreeSet::new();
    let all = own.chain(run.recipe.library_dirs.iter().cloned());
    all.filter(|folder| seen.insert(folder.clone())).collect()
}

fn folders(context: Context, targets: &[Target], shared: bool) -> BTreeSet<Utf8PathBuf> {
    let products = targets.iter().filter_map(|target| target.product.as_ref());
    let linked =
        products.filter(|it| it.link().is_some_and(|link| link.soname.is_some() == shared));
    let folders: BTreeSet<_> = linked.map(|product| product.folder()).collect();
    folders.into_iter().map(|folder| context.build.join(folder)).collect()
}

fn arch_features(arch: &Arch) -> Vec<String> {
    let mut features = vec![
        arch.processor().to_owned(),
        format!("wavefront-{}", arch.wavefront()),
        format!("lane-mask-{}", arch.lane_mask_bits()),
    ];
    features.extend(arch.has_unified_shared_memory().then(|| "unified_shared_memory".to_owned()));
    features
}

fn features(context: Context, suite: &Suite, run: &Run) -> BTreeSet<String> {
    let device = &run.device;
    let kind: &[&str] = match device.vendor {
        Some(Vendor::Nvidia) => &["gpu", "nvidia", "nvidiagpu"],
        Some(Vendor::Amd) => &["gpu", "amd", "amdgpu"],
        None if device.ours == Some(Backend::Host) => &["unified_shared_memory"],
        None => &[],
    };
    let names =
        [&device.name, &device.backend].into_iter().chain(&device.plugin).chain(&device.variant);
    let names = names.chain(&suite.settings.features).chain(&run.recipe.features).cloned();
    let mut features: BTreeSet<_> = names.chain(compiler_features(context, run.model)).collect();
    features.extend(kind.iter().chain(&["linux"]).map(ToString::to_string));
    features.extend((!context.facts.toolchain.emulator.is_empty()).then(|| "emulator".to_owned()));
    features
}

/// `clang`, `clang-19`, `clang-19.1` and `clang-19.1.7`.
fn compiler_features(context: Context, model: Model) -> Vec<String> {
    let Context { facts, options, .. } = context;
    let clang = facts.tests.offloading.as_ref().map(|found| ("clang", &found.clang.version));
    let build_compiler = facts
        .toolchain
        .compiler_if_any(Language::C)
        .map(|cc| (if cc.family == Family::Clang { "clang" } else { "gcc" }, &cc.version));
    let compiler = match model {
        Model::Sycl => None,
        Model::Native | Model::OpenCl if options.get(opt::TEST_CC).is_none() => build_compiler,
        Model::OpenMp | Model::Native | Model::OpenCl => clang,
    };
    let Some((family, version)) = compiler else { return Vec::new() };
    let major = format!("{family}-{}", version.major());
    let minor = format!("{major}.{}", version.minor());
    let patch = format!("{minor}.{}", version.patch());
    vec![family.to_owned(), major, minor, patch]
}

fn suffixes(context: Context, suite: &Suite) -> Vec<String> {
    if !suite.suffixes.is_empty() {
        return suite.suffixes.clone();
    }
    let fortran = context.facts.tests.fortran.iter().flat_map(|_| [".f90", ".F90"]);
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

/// The values of a suite's own config that rest on the machine. Python adds those that do not.
fn attributes(context: Context, suite: &Suite, run: &Run) -> Result<BTreeMap<String, Value>> {
    let Context { manifest, options, facts, decisions, build, .. } = context;
    let found = facts.tests.offloading.as_ref();
    let runtime = found.map(|found| &found.runtime);
    let folder = |file: Option<&Utf8PathBuf>| Some(file?.parent()?.to_owned());
    let library_dir = runtime.filter(|_| run.model == Model::OpenMp);
    let library_dir = library_dir.and_then(|runtime| folder(runtime.libomptarget.as_ref()));
    let library_dir = library_dir.unwrap_or_else(|| build.join("lib"));
    let llvm = found.map_or(library_dir.clone(), |found| found.clang.library_dir());
    let bitcode = run.recipe.bitcode_dir.clone();
    let paths = [
        ("test_fortran_compiler", facts.tests.fortran.clone()),
        ("omp_header_directory", folder(runtime.and_then(|it| it.header.as_ref()))),
        ("omp_host_rtl_directory", folder(runtime.and_then(|it| it.libomp.as_ref()))),
        ("bin_llvm_tools_dir", folder(found.map(|found| &found.clang.binary))),
        ("llvm_library_intdir", bitcode.or(Some(library_dir.clone()))),
        // In a cross build the compiler's own libraries are for the wrong CPU.
        (
            "llvm_library_dir",
            Some(if facts.toolchain.target.cross { library_dir.clone() } else { llvm }),
        ),
        ("library_dir", Some(library_dir)),
        ("cuda_path", decisions.cuda.as_ref().map(|cuda| cuda.clang_path.clone())),
        ("cuda_libdir", facts.gpu.toolkit.found().and_then(|it| it.library_dir.clone())),
        ("PROJECT_SOURCE_DIR", Some(manifest.folder.clone())),
        ("PROJECT_BINARY_DIR", Some(build.to_owned())),
    ];
    let text = |(name, path): (&str, Option<Utf8PathBuf>)| {
        (name.to_owned(), json!(path.unwrap_or_default()))
    };
    let mut values: BTreeMap<_, _> = paths.into_iter().map(text).collect();
    values.insert("llvm_lib_directory".to_owned(), values["llvm_library_dir"].clone());
    values
        .insert("test_compiler_features".to_owned(), json!(compiler_features(context, run.model)));
    values.insert(
        "libomptarget_all_targets".to_owned(),
        decisions.tests.test_targets.keys().cloned().collect(),
    );

    let mut known = BTreeSet::new();
    for (name, target) in &decisions.tests.test_targets {
        known.insert(name.as_str());
        known.extend(target.plugin.as_deref());
    }
    let device = &run.device;
    let scopes = device.plugin.iter().chain([&device.triple, &device.name]);
    let scopes: Vec<&str> = scopes.map(String::as_str).collect();
    for given in [&suite.attributes, &attributes::parse(&options.get(opt::LIT_ATTRIBUTES))?] {
        attributes::check_scopes(given, &known)?;
        values.extend(attributes::applying(given, &scopes));
    }
    Ok(values)
}
