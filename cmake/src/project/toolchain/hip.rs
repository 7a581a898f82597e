//! What enabling HIP adds: ROCm, its package of the runtime, and the architectures.

use super::languages::Language;
use super::machine::{Gpus, Identity, Rocm};
use super::state::{self, Describer, call};
use super::{gpus, programs};
use crate::{CacheType, Error, Interpreter, Result, Value, list, value};

const ARCHITECTURES: &str = "CMAKE_HIP_ARCHITECTURES";
const PACKAGE: &str = "cmake/hip-lang";

#[rustfmt::skip]
const OF_HIP: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OPTIONS_VISIBILITY_INLINES_HIDDEN", "-fvisibility-inlines-hidden"),
    ("CMAKE_@_RUNTIME_LIBRARY_DEFAULT", "SHARED"),
    ("CMAKE_SHARED_LIBRARY_LINK_@_FLAGS", ""),
    ("_CMAKE_COMPILE_AS_@_FLAG", "-x hip"),
    ("_CMAKE_@_RDC_FLAG", "-fgpu-rdc"),
];

const COMPILE: &str =
    "<CMAKE_HIP_COMPILER>  <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -x hip -c <SOURCE>";

fn find_rocm(cx: &Interpreter, root: Option<&str>) -> Result<Option<Rocm>> {
    let given = Some(cx.value("CMAKE_HIP_COMPILER_ROCM_ROOT").to_string());
    let named = given.as_deref().filter(|root| !root.is_empty()).or(root);
    state::machine(cx)?.rocm(named, &cx.value("CMAKE_SYSTEM_PROCESSOR").text())
}

/// ROCm's own clang comes first.
pub fn search_clang(cx: &mut Interpreter, language: &Language) -> Result<Option<Value>> {
    match find_rocm(cx, None)?.and_then(|rocm| rocm.compilers.into_iter().next()) {
        Some(clang) => Ok(Some(clang.into())),
        None => programs::search_compiler(cx, language),
    }
}

/// Settles all that the compiler must be told before it is identified.
pub fn locate(to: &mut Describer) -> Result<()> {
    let compiler = to.value("CMAKE_@_COMPILER");
    let mut platform = to.value("CMAKE_@_PLATFORM");
    if platform.is_empty() {
        let usual = if compiler.ends_with(b"nvcc") { "nvidia" } else { "amd" };
        platform = to.cx.env("HIP_PLATFORM").filter(|it| !it.is_empty()).unwrap_or(usual.into());
        to.cx.set_cache("CMAKE_HIP_PLATFORM", &platform, CacheType::String, "HIP platform");
    }
    to.keep("CMAKE_@_PLATFORM");
    if platform != "amd" {
        let error = Error::new(format!("offconf cannot build HIP for the platform `{platform}`"));
        return Err(error.help("it builds for `amd`: check CMAKE_HIP_PLATFORM and HIP_PLATFORM"));
    }
    if compiler.ends_with(b"/hipcc") {
        let error = Error::new(format!("the HIP compiler must be clang itself, not {compiler}"));
        return Err(error.help("name ROCm's clang++, or leave CMAKE_HIP_COMPILER and HIPCXX unset"));
    }
    gpus::choose(to, Gpus::Amd)?;
    let native = list::join(gpus::native(to, Gpus::Amd)?);
    if !native.is_empty() {
        gpus::default_to(to, &native);
    }
    to.set("CMAKE_@_ARCHITECTURES_NATIVE", native);
    Ok(())
}

/// What clang gets before the project's flags when it is identified.
pub fn options(to: &Describer) -> Vec<String> {
    let mut listed = to.value(ARCHITECTURES);
    if listed == "native" && to.cx.is_on("_CMAKE_HIP_NATIVE_IS_GIVEN") {
        listed = to.value("CMAKE_@_ARCHITECTURES_NATIVE");
    }
    if value::is_off(&listed) {
        return Vec::new();
    }
    list::values(&listed).map(|name| format!("--offload-arch={name}")).collect()
}

pub fn describe_rules(to: &mut Describer) {
    to.set_all(OF_HIP);
    to.default("CMAKE_@_COMPILE_OBJECT", COMPILE);
}

/// Loads ROCm's package, whose target every target with HIP sources uses unasked.
pub fn describe(to: &mut Describer, found: &Identity) -> Result<()> {
    if let Some(default) = &found.gpu {
        gpus::default_to(to, default.as_str());
    }
    let rocm = match find_rocm(to.cx, found.rocm_root.as_deref())? {
        Some(rocm) => Some(rocm),
        None => find_rocm(to.cx, None)?,
    };
    let has_package = |rocm: &Rocm| {
        let file = format!("{}/{PACKAGE}/hip-lang-config.cmake", rocm.library_dir);
        to.cx.consult(&file);
        std::path::Path::new(&file).is_file()
    };
    let Some(Rocm { root, library_dir, .. }) = rocm.filter(has_package) else {
        let error = Error::new(format!("no ROCm with the package {PACKAGE} was found"));
        return Err(error.help("install HIP's development files, or give -Drocm-root=DIR"));
    };
    to.set("CMAKE_@_COMPILER_ROCM_ROOT", root.as_str());
    to.set("CMAKE_@_COMPILER_ROCM_LIB", library_dir.as_str());
    to.cx.set("hip-lang_DIR", format!("{library_dir}/{PACKAGE}"));
    // The packages that it needs in turn lie in the same install.
    let prefixes = to.cx.get_normal("CMAKE_PREFIX_PATH").cloned();
    let mut widened = list::split(&to.value("CMAKE_PREFIX_PATH"));
    widened.push(root.as_str().into());
    to.cx.set("CMAKE_PREFIX_PATH", list::join(widened));
    call(to.cx, "find_package", ["hip-lang", "CONFIG", "QUIET", "REQUIRED", "NO_DEFAULT_PATH"])?;
    let name = to.cx.symbol("CMAKE_PREFIX_PATH");
    to.cx.bind(name, prefixes);
    let runtime = to.value("_CMAKE_@_DEVICE_RUNTIME_TARGET");
    to.set("CMAKE_@_RUNTIME_LIBRARIES_SHARED", &runtime);
    to.set("CMAKE_@_RUNTIME_LIBRARIES_STATIC", runtime);
    Ok(())
}
