//! The properties that a new target takes from variables and from its folder.

use std::rc::Rc;

use super::custom::BuildEvents;
use super::target::{Origin, Target, TargetKind};
use super::traced::{Entry, Traced};
use crate::interpreter::{DirectoryId, Interpreter};
use crate::symbol::{Name, Symbol};
use crate::value::Value;

/// Each is taken from `CMAKE_<name>` by a target that compiles.
const OF_COMPILED: &[&str] = &[
    "ARCHIVE_OUTPUT_DIRECTORY",
    "AUTOMOC",
    "AUTORCC",
    "AUTOUIC",
    "BUILD_RPATH",
    "BUILD_RPATH_USE_ORIGIN",
    "BUILD_WITH_INSTALL_RPATH",
    "COMPILE_WARNING_AS_ERROR",
    "CUDA_ARCHITECTURES",
    "CUDA_RESOLVE_DEVICE_SYMBOLS",
    "CUDA_RUNTIME_LIBRARY",
    "CUDA_SEPARABLE_COMPILATION",
    "CXX_MODULE_STD",
    "CXX_SCAN_FOR_MODULES",
    "DISABLE_PRECOMPILE_HEADERS",
    "EXPORT_BUILD_DATABASE",
    "EXPORT_COMPILE_COMMANDS",
    "Fortran_FORMAT",
    "Fortran_MODULE_DIRECTORY",
    "Fortran_PREPROCESS",
    "HIP_ARCHITECTURES",
    "HIP_RUNTIME_LIBRARY",
    "INSTALL_NAME_DIR",
    "INSTALL_OBJECT_NAME_STRATEGY",
    "INSTALL_OBJECT_ONLY_USE_DESTINATION",
    "INSTALL_REMOVE_ENVIRONMENT_RPATH",
    "INSTALL_RPATH",
    "INSTALL_RPATH_USE_LINK_PATH",
    "INTERPROCEDURAL_OPTIMIZATION",
    "JOB_POOL_COMPILE",
    "JOB_POOL_LINK",
    "JOB_POOL_PRECOMPILE_HEADER",
    "LIBRARY_OUTPUT_DIRECTORY",
    "LINKER_TYPE",
    "LINK_DEPENDS_NO_SHARED",
    "LINK_LIBRARIES_STRATEGY",
    "LINK_SEARCH_END_STATIC",
    "LINK_SEARCH_START_STATIC",
    "LINK_WARNING_AS_ERROR",
    "LINK_WHAT_YOU_USE",
    "NO_SYSTEM_FROM_IMPORTED",
    "OPTIMIZE_DEPENDENCIES",
    "PCH_INSTANTIATE_TEMPLATES",
    "PCH_WARN_INVALID",
    "POSITION_INDEPENDENT_CODE",
    "RUNTIME_OUTPUT_DIRECTORY",
    "SKIP_BUILD_RPATH",
    "SKIP_LINTING",
    "UNITY_BUILD",
    "UNITY_BUILD_BATCH_SIZE",
    "UNITY_BUILD_RELOCATABLE",
    "UNITY_BUILD_UNIQUE_ID",
    "VISIBILITY_INLINES_HIDDEN",
];

/// The same for each language, as `CMAKE_<language>_<name>`.
const LANGUAGES: &[&str] = &["C", "CXX", "CUDA", "HIP", "Fortran", "ASM"];
const OF_LANGUAGE: &[&str] = &[
    "CLANG_TIDY",
    "CLANG_TIDY_EXPORT_FIXES_DIR",
    "COMPILER_LAUNCHER",
    "CPPCHECK",
    "CPPLINT",
    "EXTENSIONS",
    "ICSTAT",
    "INCLUDE_WHAT_YOU_USE",
    "LINKER_LAUNCHER",
    "PVS_STUDIO",
    "STANDARD",
    "STANDARD_REQUIRED",
    "VISIBILITY_PRESET",
];

/// The same for the build type, as `CMAKE_<name>_<type>`.
const OF_BUILD_TYPE: &[&str] = &[
    "ARCHIVE_OUTPUT_DIRECTORY",
    "INTERPROCEDURAL_OPTIMIZATION",
    "LIBRARY_OUTPUT_DIRECTORY",
    "RUNTIME_OUTPUT_DIRECTORY",
];

/// What those are where the variable is unset.
const DEFAULTS: &[(&str, &str)] = &[
    ("BUILD_WITH_INSTALL_RPATH", "OFF"),
    ("INSTALL_RPATH", ""),
    ("INSTALL_RPATH_USE_LINK_PATH", "OFF"),
    ("PCH_INSTANTIATE_TEMPLATES", "ON"),
    ("PCH_WARN_INVALID", "ON"),
    ("SKIP_BUILD_RPATH", "OFF"),
    ("UNITY_BUILD_BATCH_SIZE", "8"),
    ("UNITY_BUILD_MODE", "BATCH"),
];

/// Any target that the project makes takes these.
const OF_BUILT: &[&str] = &[
    "EXPORT_FIND_PACKAGE_NAME",
    "FOLDER",
    "LINK_LIBRARIES_ONLY_TARGETS",
    "VERIFY_INTERFACE_HEADER_SETS",
    "VERIFY_PRIVATE_HEADER_SETS",
];

const OF_FOLDER: &[&str] =
    &["INCLUDE_DIRECTORIES", "COMPILE_OPTIONS", "LINK_OPTIONS", "LINK_DIRECTORIES"];

/// The properties of a target that compiles, with their variables looked up once.
#[derive(Default)]
struct Variables(Option<Rc<[(Value, Symbol)]>>);

/// A target of the current folder, which has no name in the model yet.
pub fn new_target(cx: &mut Interpreter, name: Value, kind: TargetKind, origin: Origin) -> Target {
    new_target_in(cx, cx.current_directory(), name, kind, origin)
}

/// The same for any folder, with its variables as they are now or were at its end.
pub fn new_target_in(
    cx: &mut Interpreter,
    directory: DirectoryId,
    name: Value,
    kind: TargetKind,
    origin: Origin,
) -> Target {
    let mut target = Target {
        name,
        kind,
        origin,
        directory,
        place: cx.place(),
        policies: cx.policies(),
        properties: Traced::default(),
        dependencies: Vec::new(),
        system_includes: Vec::new(),
        file_sets: Vec::new(),
        events: BuildEvents::default(),
        command: None,
        is_installed: false,
        link_signature: None,
    };
    let build_type = cx.directory_variable(directory, "CMAKE_BUILD_TYPE");
    let build_type = build_type.map(|it| it.text().to_uppercase()).unwrap_or_default();
    if target.compiles() {
        add_for_compiling(cx, &mut target, &build_type);
    }
    let properties = &mut target.properties;
    if origin == Origin::Built {
        OF_BUILT.iter().for_each(|name| take(cx, directory, properties, name));
    }
    if kind != TargetKind::Utility && !build_type.is_empty() {
        take(cx, directory, properties, &format!("MAP_IMPORTED_CONFIG_{build_type}"));
    }
    if matches!(kind, TargetKind::Shared | TargetKind::Module) {
        properties.set("POSITION_INDEPENDENT_CODE", cx.entry("True"));
    }
    let is_in_system_folder = cx.directory(target.directory).properties.get("SYSTEM");
    if origin != Origin::Built || is_in_system_folder.is_some_and(|it| crate::value::is_on(it)) {
        properties.set("SYSTEM", cx.entry("ON"));
    }
    for (property, variable) in cx.initialized_properties() {
        if let Some(entry) = variable_entry(cx, directory, &variable) {
            properties.set(property, entry);
        }
    }
    target
}

fn add_for_compiling(cx: &mut Interpreter, target: &mut Target, build_type: &str) {
    let (directory, properties) = (target.directory, &mut target.properties);
    for (name, value) in DEFAULTS {
        properties.set(name, cx.entry(*value));
    }
    for (name, variable) in variables(cx).iter() {
        if let Some(entry) = variable_entry(cx, directory, variable) {
            properties.set(name, entry);
        }
    }
    if !build_type.is_empty() {
        OF_BUILD_TYPE
            .iter()
            .for_each(|name| take(cx, directory, properties, &format!("{name}_{build_type}")));
        if target.kind != TargetKind::Executable {
            take(cx, directory, properties, &format!("{build_type}_POSTFIX"));
        }
    }
    if target.kind == TargetKind::Executable {
        for name in ["CROSSCOMPILING_EMULATOR", "TEST_LAUNCHER", "ENABLE_EXPORTS"] {
            take(cx, directory, properties, name);
        }
        if let Some(entry) = variable_entry(cx, directory, "CMAKE_EXECUTABLE_ENABLE_EXPORTS") {
            properties.set("ENABLE_EXPORTS", entry);
        }
    }
    if target.kind == TargetKind::Shared {
        take(cx, directory, properties, "AIX_SHARED_LIBRARY_ARCHIVE");
        if let Some(entry) = variable_entry(cx, directory, "CMAKE_SHARED_LIBRARY_ENABLE_EXPORTS") {
            properties.set("ENABLE_EXPORTS", entry);
        }
    }
    for name in OF_FOLDER {
        for entry in cx.folder_entries(target.directory, name) {
            properties.append(name, entry);
        }
    }
    target.system_includes = cx.model().folder(target.directory).system_includes.clone();
}

fn variables(cx: &mut Interpreter) -> Rc<[(Value, Symbol)]> {
    if let Some(known) = &cx.state::<Variables>().0 {
        return known.clone();
    }
    let of_language = |language| OF_LANGUAGE.iter().map(move |name| format!("{language}_{name}"));
    let names =
        OF_COMPILED.iter().map(ToString::to_string).chain(LANGUAGES.iter().flat_map(of_language));
    let all =
        names.map(|name| (name.as_str().into(), cx.symbol(format!("CMAKE_{name}")))).collect();
    cx.state::<Variables>().0.insert(all).clone()
}

fn take(cx: &Interpreter, directory: DirectoryId, properties: &mut Traced, name: &str) {
    if let Some(entry) = variable_entry(cx, directory, format!("CMAKE_{name}")) {
        properties.set(name, entry);
    }
}

/// The value of a variable, with the line that set it.
fn variable_entry(cx: &Interpreter, directory: DirectoryId, variable: impl Name) -> Option<Entry> {
    let value = cx.directory_variable(directory, &variable)?.clone();
    let place = cx.directory_variable_line(directory, &variable).unwrap_or_default();
    Some(Entry { value, place, directory })
}
