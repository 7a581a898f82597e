//! Our own modules. Each imports only from those above it.

mod calling;
mod options;

mod standard_args;

mod checks;
mod dependent_option;
mod export_header;
mod fallback;
mod finders;
mod install_dirs;
mod packaging;
mod per_config;
mod testing;

mod fetch;

use crate::{Arg, Builtin, Interpreter, Module, Result, bail};

pub const COMMANDS: &[(&str, Builtin)] =
    &[("cmake_initialize_per_config_variable", per_config::initialize)];

/// The module of this name, without `.cmake`.
pub fn find(name: &[u8]) -> Option<Module> {
    Some(match name {
        b"CMakeDependentOption" => dependent_option::load,
        b"CMakeFindDependencyMacro" => packaging::load_find_dependency,
        b"CMakePackageConfigHelpers" => packaging::load_config_helpers,
        // Its command is built in.
        b"CMakeParseArguments" => |_| Ok(()),
        b"CPack" => packaging::cpack::load,
        b"CPackComponent" => packaging::cpack::load_components,
        b"CTest" => testing::ctest::load,
        b"ExternalProject" => fetch::external::load,
        b"FetchContent" => fetch::load,
        b"FindGit" => finders::git::find,
        b"FindMPI" => finders::mpi::find,
        b"FindOpenCL" => finders::opencl::find,
        b"FindPackageHandleStandardArgs" => standard_args::load,
        b"FindPackageMessage" => standard_args::load_message,
        b"FindPkgConfig" => finders::pkg_config::find,
        b"FindPython" => |cx| finders::python::find(cx, "Python"),
        b"FindPython3" => |cx| finders::python::find(cx, "Python3"),
        b"FindPythonInterp" => finders::python::find_interp,
        b"FindZLIB" => finders::zlib::find,
        b"GNUInstallDirs" => install_dirs::load,
        b"GenerateExportHeader" => export_header::load,
        b"GoogleTest" => testing::google_test::load,
        b"ProcessorCount" => |cx| {
            cx.define_command("processorcount", processor_count);
            Ok(())
        },
        _ => return checks::find(name).or_else(|| fallback::find(name)),
    })
}

/// Counts the processors that this process may run on.
fn processor_count(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some(variable) = args.first() else { bail!("`ProcessorCount` needs a variable") };
    let allowed = std::thread::available_parallelism().map_or(0, usize::from);
    cx.set(variable, allowed);
    Ok(())
}
