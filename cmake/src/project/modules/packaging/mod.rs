//! The modules that make packages, and that packages use.

mod config_file;
pub mod cpack;
mod version_file;

use super::calling::hand_over;
use crate::{Arg, Interpreter, Result};

pub fn load_config_helpers(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("configure_package_config_file", config_file::configure);
    cx.define_command("write_basic_package_version_file", version_file::write_file);
    cx.define_command("write_basic_config_version_file", version_file::write_file);
    cx.define_command("generate_apple_platform_selection_file", for_apple);
    cx.define_command("generate_apple_architecture_selection_file", for_apple);
    Ok(())
}

fn for_apple(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let command = cx.command_name().clone();
    hand_over(cx, "CMakePackageConfigHelpers", &format!("`{command}`"))?;
    if !cx.is_function(&command) {
        crate::bail!("the installed CMake is too old for `{command}`");
    }
    cx.call(&command, args)
}

/// The command has to be a macro, since it ends the file that calls it.
pub fn load_find_dependency(cx: &mut Interpreter) -> Result<()> {
    cx.evaluate(&include_str!("find_dependency.cmake").into())
}
