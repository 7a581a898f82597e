//! CMake's regular expressions.

use crate::{Interpreter, Result, Value, bail};

pub fn matches(_: &mut Interpreter, pattern: &Value, _: &Value) -> Result<bool> {
    bail!("cannot match `{pattern}`: regular expressions are not supported")
}
