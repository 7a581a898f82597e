//! What a test may name in `REQUIRES`, `UNSUPPORTED` and `XFAIL`.

use std::collections::BTreeSet;

use offconf_probes::compiler::Family;
use offconf_probes::gpu::Arch;

use crate::decide::tests::Run;
use crate::facts::needs::Model;
use crate::from_manifest::context::Context;
use crate::languages::Language;
use crate::manifest::suites::Suite;
use crate::options::opt;

pub fn of_arch(arch: &Arch) -> Vec<String> {
    let mut features = vec![
        arch.processor().to_owned(),
        format!("wavefront-{}", arch.wavefront()),
        format!("lane-mask-{}", arch.lane_mask_bits()),
    ];
    features.extend(arch.has_unified_shared_memory().then(|| "unified_shared_memory".to_owned()));
    if matches!(arch.processor(), "gfx90a" | "gfx942" | "gfx950") {
        features.push("large_allocation_memory_pool".to_owned());
    }
    features
}

pub fn of_run(context: Context, suite: &Suite, run: &Run) -> BTreeSet<String> {
    let device = &run.device;
    let kind = device.ours.map_or(&[][..], |backend| backend.row().features);
    let names =
        [&device.name, &device.backend].into_iter().chain(&device.plugin).chain(&device.variant);
    let names = names.chain(&suite.settings.features).chain(&run.recipe.features).cloned();
    let mut features: BTreeSet<_> = names.chain(of_compiler(context, run.model)).collect();
    features.extend(kind.iter().chain(&["linux"]).map(ToString::to_string));
    features.extend((!context.facts.toolchain.emulator.is_empty()).then(|| "emulator".to_owned()));
    features
}

/// `clang`, `clang-19`, `clang-19.1` and `clang-19.1.7`.
pub fn of_compiler(context: Context, model: Model) -> Vec<String> {
    let Context { facts, options, .. } = context;
    let clang = facts.tests.offloading.as_ref().map(|found| ("clang", &found.clang.version));
    let build_compiler = facts
        .toolchain
        .compiler_if_any(Language::C)
        .map(|cc| (if cc.family == Family::Clang { "clang" } else { "gcc" }, &cc.version));
    let compiler = match model {
        Model::Sycl => None,
        Model::Native | Model::OpenCl if options.get(opt::TEST_CC).is_none() => build_compiler,
        Model::Host if clang.is_none() && options.get(opt::TEST_CC).is_none() => build_compiler,
        Model::OpenMp | Model::Host | Model::Native | Model::OpenCl => clang,
    };
    let Some((family, version)) = compiler else { return Vec::new() };
    let major = format!("{family}-{}", version.major());
    let minor = format!("{major}.{}", version.minor());
    let patch = format!("{minor}.{}", version.patch());
    vec![family.to_owned(), major, minor, patch]
}
