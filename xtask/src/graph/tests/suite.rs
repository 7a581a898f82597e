//! `suite.json`: all that the Python package needs to know about one suite on one test target.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_probes::compiler::Family;
use offconf_probes::gpu::{Arch, Vendor};
use serde_json::{Value, json};

use super::Built;
use crate::decide::tests::Run;
use crate::error::{Error, Result};
use crate::facts::tests::model;
use crate::graph::Context;
use crate::manifest::suites::{Model, Suite};
use crate::options::Switch;

pub fn describe(context: Context, built: &Built, run: &Run) -> Result<Value> {
    let Context { manifest, options, facts, decisions, .. } = context;
    let (suite, Run { device, recipe, .. }) = (&manifest.tests.suites[run.suite], run);
    let model = model(suite, options);
    let is_openmp = model == Model::OpenMp;
    let links = &built.suites[run.suite];
    let usage = links.compile_flags.clone();
    let libraries = built.linker.for_outsider(&links.items, &links.rpath);
    let library_dirs = library_dirs(context, built, run);
    let rpaths = library_dirs.iter().map(|folder| format!("-Wl,-rpath,{folder}")).collect();
    let own = vec![format!("-I{}", suite.folder)];
    let flags = [
        own,
        usage,
        recipe.flags.clone(),
        suite.settings.flags.clone(),
        options.words("test-flags"),
    ];

    let vendor = facts.gpu.libraries.get(device.backend.as_str()).and_then(|search| search.found());
    let offloading = facts.tests.offloading.as_ref().filter(|_| is_openmp);
    let count = |option| options.text(option).and_then(|text| text.parse::<u64>().ok());
    let timeout = suite.timeout.filter(|_| !options.is_chosen("test-timeout"));
    let tools = &decisions.tests.test_tools;
    let tools = [("FileCheck", &tools.filecheck), ("not", &tools.not)].into_iter();
    let is_forced = |name| options.switch(&format!("tests.{name}")) == Switch::On;

    let environment = suite.settings.environment.iter().chain(&recipe.environment);
    Ok(json!({
        "name": suite.name,
        "target": device.name,
        "plugin": device.plugin,
        "backend": device.backend,
        "vendor": device.vendor,
        "triple": device.triple,
        "variant": device.variant,
        "model": model,
        "forced": device.plugin.as_ref().is_some_and(is_forced),
        "source": suite.folder,
        "canary": suite.canary.as_ref().map(|canary| canary.path()),
        "cc": recipe.cc,
        "cxx": recipe.cxx,
        "openmp_flags": if is_openmp { options.words("test-openmp-flags") } else { Vec::new() },
        "target_flags": recipe.target_flags,
        "flags": flags.concat(),
        "link_flags": ([libraries, recipe.link_flags.clone(), suite.link_flags.clone(), rpaths].concat()),
        "library_dirs": library_dirs,
    "foreign_llvm_dirs": Vec::from_iter(offloading.and_then(|found| found.foreign_llvm.as_ref())),
    "vendor_dirs": Vec::from_iter(vendor.and_then(|library| library.run_dir.as_ref())),
        "program_dirs": folders(context, built, false),
        "archs": recipe.archs.iter().map(arch_features).collect::<BTreeMap<_, _>>(),
        "exact_arch": recipe.exact_arch,
        "tools": tools.filter(|(_, path)| path.is_some()).collect::<BTreeMap<_, _>>(),
        "launcher": facts.toolchain.emulator,
        "environment": environment.collect::<BTreeMap<_, _>>(),
        "selection": recipe.selection,
        "forward": options.list("test-forward"),
        "features": features(context, suite, run),
        "substitutions": suite.substitutions,
        "suffixes": suffixes(context, suite),
        "excludes": excludes(context, suite),
        "attributes": attributes(context, suite, run)?,
        "timeout": timeout.or(count("test-timeout")).unwrap_or(0),
        "gpu_jobs": count("gpu-jobs").unwrap_or(1),
        "notes": Vec::from_iter(offloading.and_then(|found| found.mismatch.as_ref())),
    }))
}

/// What was just built comes first, before any installed copy.
fn library_dirs(context: Context, built: &Built, run: &Run) -> Vec<Utf8PathBuf> {
    let own = folders(context, built, true).into_iter();
    let mut seen = BTreeSet::new();
    let all = own.chain(run.recipe.library_dirs.iter().cloned());
    all.filter(|folder| seen.insert(folder.clone())).collect()
}

fn folders(context: Context, built: &Built, shared: bool) -> BTreeSet<Utf8PathBuf> {
    let own = built.targets.iter().filter(|target| !target.name.name.contains('/'));
    let products = own.filter_map(|target| target.product.as_ref());
    let linked =
        products.filter(|it| it.link().is_some_and(|link| link.soname.is_some() == shared));
    let folders: BTreeSet<_> = linked.map(|product| product.folder()).collect();
    folders.into_iter().map(|folder| context.build.join(folder)).collect()
}

fn arch_features(arch: &Arch) -> (&str, Vec<String>) {
    let mut features = vec![
        arch.processor().to_owned(),
        format!("wavefront-{}", arch.wavefront()),
        format!("lane-mask-{}", arch.lane_mask_bits()),
    ];
    features.extend(arch.has_unified_shared_memory().then(|| "unified_shared_memory".to_owned()));
    (arch.as_str(), features)
}

fn features(context: Context, suite: &Suite, run: &Run) -> BTreeSet<String> {
    let device = &run.device;
    let kind: &[&str] = match device.vendor {
        Some(Vendor::Nvidia) => &["gpu", "nvidia", "nvidiagpu"],
        Some(Vendor::Amd) => &["gpu", "amd", "amdgpu"],
        None if device.backend == "host" => &["unified_shared_memory"],
        None => &[],
    };
    let names =
        [&device.name, &device.backend].into_iter().chain(&device.plugin).chain(&device.variant);
    let names = names.chain(&suite.settings.features).chain(&run.recipe.features).cloned();
    let mut features: BTreeSet<_> = names.chain(compiler_features(context, suite)).collect();
    features.extend(kind.iter().chain(&["linux"]).map(ToString::to_string));
    features.extend((!context.facts.toolchain.emulator.is_empty()).then(|| "emulator".to_owned()));
    features
}

/// `clang`, `clang-19`, `clang-19.1` and `clang-19.1.7`.
fn compiler_features(context: Context, suite: &Suite) -> Vec<String> {
    let Context { facts, options, .. } = context;
    let clang = facts.tests.offloading.as_ref().map(|found| ("clang", &found.clang.version));
    let build_compiler = facts
        .toolchain
        .cc
        .as_ref()
        .map(|cc| (if cc.family == Family::Clang { "clang" } else { "gcc" }, &cc.version));
    let compiler = match model(suite, options) {
        Model::Sycl => None,
        Model::Native | Model::OpenCl if options.text("test-cc").is_none() => build_compiler,
        Model::OpenMp | Model::Native | Model::OpenCl => clang,
    };
    let Some((family, version)) = compiler else { return Vec::new() };
    let major = format!("{family}-{}", version.major());
    let minor = format!("{major}.{}", version.minor());
    let patch = format!("{minor}.{}", version.patch());
    vec![family.to_owned(), major, minor, patch]
}

fn suffixes<'a>(context: Context, suite: &'a Suite) -> Vec<&'a str> {
    if !suite.suffixes.is_empty() {
        return suite.suffixes.iter().map(String::as_str).collect();
    }
    let fortran = context.facts.tests.fortran.iter().flat_map(|_| [".f90", ".F90"]);
    [".c", ".cpp", ".cc", ".cxx", ".test"].into_iter().chain(fortran).collect()
}

fn excludes<'a>(context: Context<'a>, suite: &'a Suite) -> Vec<&'a str> {
    let build = context.build.file_name().filter(|_| context.build.starts_with(&suite.folder));
    suite.excludes.iter().map(String::as_str).chain(["Inputs"]).chain(build).collect()
}

/// The values of a suite's own config that rest on the machine. Python adds those that do not.
fn attributes(context: Context, suite: &Suite, run: &Run) -> Result<BTreeMap<String, Value>> {
    let Context { manifest, options, facts, decisions, build, .. } = context;
    let found = facts.tests.offloading.as_ref();
    let runtime = found.map(|found| &found.runtime);
    let folder = |file: Option<&Utf8PathBuf>| Some(file?.parent()?.to_owned());
    let library_dir = runtime.filter(|_| model(suite, options) == Model::OpenMp);
    let library_dir = library_dir.and_then(|runtime| folder(runtime.libomptarget.as_ref()));
    let library_dir = library_dir.unwrap_or_else(|| build.join("lib"));
    let llvm = found.map_or(library_dir.clone(), |found| found.clang.library_dir());
    let bitcode =
        run.recipe.flags.iter().find_map(|flag| Some(flag.split_once("-bc-path=")?.1.into()));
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
    values.insert("test_compiler_features".to_owned(), json!(compiler_features(context, suite)));
    values.insert(
        "libomptarget_all_targets".to_owned(),
        decisions.tests.test_targets.keys().cloned().collect(),
    );
    values.extend(suite.attributes.clone());
    for item in options.list("lit-attributes") {
        let (name, value) = item.split_once('=').ok_or_else(|| {
            Error::usage(format!("-Dlit-attributes: `{item}` has no `=`"))
                .help("write name=value, with `;` between items")
        })?;
        let value = match value {
            "true" | "True" => true.into(),
            "false" | "False" => false.into(),
            _ => serde_json::from_str::<Vec<String>>(value).map_or(value.into(), Value::from),
        };
        values.insert(name.trim().to_owned(), value);
    }
    Ok(values)
}
