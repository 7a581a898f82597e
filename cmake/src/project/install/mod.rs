//! Install rules, exports, and the files that `ctest` reads.

use super::generate::Generator;
use super::generated::Generated;
use crate::{Builtin, Result};

pub const COMMANDS: &[(&str, Builtin)] = &[];

pub fn add(_: &Generator, _: &mut Generated) -> Result<()> {
    Ok(())
}
