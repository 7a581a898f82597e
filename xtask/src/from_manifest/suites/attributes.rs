//! The values that a suite's own config reads. Python adds those that rest on no machine.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::features;
use crate::decide::tests::Run;
use crate::error::{Error, Result};
use crate::facts::needs::Model;
use crate::facts::tests::lit_attributes;
use crate::from_manifest::context::Context;
use crate::manifest::suites::Suite;

pub fn of_run(context: Context, suite: &Suite, run: &Run) -> Result<BTreeMap<String, Value>> {
    let Context { options, decisions, .. } = context;
    let targets = &decisions.tests.test_targets;
    let mut values = paths(context, run);
    values.extend(switches(context, run).map(|(name, is_on)| (name.to_owned(), is_on.into())));
    let compiler = features::of_compiler(context, run.model);
    values.insert("test_compiler_features".to_owned(), json!(compiler));
    values.insert("libomptarget_all_targets".to_owned(), targets.keys().cloned().collect());

    let mut known = BTreeSet::new();
    for (name, target) in targets {
        known.insert(name.as_str());
        known.extend(target.plugin.as_deref());
    }
    let device = &run.device;
    let scopes = device.plugin.iter().chain([&device.triple, &device.name]);
    let scopes: Vec<&str> = scopes.map(String::as_str).collect();
    for given in [&suite.attributes, &lit_attributes::chosen(options)?] {
        check_scopes(given, &known)?;
        values.extend(lit_attributes::applying(given, &scopes));
    }
    Ok(values)
}

fn paths(context: Context, run: &Run) -> BTreeMap<String, Value> {
    let Context { manifest, facts, decisions, build, .. } = context;
    let found = facts.tests.offloading.as_ref();
    let runtime = found.map(|found| &found.runtime);
    let folder = |file: Option<&Utf8PathBuf>| Some(file?.parent()?.to_owned());
    let tested = runtime.and_then(|runtime| match run.model {
        Model::OpenMp => runtime.libomptarget.as_ref(),
        Model::Host => runtime.libomp.as_ref(),
        Model::Native | Model::Sycl | Model::OpenCl => None,
    });
    let library_dir = folder(tested).unwrap_or_else(|| build.join("lib"));
    // In a cross build the compiler's own libraries are for the wrong CPU.
    let llvm = found.filter(|_| !facts.toolchain.target.cross).map(|it| it.clang.library_dir());
    let llvm = llvm.unwrap_or(library_dir.clone());
    // Configs look here for the one archive of old, or for the folder of each triple.
    let above_triples =
        runtime.and_then(|it| folder(folder(it.vendor_archives.values().next()).as_ref()));
    let device_runtimes =
        above_triples.or(runtime.and_then(|it| folder(it.device_archive.as_ref())));
    let paths = [
        ("test_fortran_compiler", facts.tests.fortran_for(run.model).cloned()),
        ("omp_header_directory", folder(runtime.and_then(|it| it.header.as_ref()))),
        ("omp_host_rtl_directory", folder(runtime.and_then(|it| it.libomp.as_ref()))),
        ("bin_llvm_tools_dir", folder(found.map(|found| &found.clang.binary))),
        ("llvm_library_intdir", device_runtimes.or(Some(library_dir.clone()))),
        ("llvm_library_dir", Some(llvm.clone())),
        ("llvm_lib_directory", Some(llvm)),
        ("library_dir", Some(library_dir)),
        ("cuda_path", decisions.cuda.as_ref().map(|cuda| cuda.clang_path.clone())),
        ("cuda_libdir", facts.gpu.toolkit.found().and_then(|it| it.library_dir.clone())),
        ("PROJECT_SOURCE_DIR", Some(manifest.folder.clone())),
        ("PROJECT_BINARY_DIR", Some(build.to_owned())),
    ];
    paths
        .into_iter()
        .map(|(name, path)| (name.to_owned(), json!(path.unwrap_or_default())))
        .collect()
}

/// What the installed runtime was built with.
fn switches(context: Context, run: &Run) -> impl Iterator<Item = (&'static str, bool)> {
    let (found, vendor) = (context.facts.tests.offloading.as_ref(), run.device.vendor);
    let is_among = |vendors: &[_]| vendor.is_some_and(|vendor| vendors.contains(&vendor));
    let all = match (run.model, found) {
        (Model::OpenMp, Some(found)) => vec![
            ("libomptarget_debug", found.runtime.abilities.debug),
            ("has_libomptarget_ompt", found.runtime.abilities.ompt && found.has_host_ompt),
            ("libomptarget_has_libc", is_among(&found.with_libc)),
            ("libomptarget_test_pgo", is_among(&found.with_profiling)),
        ],
        (Model::Host, Some(found)) => vec![("has_ompt", found.has_host_ompt)],
        _ => Vec::new(),
    };
    all.into_iter().filter(|(_, is_on)| *is_on)
}

/// Refuses a value that is meant for a target which the project does not have.
fn check_scopes(given: &BTreeMap<String, Value>, known: &BTreeSet<&str>) -> Result<()> {
    for key in given.keys() {
        if let Some((scope, _)) = key.split_once(':')
            && !known.contains(scope)
        {
            let message = format!(
                "the lit attribute `{key}` is for `{scope}`, which is no plugin or test target"
            );
            return Err(Error::new(message).suggest(scope, known.iter().copied()));
        }
    }
    Ok(())
}
