//! From what a project declared to the commands that build it.

use super::generated::Generated;
use crate::{Builtin, Interpreter, Result, bail};

pub const COMMANDS: &[(&str, Builtin)] = &[];

pub struct Generator<'a> {
    pub cx: &'a Interpreter,
}

impl<'a> Generator<'a> {
    pub fn new(cx: &'a mut Interpreter) -> Result<Generator<'a>> {
        Ok(Generator { cx })
    }

    pub fn run(&self) -> Result<Generated> {
        bail!("this release cannot generate the build of a CMake project")
    }
}
