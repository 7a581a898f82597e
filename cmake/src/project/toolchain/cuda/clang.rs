//! CUDA through clang, which must be told where the toolkit is.

use crate::project::toolchain::gpus;
use crate::project::toolchain::machine::Release;
use crate::project::toolchain::state::{self, Describer};
use crate::{Error, Result, numbers};

const OF_CLANG: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILER_HAS_DEVICE_LINK_PHASE", "TRUE"),
    ("CMAKE_@_DEVICE_LINKER_WRAPPER_FLAG", "-Xlinker; "),
    ("_CMAKE_COMPILE_AS_@_FLAG", "-x cuda"),
    ("_CMAKE_@_IPO_MAY_BE_SUPPORTED_BY_COMPILER", "NO"),
    ("_CMAKE_@_IPO_SUPPORTED_BY_CMAKE", "NO"),
    ("_CMAKE_@_PTX_FLAG", "--cuda-device-only -S"),
    ("_CMAKE_@_RDC_FLAG", "-fgpu-rdc"),
];

const COMPILE: &str = "<CMAKE_CUDA_COMPILER>  <DEFINES> <INCLUDES> <FLAGS> -x cuda \
    <CUDA_COMPILE_MODE> <SOURCE> -o <OBJECT>";

pub fn locate(to: &mut Describer) -> Result<()> {
    let Some(toolkit) = super::find_toolkit(to.cx)? else {
        let error = Error::new("clang needs a CUDA toolkit to compile CUDA, and none was found");
        return Err(error.help("install one, or name it with -DCUDAToolkit_ROOT=DIR"));
    };
    let for_clang = state::machine(to.cx)?.cuda_path_for_clang(&toolkit)?;
    let version = toolkit.version.clone().unwrap_or_default();
    to.set("_CMAKE_@_TOOLKIT", toolkit.root.as_str());
    to.set("CMAKE_@_COMPILER_TOOLKIT_ROOT", toolkit.root.as_str());
    to.set("CMAKE_@_COMPILER_TOOLKIT_LIBRARY_ROOT", for_clang.as_str());
    to.set("CMAKE_@_COMPILER_LIBRARY_ROOT", for_clang);
    to.set("CMAKE_@_COMPILER_TOOLKIT_VERSION", version.as_str());
    to.set("CMAKE_@_TOOLKIT_INCLUDE_DIRECTORIES", toolkit.include_dir.unwrap_or_default());
    to.set("CMAKE_@_HOST_IMPLICIT_LINK_DIRECTORIES", toolkit.library_dir.unwrap_or_default());
    // clang's own default may be one that this toolkit has dropped.
    let has_maxwell = numbers::compare_versions(version.as_bytes(), b"13").is_lt();
    gpus::default_to(to, if has_maxwell { "52" } else { "75" });
    Ok(())
}

pub fn options(to: &Describer, architectures: &[String]) -> Vec<String> {
    let mut options = vec![
        format!("--cuda-path={}", to.value("CMAKE_@_COMPILER_LIBRARY_ROOT")),
        format!("-L{}", to.value("CMAKE_@_HOST_IMPLICIT_LINK_DIRECTORIES")),
    ];
    options.extend(architectures.iter().map(|name| format!("--cuda-gpu-arch=sm_{name}")));
    if architectures.is_empty() {
        // Every toolkit from CUDA 10 on has it.
        options.push("--cuda-gpu-arch=sm_75".to_owned());
    }
    options
}

pub fn describe_rules(to: &mut Describer, release: &Release) {
    to.set_all(OF_CLANG);
    if release.is_at_least(20, 0) {
        // nvlink cannot read the objects of clang's new way of offloading.
        to.set("_CMAKE_@_RDC_FLAG", "-fgpu-rdc --no-offload-new-driver");
    }
    let folder = to.value("CMAKE_@_HOST_IMPLICIT_LINK_DIRECTORIES").to_string();
    let version = to.value("CMAKE_@_COMPILER_TOOLKIT_VERSION").to_string();
    super::link_numbered_runtime(to, &folder, version.split('.').next().unwrap_or_default());
    let end = format!("-o <TARGET> <OBJECTS> <LINK_LIBRARIES> -L\"{folder}\"");
    let shared = format!(
        "<CMAKE_CUDA_COMPILER> <CMAKE_SHARED_LIBRARY_CUDA_FLAGS> <LANGUAGE_COMPILE_FLAGS> \
         <LINK_FLAGS>  <SONAME_FLAG><TARGET_SONAME> {end}"
    );
    let program = format!(
        "<CMAKE_CUDA_COMPILER> <FLAGS> <LINK_FLAGS>  <OBJECTS> -o <TARGET> <LINK_LIBRARIES> \
         -L\"{folder}\""
    );
    to.default("CMAKE_@_COMPILE_OBJECT", COMPILE);
    to.default("CMAKE_@_CREATE_SHARED_LIBRARY", shared.as_str());
    to.default("CMAKE_@_CREATE_SHARED_MODULE", shared);
    to.default("CMAKE_@_LINK_EXECUTABLE", program);
}
