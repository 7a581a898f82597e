//! The command line that builds an OpenMP program for a test target.

use camino::{Utf8Path, Utf8PathBuf};

use super::gpu::Gpu;
use super::recipe::{self, Attempt, Recipe};
use super::variants::Variant;
use crate::backends::Backend;
use crate::decide::Decisions;
use crate::facts::Facts;
use crate::facts::tests::Offloading;
use crate::options::{Options, opt};

/// The first release with a plugin for Level Zero.
const FIRST_WITH_SPIRV: u64 = 22;

/// One way to build for one back end.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub backend: Backend,
    pub variant: Variant<'a>,
    /// A device library of the project's that takes the place of the device runtime.
    pub own_runtime: Option<OwnRuntime<'a>>,
}

#[derive(Clone, Copy)]
pub struct OwnRuntime<'a> {
    pub library: &'a str,
    /// Where links to it may be made, four levels below the build directory.
    pub folder: &'a str,
}

/// The offload triple of a back end, as the runtime under test spells it.
pub fn triple(facts: &Facts, backend: Backend) -> String {
    match (backend.vendor, &facts.tests.offloading) {
        (Some(vendor), Some(found)) => found.runtime.triple(vendor).to_owned(),
        _ => (backend.triple)(facts.toolchain.target.triple.cpu()),
    }
}

pub fn offloading<'a>(facts: &'a Facts, options: &Options) -> Result<&'a Offloading, String> {
    facts.tests.offloading.as_ref().ok_or_else(|| match options.get(opt::TEST_CC) {
        Some(name) => format!("-Dtest-cc={name} is not a clang"),
        None => "no clang was found; set -Dclang".to_owned(),
    })
}

/// For programs with target regions.
pub fn recipe(
    facts: &Facts,
    found: &Offloading,
    decisions: &Decisions,
    request: Request,
) -> Attempt {
    let Request { backend, variant, .. } = request;
    let flags = variant.flags(found, backend)?;
    let (release, runtime) = (found.clang.version.major(), &found.runtime);
    if let missing @ [_, ..] = &runtime.missing()[..] {
        let elsewhere = if runtime.libomptarget.is_none() { ", or set -Druntime-dir" } else { "" };
        let missing = missing.join(", ");
        return Err(format!("clang {release} has no {missing}; install that{elsewhere}"));
    }

    let triple = &triple(facts, backend);
    let mut recipe = with_libraries(facts, found, &[&runtime.libomptarget, &runtime.libomp]);
    recipe.target_flags.push(format!("-fopenmp-targets={triple}"));
    if let Variant::Own(own) = variant {
        recipe.environment = own.environment.clone();
        recipe.features = own.features.clone();
    }
    if let Some(vendor) = backend.vendor {
        let gpu = Gpu { facts, decisions, found, triple, variant, vendor, release };
        gpu.add(request.own_runtime, &mut recipe)?;
    } else if backend.platform.is_some() {
        add_spirv(found, &mut recipe)?;
    } else if let Some(plugin) = found.missing_lto_plugin.as_ref().filter(|_| variant.is_lto()) {
        return Err(format!("the linker needs {plugin} for LTO; install it"));
    }
    recipe.flags.extend_from_slice(&flags);
    recipe.variant_flags = flags;
    Ok(recipe)
}

/// For programs that only run threads on the host. Any compiler will do.
pub fn for_threads(facts: &Facts, options: &Options) -> Attempt {
    let Some(found) = &facts.tests.offloading else { return recipe::for_host(facts, options) };
    if found.runtime.libomp.is_none() || found.runtime.header.is_none() {
        let release = found.clang.version.major();
        return Err(format!(
            "clang {release} has no libomp or no omp.h; install them, or set -Dtest-cc"
        ));
    }
    Ok(with_libraries(facts, found, &[&found.runtime.libomp]))
}

/// Why there is no use in looking at Level Zero with this runtime, if there is none.
pub fn lack_of_spirv(found: &Offloading) -> Option<String> {
    let release = found.clang.version.major();
    if release < FIRST_WITH_SPIRV {
        Some(format!("OpenMP on Level Zero needs LLVM {FIRST_WITH_SPIRV}, and clang is {release}"))
    } else if found.runtime.abilities.lacks_level_zero {
        Some("this libomptarget was built without its Level Zero plugin; set -Druntime-dir".into())
    } else {
        None
    }
}

fn add_spirv(found: &Offloading, recipe: &mut Recipe) -> Result<(), String> {
    if let Some(lack) = lack_of_spirv(found) {
        return Err(lack);
    } else if !found.has_spirv_link {
        return Err("clang needs spirv-link on PATH; install SPIRV-Tools".to_owned());
    }
    // LLVM 22 itself has none, and no target region links without one.
    let name = "libomptarget-spirv.bc";
    let bitcode = folder(found.runtime.device_bitcode.get(name));
    let bitcode =
        bitcode.ok_or(format!("the device runtime {name} is missing; set -Druntime-dir"))?;
    recipe.flags.push(format!("--libomptarget-spirv-bc-path={bitcode}"));
    recipe.bitcode_dir = Some(bitcode);
    Ok(())
}

fn with_libraries(facts: &Facts, found: &Offloading, files: &[&Option<Utf8PathBuf>]) -> Recipe {
    let toolchain = &facts.toolchain;
    let mut recipe = Recipe {
        cc: vec![found.clang.path.to_string()],
        cxx: found.cxx.iter().map(ToString::to_string).collect(),
        flags: toolchain.clang_flags.clone(),
        library_dirs: files.iter().filter_map(|file| folder(file.as_ref())).collect(),
        ..Recipe::default()
    };
    recipe.library_dirs.dedup();
    let own_headers = found.clang.resource_dir.join("include");
    let headers = folder(found.runtime.header.as_ref()).filter(|it| *it != own_headers);
    recipe.flags.extend(headers.map(|headers| format!("-I{headers}")));
    recipe.link_flags.extend(recipe.library_dirs.iter().map(|folder| format!("-L{folder}")));
    if toolchain.target.cross {
        // GNU ld would look for the runtime's own libraries, and `--sysroot` breaks the device link.
        let flag = if found.has_lld { "-fuse-ld=lld" } else { "-Wl,--allow-shlib-undefined" };
        recipe.link_flags.push(flag.to_owned());
    }
    recipe
}

pub fn folder(file: Option<&Utf8PathBuf>) -> Option<Utf8PathBuf> {
    file?.parent().map(Utf8Path::to_owned)
}
