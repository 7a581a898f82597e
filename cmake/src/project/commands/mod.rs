//! The commands that declare targets, folders, tests and their properties.

mod arguments;
mod custom;
mod file_sets;
mod folders;
mod linking;
mod old_install;
mod properties;
mod sources;
mod targets;
mod test_driver;
pub mod tests;
mod usage;

pub use self::properties::{get_property, set_property, target_property};
pub use self::sources::{
    properties_mut as source_properties_mut, source_property, with_implied_suffixes,
};
use crate::interpreter::{Builtin, Interpreter};

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("add_compile_definitions", folders::add_compile_definitions),
    ("add_compile_options", folders::add_compile_options),
    ("add_custom_command", custom::add_custom_command),
    ("add_custom_target", custom::add_custom_target),
    ("add_definitions", folders::add_definitions),
    ("add_dependencies", targets::add_dependencies),
    ("add_executable", targets::add_executable),
    ("add_library", targets::add_library),
    ("add_link_options", folders::add_link_options),
    ("add_subdirectory", folders::add_subdirectory),
    ("add_test", tests::add_test),
    ("aux_source_directory", sources::aux_source_directory),
    ("build_command", tests::build_command),
    ("create_test_sourcelist", test_driver::create_test_sourcelist),
    ("discover_tests", tests::discover_tests),
    ("enable_testing", tests::enable_testing),
    ("get_source_file_property", sources::get_source_file_property),
    ("get_target_property", properties::get_target_property),
    ("get_test_property", tests::get_test_property),
    ("include_directories", folders::include_directories),
    // Only Visual Studio builds such a project.
    ("include_external_msproject", |_, _| Ok(())),
    ("include_regular_expression", folders::include_regular_expression),
    ("install_files", old_install::install_files),
    ("install_programs", old_install::install_programs),
    ("install_targets", old_install::install_targets),
    ("link_directories", folders::link_directories),
    ("link_libraries", linking::link_libraries),
    ("remove_definitions", folders::remove_definitions),
    ("set_source_files_properties", sources::set_source_files_properties),
    ("set_target_properties", properties::set_target_properties),
    ("set_tests_properties", tests::set_tests_properties),
    // Only the project files of an IDE show the groups.
    ("source_group", |_, _| Ok(())),
    ("subdirs", folders::subdirs),
    ("target_compile_definitions", usage::target_compile_definitions),
    ("target_compile_features", usage::target_compile_features),
    ("target_compile_options", usage::target_compile_options),
    ("target_include_directories", usage::target_include_directories),
    ("target_link_directories", usage::target_link_directories),
    ("target_link_libraries", linking::target_link_libraries),
    ("target_link_options", usage::target_link_options),
    ("target_precompile_headers", usage::target_precompile_headers),
    ("target_sources", usage::target_sources),
];

/// Answers `if(TARGET)` and `if(TEST)`.
pub fn exists(cx: &Interpreter, keyword: &str, name: &[u8]) -> bool {
    match keyword {
        "TARGET" => cx.find_target(name).is_some(),
        "TEST" => cx.model().folder(cx.current_directory()).tests.contains_key(name),
        _ => false,
    }
}
