//! What enabling CUDA adds with either compiler: the toolkit and the architectures.

mod clang;
mod nvcc;

use super::languages::Language;
use super::machine::{CudaToolkit, Gpus, Identity, Style};
use super::state::{self, Describer, note};
use super::{gpus, programs};
use crate::{CacheType, Error, Interpreter, Result, Value, list, value};

const ARCHITECTURES: &str = "CMAKE_CUDA_ARCHITECTURES";

const OF_BOTH: &[(&str, &str)] = &[
    ("CMAKE_@_DEVICE_LINK_MODE", "DRIVER"),
    ("CMAKE_@_HOST_COMPILER_ENV_VAR", "CUDAHOSTCXX"),
    ("CMAKE_@_HOST_IMPLICIT_LINK_FRAMEWORK_DIRECTORIES", ""),
    ("CMAKE_@_HOST_IMPLICIT_LINK_LIBRARIES", ""),
    ("CMAKE_@_RUNTIME_LIBRARY_DEFAULT", "STATIC"),
    ("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_NONE", ""),
    ("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_SHARED", "cudadevrt;cudart"),
    ("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_STATIC", "cudadevrt;cudart_static;rt;pthread;dl"),
    ("_CMAKE_@_WHOLE_FLAG", "-c"),
];

/// Where the user has named no compiler: the nvcc of a toolkit which they named, or else the one
/// that CMake would find, or else the best that our own search finds.
pub fn search_nvcc(cx: &mut Interpreter, language: &Language) -> Result<Option<Value>> {
    let mut toolkit = toolkit_at(cx, None)?;
    if !toolkit.as_ref().is_some_and(|toolkit| toolkit.is_named) {
        if let Some(nvcc) = programs::search_compiler(cx, language)? {
            return Ok(Some(nvcc));
        }
        let root = cx.value("CUDAToolkit_ROOT");
        if !value::is_off(&root) {
            toolkit = toolkit_at(cx, Some(&root))?;
        }
    }
    let Some((nvcc, origin)) = toolkit.and_then(|toolkit| Some((toolkit.nvcc?, toolkit.origin)))
    else {
        return Ok(None);
    };
    note(cx, format!("nvcc is {nvcc}, found through {origin}"));
    Ok(Some(nvcc.into()))
}

/// The toolkit of the enabled compiler, of a variable or of the nvcc that CMake would find, or else
/// the best that our own search finds.
pub fn find_toolkit(cx: &mut Interpreter) -> Result<Option<CudaToolkit>> {
    let is_nvcc = |path: &Value| path.starts_with(b"/") && path.ends_with(b"/nvcc");
    let named = [
        cx.get("_CMAKE_CUDA_TOOLKIT").cloned(),
        cx.get("CUDAToolkit_ROOT").cloned(),
        Some(cx.value("CMAKE_CUDA_COMPILER")).filter(is_nvcc),
        cx.env("CUDACXX").filter(is_nvcc),
        cx.env("CUDAToolkit_ROOT"),
    ];
    if let Some(named) = named.into_iter().flatten().find(|path| !value::is_off(path)) {
        return toolkit_at(cx, Some(&named));
    }
    let ours = toolkit_at(cx, None)?;
    if ours.as_ref().is_some_and(|toolkit| toolkit.is_named) {
        return Ok(ours);
    }
    let options = ["PATHS", "ENV", "CUDA_PATH", "PATH_SUFFIXES", "bin"].map(Value::from);
    if let Some(nvcc) = programs::search(cx, &["nvcc".to_owned()], &options)? {
        return Ok(toolkit_at(cx, Some(&nvcc))?.or(ours));
    }
    if let Some(CudaToolkit { root, origin, .. }) = &ours {
        note(cx, format!("the CUDA toolkit is {root}, found through {origin}"));
    }
    Ok(ours)
}

fn toolkit_at(cx: &Interpreter, named: Option<&Value>) -> Result<Option<CudaToolkit>> {
    let named = named.map(Value::to_string);
    state::machine(cx)?.cuda_toolkit(named.as_deref(), &cx.value("CMAKE_SYSTEM_PROCESSOR").text())
}

/// Settles all that the compiler must be told before it is identified.
pub fn locate(to: &mut Describer) -> Result<()> {
    if let Some(list) = to.cx.env("CUDAARCHS").filter(|list| !list.is_empty()) {
        to.cx.define_cache(ARCHITECTURES, list, CacheType::String, "CUDA architectures", false);
    }
    gpus::choose(to, Gpus::Nvidia)?;
    match style(to)? {
        Style::Nvcc => nvcc::locate(to),
        _ => clang::locate(to),
    }
}

pub fn style(to: &Describer) -> Result<Style> {
    let is_clang = state::machine(to.cx)?.is_clang(&to.compiler());
    Ok(if is_clang { Style::Gcc } else { Style::Nvcc })
}

/// What the compiler gets before the project's flags when it is identified.
pub fn options(to: &mut Describer) -> Result<Vec<String>> {
    let architectures = named_architectures(to)?;
    Ok(match style(to)? {
        Style::Nvcc => nvcc::options(to, &architectures),
        _ => clang::options(to, &architectures),
    })
}

/// Such as `80` and `90a`. There are none if a word leaves the choice to the compiler.
fn named_architectures(to: &Describer) -> Result<Vec<String>> {
    let listed = to.value(ARCHITECTURES);
    if listed == "native" {
        let machine = state::machine(to.cx)?;
        return machine.native_architectures(Gpus::Nvidia);
    }
    if listed == "all" || listed == "all-major" || value::is_off(&listed) {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for item in list::values(&listed) {
        let item = item.text();
        let name = item.strip_suffix("-real").or(item.strip_suffix("-virtual")).unwrap_or(&item);
        if name.trim_end_matches(['a', 'f']).parse::<u32>().is_err() {
            let error =
                Error::new(format!("{ARCHITECTURES} holds `{item}`, which is not an architecture"));
            return Err(error.help(
                "list numbers such as `80;90a-real`, or give `all`, `all-major` or `native`",
            ));
        }
        names.push(name.to_owned());
    }
    Ok(names)
}

pub fn describe_rules(to: &mut Describer, found: &Identity) {
    to.set_all(OF_BOTH);
    match &found.nvcc {
        Some(nvcc) => nvcc::describe_rules(to, &found.release, nvcc),
        None => clang::describe_rules(to, &found.release),
    }
}

pub fn describe(to: &mut Describer, found: &Identity) -> Result<()> {
    if let Some(nvcc) = &found.nvcc {
        nvcc::describe(to, &found.release, nvcc);
    }
    let root = to.value("CMAKE_@_COMPILER_TOOLKIT_ROOT");
    to.set("CMAKE_@_DEVICE_LINKER", format!("{root}/bin/nvlink"));
    to.set("CMAKE_@_FATBINARY", format!("{root}/bin/fatbinary"));

    let version = to.value("CMAKE_@_COMPILER_TOOLKIT_VERSION");
    let clang = found.nvcc.is_none().then_some(found.release.version[0]);
    let known = state::machine(to.cx)?.known_cuda_architectures(&version.text(), clang);
    to.set("CMAKE_@_ARCHITECTURES_ALL", real_but_last(&known.all));
    to.set("CMAKE_@_ARCHITECTURES_ALL_MAJOR", real_but_last(&known.major));
    let native = gpus::native(to, Gpus::Nvidia)?;
    let native = match native.is_empty() {
        // Projects look for these words.
        true => "No CUDA devices found.-real".into(),
        false => list::join(native.iter().map(|number| format!("{number}-real"))),
    };
    to.set("CMAKE_@_ARCHITECTURES_NATIVE", native);
    if let Some(default) = found.gpu.as_deref().filter(|_| to.cx.is_new(104)) {
        gpus::default_to(to, default);
    }
    Ok(())
}

/// Links the shared runtime by its numbered name, where the folder has no other, as in a wheel.
fn link_numbered_runtime(to: &mut Describer, folder: &str, major: &str) {
    let has_plain_name = std::path::Path::new(folder).join("libcudart.so").exists();
    if !has_plain_name {
        let libraries = format!("cudadevrt;{folder}/libcudart.so.{major}");
        to.set("CMAKE_@_RUNTIME_LIBRARY_LINK_OPTIONS_SHARED", libraries);
    }
}

/// Only the newest architecture keeps its PTX.
fn real_but_last(numbers: &[u32]) -> Value {
    let spelled = |number| {
        if Some(number) == numbers.last() { format!("{number}") } else { format!("{number}-real") }
    };
    list::join(numbers.iter().map(spelled))
}
