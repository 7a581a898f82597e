//! What enabling CUDA adds: the toolkit, nvcc's host compiler, and the architectures.

use super::languages::Language;
use super::machine::{Nvcc, Release};
use super::programs;
use super::state::{self, Describer};
use crate::{CacheType, Error, Interpreter, Result, Value, list, value};

const ARCHITECTURES: &str = "CMAKE_CUDA_ARCHITECTURES";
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
    ("CMAKE_@_DEVICE_LINK_MODE", "DRIVER"),
    ("CMAKE_@_DEVICE_LINK_OPTIONS_IPO", " -dlto"),
    ("CMAKE_@_HOST_COMPILER_ENV_VAR", "CUDAHOSTCXX"),
    ("CMAKE_@_HOST_IMPLICIT_LINK_FRAMEWORK_DIRECTORIES", ""),
    ("CMAKE_@_HOST_IMPLICIT_LINK_LIBRARIES", ""),
    ("CMAKE_@_LINKER_WRAPPER_FLAG_SEP", ","),
    ("CMAKE_@_RESPONSE_FILE_DEVICE_LINK_FLAG", "--options-file "),
    ("CMAKE_@_RESPONSE_FILE_FLAG", "--options-file "),
    ("CMAKE_@_RUNTIME_LIBRARY_DEFAULT", "STATIC"),
    ("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_NONE", ""),
    ("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_SHARED", "cudadevrt;cudart"),
    ("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_STATIC", "cudadevrt;cudart_static;rt;pthread;dl"),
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
    ("_CMAKE_@_WHOLE_FLAG", "-c"),
];

/// A release of the toolkit.
type Since = (u32, u32);
const STILL: Since = (u32::MAX, 0);

/// Each architecture, with the first release that has it and the first that no longer does.
#[rustfmt::skip]
const RELEASES: &[(u32, Since, Since)] = &[
    (30, (0, 0), (11, 0)), (35, (0, 0), (12, 0)), (37, (0, 0), (12, 0)), (50, (0, 0), (13, 0)),
    (52, (0, 0), (13, 0)), (53, (0, 0), (13, 0)), (60, (8, 0), (13, 0)), (61, (8, 0), (13, 0)),
    (62, (8, 0), (13, 0)), (70, (9, 0), (13, 0)), (72, (9, 0), (13, 0)), (75, (10, 0), STILL),
    (80, (11, 0), STILL), (86, (11, 1), STILL), (87, (11, 4), STILL), (88, (13, 0), STILL),
    (89, (11, 8), STILL), (90, (11, 8), STILL), (100, (12, 8), STILL), (101, (12, 8), (13, 0)),
    (103, (12, 9), STILL), (110, (13, 0), STILL), (120, (12, 8), STILL), (121, (12, 9), STILL),
];

/// Where the user has named no nvcc: that of a toolkit which they named, or else the one that
/// CMake would find, or else the best that our own search finds.
pub fn search_nvcc(cx: &mut Interpreter, language: &Language) -> Result<Option<Value>> {
    let (machine, processor) =
        (state::machine(cx)?, cx.value("CMAKE_SYSTEM_PROCESSOR").to_string());
    let mut toolkit = machine.cuda_toolkit(None, &processor)?;
    if !toolkit.as_ref().is_some_and(|toolkit| toolkit.is_named) {
        if let Some(nvcc) = programs::search_compiler(cx, language)? {
            return Ok(Some(nvcc));
        }
        let root = cx.value("CUDAToolkit_ROOT");
        if !value::is_off(&root) {
            toolkit = machine.cuda_toolkit(Some(&root.text()), &processor)?;
        }
    }
    let Some((nvcc, origin)) = toolkit.and_then(|toolkit| Some((toolkit.nvcc?, toolkit.origin)))
    else {
        return Ok(None);
    };
    note(cx, format!("nvcc is {nvcc}, found through {origin}"));
    Ok(Some(nvcc.into()))
}

/// Settles nvcc's host compiler and the architectures.
pub fn locate(to: &mut Describer) -> Result<()> {
    const HOST: &str = "CMAKE_CUDA_HOST_COMPILER";
    let from_environment = to.cx.env("CUDAHOSTCXX").filter(|name| !name.is_empty());
    let named = from_environment.clone().unwrap_or_else(|| to.value(HOST));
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
    to.set(HOST, host);
    choose_architectures(to.cx)
}

/// Adds a line to the summary, once.
pub fn note(cx: &mut Interpreter, line: String) {
    if !cx.notes.contains(&line) {
        cx.notes.push(line);
    }
}

fn choose_architectures(cx: &mut Interpreter) -> Result<()> {
    let from_environment = cx.env("CUDAARCHS").filter(|list| !list.is_empty());
    if let Some(list) = from_environment {
        cx.define_cache(ARCHITECTURES, list, CacheType::String, "CUDA architectures", false);
    }
    if cx.get(ARCHITECTURES).is_some() {
        return Ok(());
    }
    let wanted = list::join(state::machine(cx)?.wanted_cuda_architectures()?);
    if !wanted.is_empty() {
        note(cx, format!("{ARCHITECTURES} is {wanted}, from -Darch or the run nodes"));
        cx.set_cache(ARCHITECTURES, wanted, CacheType::String, "CUDA architectures");
        state::mark_probed(cx, ARCHITECTURES);
    }
    Ok(())
}

/// What nvcc gets before the project's flags when it is identified.
pub fn options(to: &mut Describer) -> Result<Vec<String>> {
    let mut options = vec![FORWARD.to_owned()];
    let host = to.value("CMAKE_CUDA_HOST_COMPILER");
    options.extend((!host.is_empty()).then(|| format!("-ccbin={host}")));
    options.extend(unsearched_libraries(to).map(|folder| format!("-L{folder}")));
    let architectures = to.value(ARCHITECTURES);
    if to.cx.get(ARCHITECTURES).is_some() && architectures.is_empty() {
        let error = Error::new(format!("{ARCHITECTURES} is set, but empty"));
        return Err(error.help("list architectures such as `80;90`, or leave it unset"));
    }
    let is_word = ["all", "all-major", "native"].iter().any(|word| architectures == *word);
    if is_word || value::is_off(&architectures) {
        return Ok(options);
    }
    // nvcc refuses an architecture that it lacks before it compiles, and code for none is quick.
    for item in list::values(&architectures) {
        let item = item.text();
        let name = item.strip_suffix("-real").or(item.strip_suffix("-virtual")).unwrap_or(&item);
        if name.trim_end_matches(['a', 'f']).parse::<u32>().is_err() {
            let error =
                Error::new(format!("{ARCHITECTURES} holds `{item}`, which is not an architecture"));
            return Err(error.help(
                "list numbers such as `80;90a-real`, or give `all`, `all-major` or `native`",
            ));
        }
        options.push(format!("--generate-code=arch=compute_{name},code=compute_{name}"));
    }
    Ok(options)
}

/// The folder of the runtime, if nvcc does not look there: in NVIDIA's wheels it is `lib`, and
/// their nvcc searches a `lib64` that does not exist.
fn unsearched_libraries(to: &Describer) -> Option<Value> {
    let nvcc = to.value("CMAKE_CUDA_COMPILER").path().canonicalize().ok()?;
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
        let shared = format!("cudadevrt;{folder}/libcudart.so.{}", release.version[0]);
        to.set("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_SHARED", shared);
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

pub fn describe(to: &mut Describer, release: &Release, nvcc: &Nvcc) -> Result<()> {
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
    to.set("CMAKE_@_DEVICE_LINKER", format!("{root}/bin/nvlink"));
    to.set("CMAKE_@_FATBINARY", format!("{root}/bin/fatbinary"));

    let has = |&&(_, since, until): &&(u32, Since, Since)| {
        release.is_at_least(since.0, since.1) && !release.is_at_least(until.0, until.1)
    };
    let all: Vec<u32> = RELEASES.iter().filter(has).map(|(number, ..)| *number).collect();
    let starts_generation =
        |number: &u32| number.is_multiple_of(10) || *number == all[0] || *number == 35;
    let major: Vec<u32> = all.iter().copied().filter(starts_generation).collect();
    to.set("CMAKE_@_ARCHITECTURES_ALL", real_but_last(&all));
    to.set("CMAKE_@_ARCHITECTURES_ALL_MAJOR", real_but_last(&major));
    let machine = state::machine(to.cx)?;
    let native = machine.native_cuda_architectures()?;
    // The generator then spells `native` out, where nvcc would look at this machine.
    to.set(
        "_CMAKE_@_NATIVE_IS_GIVEN",
        !native.is_empty() && !machine.wanted_cuda_architectures()?.is_empty(),
    );
    let native = match native.is_empty() {
        // Projects look for these words.
        true => "No CUDA devices found.-real".into(),
        false => list::join(native.iter().map(|number| format!("{number}-real"))),
    };
    to.set("CMAKE_@_ARCHITECTURES_NATIVE", native);

    if to.cx.get(ARCHITECTURES).is_none()
        && let Some(default) = nvcc.architecture.as_deref().filter(|_| to.cx.is_new(104))
    {
        to.cx.set_cache(ARCHITECTURES, default, CacheType::String, "CUDA architectures");
        state::mark_probed(to.cx, ARCHITECTURES);
    }
    Ok(())
}

/// Only the newest architecture keeps its PTX.
fn real_but_last(numbers: &[u32]) -> Value {
    let spelled = |number| {
        if Some(number) == numbers.last() { format!("{number}") } else { format!("{number}-real") }
    };
    list::join(numbers.iter().map(spelled))
}
