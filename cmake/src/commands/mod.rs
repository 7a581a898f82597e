//! The commands that are built in.

pub mod language;
pub mod system;
pub mod text;

use crate::bail;
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::symbol::Arg;

/// The commands that only a project may use.
#[rustfmt::skip]
pub const PROJECT_COMMANDS: &[&str] = &[
    "add_compile_definitions", "add_compile_options", "add_custom_command", "add_custom_rule",
    "add_custom_target", "add_definitions", "add_dependencies", "add_executable", "add_library",
    "add_link_options", "add_subdirectory", "add_test", "aux_source_directory", "build_command",
    "cmake_file_api", "cmake_instrumentation", "create_test_sourcelist", "define_property",
    "discover_tests", "enable_language", "enable_testing", "export", "fltk_wrap_ui",
    "get_source_file_property", "get_target_property", "get_test_property", "include_directories",
    "include_external_msproject", "include_regular_expression", "install", "install_files",
    "install_programs", "install_targets", "link_directories", "link_libraries", "project",
    "qt_wrap_cpp", "qt_wrap_ui", "remove_definitions", "set_source_files_properties",
    "set_target_properties", "set_tests_properties", "source_group", "subdirs",
    "target_compile_definitions", "target_compile_features", "target_compile_options",
    "target_include_directories", "target_link_directories", "target_link_libraries",
    "target_link_options", "target_precompile_headers", "target_sources", "try_compile", "try_run",
];

/// The commands that CMake 4 knows only to refuse.
#[rustfmt::skip]
const REMOVED_COMMANDS: &[&str] = &[
    "build_name", "export_library_dependencies", "load_command", "output_required_files",
    "subdir_depends", "use_mangled_mesa", "utility_source", "variable_requires",
];

pub fn define_all(cx: &mut Interpreter) {
    PROJECT_COMMANDS.iter().for_each(|name| cx.define_command(name, not_scriptable));
    REMOVED_COMMANDS.iter().for_each(|name| cx.define_command(name, removed));
    for (name, run) in language::COMMANDS.iter().chain(text::COMMANDS).chain(system::COMMANDS) {
        cx.define_command(name, *run);
    }
    cx.define_guard("include", language::include);
    cx.define_guard("include_guard", language::include_guard);
    if !cx.is_script() {
        cx.define_command("define_property", language::properties::define_property);
    }
}

/// A project has replaced those of its commands that are supported.
fn not_scriptable(cx: &mut Interpreter, _: &[Arg]) -> Result<()> {
    if !cx.is_script() {
        bail!("the command `{}` is not supported", cx.command_name());
    }
    Err(Error::new(format!("{} command is not scriptable", cx.command_name()))
        .help("it works only while a project is configured"))
}

fn removed(cx: &mut Interpreter, _: &[Arg]) -> Result<()> {
    Err(Error::new(format!("CMake 4 no longer has the command `{}`", cx.command_name())))
}
