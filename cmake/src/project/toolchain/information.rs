//! How each compiler is called: its options, its rules, and the flags of each build type.

use super::languages::{Kind, Language};
use super::machine::{Identity, Release, Vendor};
use super::state::{self, Describer};
use super::{cuda, fortran, hip, system};
use crate::{CacheType, Result, Value, list};

const BUILD_TYPES: [&str; 4] = ["DEBUG", "MINSIZEREL", "RELEASE", "RELWITHDEBINFO"];

const OF_ALL: &[(&str, &str)] = &[
    ("CMAKE_@_INFORMATION_LOADED", "1"),
    ("CMAKE_@_LINKER_INFORMATION_LOADED", "1"),
    ("CMAKE_@_LINKER_WRAPPER_FLAG", "-Wl,"),
    ("CMAKE_@_LINK_MODE", "DRIVER"),
    ("CMAKE_@_USE_LINKER_INFORMATION", "TRUE"),
    ("CMAKE_@_VERBOSE_FLAG", "-v"),
    ("CMAKE_DEPFILE_FLAGS_@", "-MD -MT <DEP_TARGET> -MF <DEP_FILE>"),
    ("CMAKE_INCLUDE_FLAG_@", "-I"),
    ("CMAKE_INCLUDE_SYSTEM_FLAG_@", "-isystem "),
    ("CMAKE_SHARED_LIBRARY_@_FLAGS", "-fPIC"),
    ("CMAKE_SHARED_LIBRARY_CREATE_@_FLAGS", "-shared"),
    ("_CMAKE_@_IPO_SUPPORTED_BY_CMAKE", "YES"),
];

/// Those of every language but assembly.
const OF_LINKED: &[(&str, &str)] = &[
    ("CMAKE_@_LINK_OPTIONS_NO_PIE", "-no-pie"),
    ("CMAKE_@_LINK_OPTIONS_PIE", "-fPIE;-pie"),
    ("CMAKE_@_LINK_OPTIONS_WARNING_AS_ERROR", "LINKER:--fatal-warnings"),
    ("CMAKE_@_LINK_WHAT_YOU_USE_FLAG", "LINKER:--no-as-needed"),
    ("CMAKE_@_USING_LINKER_BFD", "-fuse-ld=bfd"),
    ("CMAKE_@_USING_LINKER_GOLD", "-fuse-ld=gold"),
    ("CMAKE_@_USING_LINKER_LLD", "-fuse-ld=lld"),
    ("CMAKE_@_USING_LINKER_MOLD", "-fuse-ld=mold"),
    ("CMAKE_@_USING_LINKER_SYSTEM", ""),
    ("CMAKE_@_VERBOSE_LINK_FLAG", "-Wl,-v"),
    ("CMAKE_EXECUTABLE_RPATH_LINK_@_FLAG", "-Wl,-rpath-link,"),
    ("CMAKE_EXECUTABLE_RUNTIME_@_FLAG", "-Wl,-rpath,"),
    ("CMAKE_EXECUTABLE_RUNTIME_@_FLAG_SEP", ":"),
    ("CMAKE_LINK_WHAT_YOU_USE_CHECK", "ldd;-u;-r"),
    ("CMAKE_SHARED_LIBRARY_LINK_@_FLAGS", "-rdynamic"),
    ("CMAKE_SHARED_MODULE_@_FLAGS", "-fPIC"),
    ("CMAKE_SHARED_MODULE_CREATE_@_FLAGS", "-shared"),
    ("CMAKE_@_ARCHIVE_APPEND", "<CMAKE_AR> q <TARGET> <LINK_FLAGS> <OBJECTS>"),
    ("CMAKE_@_ARCHIVE_CREATE", "<CMAKE_AR> qc <TARGET> <LINK_FLAGS> <OBJECTS>"),
    ("CMAKE_@_ARCHIVE_FINISH", "<CMAKE_RANLIB> <TARGET>"),
    ("_CMAKE_@_IPO_MAY_BE_SUPPORTED_BY_COMPILER", "YES"),
];

const OF_GCC_AND_CLANG: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OPTIONS_INVALID_PCH", "-Winvalid-pch"),
    ("CMAKE_@_COMPILE_OPTIONS_PIC", "-fPIC"),
    ("CMAKE_@_COMPILE_OPTIONS_SYSROOT", "--sysroot="),
    ("CMAKE_@_COMPILE_OPTIONS_WARNING_AS_ERROR", "-Werror"),
];

/// Those of C and C++.
const OF_C_FAMILY: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OPTIONS_PIE", "-fPIE"),
    ("CMAKE_@_COMPILE_OPTIONS_VISIBILITY", "-fvisibility="),
    ("_CMAKE_@_PIE_MAY_BE_SUPPORTED_BY_LINKER", "YES"),
];

const OF_GCC: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OPTIONS_USE_PCH", "-include;<PCH_HEADER>"),
    ("CMAKE_@_LINKER_WRAPPER_FLAG_SEP", ","),
    ("CMAKE_PCH_EXTENSION", ".gch"),
    ("CMAKE_PCH_PROLOGUE", "#pragma GCC system_header"),
];

#[rustfmt::skip]
const OF_CLANG: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OPTIONS_EXTERNAL_TOOLCHAIN", "--gcc-toolchain="),
    ("CMAKE_@_COMPILE_OPTIONS_PIE", "-fPIE"),
    ("CMAKE_@_COMPILE_OPTIONS_TARGET", "--target="),
    ("CMAKE_@_COMPILE_OPTIONS_USE_PCH", "-Xclang;-include-pch;-Xclang;<PCH_FILE>;-Xclang;-include;-Xclang;<PCH_HEADER>"),
    ("CMAKE_@_COMPILE_OPTIONS_VISIBILITY", "-fvisibility="),
    ("CMAKE_@_LINKER_WRAPPER_FLAG", "-Xlinker; "),
    ("CMAKE_PCH_EXTENSION", ".pch"),
    ("CMAKE_PCH_PROLOGUE", "#pragma clang system_header"),
];

#[rustfmt::skip]
const RULES: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OBJECT", "<CMAKE_@_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c <SOURCE>"),
    ("CMAKE_@_CREATE_ASSEMBLY_SOURCE", "<CMAKE_@_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -S <SOURCE> -o <ASSEMBLY_SOURCE>"),
    ("CMAKE_@_CREATE_PREPROCESSED_SOURCE", "<CMAKE_@_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -E <SOURCE> > <PREPROCESSED_SOURCE>"),
    ("CMAKE_@_LINK_EXECUTABLE", "<CMAKE_@_COMPILER> <FLAGS> <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>"),
];

const SHARED_RULE: &str = "<CMAKE_@_COMPILER> <CMAKE_SHARED_LIBRARY_@_FLAGS> \
    <LANGUAGE_COMPILE_FLAGS> <LINK_FLAGS> <SONAME_FLAG><TARGET_SONAME> -o <TARGET> <OBJECTS> \
    <LINK_LIBRARIES>";

pub fn describe(to: &mut Describer, language: &Language, found: &Identity) -> Result<()> {
    let release = &found.release;
    to.set_all(OF_ALL);
    if language.kind != Kind::Assembly {
        to.default_all(system::LINKING);
        to.default_all(OF_LINKED);
    }
    // A language's own rules come first, since a rule that is set stays.
    match language.kind {
        Kind::Cuda => cuda::describe_rules(to, found),
        Kind::Hip => hip::describe_rules(to),
        Kind::Fortran => fortran::describe_rules(to, release),
        Kind::C | Kind::Cxx | Kind::Assembly => {}
    }
    if matches!(release.vendor, Vendor::Gnu | Vendor::Clang) {
        describe_gcc_or_clang(to, language, release);
    }
    if language.kind != Kind::Assembly {
        to.default("CMAKE_@_CREATE_SHARED_LIBRARY", to.name(SHARED_RULE));
        to.default("CMAKE_@_CREATE_SHARED_MODULE", to.name(SHARED_RULE));
    }
    for (build_type, flags) in BUILD_TYPES.iter().zip(flags_of_build_types(language, release)) {
        let name = to.name(&format!("CMAKE_@_FLAGS_{build_type}_INIT"));
        to.cx.modify(name).push(flags.as_bytes());
    }
    for variable in ["CMAKE_USER_MAKE_RULES_OVERRIDE", "CMAKE_USER_MAKE_RULES_OVERRIDE_@"] {
        let file = to.value(variable);
        if !file.is_empty() {
            let result = Value::from(to.name(variable));
            state::call(to.cx, "include", [file, "RESULT_VARIABLE".into(), result])?;
        }
    }
    define_flags(to, language);
    Ok(())
}

/// In the order of `BUILD_TYPES`.
fn flags_of_build_types(language: &Language, release: &Release) -> [&'static str; 4] {
    match (language.kind, release.vendor) {
        (_, Vendor::Flang) => [" -O0 -g", "", " -O3", " -O2 -g"],
        (Kind::Fortran, _) => [" -g", " -Os", " -O3", " -O2 -g"],
        (_, Vendor::Nvidia) => [" -g", " -O1 -DNDEBUG", " -O3 -DNDEBUG", " -O2 -g -DNDEBUG"],
        (Kind::Hip, _) => [" -g -g", " -Os -DNDEBUG", " -O3 -DNDEBUG", " -O2 -g -DNDEBUG"],
        _ => [" -g", " -Os -DNDEBUG", " -O3 -DNDEBUG", " -O2 -g -DNDEBUG"],
    }
}

fn describe_gcc_or_clang(to: &mut Describer, language: &Language, release: &Release) {
    let is_clang = release.vendor == Vendor::Clang;
    to.default_all(RULES);
    if language.kind != Kind::Fortran {
        to.set_all(OF_GCC_AND_CLANG);
        to.set_all(if is_clang { OF_CLANG } else { OF_GCC });
    }
    match language.kind {
        Kind::Assembly => {
            let archive = "<CMAKE_AR> cr <TARGET> <LINK_FLAGS> <OBJECTS> ;<CMAKE_RANLIB> <TARGET>";
            to.default("CMAKE_@_CREATE_STATIC_LIBRARY", archive);
            return;
        }
        Kind::C => describe_c_family(to, release, "c"),
        Kind::Cxx => describe_c_family(to, release, "c++"),
        Kind::Cuda | Kind::Hip | Kind::Fortran => {}
    }
    let (colour, plain, whole_program);
    if is_clang {
        (colour, plain) = ("-fcolor-diagnostics", "-fno-color-diagnostics");
        whole_program = "-flto=thin";
        to.set("CMAKE_@_USING_LINKER_WILD", "--ld-path=wild");
    } else {
        (colour, plain) = ("-fdiagnostics-color=always", "-fno-diagnostics-color");
        whole_program = match release.is_at_least(10, 1) {
            true => "-flto=auto;-fno-fat-lto-objects",
            false => "-flto;-fno-fat-lto-objects",
        };
    }
    to.set("CMAKE_@_COMPILE_OPTIONS_COLOR_DIAGNOSTICS", colour);
    to.set("CMAKE_@_COMPILE_OPTIONS_COLOR_DIAGNOSTICS_OFF", plain);
    to.set("CMAKE_@_COMPILE_OPTIONS_IPO", whole_program);
    let (archiver, indexer) =
        (to.value("CMAKE_@_COMPILER_AR"), to.value("CMAKE_@_COMPILER_RANLIB"));
    to.set(
        "CMAKE_@_ARCHIVE_APPEND_IPO",
        format!("\"{archiver}\" q <TARGET> <LINK_FLAGS> <OBJECTS>"),
    );
    to.set(
        "CMAKE_@_ARCHIVE_CREATE_IPO",
        format!("\"{archiver}\" qc <TARGET> <LINK_FLAGS> <OBJECTS>"),
    );
    to.set("CMAKE_@_ARCHIVE_FINISH_IPO", format!("\"{indexer}\" <TARGET>"));
}

/// `source` is the language as `-x` takes it.
fn describe_c_family(to: &mut Describer, release: &Release, source: &str) {
    to.set_all(OF_C_FAMILY);
    to.set("CMAKE_@_COMPILE_OPTIONS_EXPLICIT_LANGUAGE", format!("-x;{source}"));
    if source == "c++" {
        to.set("CMAKE_@_COMPILE_OPTIONS_VISIBILITY_INLINES_HIDDEN", "-fvisibility-inlines-hidden");
    }
    let header = match release.vendor {
        Vendor::Clang => "-Xclang;-emit-pch;-Xclang;-include;-Xclang;<PCH_HEADER>;-x;@-header",
        _ => "-x;@-header;-include;<PCH_HEADER>",
    };
    to.set("CMAKE_@_COMPILE_OPTIONS_CREATE_PCH", header.replace('@', source));
    if release.vendor == Vendor::Clang && release.is_at_least(11, 0) {
        to.set("CMAKE_@_COMPILE_OPTIONS_INSTANTIATE_TEMPLATES_PCH", "-fpch-instantiate-templates");
    }
}

/// The value that a variable of flags has, or will start with.
pub fn flags(to: &Describer, pattern: &str, environment: &str) -> Value {
    to.cx.get(to.name(pattern)).cloned().unwrap_or_else(|| initial(to, pattern, Some(environment)))
}

fn initial(to: &Describer, pattern: &str, environment: Option<&str>) -> Value {
    let from_environment = environment.and_then(|name| to.cx.env(name)).unwrap_or_default();
    let parts = [from_environment, to.value(&format!("{pattern}_INIT"))];
    list::join_with(parts, b" ").trim_ascii().into()
}

fn define_flags(to: &mut Describer, language: &Language) {
    let build_type =
        to.cx.env("CMAKE_BUILD_TYPE").unwrap_or_else(|| to.value("CMAKE_BUILD_TYPE_INIT"));
    let doc = "The build type: Debug, Release, RelWithDebInfo, MinSizeRel, or nothing.";
    to.cx.in_scope(|cx| {
        cx.define_cache("CMAKE_BUILD_TYPE", build_type, CacheType::String, doc, false)
    });
    let own = to.value("CMAKE_BUILD_TYPE").text().to_uppercase();
    let build_types = BUILD_TYPES.into_iter().chain(Some(&*own).filter(|own| !own.is_empty()));

    let mut families = vec![
        ("CMAKE_@_FLAGS", Some(language.flags_variable), "compiling @"),
        ("CMAKE_EXE_LINKER_FLAGS", Some("LDFLAGS"), "linking programs"),
        ("CMAKE_SHARED_LINKER_FLAGS", Some("LDFLAGS"), "linking shared libraries"),
        ("CMAKE_MODULE_LINKER_FLAGS", Some("LDFLAGS"), "linking modules"),
        ("CMAKE_STATIC_LINKER_FLAGS", None, "archiving"),
    ];
    if to.cx.is_new(210) {
        families.push(("CMAKE_@_LINK_FLAGS", None, "linking @"));
    }
    for (pattern, environment, purpose) in families {
        let doc = format!("Flags for {purpose} in every build type.");
        to.cache(pattern, initial(to, pattern, environment), CacheType::String, &doc);
        for build_type in build_types.clone() {
            let pattern = format!("{pattern}_{build_type}");
            let doc = format!("Flags for {purpose} in {build_type} builds.");
            to.cache(&pattern, initial(to, &pattern, None), CacheType::String, &doc);
        }
    }
    to.keep("CMAKE_@_STANDARD_INCLUDE_DIRECTORIES");
    let libraries = initial(to, "CMAKE_@_STANDARD_LIBRARIES", None);
    if !libraries.is_empty() {
        let doc = "Libraries that every link of @ gets.";
        to.cache("CMAKE_@_STANDARD_LIBRARIES", libraries, CacheType::String, doc);
    }
    to.cache_from_environment(
        "CMAKE_@_COMPILER_LAUNCHER",
        CacheType::String,
        "What starts the @ compiler.",
    );
    to.cache_from_environment(
        "CMAKE_@_LINKER_LAUNCHER",
        CacheType::String,
        "What starts the @ linker.",
    );
}
