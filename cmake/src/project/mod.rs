//! Projects: the commands that only a `CMakeLists.txt` may use, and the build that follows from them.
//!
//! Each module imports only from those above it.

pub mod generated;
pub mod model;

pub mod commands;

pub mod genex;

pub mod generate;

pub mod install;
pub mod toolchain;

pub mod modules;

use self::generate::Generator;
use self::generated::Generated;
use crate::error::Result;
use crate::interpreter::Interpreter;

/// Gives a new interpreter the commands and modules of projects.
pub fn prepare(cx: &mut Interpreter) {
    cx.model_mut();
    let tables = [
        commands::COMMANDS,
        generate::COMMANDS,
        install::COMMANDS,
        toolchain::COMMANDS,
        modules::COMMANDS,
    ];
    for (name, run) in tables.into_iter().flatten() {
        cx.define_command(name, *run);
    }
    cx.hooks.exists = Some(commands::exists);
    cx.hooks.set_property = Some(commands::set_property);
    cx.hooks.get_property = Some(commands::get_property);
    cx.hooks.module = Some(modules::find);
}

/// The build of a project that has run to its end, and what worked it out.
pub fn generate(cx: &mut Interpreter) -> Result<(Generator<'_>, Generated)> {
    let generator = Generator::new(cx)?;
    let mut generated = generator.run()?;
    install::add(&generator, &mut generated)?;
    Ok((generator, generated))
}
