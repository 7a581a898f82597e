//! The commands that touch the machine: files, programs, searches and facts about the host.

mod execute;
pub(crate) mod file;
mod find;
mod host;
pub(crate) mod keywords;
mod load_cache;
mod pkg_config;
mod places;

use crate::Builtin;
pub use find::{FindDebug, imports_are_global};

pub const COMMANDS: &[(&str, Builtin)] = &[
    ("cmake_host_system_information", host::information),
    ("cmake_pkg_config", pkg_config::cmake_pkg_config),
    ("configure_file", file::configure::file),
    ("exec_program", execute::exec_program),
    ("execute_process", execute::execute_process),
    ("file", file::file),
    ("find_file", find::file),
    ("find_library", find::library),
    ("find_package", find::package),
    ("find_path", find::path),
    ("find_program", find::program),
    ("load_cache", load_cache::load_cache),
    ("make_directory", file::write::make_directory),
    ("site_name", host::site_name),
    ("write_file", file::write::write_file),
];
