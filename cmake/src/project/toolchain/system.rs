//! The machine that builds, the system that is built for, and the toolchain file between them.

use super::state::{self, Describer, Toolchain};
use super::{programs, standards};
use crate::{CacheType, Error, Interpreter, Isolation, Result, VERSION, Value, disk, list, paths};

#[rustfmt::skip]
const LINUX: &[(&str, &str)] = &[
    ("CMAKE_AUTOGEN_ORIGIN_DEPENDS", "ON"),
    ("CMAKE_AUTOMOC_COMPILER_PREDEFINES", "ON"),
    ("CMAKE_AUTOMOC_MACRO_NAMES", "Q_OBJECT;Q_GADGET;Q_NAMESPACE;Q_NAMESPACE_EXPORT"),
    ("CMAKE_AUTOMOC_PATH_PREFIX", "OFF"),
    ("CMAKE_CFG_INTDIR", "."),
    ("CMAKE_DL_LIBS", "dl"),
    ("CMAKE_EFFECTIVE_SYSTEM_NAME", "Linux"),
    ("CMAKE_EXECUTABLE_SUFFIX", ""),
    ("CMAKE_FIND_LIBRARY_PREFIXES", "lib"),
    ("CMAKE_FIND_LIBRARY_SUFFIXES", ".so;.a"),
    ("CMAKE_INSTALL_DEFAULT_COMPONENT_NAME", "Unspecified"),
    ("CMAKE_LIBRARY_ARCHITECTURE_REGEX", "[a-z0-9_]+(-[a-z0-9_]+)?-linux-[a-z0-9_]*"),
    ("CMAKE_LIBRARY_PATH_FLAG", "-L"),
    ("CMAKE_LIBRARY_PATH_TERMINATOR", ""),
    ("CMAKE_LIST_FILE_NAME", "CMakeLists.txt"),
    ("CMAKE_LINK_GROUP_USING_RESCAN", "LINKER:--start-group;LINKER:--end-group"),
    ("CMAKE_LINK_GROUP_USING_RESCAN_SUPPORTED", "TRUE"),
    ("CMAKE_LINK_LIBRARY_FLAG", "-l"),
    ("CMAKE_LINK_LIBRARY_SUFFIX", ""),
    ("CMAKE_LINK_LIBRARY_USING_DEFAULT_SUPPORTED", "TRUE"),
    ("CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES", "/lib;/lib32;/lib64;/usr/lib;/usr/lib32;/usr/lib64"),
    ("CMAKE_PLATFORM_USES_PATH_WHEN_NO_SONAME", "1"),
    ("CMAKE_SHARED_LIBRARY_CREATE_C_FLAGS", "-shared"),
    ("CMAKE_SHARED_LIBRARY_C_FLAGS", ""),
    ("CMAKE_SHARED_LIBRARY_LINK_C_FLAGS", ""),
    ("CMAKE_SHARED_LIBRARY_PREFIX", "lib"),
    ("CMAKE_SHARED_LIBRARY_RPATH_ORIGIN_TOKEN", "$ORIGIN"),
    ("CMAKE_SHARED_LIBRARY_SUFFIX", ".so"),
    ("CMAKE_SHARED_MODULE_PREFIX", "lib"),
    ("CMAKE_SHARED_MODULE_SUFFIX", ".so"),
    ("CMAKE_STATIC_LIBRARY_PREFIX", "lib"),
    ("CMAKE_STATIC_LIBRARY_SUFFIX", ".a"),
    ("CMAKE_SYSTEM_INFO_FILE", "Platform/Linux"),
    ("CMAKE_SYSTEM_LOADED", "1"),
    ("CMAKE_SYSTEM_SPECIFIC_INFORMATION_LOADED", "1"),
    ("CMAKE_SYSTEM_SPECIFIC_INITIALIZE_LOADED", "1"),
    ("LINUX", "1"),
    ("UNIX", "1"),
];

/// How every compiler on Linux is told to link. Those of C are set whether or not it is enabled.
pub const LINKING: &[(&str, &str)] = &[
    ("CMAKE_EXE_EXPORTS_@_FLAG", "-Wl,--export-dynamic"),
    ("CMAKE_EXE_LINK_DYNAMIC_@_FLAGS", "-Wl,-Bdynamic"),
    ("CMAKE_EXE_LINK_STATIC_@_FLAGS", "-Wl,-Bstatic"),
    ("CMAKE_INCLUDE_FLAG_@", "-I"),
    ("CMAKE_SHARED_LIBRARY_LINK_DYNAMIC_@_FLAGS", "-Wl,-Bdynamic"),
    ("CMAKE_SHARED_LIBRARY_LINK_STATIC_@_FLAGS", "-Wl,-Bstatic"),
    ("CMAKE_SHARED_LIBRARY_RPATH_LINK_@_FLAG", "-Wl,-rpath-link,"),
    ("CMAKE_SHARED_LIBRARY_RUNTIME_@_FLAG", "-Wl,-rpath,"),
    ("CMAKE_SHARED_LIBRARY_RUNTIME_@_FLAG_SEP", ":"),
    ("CMAKE_SHARED_LIBRARY_SONAME_@_FLAG", "-Wl,-soname,"),
    ("CMAKE_SHARED_MODULE_LINK_DYNAMIC_@_FLAGS", "-Wl,-Bdynamic"),
    ("CMAKE_SHARED_MODULE_LINK_STATIC_@_FLAGS", "-Wl,-Bstatic"),
];

/// The variable by which a project knows that another is trying it.
pub const IS_TRIED: &str = "_OFFCONF_IN_TRY_COMPILE";

/// Does what the first `project` does before any language is enabled.
pub fn load(cx: &mut Interpreter) -> Result<()> {
    if cx.is_on("CMAKE_SYSTEM_LOADED") {
        return Ok(());
    }
    if cx.existing_state::<Toolchain>().is_none_or(|state| state.variables.is_empty()) {
        clear_redirects(cx)?;
    }
    let to = &mut Describer { cx, language: "C" };
    describe_host(to);
    standards::list_known_features(to.cx);
    let toolchain_file = toolchain_file(to)?;
    // CMake reads it twice in a new build directory, and what it appends to flags shows that.
    for _ in 0..2 {
        if let Some(file) = &toolchain_file {
            to.cx.include_file(file, Isolation::FULL)?;
        }
        describe_target(to)?;
    }
    for file in list::split(&to.cx.value("CMAKE_PROJECT_TOP_LEVEL_INCLUDES")) {
        state::call(to.cx, "include", [file])?;
    }
    to.set_all(LINUX);
    to.set_all(LINKING);
    define_settings(to)?;
    describe_search_paths(to);
    state::settle(to.cx);
    Ok(())
}

fn describe_host(to: &mut Describer) {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    to.set("CMAKE_HOST_SYSTEM", format!("Linux-{release}"));
    to.set("CMAKE_HOST_SYSTEM_VERSION", &*release);
    to.set("CMAKE_HOST_SYSTEM_PROCESSOR", system.machine().to_bytes());
    let top = to.cx.directory(Default::default()).binary_dir.clone();
    to.set("CMAKE_PLATFORM_INFO_DIR", format!("{top}/CMakeFiles/{VERSION}"));
}

/// What an earlier run redirected must not be found by this one.
fn clear_redirects(cx: &mut Interpreter) -> Result<()> {
    let top = &cx.directory(Default::default()).binary_dir;
    let folder = paths::absolute(b"CMakeFiles/pkgRedirects", top);
    if folder.path().read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        disk::remove_tree(folder.path())
            .map_err(|cause| Error::io("empty", folder.path(), cause))?;
    }
    std::fs::create_dir_all(folder.path())
        .map_err(|cause| Error::io("make", folder.path(), cause))?;
    let doc = "Value Computed by CMake.";
    cx.set_cache("CMAKE_FIND_PACKAGE_REDIRECTS_DIR", folder, CacheType::Static, doc);
    Ok(())
}

/// A relative path starts from the build directory, or else from the source directory.
fn toolchain_file(to: &mut Describer) -> Result<Option<Value>> {
    const NAME: &str = "CMAKE_TOOLCHAIN_FILE";
    const DOC: &str = "The CMake toolchain file";
    let given = to.cx.get(NAME).cloned().or_else(|| to.cx.env(NAME));
    let Some(given) = given.filter(|file| !file.is_empty()) else { return Ok(None) };
    let top = to.cx.directory(Default::default());
    let places = [&top.binary_dir, &top.source_dir].map(|base| paths::absolute(&given, base));
    let Some(file) = places.into_iter().find(|file| file.path().is_file()) else {
        let error = Error::new(format!("there is no toolchain file {given}"));
        return Err(error.help("a relative path starts from the build or the source directory"));
    };
    let is_stored =
        |entry: &crate::CacheEntry| entry.kind == CacheType::FilePath && entry.value == file;
    if !to.cx.cache_entry(NAME).is_some_and(is_stored) {
        to.cx.set_cache(NAME, &file, CacheType::FilePath, DOC);
    }
    to.keep(NAME);
    Ok(Some(file))
}

fn describe_target(to: &mut Describer) -> Result<()> {
    let name = to.value("CMAKE_SYSTEM_NAME");
    if name.is_empty() {
        to.set("CMAKE_SYSTEM_NAME", "Linux");
        to.default("CMAKE_SYSTEM_VERSION", to.value("CMAKE_HOST_SYSTEM_VERSION"));
        to.set("CMAKE_SYSTEM_PROCESSOR", to.value("CMAKE_HOST_SYSTEM_PROCESSOR"));
        to.set("CMAKE_CROSSCOMPILING", "FALSE");
    } else if name != "Linux" {
        let error = Error::new(format!("CMAKE_SYSTEM_NAME asks for a build for {name}"));
        return Err(error.help("offconf builds for `Linux` only"));
    } else {
        to.set("CMAKE_SYSTEM_NAME", name);
        to.default("CMAKE_SYSTEM_VERSION", "");
        to.default("CMAKE_SYSTEM_PROCESSOR", "");
        to.default("CMAKE_CROSSCOMPILING", "TRUE");
    }
    let version = to.value("CMAKE_SYSTEM_VERSION");
    to.set(
        "CMAKE_SYSTEM",
        if version.is_empty() { "Linux".into() } else { format!("Linux-{version}") },
    );
    for name in ["CMAKE_SYSROOT", "CMAKE_SYSROOT_COMPILE", "CMAKE_SYSROOT_LINK"] {
        to.keep(name);
    }
    Ok(())
}

fn define_settings(to: &mut Describer) -> Result<()> {
    use CacheType::{Bool, FilePath, Internal};
    if to.value("CMAKE_MAKE_PROGRAM").is_empty() {
        let names = ["ninja-build", "ninja", "samu"].map(String::from);
        let ninja = programs::search(to.cx, &names, &["NAMES_PER_DIR".into()])?;
        let ninja = ninja.unwrap_or_else(|| "CMAKE_MAKE_PROGRAM-NOTFOUND".into());
        to.cache("CMAKE_MAKE_PROGRAM", ninja, FilePath, "The program that runs build.ninja.");
        state::mark_probed(to.cx, "CMAKE_MAKE_PROGRAM");
    }
    to.set("CMAKE_BUILD_TOOL", to.value("CMAKE_MAKE_PROGRAM"));
    for (name, value, doc) in [
        ("CMAKE_SKIP_RPATH", "NO", "Whether no file gets an rpath."),
        ("CMAKE_SKIP_INSTALL_RPATH", "NO", "Whether installed files get no rpath."),
        ("CMAKE_VERBOSE_MAKEFILE", "FALSE", "Whether a build shows its commands."),
    ] {
        to.cx.define_cache(name, value, Bool, doc, false);
        state::mark_advanced(to.cx, name);
    }
    let export = to.cx.env("CMAKE_EXPORT_COMPILE_COMMANDS").unwrap_or_default();
    to.cache(
        "CMAKE_EXPORT_COMPILE_COMMANDS",
        export,
        Bool,
        "Whether to write compile_commands.json.",
    );
    for (name, kind, doc) in [
        ("CMAKE_COLOR_DIAGNOSTICS", Bool, "Whether compilers colour their messages."),
        ("CMAKE_CROSSCOMPILING_EMULATOR", CacheType::String, "What runs programs of the target."),
        ("CMAKE_TEST_LAUNCHER", CacheType::String, "What starts the program of each test."),
        ("CMAKE_DISABLE_PRECOMPILE_HEADERS", Bool, "Whether precompiled headers are left out."),
    ] {
        to.cache_from_environment(name, kind, doc);
    }

    let prefix = to.cx.env("CMAKE_INSTALL_PREFIX").filter(|prefix| !prefix.is_empty());
    if to.cx.get("CMAKE_INSTALL_PREFIX").is_none() && prefix.is_none() {
        to.cx.set("CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT", "1");
    }
    let (prefix, doc) = (prefix.unwrap_or("/usr/local".into()), "Where `install` puts files.");
    to.cx.define_cache("CMAKE_INSTALL_PREFIX", prefix, CacheType::Path, doc, false);

    // Debian wants its libraries without the execute bit, and it and Arch keep them out of lib64.
    let is_debian = std::path::Path::new("/etc/debian_version").exists();
    let doc = "Whether shared libraries are installed without the execute bit.";
    if to.cx.get("CMAKE_INSTALL_SO_NO_EXE").is_none() {
        to.cx.set_cache("CMAKE_INSTALL_SO_NO_EXE", is_debian, Internal, doc);
    }
    let has_plain_lib = !to.cx.is_on("CMAKE_CROSSCOMPILING")
        && (is_debian || std::path::Path::new("/etc/arch-release").exists());
    let properties = &mut to.cx.global_properties;
    for name in ["FIND_LIBRARY_USE_LIB32_PATHS", "FIND_LIBRARY_USE_LIB64_PATHS"] {
        properties.set(name, if has_plain_lib { "FALSE" } else { "TRUE" });
    }
    properties.set("FIND_LIBRARY_USE_LIBX32_PATHS", "TRUE");
    properties.set("TARGET_SUPPORTS_SHARED_LIBS", "TRUE");
    Ok(())
}

fn describe_search_paths(to: &mut Describer) {
    let mut prefixes = list::split(&to.value("CMAKE_SYSTEM_PREFIX_PATH"));
    prefixes.extend(["/usr/local", "/usr", "/"].map(Value::from));
    // Packages that were installed beside CMake, as in a conda environment, are found by it.
    prefixes
        .extend(to.cx.modules_dir.as_ref().map(|modules| paths::absolute(b"../../..", modules)));
    if !to.cx.is_on("CMAKE_FIND_NO_INSTALL_PREFIX") {
        for kind in ["INSTALL", "STAGING"] {
            let prefix = to.value(&format!("CMAKE_{kind}_PREFIX"));
            prefixes.extend(Some(prefix.clone()).filter(|prefix| !prefix.is_empty()));
            let count = prefixes.iter().filter(|other| **other == prefix).count();
            to.cx.set(format!("_CMAKE_SYSTEM_PREFIX_PATH_{kind}_PREFIX_COUNT"), count);
            to.cx.set(format!("_CMAKE_SYSTEM_PREFIX_PATH_{kind}_PREFIX_VALUE"), prefix);
        }
    }
    prefixes.extend(["/usr/X11R6", "/usr/pkg", "/opt"].map(Value::from));
    to.set("CMAKE_SYSTEM_PREFIX_PATH", list::join(prefixes));
    for (name, folder) in [
        ("CMAKE_SYSTEM_INCLUDE_PATH", "/usr/include/X11"),
        ("CMAKE_SYSTEM_LIBRARY_PATH", "/usr/lib/X11"),
    ] {
        to.set(name, list::join(list::values(&to.value(name)).chain([folder.into()])));
    }
}

/// A conda compiler searches its environment before the system.
pub fn add_conda_prefix(to: &mut Describer) {
    let is_condas = to.value("CMAKE_@_COMPILER").text().contains("-conda");
    let Some(prefix) = to.cx.env("CONDA_PREFIX").filter(|_| is_condas) else { return };
    let prefixes = to.value("CMAKE_SYSTEM_PREFIX_PATH");
    if !list::contains(&prefixes, &prefix) {
        to.set("CMAKE_SYSTEM_PREFIX_PATH", list::join([prefix, prefixes]));
    }
}
