//! A lit config and a `check` target for each suite and test target.

use super::host::Built;
use super::{Context, Graph};
use crate::error::Result;

pub fn add(_context: Context, _built: &[Built], _graph: &mut Graph) -> Result<()> {
    Ok(())
}
