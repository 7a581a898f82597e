//! The variables that say which compiler a language has, and what that builds.

use super::languages::{Kind, Language};
use super::machine::{Identity, Linker, Vendor};
use super::state::{self, Describer};
use crate::{CacheType, Value, list, numbers};

/// What the linkers of Linux all take.
#[rustfmt::skip]
const LINK_FEATURES: &[(&str, &str)] = &[
    ("LINKER_PUSHPOP_STATE_SUPPORTED", "TRUE"),
    ("LINK_LIBRARY_NEEDED_LIBRARY_ATTRIBUTES", "LIBRARY_TYPE=SHARED;DEDUPLICATION=DEFAULT;OVERRIDE=DEFAULT"),
    ("LINK_LIBRARY_USING_NEEDED_LIBRARY", "LINKER:--push-state,--no-as-needed;<LINK_ITEM>;LINKER:--pop-state"),
    ("LINK_LIBRARY_USING_NEEDED_LIBRARY_SUPPORTED", "TRUE"),
    ("LINK_LIBRARY_USING_WHOLE_ARCHIVE", "LINKER:--push-state,--whole-archive;<LINK_ITEM>;LINKER:--pop-state"),
    ("LINK_LIBRARY_USING_WHOLE_ARCHIVE_SUPPORTED", "TRUE"),
    ("LINK_LIBRARY_WHOLE_ARCHIVE_ATTRIBUTES", "LIBRARY_TYPE=STATIC;DEDUPLICATION=YES;OVERRIDE=DEFAULT"),
];

pub fn describe_release(to: &mut Describer, language: &Language, found: &Identity) {
    let (release, is_assembly) = (&found.release, language.kind == Kind::Assembly);
    to.set("CMAKE_@_COMPILER_ID", release.vendor.id());
    to.set(
        "CMAKE_@_COMPILER_VERSION",
        if is_assembly { String::new() } else { release.version_text() },
    );
    let is_like_gcc = match release.vendor {
        Vendor::Gnu => !is_assembly,
        vendor => vendor == Vendor::Clang,
    };
    to.set("CMAKE_@_COMPILER_FRONTEND_VARIANT", if is_like_gcc { "GNU" } else { "" });
    to.set("CMAKE_@_COMPILER_ARCHITECTURE_ID", if is_assembly { "" } else { &found.architecture });
    to.set("CMAKE_@_COMPILER_ENV_VAR", language.compiler_variable);
    to.set("CMAKE_@_SOURCE_FILE_EXTENSIONS", language.source_suffixes);
    if let Some(suffixes) = language.ignored_suffixes {
        to.set("CMAKE_@_IGNORE_EXTENSIONS", suffixes);
    }
    to.set("CMAKE_@_LINKER_PREFERENCE", language.linker_preference);
    if language.preference_propagates {
        to.set("CMAKE_@_LINKER_PREFERENCE_PROPAGATES", "1");
    }
    to.set_all(&[
        ("CMAKE_@_COMPILER_LOADED", "1"),
        ("CMAKE_@_PLATFORM_LINKER_ID", "GNU"),
        ("CMAKE_@_SIMULATE_ID", ""),
    ]);
    to.default("CMAKE_@_OUTPUT_EXTENSION", ".o");
    if is_assembly {
        to.set("CMAKE_@_COMPILER_WORKS", "1");
        return;
    }
    to.set_all(&[
        ("CMAKE_@_COMPILER_ID_RUN", "1"),
        ("CMAKE_@_COMPILER_VERSION_INTERNAL", ""),
        ("CMAKE_@_COMPILER_WORKS", "TRUE"),
        ("CMAKE_@_COMPILER_WRAPPER", ""),
        ("CMAKE_@_PLATFORM_ID", "Linux"),
        ("CMAKE_@_SIMULATE_VERSION", ""),
    ]);
    match (release.vendor, language.kind) {
        (Vendor::Gnu, Kind::C) => to.set("CMAKE_COMPILER_IS_GNUCC", "1"),
        (Vendor::Gnu, Kind::Cxx) => to.set("CMAKE_COMPILER_IS_GNUCXX", "1"),
        _ => {}
    }
    let resources = found.resource_dir.as_deref().filter(|_| language.kind == Kind::Cxx);
    to.set("CMAKE_@_COMPILER_CLANG_RESOURCE_DIR", resources.unwrap_or_default());
    to.cx.set_cache(
        "CMAKE_EXECUTABLE_FORMAT",
        "ELF",
        CacheType::Internal,
        "Executable file format",
    );
    state::mark_probed(to.cx, "CMAKE_EXECUTABLE_FORMAT");
}

pub fn describe_abi(to: &mut Describer, language: &Language, found: &Identity) {
    if language.kind == Kind::Assembly {
        return;
    }
    to.set_all(&[
        ("CMAKE_@_ABI_COMPILED", "TRUE"),
        ("CMAKE_@_IMPLICIT_LINK_FRAMEWORK_DIRECTORIES", ""),
        ("CMAKE_INTERNAL_PLATFORM_ABI", "ELF"),
    ]);
    if language.kind != Kind::Fortran {
        to.set("CMAKE_@_COMPILER_ABI", "ELF");
    }
    if matches!(language.kind, Kind::C | Kind::Cxx | Kind::Cuda) {
        let order = if found.is_big_endian { "BIG_ENDIAN" } else { "LITTLE_ENDIAN" };
        to.set("CMAKE_@_BYTE_ORDER", order);
    }
    to.set("CMAKE_@_SIZEOF_DATA_PTR", found.pointer_size as usize);
    to.set("CMAKE_SIZEOF_VOID_P", found.pointer_size as usize);
    to.set("CMAKE_@_IMPLICIT_INCLUDE_DIRECTORIES", list::join(&found.include_dirs));
    for (pattern, items) in [
        ("CMAKE_@_IMPLICIT_LINK_DIRECTORIES", &found.link_dirs),
        ("CMAKE_@_IMPLICIT_LINK_LIBRARIES", &found.link_libraries),
    ] {
        let excluded = to.cx.env(to.name(pattern) + "_EXCLUDE").unwrap_or_default();
        let kept = items.iter().filter(|item| !list::contains(&excluded, item.as_bytes()));
        to.set(pattern, list::join(kept));
    }
    let multiarch = found.link_dirs.iter().find_map(|folder| multiarch_of(folder));
    to.set("CMAKE_@_LIBRARY_ARCHITECTURE", multiarch.unwrap_or_default());
    if let Some(multiarch) = multiarch {
        to.set("CMAKE_LIBRARY_ARCHITECTURE", multiarch);
    }
    if language.kind == Kind::Cxx {
        let links = |name: &str| found.link_libraries.iter().any(|library| library == name);
        to.set("CMAKE_CXX_STANDARD_LIBRARY", if links("c++") { "libc++" } else { "libstdc++" });
    }
    describe_linker(to, found.linker.as_ref());
}

/// `x86_64-linux-gnu` for `/usr/lib/x86_64-linux-gnu`.
fn multiarch_of(folder: &str) -> Option<&str> {
    let (above, name) = folder.rsplit_once('/')?;
    (above.ends_with("/lib") && name.contains("-linux-")).then_some(name)
}

fn describe_linker(to: &mut Describer, linker: Option<&Linker>) {
    for (key, value) in LINK_FEATURES {
        to.default(&format!("CMAKE_@_{key}"), *value);
        to.default(&format!("CMAKE_{key}"), *value);
    }
    let Some(Linker { path, id, version, emulation }) = linker else { return };
    to.set("CMAKE_@_COMPILER_LINKER", path.as_str());
    to.set("CMAKE_@_COMPILER_LINKER_ID", *id);
    to.set("CMAKE_@_COMPILER_LINKER_VERSION", version.as_str());
    to.set("CMAKE_@_COMPILER_LINKER_FRONTEND_VARIANT", "GNU");
    let flags = emulation.as_ref().map(|name| Value::from(format!("-m;{name}")));
    to.set("CMAKE_@_COMPILER_LINKER_ARCHITECTURE_FLAGS", flags.unwrap_or_default());
    to.set_all(&[
        ("CMAKE_@_LINKER_DEPFILE_FLAGS", "LINKER:--dependency-file=<DEP_FILE>"),
        ("CMAKE_@_LINKER_DEPFILE_FORMAT", "gcc"),
        ("CMAKE_@_LINKER_DEPFILE_SUPPORTED", "TRUE"),
    ]);
    if *id == "GNU" && numbers::compare_versions(version.as_bytes(), b"2.41").is_lt() {
        to.set("CMAKE_@_LINK_DEPENDS_USE_LINKER", "FALSE");
    }
}
