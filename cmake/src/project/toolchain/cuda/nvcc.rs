//! CUDA through nvcc, which knows its toolkit and starts a host compiler.

use crate::project::toolchain::machine::{Nvcc, Release};
use crate::project::toolchain::programs;
use crate::project::toolchain::state::{Describer, note};
use crate::{CacheType, Error, Result, Value, list};

const FORWARD: &str = "-forward-unknown-to-host-compiler";

const OF_NVCC: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILER_HAS_DEVICE_LINK_PHASE", "True"),
    ("CMAKE_@_COMPILE_OPTIONS_PIC", "-Xcompiler=-fPIC"),
    ("CMAKE_@_COMPILE_OPTIONS_PIE", "-Xcompiler=-fPIE"),
    ("CMAKE_@_COMPILE_OPTIONS_VISIBILITY", "-Xcompiler=-fvisibility="),
    ("CMAKE_@_COMPILE_OPTIONS_WARNING_AS_ERROR", "-Werror;all-warnings"),
    ("CMAKE_@_DEPFILE_FORMAT", "gcc"),
    ("CMAKE_@_DEVICE_COMPILER_WRAPPER_FLAG", "-Xcompiler="),
    ("CMAKE_@_DEVICE_COMPILER_WRAPPER_FLAG_SEP", ","),
    ("CMAKE_@_DEVICE_LINKER_WRAPPER_FLAG", "-Xlinker="),
    ("CMAKE_@_DEVICE_LINKER_WRAPPER_FLAG_SEP", ","),
    ("CMAKE_@_DEVICE_LINK_OPTIONS_IPO", " -dlto"),
    ("CMAKE_@_LINKER_WRAPPER_FLAG_SEP", ","),
    ("CMAKE_@_RESPONSE_FILE_DEVICE_LINK_FLAG", "--options-file "),
    ("CMAKE_@_RESPONSE_FILE_FLAG", "--options-file "),
    ("CMAKE_@_USE_RESPONSE_FILE_FOR_INCLUDES", "1"),
    ("CMAKE_@_USE_RESPONSE_FILE_FOR_LIBRARIES", "1"),
    ("CMAKE_@_USE_RESPONSE_FILE_FOR_OBJECTS", "1"),
    ("CMAKE_@_VERBOSE_COMPILE_FLAG", "-Xcompiler=-v"),
    ("_CMAKE_COMPILE_AS_@_FLAG", "-x cu"),
    ("_CMAKE_@_CUBIN_FLAG", "-cubin"),
    ("_CMAKE_@_EXTRA_DEVICE_LINK_FLAGS", "-Wno-deprecated-gpu-targets"),
    ("_CMAKE_@_FATBIN_FLAG", "-fatbin"),
    ("_CMAKE_@_OPTIX_FLAG", "-optix-ir"),
    ("_CMAKE_@_PTX_FLAG", "-ptx"),
    ("_CMAKE_@_RDC_FLAG", "-rdc=true"),
];

/// Settles the host compiler.
pub fn locate(to: &mut Describer) -> Result<()> {
    const HOST: &str = "CMAKE_CUDA_HOST_COMPILER";
    let from_environment = to.cx.env("CUDAHOSTCXX").filter(|name| !name.is_empty());
    // A project may enable CUDA earlier on its second run, before it names this compiler.
    const KEPT: &str = "_CMAKE_CUDA_HOST_COMPILER_KEPT";
    let given = from_environment.as_ref().or(to.cx.get(HOST)).or(to.cx.get(KEPT));
    let named = given.cloned().unwrap_or_default();
    let mut host = named.clone();
    if !named.is_empty() && !named.path().is_dir() {
        host = programs::program_path(to.cx, &named)?.ok_or_else(|| {
            Error::new(format!("nvcc's host compiler `{named}` is not a program"))
                .help(format!("check CUDAHOSTCXX and {HOST}"))
        })?;
    }
    if from_environment.is_some() {
        to.cx.set_cache(HOST, &host, CacheType::FilePath, "The host compiler of nvcc");
    }
    if !host.is_empty() && to.cx.cache_entry(HOST).is_none() {
        to.cx.set_cache(KEPT, &host, CacheType::Internal, "The host compiler of the last run");
    }
    to.set(HOST, host);
    Ok(())
}

pub fn options(to: &Describer, architectures: &[String]) -> Vec<String> {
    let mut options = vec![FORWARD.to_owned()];
    let host = to.value("CMAKE_CUDA_HOST_COMPILER");
    options.extend((!host.is_empty()).then(|| format!("-ccbin={host}")));
    options.extend(unsearched_libraries(to).map(|folder| format!("-L{folder}")));
    // The front end is slow, so it runs once, and ptxas proves each architecture from its output.
    let numbers = architectures.iter().filter_map(|name| name.parse::<u32>().ok());
    let oldest = numbers.clone().min();
    let codes = numbers.map(|number| format!("sm_{number}")).collect::<Vec<_>>().join(",");
    options.extend(oldest.map(|it| format!("--generate-code=arch=compute_{it},code=[{codes}]")));
    for name in architectures.iter().filter(|name| name.parse::<u32>().is_err()) {
        options.push(format!("--generate-code=arch=compute_{name},code=sm_{name}"));
    }
    options
}

/// The folder of the runtime, if nvcc does not look there: in NVIDIA's wheels it is `lib`, and
/// their nvcc searches a `lib64` that does not exist.
fn unsearched_libraries(to: &Describer) -> Option<Value> {
    let nvcc = to.compiler().into_iter().find(|word| word.ends_with("/nvcc"))?;
    let nvcc = std::fs::canonicalize(nvcc).ok()?;
    let root = nvcc.parent()?.parent()?;
    let is_wheel = root.join("lib/libcudart_static.a").is_file()
        && !["lib64", "targets"].iter().any(|name| root.join(name).exists());
    is_wheel.then(|| root.join("lib").into())
}

fn link_dirs(to: &Describer, nvcc: &Nvcc) -> Vec<String> {
    unsearched_libraries(to)
        .map_or_else(|| nvcc.link_dirs.clone(), |folder| vec![folder.to_string()])
}

pub fn describe_rules(to: &mut Describer, release: &Release, nvcc: &Nvcc) {
    to.set_all(OF_NVCC);
    let mut for_device_link = String::new();
    if let Some(folder) = unsearched_libraries(to) {
        note(to.cx, format!("CUDA's runtime is linked from {folder}, where nvcc does not look"));
        for_device_link = format!(" -L\"{folder}\"");
        super::link_numbered_runtime(to, &folder.text(), &release.version[0].to_string());
    }
    let host = to.value("CMAKE_CUDA_HOST_COMPILER");
    let mut extra = FORWARD.to_owned();
    if !host.is_empty() {
        extra += " -ccbin=<CMAKE_CUDA_HOST_COMPILER>";
    }
    if !release.is_at_least(11, 2) {
        to.set("_CMAKE_@_IPO_MAY_BE_SUPPORTED_BY_COMPILER", "NO");
    }
    let folders: String =
        link_dirs(to, nvcc).iter().map(|folder| format!(" -L\"{folder}\"")).collect();
    let shared = format!(
        "<CMAKE_CUDA_HOST_LINK_LAUNCHER> <CMAKE_SHARED_LIBRARY_CUDA_FLAGS> <LINK_FLAGS> \
         <SONAME_FLAG><TARGET_SONAME> -o <TARGET> <OBJECTS> <LINK_LIBRARIES>{folders}"
    );
    let program = format!(
        "<CMAKE_CUDA_HOST_LINK_LAUNCHER> <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>{folders}"
    );
    let compile = format!(
        "<CMAKE_CUDA_COMPILER> {extra} <DEFINES> <INCLUDES> <FLAGS> -x cu <CUDA_COMPILE_MODE> \
         <SOURCE> -o <OBJECT>"
    );
    let device_link = format!(
        "<CMAKE_CUDA_COMPILER> {extra} <LANGUAGE_COMPILE_FLAGS> <LINK_FLAGS> -Xcompiler=-fPIC \
         -Wno-deprecated-gpu-targets -shared -dlink <OBJECTS> -o <TARGET> \
         <LINK_LIBRARIES>{for_device_link}"
    );
    to.default("CMAKE_@_CREATE_SHARED_LIBRARY", shared.as_str());
    to.default("CMAKE_@_CREATE_SHARED_MODULE", shared);
    to.default("CMAKE_@_LINK_EXECUTABLE", program);
    to.default("CMAKE_@_COMPILE_OBJECT", compile);
    to.default("CMAKE_@_DEVICE_LINK_EXECUTABLE", device_link.as_str());
    to.default("CMAKE_@_DEVICE_LINK_LIBRARY", device_link);
    to.set("_CMAKE_@_EXTRA_FLAGS", extra);
}

pub fn describe(to: &mut Describer, release: &Release, nvcc: &Nvcc) {
    let Nvcc { host, root, .. } = nvcc;
    to.set("CMAKE_@_HOST_COMPILER_ID", host.vendor.id());
    to.set("CMAKE_@_HOST_COMPILER_VERSION", host.version_text());
    to.set("CMAKE_@_SIMULATE_ID", host.vendor.id());
    to.set("CMAKE_@_SIMULATE_VERSION", format!("{}.{}", host.version[0], host.version[1]));
    to.default("CMAKE_@_HOST_LINK_LAUNCHER", nvcc.host_linker.as_str());
    to.set("CMAKE_@_HOST_IMPLICIT_LINK_DIRECTORIES", list::join(link_dirs(to, nvcc)));
    to.set("CMAKE_@_TOOLKIT_INCLUDE_DIRECTORIES", list::join(&nvcc.include_dirs));
    to.set("CMAKE_@_COMPILER_TOOLKIT_VERSION", release.version_text());
    for key in ["TOOLKIT_ROOT", "TOOLKIT_LIBRARY_ROOT", "LIBRARY_ROOT"] {
        to.set(&format!("CMAKE_@_COMPILER_{key}"), root.as_str());
    }
    to.set("_CMAKE_@_TOOLKIT", nvcc.program.as_str());
}
