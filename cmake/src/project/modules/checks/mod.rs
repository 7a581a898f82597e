//! The `Check*` modules, and the finders that rest on trial builds and on the CUDA toolkit.

mod check;

mod features;
mod settings;
mod sources;
mod symbols;
mod type_size;

mod cuda_toolkit;
mod openmp;
mod threads;

use rustc_hash::FxHashSet;

use crate::{Builtin, Interpreter, Module, Result};

/// Each module, with its commands.
#[rustfmt::skip]
const COMMANDS: &[(&str, &[(&str, Builtin)])] = &[
    ("CheckCCompilerFlag", &[("check_c_compiler_flag", |cx, args| sources::compiler_flag(cx, "C", args))]),
    ("CheckCXXCompilerFlag", &[("check_cxx_compiler_flag", |cx, args| sources::compiler_flag(cx, "CXX", args))]),
    ("CheckCXXSymbolExists", &[("check_cxx_symbol_exists", symbols::cxx_symbol_exists)]),
    ("CheckCompilerFlag", &[("check_compiler_flag", sources::check_compiler_flag)]),
    ("CheckFortranFunctionExists", &[("check_fortran_function_exists", symbols::fortran_function_exists)]),
    ("CheckFunctionExists", &[("check_function_exists", symbols::function_exists)]),
    ("CheckIPOSupported", &[("check_ipo_supported", features::ipo_supported)]),
    ("CheckIncludeFile", &[("check_include_file", symbols::include_file)]),
    ("CheckIncludeFileCXX", &[("check_include_file_cxx", symbols::include_file_cxx)]),
    ("CheckIncludeFiles", &[("check_include_files", symbols::include_files)]),
    ("CheckLanguage", &[("check_language", features::language)]),
    ("CheckLibraryExists", &[("check_library_exists", symbols::library_exists)]),
    ("CheckLinkerFlag", &[("check_linker_flag", sources::check_linker_flag)]),
    ("CheckPIESupported", &[("check_pie_supported", features::pie_supported)]),
    ("CheckPrototypeDefinition", &[("check_prototype_definition", symbols::prototype_definition)]),
    ("CheckSourceCompiles", &[("check_source_compiles", sources::check_source_compiles)]),
    ("CheckSourceRuns", &[("check_source_runs", sources::check_source_runs)]),
    ("CheckStructHasMember", &[("check_struct_has_member", symbols::struct_has_member)]),
    ("CheckSymbolExists", &[("check_symbol_exists", symbols::symbol_exists)]),
    ("CheckTypeSize", &[("check_type_size", type_size::check_type_size)]),
    ("CheckVariableExists", &[("check_variable_exists", symbols::variable_exists)]),
    ("CMakePushCheckState", &[
        ("cmake_push_check_state", settings::push),
        ("cmake_pop_check_state", settings::pop),
        ("cmake_reset_check_state", settings::reset),
    ]),
    ("TestBigEndian", &[("test_big_endian", features::big_endian)]),
];

/// The modules that come with another. Projects count on that.
const BROUGHT: &[(&str, &[&str])] = &[
    ("CheckCCompilerFlag", &["CheckCSourceCompiles"]),
    ("CheckCXXCompilerFlag", &["CheckCXXSourceCompiles"]),
    ("CheckCXXSymbolExists", &["CheckSymbolExists"]),
    ("CheckFortranCompilerFlag", &["CheckFortranSourceCompiles"]),
    ("CheckStructHasMember", &["CheckSourceCompiles"]),
    ("CheckTypeSize", &["CheckIncludeFile", "CheckIncludeFileCXX"]),
    ("TestBigEndian", &["CheckTypeSize"]),
];

/// The modules whose commands are defined. Including one again does not undo a project's override.
#[derive(Default)]
struct Loaded(FxHashSet<&'static str>);

macro_rules! modules {
    ($name:expr; $($module:literal)*) => {
        match $name {
            $($module => Some(|cx| load(cx, $module)),)*
            "FindCUDAToolkit" => Some(cuda_toolkit::find),
            "FindOpenMP" => Some(openmp::find),
            "FindThreads" => Some(threads::find),
            _ => None,
        }
    };
}

/// The module of this name, without `.cmake`.
pub fn find(name: &[u8]) -> Option<Module> {
    modules! { std::str::from_utf8(name).ok()?;
        "CheckCCompilerFlag" "CheckCSourceCompiles" "CheckCSourceRuns" "CheckCXXCompilerFlag"
        "CheckCXXSourceCompiles" "CheckCXXSourceRuns" "CheckCXXSymbolExists" "CheckCompilerFlag"
        "CheckFunctionExists" "CheckIPOSupported" "CheckIncludeFile" "CheckIncludeFileCXX"
        "CheckIncludeFiles" "CheckLanguage" "CheckLibraryExists" "CheckLinkerFlag"
        "CheckPIESupported" "CheckPrototypeDefinition" "CheckSourceCompiles" "CheckSourceRuns"
        "CheckStructHasMember" "CheckSymbolExists" "CheckTypeSize" "CheckVariableExists"
        "CMakePushCheckState" "TestBigEndian"
        "CheckFortranCompilerFlag" "CheckFortranSourceCompiles" "CheckFortranSourceRuns"
        "CheckOBJCCompilerFlag" "CheckOBJCSourceCompiles" "CheckOBJCSourceRuns"
        "CheckOBJCXXCompilerFlag" "CheckOBJCXXSourceCompiles" "CheckOBJCXXSourceRuns"
        "CheckFortranFunctionExists"
    }
}

fn load(cx: &mut Interpreter, module: &'static str) -> Result<()> {
    if !cx.state::<Loaded>().0.insert(module) {
        return Ok(());
    }
    for (_, others) in BROUGHT.iter().filter(|(name, _)| *name == module) {
        others.iter().try_for_each(|other| load(cx, other))?;
    }
    match COMMANDS.iter().find(|(name, _)| *name == module) {
        Some((_, commands)) => {
            commands.iter().for_each(|(name, run)| cx.define_command(name, *run));
            Ok(())
        }
        None => sources::define_for_language(cx, module),
    }
}
