//! `FindCUDAToolkit`, on our own search for a toolkit.

use super::check::{self, set_property};
use crate::commands::system::keywords::{Grammar, usage};
use crate::project::toolchain::machine::CudaToolkit;
use crate::project::toolchain::{self, call};
use crate::{Arg, CacheType, Interpreter, Result, Value, disk, list, paths};

/// Each target, its file if that is called otherwise, and the targets that it needs.
#[rustfmt::skip]
const LIBRARIES: &[(&str, &str, &str)] = &[
    ("cuda_driver", "cuda", "cudart_static_deps"),
    ("cudart", "", "cudart_static_deps"),
    ("cudart_static", "", "cudart_static_deps"),
    ("nvJitLink", "", ""),
    ("nvJitLink_static", "", "cudart_static_deps"),
    ("nvfatbin", "", "cudart_static_deps"),
    ("nvfatbin_static", "", "cudart_static_deps"),
    ("culibos", "", ""),
    ("cublasLt", "", ""),
    ("cublasLt_static", "", "cudart_static_deps culibos"),
    ("cufft", "", ""),
    ("cufft_static", "", "cudart_static_deps culibos"),
    ("nvjpeg", "", ""),
    ("nvjpeg_static", "", "cudart_static_deps culibos"),
    ("curand", "", ""),
    ("curand_static", "", "culibos"),
    ("nppc", "", ""),
    ("nppc_static", "", "culibos"),
    ("cusparse", "", "nvJitLink"),
    ("cusparse_static", "", "nvJitLink_static culibos"),
    ("cublas", "", "cublasLt culibos"),
    ("cublas_static", "", "cublasLt_static culibos"),
    ("cuFile", "cufile", "culibos"),
    ("cuFile_static", "cufile_static", "culibos"),
    ("cuFile_rdma", "cufile_rdma", "cuFile culibos"),
    ("cuFile_rdma_static", "cufile_rdma_static", "cuFile_static culibos"),
    ("cudla", "", ""),
    ("cufilt", "", ""),
    ("cufftw", "", "cufft"),
    ("cufftw_static", "", "cufft_static"),
    ("cufft_static_nocallback", "", "culibos"),
    ("cusolver_metis_static", "metis_static", ""),
    ("cusolver_lapack_static", "lapack_static", ""),
    ("cusolver", "", "cublas cusparse cublasLt"),
    ("cusolver_static", "", "cublas_static cusparse_static culibos cusolver_metis_static cublasLt_static cusolver_lapack_static"),
    ("nvgraph", "", "curand cusolver"),
    ("nvgraph_static", "", "curand_static cusolver_static"),
    ("nvptxcompiler_static", "", "cudart_static_deps"),
    ("nvrtc_builtins", "nvrtc-builtins", ""),
    ("nvrtc", "", ""),
    ("nvrtc_builtins_static", "nvrtc-builtins_static", ""),
    ("nvrtc_static", "", "nvrtc_builtins_static nvptxcompiler_static"),
    ("nvml", "nvidia-ml", ""),
    ("nvml_static", "libnvidia-ml.a", ""),
    ("nvToolsExt", "", ""),
    ("OpenCL", "", ""),
];

/// Each also has a static twin, and needs `nppc`.
const NPP: [&str; 11] = [
    "nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppitc", "npps",
    "nppicom", "nppisu",
];

/// These lie under `extras/CUPTI` in most toolkits.
const PROFILING: [&str; 6] = [
    "cupti",
    "cupti_static",
    "nvperf_host",
    "nvperf_host_static",
    "nvperf_target",
    "pcsamplingutil",
];

/// Where the parts of the toolkit are.
#[derive(Clone, Default)]
struct Folders {
    includes: Vec<Value>,
    libraries: Vec<Value>,
    stubs: Vec<Value>,
}

pub fn find(cx: &mut Interpreter) -> Result<()> {
    call(cx, "include", ["FindPackageHandleStandardArgs"])?;
    let toolkit = toolchain::find_cuda_toolkit(cx)?;
    let folders = toolkit.as_ref().map(|toolkit| describe(cx, toolkit));
    if let Some(folders) = &folders
        && let Some(runtime) = library(cx, "CUDA_CUDART", &["cudart"], folders)?
    {
        cx.set("CUDAToolkit_LIBRARY_DIR", paths::folder(&runtime));
    }
    let required = ["CUDAToolkit_INCLUDE_DIRS", "CUDA_CUDART", "CUDAToolkit_BIN_DIR"];
    let start = ["CUDAToolkit", "VERSION_VAR", "CUDAToolkit_VERSION", "REQUIRED_VARS"];
    call(cx, "find_package_handle_standard_args", start.into_iter().chain(required))?;
    match folders {
        Some(folders) if cx.is_on("CUDAToolkit_FOUND") => add_targets(cx, folders),
        _ => Ok(()),
    }
}

fn describe(cx: &mut Interpreter, toolkit: &CudaToolkit) -> Folders {
    let owned = |path: &String| Value::from(path.as_str());
    let root = owned(&toolkit.root);
    let is_enabled = cx.is_on("CMAKE_CUDA_COMPILER_LOADED");
    let version = toolkit.version.clone().unwrap_or_default();
    let parts: Vec<&str> = version.split('.').chain(["0", "0"]).collect();
    for (key, part) in ["MAJOR", "MINOR", "PATCH"].iter().zip(&parts) {
        cx.set(format!("CUDAToolkit_VERSION_{key}"), *part);
    }
    cx.set("CUDAToolkit_VERSION", version.as_str());

    let mut includes = list::split(&cx.value("CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES"));
    let include_dir = toolkit.include_dir.as_ref().map(owned);
    if includes.is_empty() {
        includes.extend(include_dir.clone());
    }
    // nvcc names `cccl` also where that wheel is not installed.
    includes.retain(|folder| folder.path().is_dir());
    for folder in toolkit.more_include_dirs.iter().map(owned) {
        if !includes.iter().any(|known| disk::is_same_file(known.path(), folder.path())) {
            includes.push(folder);
        }
    }
    let libraries = toolkit.library_dir.iter().chain(&toolkit.more_library_dirs);
    let libraries: Vec<Value> = libraries.map(owned).collect();
    cx.set("CUDAToolkit_LIBRARY_SEARCH_DIRS", list::join(&libraries));
    cx.set("CUDAToolkit_INCLUDE_DIRS", list::join(&includes));
    let target_dir = include_dir.as_ref().map_or(root.clone(), paths::folder);
    let beside_headers = paths::absolute(b"bin/nvcc", &target_dir);
    let nvcc = toolkit.nvcc.as_ref().map(owned);
    let tools = match &nvcc {
        _ if beside_headers.path().exists() => paths::folder(&beside_headers),
        Some(nvcc) => paths::folder(nvcc),
        None => paths::absolute(b"bin", &root),
    };
    cx.set("CUDAToolkit_TARGET_DIR", target_dir);
    cx.set("CUDAToolkit_LIBRARY_ROOT", root);
    let nvcc = nvcc.map(|nvcc| if is_enabled { paths::absolute(b"nvcc", &tools) } else { nvcc });
    let nvcc = nvcc.unwrap_or_else(|| "CUDAToolkit_NVCC_EXECUTABLE-NOTFOUND".into());
    for (name, path) in [("CUDAToolkit_BIN_DIR", tools), ("CUDAToolkit_NVCC_EXECUTABLE", nvcc)] {
        if cx.get(name).is_none() {
            cx.set_cache(name, path, CacheType::FilePath, "A part of the CUDA toolkit");
            toolchain::mark_probed(cx, name);
            toolchain::mark_advanced(cx, name);
        }
    }
    let mut stubs: Vec<Value> = toolkit.stub_dirs.iter().map(owned).collect();
    stubs.extend(libraries.iter().map(|folder| paths::absolute(b"stubs", folder)));
    Folders { includes, libraries, stubs }
}

/// A real library comes before a stub. NVIDIA's wheels have only numbered names.
fn library(
    cx: &mut Interpreter,
    variable: &str,
    names: &[&str],
    folders: &Folders,
) -> Result<Option<Value>> {
    let hints = |folders: &[Value]| [&["HINTS".into()], folders].concat();
    if let Some(path) =
        check::search(cx, "find_library", variable, names, &hints(&folders.libraries))?
    {
        return Ok(Some(path));
    }
    let files =
        folders.libraries.iter().flat_map(|folder| folder.path().read_dir()).flatten().flatten();
    let files = files.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_numbered =
        |file: &String| names.iter().any(|name| file.starts_with(&format!("lib{name}.so.")));
    let numbered = files.filter(is_numbered).min();
    let mut options = hints(&[&folders.libraries[..], &folders.stubs].concat());
    options.push("NO_DEFAULT_PATH".into());
    let names: Vec<&str> = numbered.as_deref().into_iter().chain(names.iter().copied()).collect();
    check::search(cx, "find_library", variable, &names, &options)
}

/// Makes the target, unless it exists. Says whether it did.
fn add_target(cx: &mut Interpreter, target: &str, kind: &str, includes: &[Value]) -> Result<bool> {
    if cx.find_target(target.as_bytes()).is_some() {
        return Ok(false);
    }
    call(cx, "add_library", [target, kind, "IMPORTED"])?;
    set_property(cx, target, "INTERFACE_INCLUDE_DIRECTORIES", list::join(includes))?;
    set_property(cx, target, "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES", list::join(includes))?;
    Ok(true)
}

fn add_library(
    cx: &mut Interpreter,
    (name, file, needs): (&str, &str, &str),
    folders: &Folders,
) -> Result<()> {
    let names: Vec<&str> = [name].into_iter().chain(file.split_whitespace()).collect();
    let Some(path) = library(cx, &format!("CUDA_{name}_LIBRARY"), &names, folders)? else {
        return Ok(());
    };
    // A stub is linked, and must never be loaded.
    let is_stub = paths::folder(&path).ends_with(b"/stubs") && path.ends_with(b".so");
    let (kind, location) =
        if is_stub { ("SHARED", "IMPORTED_IMPLIB") } else { ("UNKNOWN", "IMPORTED_LOCATION") };
    let target = format!("CUDA::{name}");
    if add_target(cx, &target, kind, &folders.includes)? {
        set_property(cx, &target, location, path)?;
        let needs = needs.split(' ').map(|other| format!("CUDA::{other}"));
        let mut needs: Vec<_> =
            needs.filter(|other| cx.find_target(other.as_bytes()).is_some()).collect();
        needs.extend((name == "nvml_static").then(|| "dl".to_owned()));
        set_property(cx, &target, "INTERFACE_LINK_LIBRARIES", list::join(needs))?;
    }
    Ok(())
}

/// A function of CMake's module that is not documented, and that projects call all the same.
fn add_library_for_project(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const OPTIONS: Grammar = Grammar {
        flags: &[],
        singles: &[],
        lists: &["ALT", "DEPS", "EXTRA_PATH_SUFFIXES", "EXTRA_INCLUDE_DIRS", "ONLY_SEARCH_FOR"],
    };
    let [name, options @ ..] = args else { return Err(usage("the name of a library")) };
    let options = OPTIONS.parse_all(options)?;
    let mut folders = cx.state::<Folders>().clone();
    let root = cx.value("CUDAToolkit_LIBRARY_ROOT");
    let suffixes = options.values("EXTRA_PATH_SUFFIXES");
    folders.libraries.extend(suffixes.map(|suffix| paths::absolute(suffix, &root)));
    folders.includes.extend(options.values("EXTRA_INCLUDE_DIRS").cloned());
    let files = options.values("ALT").chain(options.values("ONLY_SEARCH_FOR"));
    let (files, needs) =
        (list::join_with(files, b" "), list::join_with(options.values("DEPS"), b" "));
    add_library(cx, (&name.text(), &files.text(), &needs.text()), &folders)
}

fn add_targets(cx: &mut Interpreter, mut folders: Folders) -> Result<()> {
    if add_target(cx, "CUDA::toolkit", "INTERFACE", &folders.includes)? {
        set_property(
            cx,
            "CUDA::toolkit",
            "INTERFACE_LINK_DIRECTORIES",
            cx.value("CUDAToolkit_LIBRARY_DIR"),
        )?;
    }
    if add_target(cx, "CUDA::cudart_static_deps", "INTERFACE", &[])? {
        let mut needs = Vec::new();
        if cx.is_on("CMAKE_C_COMPILER_LOADED") || cx.is_on("CMAKE_CXX_COMPILER_LOADED") {
            call(cx, "find_package", ["Threads", "REQUIRED"])?;
            needs.extend(["Threads::Threads", "dl"].map(Value::from));
        }
        needs.extend(check::search(cx, "find_library", "CUDAToolkit_rt_LIBRARY", &["rt"], &[])?);
        set_property(
            cx,
            "CUDA::cudart_static_deps",
            "INTERFACE_LINK_LIBRARIES",
            list::join(needs),
        )?;
    }
    LIBRARIES.iter().try_for_each(|row| add_library(cx, *row, &folders))?;
    for name in NPP {
        add_library(cx, (name, "", "nppc"), &folders)?;
        add_library(cx, (&format!("{name}_static"), "", "nppc_static"), &folders)?;
    }
    if add_target(cx, "CUDA::nvtx3", "INTERFACE", &folders.includes)? {
        set_property(cx, "CUDA::nvtx3", "INTERFACE_LINK_LIBRARIES", "dl")?;
    }
    add_library(cx, ("nvtx3_interop", "nvtx3interop", "nvtx3"), &folders)?;
    *cx.state::<Folders>() = folders.clone();
    cx.define_command("_cudatoolkit_find_and_add_import_lib", add_library_for_project);
    let tools = cx.value("CUDAToolkit_BIN_DIR");
    let bin2c = check::search(
        cx,
        "find_program",
        "CUDA_bin2c_EXECUTABLE",
        &["bin2c"],
        &["NO_DEFAULT_PATH".into(), "HINTS".into(), tools.clone()],
    )?;
    if let Some(bin2c) = bin2c.filter(|_| cx.find_target(b"CUDA::bin2c").is_none()) {
        call(cx, "add_executable", ["CUDA::bin2c", "IMPORTED"])?;
        set_property(cx, "CUDA::bin2c", "IMPORTED_LOCATION", bin2c)?;
    }

    let mut sanitizer = folders.clone();
    for place in ["../compute-sanitizer", "../Sanitizer", "../extras/Sanitizer"] {
        let folder = paths::absolute(place.as_bytes(), &tools);
        if folder.path().is_dir() {
            sanitizer.includes.push(paths::absolute(b"include", &folder));
            sanitizer.libraries.push(folder);
        }
    }
    add_library(cx, ("sanitizer", "sanitizer-public", ""), &sanitizer)?;

    let extras = paths::absolute(b"../extras/CUPTI", &tools);
    if extras.path().is_dir() {
        folders.includes.push(paths::absolute(b"include", &extras));
        folders
            .libraries
            .extend(["lib64", "lib"].map(|name| paths::absolute(name.as_bytes(), &extras)));
    }
    PROFILING.iter().try_for_each(|name| add_library(cx, (name, "", ""), &folders))
}
